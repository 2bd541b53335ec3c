import { asNumber, asObject, asObjects, isObject, type JsonObject, textOf } from '../../util/json.ts'
import type { Frame } from '../api.ts'
import { append, latest, parseArguments } from '../content.ts'

export function assembleConverse(events: JsonObject[]): JsonObject | undefined {
  const blocks = new Map<number, JsonObject>()
  for (const { contentBlockIndex, start, delta } of events) {
    if (!start && !delta) continue
    // Only calls and results have an event that starts them.
    const block = { ...blocks.get(asNumber(contentBlockIndex)), ...asObject(start) }
    blocks.set(asNumber(contentBlockIndex), block)
    const { text, reasoningContent, toolUse, toolResult, citation } = asObject(delta)
    append(block, { text })
    if (isObject(reasoningContent)) {
      const reasoning = child(block, 'reasoningContent')
      append(
        reasoningContent.redactedContent ? reasoning : child(reasoning, 'reasoningText'),
        reasoningContent,
      )
    } else if (isObject(toolUse)) append(child(block, 'toolUse'), toolUse)
    else if (toolResult) {
      const result = child(block, 'toolResult')
      result.content = [...asObjects(result.content), ...asObjects(toolResult)]
    } else if (isObject(citation)) block.citations = [...asObjects(block.citations), citation]
  }
  const { role, contentBlockIndex, start, delta, ...body } = latest(events)
  const message = { role: 'assistant', content: [...blocks.values()].map(wholeBlock) }
  return body.stopReason ? { ...body, output: { message } } : undefined
}

function child(parent: JsonObject, key: string): JsonObject {
  parent[key] = asObject(parent[key])
  return parent[key]
}

function wholeBlock(block: JsonObject): JsonObject {
  const { toolUse, citations, text = '' } = block
  if (isObject(toolUse)) return { toolUse: { ...toolUse, input: parseArguments(toolUse.input) } }
  return citations ? { citationsContent: { content: [{ text }], citations } } : block
}

export function converseFrames(body: JsonObject): Frame[] {
  const { output, stopReason, additionalModelResponseFields, ...metadata } = body
  const blocks = asObjects(asObject(asObject(output).message).content).flatMap(
    (block, contentBlockIndex): Frame[] => {
      const [start, deltas] = splitBlock(block)
      return [
        ...(start ? [{ event: 'contentBlockStart', data: { contentBlockIndex, start } }] : []),
        ...deltas.map((delta) => ({ event: 'contentBlockDelta', data: { contentBlockIndex, delta } })),
        { event: 'contentBlockStop', data: { contentBlockIndex } },
      ]
    },
  )
  return [
    { event: 'messageStart', data: { role: 'assistant' } },
    ...blocks,
    { event: 'messageStop', data: { stopReason, additionalModelResponseFields } },
    { event: 'metadata', data: metadata },
  ]
}

function splitBlock(block: JsonObject): [start: JsonObject | undefined, deltas: JsonObject[]] {
  const { toolUse, toolResult, reasoningContent, citationsContent } = block
  if (isObject(toolUse)) {
    const { input, ...start } = toolUse
    return [{ toolUse: start }, [{ toolUse: { input: textOf(input) } }]]
  }
  if (isObject(toolResult)) {
    const { content, ...start } = toolResult
    return [{ toolResult: start }, [{ toolResult: content }]]
  }
  if (isObject(reasoningContent)) {
    const fields = Object.entries(asObject(reasoningContent.reasoningText ?? reasoningContent))
    return [undefined, fields.map(([key, value]) => ({ reasoningContent: { [key]: value } }))]
  }
  if (isObject(citationsContent)) {
    const citations = asObjects(citationsContent.citations).map((citation) => ({ citation }))
    return [undefined, [...asObjects(citationsContent.content), ...citations]]
  }
  return [undefined, [block]]
}
