import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type JsonObject,
  textOf,
} from '../../util/json.ts'
import type { Assembler, Delta, Frame } from '../api.ts'
import { parseArguments } from '../content.ts'

export function converseAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const blocks = new Map<number, JsonObject>()
  let body: JsonObject = {}

  function applyDelta(block: JsonObject, delta: JsonObject): void {
    const { text, reasoningContent, toolUse, toolResult, citation } = delta
    if (typeof text === 'string') {
      append(block, { text })
      onDelta?.({ type: 'text', text })
    } else if (isObject(reasoningContent)) {
      const reasoning = child(block, 'reasoningContent')
      append(
        reasoningContent.redactedContent ? reasoning : child(reasoning, 'reasoningText'),
        reasoningContent,
      )
      if (reasoningContent.text) onDelta?.({ type: 'thinking', text: asString(reasoningContent.text) })
    } else if (isObject(toolUse)) append(child(block, 'toolUse'), toolUse)
    else if (toolResult) {
      const result = child(block, 'toolResult')
      result.content = [...asObjects(result.content), ...asObjects(toolResult)]
    } else if (isObject(citation)) block.citations = [...asObjects(block.citations), citation]
  }

  return {
    push(data, event) {
      if (event === 'messageStop' || event === 'metadata') body = { ...body, ...data }
      if (event !== 'contentBlockStart' && event !== 'contentBlockDelta') return
      const index = asNumber(data.contentBlockIndex)
      // Only calls and results have an event that starts them.
      const block = { ...blocks.get(index), ...asObject(data.start) }
      blocks.set(index, block)
      applyDelta(block, asObject(data.delta))
    },
    finish() {
      if (!body.stopReason) return undefined
      return {
        ...body,
        output: { message: { role: 'assistant', content: [...blocks.values()].map(wholeBlock) } },
      }
    },
  }
}

function child(parent: JsonObject, key: string): JsonObject {
  const object = asObject(parent[key])
  parent[key] = object
  return object
}

function append(target: JsonObject, pieces: JsonObject): void {
  for (const [key, piece] of Object.entries(pieces)) target[key] = asString(target[key]) + asString(piece)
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
