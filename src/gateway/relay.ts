import type { Frame } from '../providers/api.ts'
import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { otherCallOf } from '../providers/other-calls.ts'
import { isLoopback } from '../providers/provider-error.ts'
import { PROVIDERS } from '../providers/providers.ts'
import { MAX_LINE_LENGTH, tooLong } from '../trace/jsonl.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { nextTurn } from '../util/timers.ts'
import {
  type BodyListener,
  type CallContext,
  type Charged,
  type Metered,
  sendCounted,
  sendMetered,
} from './meter.ts'
import type { PendingRequests } from './pending.ts'
import { describeRequest, type ModelCall } from './routing.ts'
import type { OutboundRequest } from './transports/handler.ts'
import { withDecodedBody } from './transports/messages.ts'

/** The result of sending a request. */
export interface Received {
  /** Absent if no headers came. */
  head?: Response
  bytes: Buffer
  /** The frames, if the response is a model's stream. */
  frames: Frame[]
  /** The model's reply, if it was complete. */
  charged?: Charged
  /** Set if a model's response had a success status but was incomplete or invalid. */
  unreadable?: TracegateError
  /** What broke the connection, or the client's reason for giving up. */
  broke?: { error: unknown; byClient: boolean }
  /** Set if the response was streamed to the client. `cameInPieces`: some of it was passed on before its end. */
  stream?: { cameInPieces: boolean }
  /** How many frames the client had been sent when it stopped listening. */
  leftAt?: number
}

export interface OpenStream {
  ended: Promise<void>
  /** Stops reading the stream, as if the client had aborted. */
  abort(): void
}

export interface RelayOptions {
  context: CallContext
  pending: PendingRequests
  /** Sent in place of the request's own. */
  body?: string
  /** Called for a stream once its headers have come. */
  onOpen?(stream: OpenStream): void
  /** Awaited before the client gets a stream's headers or first chunk. */
  onMoment?(moment: 'head' | 'first'): Promise<void>
  /** Called when the client stops listening to a model that is still writing. */
  onLeft?(stream: OpenStream): void
  /** Awaited before the client sees the end of the response. */
  onEnd?(received: Received): Promise<void>
}

const STREAMED = /event-?stream|ndjson/

/** Forwards a request. A stream reaches the client as it arrives. Any other response is buffered first. */
export async function relay(
  request: OutboundRequest,
  call: ModelCall | undefined,
  { context, pending, body, onOpen, onMoment, onLeft, onEnd }: RelayOptions,
): Promise<Response> {
  const upstream = new AbortController()
  const send = (): Promise<Response> => request.send(AbortSignal.any([context.signal, upstream.signal]), body)
  const chunks: Uint8Array[] = []
  const received: Received = { bytes: Buffer.alloc(0), frames: [] }
  const given = { chunks: 0, frames: 0 }
  let client: ReadableStreamDefaultController | undefined
  let open: OpenStream | undefined
  let firstGiven: Promise<void> | undefined
  let length = 0
  let hasAll = false

  function give(): void {
    if (!client) return
    for (const bytes of chunks.slice(given.chunks)) client.enqueue(bytes)
    Object.assign(given, { chunks: chunks.length, frames: received.frames.length })
  }
  // Some clients stop reading at the last event, so hold it back until the response is recorded.
  function giveUnlessLast(): void {
    if (hasAll) return
    if (given.chunks) give()
    else firstGiven ??= Promise.resolve(onMoment?.('first')).then(give)
  }
  const listener: BodyListener = {
    onChunk(bytes) {
      length += bytes.length
      if (length > MAX_LINE_LENGTH)
        throw tooLong(`The response to ${describeRequest(request.method, request.url)}`)
      chunks.push(bytes)
      if (client) nextTurn().then(giveUnlessLast)
    },
    onLast() {
      hasAll = true
    },
  }

  // The client has stopped reading. Still read a model's stream to the end, where it reports its cost.
  function leave(reason: unknown): void {
    if (received.leftAt !== undefined) return
    received.leftAt = given.frames
    if (call && open) onLeft?.(open)
    else upstream.abort(reason)
    client?.error(reason)
    client = undefined
  }
  const onAbort = (): void => leave(request.signal.reason)
  request.signal.addEventListener('abort', onAbort, { once: true })

  async function end(error?: unknown): Promise<void> {
    hasAll = true
    await firstGiven
    received.bytes = Buffer.concat(chunks)
    received.stream = open && { cameInPieces: firstGiven !== undefined }
    const cause = isTracegateError(error, 'provider') ? error.cause : error
    if (isTracegateError(error, 'provider')) received.unreadable = error
    if (cause !== undefined) received.broke = { error: cause, byClient: upstream.signal.aborted }
    try {
      if (isTracegateError(cause) && !upstream.signal.aborted) throw cause
      await onEnd?.(received)
    } finally {
      request.signal.removeEventListener('abort', onAbort)
    }
  }

  let head: Response
  let metered: Metered | undefined
  try {
    request.signal.throwIfAborted()
    metered = call && (await sendMetered(call, context, send))
    head = received.head =
      metered?.response ?? (await (otherCallOf(request)?.isPaid ? sendCounted(context, send) : send()))
    received.frames = metered?.frames ?? []
  } catch (error) {
    if (request.signal.aborted) onAbort()
    await end(error)
    throw error
  }
  async function read(): Promise<void> {
    if (metered && head.ok) received.charged = await metered.read(listener)
    else for await (const bytes of head.body ?? []) listener.onChunk(bytes)
  }

  if (!head.ok || !(call?.streams || STREAMED.test(head.headers.get('content-type') ?? ''))) {
    await read().then(() => end(), end)
    if (received.broke) throw received.broke.error
    return withDecodedBody(head, received.bytes)
  }
  const stream = new ReadableStream({
    start(controller) {
      client = controller
    },
    cancel: leave,
  })
  const opening = onMoment?.('head')
  const ended = Promise.resolve(opening)
    .then(read)
    .then(() => end(), end)
    .then(
      () => {
        give()
        if (received.broke) client?.error(received.broke.error)
        else client?.close()
      },
      (error) => {
        client?.error(error)
        throw error
      },
    )
  open = { ended: ended.catch(() => {}), abort: () => upstream.abort() }
  // Only a model's stream is waited for. Any other may never end, and is closed with its run.
  if (call) pending.add(ended)
  onOpen?.(open)
  await opening
  return withDecodedBody(head, stream)
}

/** Sends a request that no snapshot will hold. A model call is still metered. */
export function relayUnrecorded(
  request: OutboundRequest,
  call: ModelCall | undefined,
  context: CallContext,
  pending: PendingRequests,
): Promise<Response> {
  if (!call && !otherCallOf(request)) return request.send(request.signal)
  checkHasCredentials(request, call)
  return pending.add(relay(request, call, { context, pending }))
}

export function checkHasCredentials(request: OutboundRequest, call: ModelCall | undefined): void {
  const { method, url, headers } = request
  if (![url.search, ...headers.values()].some((value) => value.includes(PLACEHOLDER_KEY))) return
  const model = call?.model ?? otherCallOf(request)?.path
  if (model !== undefined && isLoopback(url.href)) return
  const provider = PROVIDERS.find(({ apis }) => call && apis.includes(call.api))
  const fix =
    provider?.credentialsHint ??
    `Set ${provider?.keyVariables[0] ?? "the provider's credentials"}, in the environment or in .env.`
  throw new TracegateError(
    'config',
    model !== undefined
      ? `Calling "${model}" needs a key. ${fix}`
      : `${describeRequest(method, url)} cannot be recorded: its client kept a placeholder token from a replayed run. Record with TRACEGATE_MODE=record, which replays nothing, or make the client in "setup".`,
  )
}
