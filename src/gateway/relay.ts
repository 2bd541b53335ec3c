import type { Frame } from '../providers/api.ts'
import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { isLoopback } from '../providers/provider-error.ts'
import { PROVIDERS } from '../providers/providers.ts'
import { MAX_LINE_LENGTH, tooLong } from '../trace/jsonl.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { type CallContext, type Charged, sendMetered } from './meter.ts'
import type { PendingRequests } from './pending.ts'
import { describeRequest, type ModelCall } from './routing.ts'
import type { OutboundRequest } from './transports/handler.ts'
import { withDecodedBody } from './transports/messages.ts'

/** All that came of a request that was sent. */
export interface Received {
  /** Absent if no headers came. */
  head?: Response
  bytes: Buffer
  /** Those of a model's stream. */
  frames: Frame[]
  /** A model's whole reply. */
  charged?: Charged
  /** Why a model's response, though its status was good, is no whole reply. */
  unreadable?: TracegateError
  /** What broke the connection, or the client's reason for giving up. */
  broke?: { error: unknown; byClient: boolean }
  /** How many frames the client had been sent when it stopped listening. */
  leftAt?: number
}

export interface RelayOptions {
  context: CallContext
  pending: PendingRequests
  /** Sent in place of the request's own. */
  body?: string
  /** Called just before the client gets anything. */
  onProgress?(): void
  /** Called when the client stops listening to a model that is still writing. */
  onLeft?(ended: Promise<void>): void
  /** Called just before the client sees the end. */
  onEnd?(received: Received): void
}

const STREAMED = /event-?stream|ndjson/

/** Sends a request on. A stream reaches the client as it arrives, and anything else once it is whole. */
export async function relay(
  request: OutboundRequest,
  call: ModelCall | undefined,
  { context, pending, body, onProgress, onLeft, onEnd }: RelayOptions,
): Promise<Response> {
  checkHasCredentials(request, call)
  const upstream = new AbortController()
  const send = (): Promise<Response> => request.send(AbortSignal.any([context.signal, upstream.signal]), body)
  const chunks: Uint8Array[] = []
  const received: Received = { bytes: Buffer.alloc(0), frames: [] }
  let client: ReadableStreamDefaultController | undefined
  let ended: Promise<void> | undefined

  // A model's stream is read to its end even so, as only that says what it cost.
  function leave(reason: unknown): void {
    if (received.leftAt !== undefined) return
    received.leftAt = received.frames.length
    if (call && client && ended) onLeft?.(ended)
    else upstream.abort(reason)
    client?.error(reason)
    client = undefined
  }
  const onAbort = (): void => leave(request.signal.reason)
  request.signal.addEventListener('abort', onAbort, { once: true })

  let length = 0
  function onChunk(bytes: Uint8Array): void {
    length += bytes.length
    if (length > MAX_LINE_LENGTH)
      throw tooLong(`The response to ${describeRequest(request.method, request.url)}`)
    chunks.push(bytes)
    onProgress?.()
    client?.enqueue(bytes)
  }

  function end(error?: unknown): void {
    request.signal.removeEventListener('abort', onAbort)
    received.bytes = Buffer.concat(chunks)
    const cause = isTracegateError(error, 'provider') ? error.cause : error
    if (isTracegateError(error, 'provider')) received.unreadable = error
    if (cause !== undefined) received.broke = { error: cause, byClient: upstream.signal.aborted }
    if (isTracegateError(cause) && !upstream.signal.aborted) throw cause
    onProgress?.()
    onEnd?.(received)
  }

  let head: Response
  let read: () => Promise<unknown>
  try {
    const metered = call && (await sendMetered({ api: call.api, model: call.model }, context, send))
    head = received.head = metered?.response ?? (await send())
    received.frames = metered?.frames ?? []
    read = async () => {
      if (metered && head.ok) received.charged = await metered.read(onChunk)
      else for await (const bytes of head.body ?? []) onChunk(bytes)
    }
  } catch (error) {
    end(error)
    throw error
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
  ended = read()
    .then(() => end(), end)
    .then(() => (received.broke ? client?.error(received.broke.error) : client?.close()))
    .catch((error) => {
      client?.error(error)
      throw error
    })
  pending.add(ended)
  return withDecodedBody(head, stream)
}

/** For a request that no snapshot will hold. A model call is still metered. */
export function relayUnrecorded(
  request: OutboundRequest,
  call: ModelCall | undefined,
  context: CallContext,
  pending: PendingRequests,
): Promise<Response> {
  return call ? pending.add(relay(request, call, { context, pending })) : request.send(request.signal)
}

function checkHasCredentials({ method, url, headers }: OutboundRequest, call: ModelCall | undefined): void {
  if (![url.search, ...headers.values()].some((value) => value.includes(PLACEHOLDER_KEY))) return
  if (call && isLoopback(url.href)) return
  const provider = PROVIDERS.find(({ apis }) => call && apis.includes(call.api))
  const fix =
    provider?.credentialsHint ??
    `Set ${provider?.keyVariables[0] ?? "the provider's credentials"}, in the environment or in .env.`
  throw new TracegateError(
    'config',
    call
      ? `Calling "${call.model}" needs a key. ${fix}`
      : `${describeRequest(method, url)} cannot be recorded: its client kept a stand-in token from a run that was replayed. Record this test alone, with -t, or make the client in "setup".`,
  )
}
