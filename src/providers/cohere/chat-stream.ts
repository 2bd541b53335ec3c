import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { Assembler, Delta } from '../api.ts'
import { streamFailure } from '../content.ts'

export function chatAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const parts = new Map<number, JsonObject>()
  const calls: JsonObject[] = []
  const citations: JsonObject[] = []
  let plan = ''
  let body: JsonObject = {}

  function addContent(index: number, piece: JsonObject): void {
    const type = 'thinking' in piece ? 'thinking' : 'text'
    const text = asString(piece[type])
    parts.set(index, { type, [type]: asString(parts.get(index)?.[type]) + text })
    if (text) onDelta?.({ type, text })
  }

  return {
    push({ type, id, index, delta }) {
      const { message, error, ...ending } = asObject(delta)
      const { content, tool_plan, tool_calls, citations: cited } = asObject(message)
      if (error) throw streamFailure(error)
      if (type === 'message-start') body = { id }
      else if (type === 'message-end') body = { ...body, ...ending }
      else if (isObject(content)) addContent(asNumber(index), content)
      else if (type === 'tool-plan-delta') plan += asString(tool_plan)
      else if (type === 'citation-start') citations.push(...asObjects([cited]))
      else if (type === 'tool-call-start') calls.push(asObject(tool_calls))
      else if (type === 'tool-call-delta') {
        const call = asObject(calls.at(-1)?.function)
        call.arguments =
          asString(call.arguments) + asString(asObject(asObject(tool_calls).function).arguments)
      }
    },
    finish() {
      if (!body.finish_reason) return undefined
      const message = {
        role: 'assistant',
        content: [...parts.values()],
        tool_plan: plan || undefined,
        tool_calls: calls.length ? calls : undefined,
        citations: citations.length ? citations : undefined,
      }
      return { ...body, message }
    },
  }
}
