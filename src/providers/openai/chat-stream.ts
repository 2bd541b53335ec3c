import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../util/json.ts'
import type { Assembler, Delta, Frame } from '../api.ts'
import { streamFailure } from '../content.ts'

// Fields that arrive in pieces. Any other field is repeated whole, or sent once.
const GROWING = new Set([
  'content',
  'refusal',
  'reasoning',
  'reasoning_content',
  'arguments',
  'text',
  'summary',
  'signature',
])

export function chatAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const body: JsonObject = {}
  const choices = new Map<number, JsonObject>()

  return {
    push({ choices: pieces, error, obfuscation: _padding, ...rest }) {
      if (error) throw streamFailure(error)
      for (const [field, value] of Object.entries(rest)) body[field] = value ?? body[field]
      for (const { delta, ...piece } of asObjects(pieces)) {
        const index = asNumber(piece.index)
        const choice = choices.get(index) ?? { message: { role: 'assistant', content: null } }
        choices.set(index, merge(choice, { ...piece, message: delta }))
        const { content, reasoning, reasoning_content } = asObject(delta)
        const thinking = asString(reasoning_content) || asString(reasoning)
        if (thinking) onDelta?.({ type: 'thinking', text: thinking })
        if (asString(content)) onDelta?.({ type: 'text', text: asString(content) })
      }
    },
    finish() {
      const all = [...choices.values()]
      if (!all.length || all.some((choice) => !choice.finish_reason)) return undefined
      for (const call of all.flatMap(({ message }) => asObjects(asObject(message).tool_calls)))
        delete call.index
      return { ...body, object: 'chat.completion', choices: all }
    },
  }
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

export function chatFrames({ choices, usage, ...rest }: JsonObject): Frame[] {
  const chunk = (fields: JsonObject): Frame => ({
    data: { ...rest, object: 'chat.completion.chunk', ...fields },
  })
  const chunks = asObjects(choices).flatMap(({ message, finish_reason, ...choice }) => {
    const { role, content, tool_calls, ...reasoning } = asObject(message)
    const deltas: JsonObject[] = [
      { role, ...reasoning },
      ...(typeof content === 'string' ? [{ content }] : []),
      ...asObjects(tool_calls).map((call, index) => ({ tool_calls: [{ ...call, index }] })),
    ]
    return [
      ...deltas.map((delta) => chunk({ choices: [{ index: choice.index, delta, finish_reason: null }] })),
      chunk({ choices: [{ ...choice, delta: {}, finish_reason }] }),
    ]
  })
  return [...chunks, ...(usage ? [chunk({ choices: [], usage })] : []), { data: '[DONE]' }]
}
