import type { EventBody, StopReason, StoredExchange, TokenUsage } from '../../trace/events.ts'
import { TracegateError } from '../../util/errors.ts'
import {
  asObject,
  asObjects,
  asString,
  type Json,
  type JsonObject,
  textOf,
  tryParseJson,
} from '../../util/json.ts'

export type Api = StoredExchange['api']

/** One model reply, whichever API it came through. */
export interface Reply {
  model?: string
  /** Thinking, text, calls, and the results of calls that the provider ran. */
  blocks: EventBody[]
  stop: StopReason
  stopDetail?: string
  usage?: TokenUsage
}

/** A piece of a reply that is still being written. */
export interface Delta {
  type: 'thinking' | 'text'
  text: string
}

/** Builds from a stream's events the body that an unstreamed request would have got. */
export interface Assembler {
  push(event: JsonObject): void
  /** Undefined if the stream broke off. */
  finish(): JsonObject | undefined
}

/** How one API writes requests, replies and streams. Readers take any JSON and skip what they do not know. */
export interface WireFormat {
  api: Api
  /** The request field that holds the conversation. */
  messagesField: 'messages' | 'input'
  /** The prompt and tools that stand outside the conversation. */
  readHead(request: JsonObject): EventBody[]
  readMessage(message: JsonObject): EventBody[]
  isFromModel(message: JsonObject): boolean
  /** Undefined if `body` is no reply of this API. */
  readReply(body: JsonObject): Reply | undefined
  assembler(onDelta?: (delta: Delta) => void): Assembler
  /** The reverse of `assembler`, as server-sent events. */
  toStream(body: JsonObject): string
}

export function messagesOf(format: WireFormat, request: JsonObject): JsonObject[] {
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

export function sse(data: JsonObject, named = true): string {
  return `${named ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`
}

export function streamFailure(error: Json | undefined): TracegateError {
  const message = asString(asObject(error).message) || textOf(error)
  return new TracegateError('provider', `The model's endpoint reported an error in its reply: ${message}`)
}

export function replyText(blocks: EventBody[]): string {
  return blocks.flatMap((block) => (block.name === 'text' ? block.data.text : [])).join('\n')
}
