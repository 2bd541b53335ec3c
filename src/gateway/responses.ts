import { isUtf8 } from 'node:buffer'
import { once } from 'node:events'
import type { Frame, Reply } from '../providers/api.ts'
import { framingOf, readFrames, type WholeReply } from '../providers/reply-reader.ts'
import { packFrames, redactFrames, unpackFrames } from '../snapshot/frames.ts'
import type { ExchangeResult, StoredError } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import { isTracegateError, messageOf, systemCodeOf } from '../util/errors.ts'
import { http } from '../util/http.ts'
import { asObject, type Json, objectOrText, textOf, tryParseJson } from '../util/json.ts'
import { atMost } from '../util/timers.ts'
import { StaleError } from './compare/difference.ts'
import { withoutCredentials } from './credentials.ts'
import { hideIssued } from './issued.ts'
import type { Received } from './relay.ts'
import { type DueTimes, patienceFor } from './replay/arrival-order.ts'
import type { Playback } from './replay/playback.ts'
import type { ModelCall } from './routing.ts'
import type { OutboundRequest } from './transports/handler.ts'
import { responseOf } from './transports/messages.ts'

// Converts responses to and from their stored form.

const JSON_TYPE = 'application/json'
const STREAM_TYPE = 'text/event-stream'

export function storedResponse(
  received: Received,
  call: ModelCall | undefined,
  redactor: Redactor,
): ExchangeResult {
  const { head, bytes, frames, broke, leftAt } = received
  const failure = broke && { byClient: broke.byClient || undefined, ...storedError(broke.error, redactor) }
  if (!head) return { response: null, failure }
  const status = head.status === 200 ? undefined : head.status
  const type = head.headers.get('content-type') ?? ''
  if (call && frames.length) {
    return {
      status,
      headers: type && !type.includes(STREAM_TYPE) ? { 'content-type': type } : undefined,
      encoding: 'frames',
      streams: call.streams ? undefined : false,
      response: packFrames(redactFrames(frames, redactor)),
      failure,
      leftAt: leftAt !== undefined && leftAt < frames.length ? leftAt : undefined,
    }
  }
  const line = {
    status,
    statusText: head.statusText === http.STATUS_CODES[head.status] ? undefined : head.statusText,
  }
  if (!call)
    return { ...line, ...storedContent(head, bytes, redactor), streams: received.stream && true, failure }

  // AWS names an error's kind in a header.
  const kind = head.headers.get('x-amzn-errortype')
  return {
    ...line,
    headers: kind ? { 'x-amzn-errortype': kind } : undefined,
    streams: (call.streams && head.ok) || undefined,
    ...(isUtf8(bytes)
      ? { response: redactor.value(objectOrText(bytes.toString())) }
      : { encoding: 'base64', response: bytes.toString('base64') }),
    failure,
  }
}

/** The headers and body of a response that `http.record` lists. */
function storedContent(head: Response, bytes: Buffer, redactor: Redactor): ExchangeResult {
  const text = isUtf8(bytes) ? bytes.toString() : undefined
  const value = text && objectOrText(text)
  // A tool may pass the text to a model unchanged, so store parsed JSON only if it serializes to the same text.
  const given = JSON.stringify(value) === text ? value : text
  const { headers, body, issued } = hideIssued({ headers: head.headers, body: given })
  for (const token of issued) redactor.addKey(token)
  const length = bytes.length ? null : head.headers.get('content-length')
  const common = {
    url: head.redirected ? redactor.text(withoutCredentials({ url: new URL(head.url) }).url) : undefined,
    headers: { ...redactor.value(headers), ...(length && { 'content-length': length }) },
  }
  if (body !== undefined) return { ...common, response: redactor.value(body, true) }
  const isText = /^text\/|xml|json/.test(headers['content-type'] ?? '')
  const kept = isText ? Buffer.from(redactor.text(bytes.toString('latin1')), 'latin1') : bytes
  return { ...common, encoding: 'base64', response: kept.toString('base64') }
}

export interface Replay {
  exchange: ExchangeResult
  request: OutboundRequest
  call: ModelCall | undefined
  playback: Pick<Playback, 'restore' | 'restoreFrames'>
  due: DueTimes
  /** Resolves when the run has ended. */
  closed: Promise<unknown>
  /** Called when the response ends, if it is a complete model reply. */
  onReply(reply: Reply): void
}

export async function replayedResponse(replay: Replay): Promise<Response> {
  const { exchange, request, call, playback, due, onReply } = replay
  const { status = 200, encoding, failure } = exchange
  const respond = (body: ReadableStream | Buffer, type: string): Response => {
    const headers = Object.entries({
      ...playback.restore(exchange.headers),
      ...(call && { 'content-type': type }),
      // Skip the client's retry delay on replay.
      ...(status >= 400 && { 'retry-after-ms': '1' }),
    }).flatMap(([name, lines]) => lines.split('\n').map((value): [string, string] => [name, value]))
    const { statusText = http.STATUS_CODES[status], url } = exchange
    return responseOf(body, { status, statusText, headers }, url && playback.restore(url))
  }

  // Replay the recorded form, even if the server ignored `stream`, unless the client's `stream` has changed.
  const isFrames = encoding === 'frames'
  const wasAsked = exchange.streams ?? isFrames
  const streams = call?.streams === wasAsked ? isFrames : call?.streams && (isFrames || !failure)
  if (call && streams && status < 300) {
    const { frames, reply } = asStream(exchange, call, playback)
    const type = isFrames ? exchange.headers?.['content-type'] : call.api.stream?.framing?.contentType
    const { contentType, write } = framingOf(call.api, type ?? STREAM_TYPE)
    const ended = due.end.then(() => reply && onReply(reply))
    await due.head
    return respond(streamOf(frames.map(write), replay, ended), contentType)
  }

  let body: Json = encoding === 'base64' ? exchange.response : null
  const bytes = (): Buffer => Buffer.from(textOf(body), encoding === 'base64' ? 'base64' : 'utf8')
  if (!call && exchange.streams) {
    body ??= playback.restore(exchange.response)
    await due.head
    return respond(streamOf([bytes()], replay, due.end), JSON_TYPE)
  }

  await due.end
  if (failure) throw await failureOf(replay)
  request.signal.throwIfAborted()
  const whole =
    call && status < 300 && isFrames
      ? wholeReplyOf(call, playback.restoreFrames(unpackFrames(exchange.response)))
      : undefined
  body ??= whole?.body ?? playback.restore(exchange.response)
  if (call && status < 300) {
    const reply =
      whole?.reply ?? call.api.readReply(asObject(typeof body === 'string' ? tryParseJson(body) : body))
    if (reply) onReply(reply)
  }
  return respond(bytes(), JSON_TYPE)
}

function asStream(
  exchange: ExchangeResult,
  call: ModelCall,
  playback: Replay['playback'],
): { frames: Frame[]; reply?: Reply } {
  if (exchange.encoding === 'frames') {
    const frames = playback.restoreFrames(unpackFrames(exchange.response))
    return { frames, reply: wholeReplyOf(call, frames)?.reply }
  }
  const framesOf = call.api.stream?.framesOf
  if (!framesOf) throw new StaleError({ summary: 'the agent now asks for a stream' })
  const { response } = exchange
  const body = asObject(playback.restore(typeof response === 'string' ? tryParseJson(response) : response))
  return { frames: framesOf(body), reply: call.api.readReply(body) }
}

/** Undefined for a stream that failed when it was recorded, after which the client tried again. */
function wholeReplyOf({ api }: ModelCall, frames: Frame[]): WholeReply | undefined {
  try {
    return readFrames(api, frames)
  } catch (error) {
    if (isTracegateError(error, 'provider')) return undefined
    throw error
  }
}

/** Replays a stream. The chunks that the client may have acted on early come first, and the rest after `ended`. */
function streamOf(chunks: Uint8Array[], replay: Replay, ended: Promise<void>): ReadableStream {
  const { exchange, request, call, due } = replay
  const held = call ? (exchange.leftAt ?? chunks.length - 1) : chunks.length
  const left = new AbortController()
  let next = 0
  return new ReadableStream(
    {
      start(controller) {
        request.signal.addEventListener('abort', () => controller.error(request.signal.reason), {
          signal: left.signal,
        })
      },
      async pull(controller) {
        if (!next) await due.first
        if (next === held) {
          if (exchange.leftAt !== undefined)
            await untilGivenUp(replay, AbortSignal.any([left.signal, request.signal]))
          await ended
        }
        if (left.signal.aborted || request.signal.aborted) return
        const chunk = chunks[next++]
        if (chunk) return controller.enqueue(chunk)
        left.abort()
        if (exchange.failure) controller.error(await failureOf(replay))
        else controller.close()
      },
      cancel: () => left.abort(),
    },
    { highWaterMark: 0 },
  )
}

async function untilGivenUp({ exchange, closed }: Replay, signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await atMost(patienceFor(exchange), Promise.race([once(signal, 'abort'), closed]))
}

async function failureOf(replay: Replay): Promise<unknown> {
  const { signal } = replay.request
  const { failure = { message: '' } } = replay.exchange
  if (failure.byClient) await untilGivenUp(replay, signal)
  return signal.aborted ? signal.reason : errorFrom(failure)
}

function storedError(error: unknown, redactor: Redactor, depth = 0): StoredError {
  const { name, cause } = Object(error)
  const code = systemCodeOf(error)
  return {
    name: typeof name === 'string' && name !== 'Error' ? name : undefined,
    message: redactor.text(messageOf(error)),
    code: typeof code === 'string' ? code : undefined,
    cause: cause && depth < 3 ? storedError(cause, redactor, depth + 1) : undefined,
  }
}

function errorFrom({ name, message, code, cause }: StoredError): Error {
  const error = new (name === 'TypeError' ? TypeError : Error)(message, cause && { cause: errorFrom(cause) })
  return Object.assign(error, name && name !== 'TypeError' && { name }, code && { code })
}
