import { isUtf8 } from 'node:buffer'
import { once } from 'node:events'
import type { Frame, Reply } from '../providers/api.ts'
import { framingOf, readFrames, type WholeReply } from '../providers/reply-reader.ts'
import type { ExchangeResult } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import { isTracegateError, messageOf, systemCodeOf } from '../util/errors.ts'
import { asObject, type Json, roundsIntegers, textOf, tryParseJson } from '../util/json.ts'
import { atMost } from '../util/timers.ts'
import { patienceFor, type Turns } from './arrival-order.ts'
import { StaleError } from './difference.ts'
import { packFrames, redactFrames, unpackFrames } from './frames.ts'
import { hideIssued } from './issued.ts'
import type { Received } from './relay.ts'
import type { ModelCall } from './routing.ts'
import type { OutboundRequest } from './transports/handler.ts'
import { mayHaveBody } from './transports/messages.ts'

// A response as a snapshot keeps it, and as a client gets it back.

const JSON_TYPE = 'application/json'
const STREAM_TYPE = 'text/event-stream'

export function storedResponse(
  received: Received,
  call: ModelCall | undefined,
  redactor: Redactor,
): ExchangeResult {
  const { head, bytes, frames, broke, leftAt } = received
  const failure = broke && {
    byClient: broke.byClient || undefined,
    message: redactor.text(messageOf(broke.error)),
    code: broke.byClient ? undefined : systemCodeOf(broke.error),
  }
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
  const streams = call ? (call.streams && head.ok) || undefined : received.stream && true
  if (!isUtf8(bytes)) {
    const { headers } = hideIssued({ headers: head.headers })
    return {
      status,
      headers: redactor.value(headers),
      encoding: 'base64',
      streams,
      response: (/^text\/|xml|json/.test(type)
        ? Buffer.from(redactor.text(bytes.toString('latin1')), 'latin1')
        : bytes
      ).toString('base64'),
      failure,
    }
  }

  const text = bytes.toString()
  const parsed = roundsIntegers(text) ? undefined : tryParseJson(text)
  const value = typeof parsed === 'object' && parsed ? parsed : undefined
  if (call) {
    // AWS names an error's kind in a header.
    const kind = head.headers.get('x-amzn-errortype')
    return {
      status,
      headers: kind ? { 'x-amzn-errortype': kind } : undefined,
      streams,
      response: redactor.value(value ?? text),
      failure,
    }
  }
  // A tool may hand the text to its model as it is, so JSON stays text unless it would be written the same again.
  const given = JSON.stringify(value) === text ? value : text
  const { headers, body, issued } = hideIssued({ headers: head.headers, body: given })
  for (const token of issued) redactor.addKey(token)
  const response = redactor.value(body ?? null, true)
  return { status, headers: redactor.value(headers), streams, response, failure }
}

export interface Replay {
  exchange: ExchangeResult
  request: OutboundRequest
  call: ModelCall | undefined
  redactor: Redactor
  turns: Turns
  /** Resolves when the run has ended. */
  closed: Promise<unknown>
  /** Called at its end, if the answer is a model's whole reply. */
  onReply(reply: Reply): void
}

export async function replayedResponse(replay: Replay): Promise<Response> {
  const { exchange, request, call, redactor, turns, onReply } = replay
  const { status = 200, encoding, failure } = exchange
  const init = (type: string): ResponseInit => ({
    status,
    // A client that retried when this was recorded need not wait to do so now.
    headers: {
      ...redactor.restore(exchange.headers),
      ...(call && { 'content-type': type }),
      ...(status >= 400 && { 'retry-after-ms': '1' }),
    },
  })

  // A client gets what it got before, even from a server that ignored its wish, unless that wish has changed.
  const isFrames = encoding === 'frames'
  const wasAsked = exchange.streams ?? isFrames
  const streams = call?.streams === wasAsked ? isFrames : call?.streams && (isFrames || !failure)
  if (call && streams && status < 300) {
    const { frames, reply } = asStream(exchange, call, redactor)
    const type = isFrames ? exchange.headers?.['content-type'] : call.api.stream?.framing?.contentType
    const { contentType, write } = framingOf(call.api, type ?? STREAM_TYPE)
    const ended = turns.end.then(() => reply && onReply(reply))
    await turns.head
    return new Response(streamOf(frames.map(write), replay, ended), init(contentType))
  }

  let body: Json = encoding === 'base64' ? exchange.response : null
  const bytes = (): Buffer => Buffer.from(textOf(body), encoding === 'base64' ? 'base64' : 'utf8')
  if (!call && exchange.streams) {
    body ??= redactor.restore(exchange.response)
    await turns.head
    return new Response(streamOf([bytes()], replay, turns.end), init(JSON_TYPE))
  }

  await turns.end
  if (failure) throw await failureOf(replay)
  request.signal.throwIfAborted()
  body ??= redactor.restore(exchange.response)
  if (call && status < 300) {
    const whole = isFrames ? wholeReplyOf(call, unpackFrames(body)) : undefined
    body = whole?.body ?? body
    const reply =
      whole?.reply ?? call.api.readReply(asObject(typeof body === 'string' ? tryParseJson(body) : body))
    if (reply) onReply(reply)
  }
  return new Response(mayHaveBody(status) ? bytes() : null, init(JSON_TYPE))
}

function asStream(
  exchange: ExchangeResult,
  call: ModelCall,
  redactor: Redactor,
): { frames: Frame[]; reply?: Reply } {
  if (exchange.encoding === 'frames') {
    const frames = redactor.restore(unpackFrames(exchange.response))
    return { frames, reply: wholeReplyOf(call, frames)?.reply }
  }
  const framesOf = call.api.stream?.framesOf
  if (!framesOf) throw new StaleError({ summary: 'the agent now asks for a stream' })
  const { response } = exchange
  const body = asObject(redactor.restore(typeof response === 'string' ? tryParseJson(response) : response))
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

/** The client gets at once what it may have acted on while the stream was open, and the rest when that is due. */
function streamOf(chunks: Uint8Array[], replay: Replay, ended: Promise<void>): ReadableStream {
  const { exchange, request, call, turns } = replay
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
        if (!next) await turns.first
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
  const { byClient, message, code } = replay.exchange.failure ?? {}
  if (byClient) await untilGivenUp(replay, signal)
  return signal.aborted ? signal.reason : Object.assign(new TypeError(message), code && { code })
}
