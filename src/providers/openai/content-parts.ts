// Mistral's reasoning models give `content` as a list of thinking and text parts, and stream lists and strings in turn.
import { asObjects, asString, type Json, type JsonObject } from '../../util/json.ts'

function partsOf(content: Json | undefined): JsonObject[] {
  return typeof content === 'string' && content ? [{ type: 'text', text: content }] : asObjects(content)
}

export function textsOf(content: Json | undefined): { thinking: string; text: string } {
  const whole = { thinking: '', text: '' }
  for (const { type, text, thinking } of partsOf(content)) {
    if (type === 'thinking') whole.thinking += textsOf(thinking ?? text).text
    else whole.text += asString(text)
  }
  return whole
}

/** `content` with a streamed piece added. It stays a string for as long as every piece is one. */
export function extendContent(content: Json | undefined, piece: Json | undefined): Json {
  if (piece === undefined || piece === null) return content ?? null
  if (!Array.isArray(content) && !Array.isArray(piece)) return asString(content) + asString(piece)
  const parts = partsOf(content)
  for (const part of partsOf(piece)) {
    const last = parts.at(-1)
    const grows = last && last.type === part.type && (part.type === 'text' || part.type === 'thinking')
    const field = 'thinking' in part ? 'thinking' : 'text'
    if (grows) Object.assign(last, part, { [field]: extendContent(last[field], part[field]) })
    else parts.push(part)
  }
  return parts
}
