import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
  tryParseJson,
} from '../../util/json.ts'
import type { Frame, StreamFormat } from '../api.ts'
import { latest, streamFailure } from '../content.ts'
import { extendContent, textsOf } from './content-parts.ts'

// Fields that arrive in pieces. Any other field is repeated whole, or sent once.
const GROWING = new Set([
  'refusal',
  'reasoning',
  'reasoning_content',
  'arguments',
  'text',
  'summary',
  'signature',
])

export const chatStream: StreamFormat = {
  assemble(events, isDone) {
    const byIndex = new Map<number, JsonObject>()
    for (const { delta, ...piece } of events.flatMap(({ choices }) => asObjects(choices))) {
      const index = asNumber(piece.index)
      const choice: JsonObject = byIndex.get(index) ?? { message: { role: 'assistant', content: null } }
      const { content, ...fields } = asObject(delta)
      byIndex.set(index, merge(choice, { ...piece, message: fields }))
      if (choice.error) throw streamFailure(choice.error)
      const message = asObject(choice.message)
      message.content = extendContent(message.content, content)
    }
    const choices = [...byIndex.values()]
    for (const message of choices.map((choice) => asObject(choice.message)))
      if (Array.isArray(message.tool_calls)) message.tool_calls = wholeCalls(asObjects(message.tool_calls))
    // Some servers never give a finish_reason.
    const hasEnded = ({ finish_reason, message }: JsonObject): boolean =>
      Boolean(finish_reason) || (isDone && looksWhole(asObject(message)))
    const { obfuscation: _padding, ...body } = latest(events)
    return choices.length && choices.every(hasEnded)
      ? { ...body, object: 'chat.completion', choices }
      : undefined
  },

  deltaOf({ choices }) {
    const { content, reasoning_content, reasoning } = asObject(asObjects(choices)[0]?.delta)
    const { thinking, text } = textsOf(content)
    return { thinking: (asString(reasoning_content) || asString(reasoning)) + thinking, text }
  },

  framesOf: chatFrames,
}

/** Merges stray pieces into their calls: Gemini may send a call's signature with no index or id. */
function wholeCalls(pieces: JsonObject[]): JsonObject[] {
  const calls: JsonObject[] = []
  for (const { index: _index, ...piece } of pieces) {
    const { id, type: _type, function: called, custom, ...rest } = piece
    const { name, arguments: json } = asObject(called ?? custom)
    const owner = name || json ? undefined : (calls.find((call) => id && call.id === id) ?? calls.at(-1))
    if (owner) merge(owner, rest)
    else calls.push(piece)
  }
  return calls
}

function looksWhole({ content, tool_calls }: JsonObject): boolean {
  const inputs = asObjects(tool_calls).map((call) => asString(asObject(call.function).arguments))
  return inputs.length ? inputs.every((json) => !json || tryParseJson(json) !== undefined) : Boolean(content)
}

function merge(whole: JsonObject, piece: JsonObject): JsonObject {
  for (const [field, value] of Object.entries(piece)) {
    if (field === '__proto__') continue
    const sofar = whole[field]
    if (typeof value === 'string' && GROWING.has(field)) whole[field] = asString(sofar) + value
    else if (Array.isArray(value)) whole[field] = mergeList(Array.isArray(sofar) ? sofar : [], value)
    else if (isObject(value)) whole[field] = merge(asObject(sofar), value)
    else if (value || sofar === undefined) whole[field] = value
  }
  return whole
}

function mergeList(items: Json[], pieces: Json[]): Json[] {
  for (const piece of pieces) {
    const item = isObject(piece) && asObjects(items).findLast((candidate) => continues(candidate, piece))
    if (item) merge(item, piece)
    else items.push(piece)
  }
  return items
}

function continues(item: JsonObject, piece: JsonObject): boolean {
  const differs = (field: string): boolean =>
    Boolean(item[field] && piece[field] && item[field] !== piece[field])
  if (differs('id') || differs('type')) return false
  return piece.index === undefined ? 'function' in piece : piece.index === item.index
}

function chatFrames({ choices, usage, ...rest }: JsonObject): Frame[] {
  const chunk = (fields: JsonObject): Frame => ({
    data: { ...rest, object: 'chat.completion.chunk', ...fields },
  })
  const chunks = asObjects(choices).flatMap(({ message, finish_reason, ...choice }) => {
    const { role, content, tool_calls, ...reasoning } = asObject(message)
    const deltas: JsonObject[] = [
      { role, ...reasoning },
      ...(typeof content === 'string' || Array.isArray(content) ? [{ content }] : []),
      ...asObjects(tool_calls).map((call, index) => ({ tool_calls: [{ ...call, index }] })),
    ]
    return [
      ...deltas.map((delta) => chunk({ choices: [{ index: choice.index, delta, finish_reason: null }] })),
      chunk({ choices: [{ ...choice, delta: {}, finish_reason }] }),
    ]
  })
  return [...chunks, ...(usage ? [chunk({ choices: [], usage })] : []), { data: '[DONE]' }]
}
