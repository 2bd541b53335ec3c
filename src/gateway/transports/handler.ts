import { AsyncLocalStorage } from 'node:async_hooks'
import type { Limits } from '../limits.ts'

/** A request that has been fully read but not yet sent. */
export interface OutboundRequest {
  method: string
  url: URL
  headers: Headers
  body: Buffer
  /** The client's own abort signal. */
  signal: AbortSignal
  /** Resolves when the client has the whole response, if that takes longer than a turn of the event loop. */
  delivered?: Promise<void>
  /** Sends the request, optionally with a different body. */
  send(signal: AbortSignal, body?: string): Promise<Response>
  /** Set if a test has stubbed `fetch`. Passes the request to that stub. */
  toStub?(): Promise<Response>
}

/** Transports ask the handler before sending a request. They know nothing about models. */
export interface RequestHandler {
  /** Whether to read the request and pass it to `handle`. Other requests go to `letOut`, unread. */
  wants(method: string, url: URL): boolean
  handle(request: Promise<OutboundRequest>): Promise<Response>
  /** Notes a request that will be sent unchanged, or returns an error to refuse it. Sockets use the method CONNECT. */
  letOut(method: string, url: URL): Error | undefined
  /** Like `letOut`, for a client whose requests can be seen but not answered. */
  letOutUnanswerable(method: string, url: URL, client: 'HTTP/2' | 'undici'): Error | undefined
  /** Whether the run has made a request that its snapshot lacks. */
  isStale?(): boolean
}

interface Shared {
  /** The current async context's handler. Null while a routed request is sent, so lower layers let it pass. */
  handlers: AsyncLocalStorage<RequestHandler | null>
  outside?: { handler: RequestHandler; limits: Pick<Limits, 'admit' | 'settle'> }
  wrappers: WeakSet<object>
  /** The hosts and ports that HTTP requests have been allowed to reach. */
  httpHosts: Set<string>
  isInstalled: boolean
}

// Vitest loads this module once for the environment and once for the tests, so both share state on `globalThis`.
const KEY = Symbol.for('tracegate.transports')
const holder = globalThis as { [KEY]?: Shared }
holder[KEY] ??= {
  handlers: new AsyncLocalStorage(),
  wrappers: new WeakSet(),
  httpHosts: new Set(),
  isInstalled: false,
}
export const shared: Shared = holder[KEY]

export function currentHandler(): RequestHandler | undefined {
  const handler = shared.handlers.getStore()
  return handler === null ? undefined : (handler ?? shared.outside?.handler)
}

export const unintercepted = <T>(work: () => T): T => shared.handlers.run(null, work)

/** Sends a fetch that `handler` has allowed, and asks again only on a redirect to another origin. */
export function followingRedirects<T>(handler: RequestHandler, { origin }: URL, send: () => T): T {
  const passing: RequestHandler = {
    ...handler,
    wants: () => false,
    letOut: () => undefined,
    letOutUnanswerable: (method, url) =>
      url.origin === origin || method === 'CONNECT' ? undefined : handler.letOut(method, url),
  }
  return shared.handlers.run(passing, send)
}

/** An error as a response with status 400, which no client retries. */
export function refusal({ message }: Error): Response {
  return Response.json(
    { type: 'error', error: { type: 'invalid_request_error', message }, message },
    { status: 400 },
  )
}

/** The origins of this process's open proxies. A request to one is routed only when the proxy receives it. */
export const proxyOrigins = new Set<string>()
