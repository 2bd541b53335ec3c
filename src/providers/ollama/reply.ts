import type { EventBody, StopReason } from '../../trace/events.ts'
import { asNumber, asObject, asObjects, asString, type JsonObject } from '../../util/json.ts'
import type { Assembler, Delta, Reply, StreamFormat } from '../api.ts'
import { streamFailure, textEvent } from '../content.ts'
import { jsonLines } from '../json-lines.ts'
import { splitThinkTags } from '../openai/chat.ts'
import { readStop } from '../replies.ts'

const STOP_REASONS = new Map<string, StopReason>([
  ['stop', 'end'],
  ['length', 'max_tokens'],
])

/** Unless `think` is set, some models leave their thinking in the text. */
export function readWriting(thinking: string, content: string): EventBody[] {
  const tagged = splitThinkTags(content)
  return [...textEvent('thinking', thinking || tagged.thinking), ...textEvent('text', tagged.text)]
}

export function replyOf(
  { model, done_reason, prompt_eval_count, eval_count }: JsonObject,
  blocks: EventBody[],
): Reply {
  return {
    model: asString(model) || undefined,
    blocks,
    ...readStop(STOP_REASONS, asString(done_reason) || 'stop', blocks),
    usage: { inputTokens: asNumber(prompt_eval_count), outputTokens: asNumber(eval_count) },
  }
}

/** Each line is shaped like a whole reply, with a piece of its text. */
export const stream: StreamFormat = { framing: jsonLines, assembler, framesOf: (body) => [{ data: body }] }

function assembler(onDelta?: (delta: Delta) => void): Assembler {
  const written = { thinking: '', text: '' }
  const calls: JsonObject[] = []
  let last: JsonObject = {}
  let isChat = false

  return {
    push(line) {
      if (line.error) throw streamFailure(line.error)
      last = line
      isChat ||= 'message' in line
      const { thinking = line.thinking, content = line.response, tool_calls } = asObject(line.message)
      calls.push(...asObjects(tool_calls))
      const deltas: Delta[] = [
        { type: 'thinking', text: asString(thinking) },
        { type: 'text', text: asString(content) },
      ]
      for (const delta of deltas.filter(({ text }) => text)) {
        written[delta.type] += delta.text
        onDelta?.(delta)
      }
    },
    finish() {
      if (!last.done) return undefined
      const thinking = written.thinking || undefined
      if (!isChat) return { ...last, thinking, response: written.text }
      const tool_calls = calls.length ? calls : undefined
      return { ...last, message: { role: 'assistant', content: written.text, thinking, tool_calls } }
    },
  }
}
