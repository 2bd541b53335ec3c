import type { DataOf, EventBody } from '../trace/events.ts'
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
import { type EndpointFailure, readFailure } from './failure.ts'

export function messagesOf(format: ConversationFormat, request: JsonObject): JsonObject[] {
  const messages = request[format.messagesField]
  if (typeof messages === 'string') return [{ role: 'user', content: messages }]
  if (!Array.isArray(messages)) return []
  return asObjects(
    messages.map((item) => (typeof item === 'string' ? { role: 'user', content: item } : item)),
  )
}

/** The text of a string or a list of parts. Media becomes a label such as `[image]`. */
export function contentText(content: Json | undefined): string {
  if (!Array.isArray(content)) return content === null ? '' : textOf(content)
  const partText = (part: Json): string => {
    const { text, refusal, type } = asObject(part)
    if (typeof (text ?? refusal) === 'string') return asString(text ?? refusal)
    return /image|audio|file|document/.test(asString(type)) ? `[${type}]` : textOf(part)
  }
  return content.map(partText).join('\n')
}

export function textEvent(
  name: 'prompt' | 'user' | 'context' | 'text' | 'thinking',
  text: string,
): EventBody[] {
  return text ? [{ name, data: { text } }] : []
}

/** Arguments that are not JSON stay as their text, so that the mistake shows in the trace. */
export function parseArguments(value: Json | undefined): Json {
  if (typeof value !== 'string') return value ?? {}
  return value.trim() ? (tryParseJson(value) ?? value) : {}
}

/** A reply that failed after its headers came. `failure` tells a retry loop whether to try again. */
export function failedReply(message: string, failure: EndpointFailure): TracegateError {
  // Not enumerable, so that a printed error shows only its message, which is redacted.
  return Object.defineProperty(new TracegateError('provider', message), 'failure', { value: failure })
}

export function streamFailure(error: Json | undefined): TracegateError {
  const failure = readFailure(error)
  return failedReply(`The model's endpoint reported an error in its reply: ${failure.message}`, failure)
}

/** The calls of a reply that its client must answer. */
export function clientCalls(blocks: EventBody[]): DataOf<'tool.call'>[] {
  return blocks.flatMap((block) => (block.name === 'tool.call' && !block.data.server ? block.data : []))
}

export function replyText(blocks: EventBody[]): string {
  return blocks.flatMap((block) => (block.name === 'text' ? block.data.text : [])).join('\n')
}

/** Appends each string of `pieces` to the field of the same name. */
export function append(target: JsonObject, pieces: JsonObject): JsonObject {
  for (const [key, piece] of Object.entries(pieces))
    if (typeof piece === 'string') target[key] = asString(target[key]) + piece
  return target
}

/** Merges the objects. Each field gets its last value that is not null. */
export const latest = (objects: JsonObject[]): JsonObject =>
  Object.fromEntries(
    objects.flatMap(Object.entries).filter(([, value]) => value !== null && value !== undefined),
  )
