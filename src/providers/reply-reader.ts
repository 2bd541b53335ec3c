import type { TokenUsage } from '../trace/events.ts'
import { MAX_LINE_LENGTH, tooLong } from '../trace/jsonl.ts'
import { messageOf, TracegateError } from '../util/errors.ts'
import { asObject, asObjects, checkDepth, isObject, type JsonObject, tryParseJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import type { Api, Delta, Frame, Framing, Reply } from './api.ts'
import { failedReply, streamFailure } from './content.ts'
import { serverSentEvents } from './server-sent-events.ts'

export interface WholeReply {
  /** The reply in the provider's own shape, even if it was streamed. */
  body: JsonObject
  reply: Reply
}

export interface ReplyReader {
  /** The frames read so far. Empty if the response is not a stream. */
  frames: Frame[]
  /** Throws if the stream reports an error. */
  feed(bytes: Uint8Array): void
  /** Throws if the reply is incomplete. */
  end(): WholeReply
  /** The usage that a stream has reported so far. */
  usage(): TokenUsage | undefined
}

export function framingOf({ stream }: Api, contentType: string): Framing {
  return stream?.framing && contentType.includes(stream.framing.contentType)
    ? stream.framing
    : serverSentEvents
}

/** Reads a successful response as it arrives, streamed or not. */
export function replyReader(api: Api, contentType: string, onDelta?: (delta: Delta) => void): ReplyReader {
  const frames: Frame[] = []
  const chunks: Uint8Array[] = []
  const events: JsonObject[] = []
  const reader = framingOf(api, contentType).reader((frame) => {
    frames.push(frame)
    const event = eventIn(frame)
    if (!event) return
    events.push(event)
    for (const [type, text] of Object.entries(api.stream?.deltaOf?.(event) ?? {}))
      if (text) onDelta?.({ type, text } as Delta)
  })
  let length = 0

  return {
    frames,
    usage: () => api.stream?.partial && api.readReply(api.stream.partial(events))?.usage,
    feed(bytes) {
      length += bytes.length
      if (length > MAX_LINE_LENGTH) throw tooLong("The model's reply")
      if (!frames.length) chunks.push(bytes)
      reader.feed(bytes)
    },
    end() {
      reader.end()
      return frames.length
        ? readFrames(api, frames)
        : readWhole(api, parseBody(Buffer.concat(chunks).toString()))
    },
  }
}

export function readFrames(api: Api, frames: Frame[]): WholeReply {
  const events = structuredClone(asObjects(frames.map(eventIn)))
  const isDone = frames.some(({ data }) => data === '[DONE]')
  const body = api.stream?.assemble(events, isDone)
  if (!body) throw brokeOff()
  return readWhole(api, body)
}

/** A frame's object, if it has one. Throws if the frame reports an error. */
function eventIn({ event, data }: Frame): JsonObject | undefined {
  // llama.cpp marks an error only by the event's name.
  if (event === 'error') throw streamFailure(asObject(data).error ?? data)
  if (!data || data === '[DONE]') return undefined
  checkDepth(data, "The model's reply")
  const object = typeof data === 'string' ? parseBody(data) : asObject(data)
  if (object.error || (object.type ?? object.event_type) === 'error')
    throw streamFailure(object.error ?? object)
  return object
}

function readWhole(api: Api, body: JsonObject): WholeReply {
  if (body.error) throw streamFailure(body.error)
  const reply = api.readReply(body)
  if (!reply) throw notAReply(JSON.stringify(body))
  return { body, reply }
}

function parseBody(text: string): JsonObject {
  const body = tryParseJson(text)
  if (!isObject(body)) throw notAReply(text)
  checkDepth(body, "The model's reply")
  return body
}

export function brokeOff(cause?: unknown): TracegateError {
  const detail = cause === undefined ? '' : ` (${messageOf(cause)})`
  const message = `The model's reply broke off before its end${detail}. Try again.`
  return failedReply(message, { message, status: 502 })
}

function notAReply(text: string): TracegateError {
  return new TracegateError(
    'provider',
    `The endpoint answered with something that is not a model reply: "${oneLine(text, 160)}". Check the base URL and the model's "api".`,
  )
}
