import type { EventBody } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import {
  asObject,
  asObjects,
  asString,
  type Json,
  type JsonObject,
  textOf,
  tryParseJson,
} from '../util/json.ts'
import type { ConversationFormat } from './api.ts'

export function messagesOf(format: ConversationFormat, request: JsonObject): JsonObject[] {
  const messages = request[format.messagesField]
  return typeof messages === 'string' ? [{ role: 'user', content: messages }] : asObjects(messages)
}

/** The text of a string or of a list of parts. Parts that are not text are named. */
export function contentText(content: Json | undefined): string {
  if (!Array.isArray(content)) return content === null ? '' : textOf(content)
  const partText = (part: Json): string => {
    const { text, refusal, type } = asObject(part)
    if (typeof (text ?? refusal) === 'string') return asString(text ?? refusal)
    return /image|audio|file|document/.test(asString(type)) ? `[${type}]` : textOf(part)
  }
  return content.map(partText).join('\n')
}

export function textEvent(name: 'prompt' | 'user' | 'text' | 'thinking', text: string): EventBody[] {
  return text ? [{ name, data: { text } }] : []
}

/** Arguments that are not JSON stay as their text, so that the mistake shows in the trace. */
export function parseArguments(value: Json | undefined): Json {
  if (typeof value !== 'string') return value ?? {}
  return value.trim() ? (tryParseJson(value) ?? value) : {}
}

export function streamFailure(error: Json | undefined): TracegateError {
  const message = asString(asObject(error).message) || textOf(error)
  return new TracegateError('provider', `The model's endpoint reported an error in its reply: ${message}`)
}

export function replyText(blocks: EventBody[]): string {
  return blocks.flatMap((block) => (block.name === 'text' ? block.data.text : [])).join('\n')
}
