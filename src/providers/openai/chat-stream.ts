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
import type { Assembler, Delta, Frame } from '../api.ts'
import { streamFailure } from '../content.ts'
import { extendContent, piecesOf } from './content-parts.ts'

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

export function chatAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const body: JsonObject = {}
  const choices = new Map<number, JsonObject>()

  return {
    push({ choices: pieces, error, obfuscation: _padding, ...rest }) {
      if (error) throw streamFailure(error)
      for (const [field, value] of Object.entries(rest)) body[field] = value ?? body[field]
      for (const { delta, ...piece } of asObjects(pieces)) {
        const index = asNumber(piece.index)
        const choice: JsonObject = choices.get(index) ?? { message: { role: 'assistant', content: null } }
        const { content, ...fields } = asObject(delta)
        choices.set(index, merge(choice, { ...piece, message: fields }))
        if (choice.error) throw streamFailure(choice.error)
        const thinking = asString(fields.reasoning_content) || asString(fields.reasoning)
        if (thinking) onDelta?.({ type: 'thinking', text: thinking })
        for (const written of piecesOf(content)) onDelta?.(written)
        const message = asObject(choice.message)
        message.content = extendContent(message.content, content)
      }
    },
    finish(isDone) {
      const all = [...choices.values()]
      for (const message of all.map((choice) => asObject(choice.message))) {
        if (Array.isArray(message.tool_calls)) message.tool_calls = wholeCalls(asObjects(message.tool_calls))
      }
      // Some servers never give a finish_reason.
      const hasEnded = (choice: JsonObject): boolean =>
        Boolean(choice.finish_reason) || (isDone && looksWhole(asObject(choice.message)))
      return all.length && all.every(hasEnded)
        ? { ...body, object: 'chat.completion', choices: all }
        : undefined
    },
  }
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

export function chatFrames({ choices, usage, ...rest }: JsonObject): Frame[] {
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
