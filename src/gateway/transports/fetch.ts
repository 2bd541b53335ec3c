import {
  currentHandler,
  followingRedirects,
  type OutboundRequest,
  refusal,
  shared,
  unintercepted,
} from './handler.ts'

type Arguments = Parameters<typeof fetch>

/**
 * Wraps the global `fetch` once. `isOnNetwork` is true only for the first wrapper. A later one wraps a test's stub or
 * mock, which may send nothing.
 */
export function wrapFetch(isOnNetwork: boolean): void {
  if (shared.wrappers.has(globalThis.fetch) || (!isOnNetwork && onlyWatches(globalThis.fetch))) return
  // A Proxy, so that a spy on `fetch` keeps its mock methods.
  globalThis.fetch = new Proxy(globalThis.fetch, {
    apply: (original, _this, args: Arguments) => route(original, args, isOnNetwork),
  })
  shared.wrappers.add(globalThis.fetch)
}

/** Whether this is a spy with no implementation. Such a spy calls our wrapper, so it needs no wrapper of its own. */
function onlyWatches(
  spy: typeof fetch & { getMockImplementation?(): unknown; getMockName?(): string },
): boolean {
  return spy.getMockName?.() === 'fetch' && !spy.getMockImplementation?.()
}

function route(original: typeof fetch, args: Arguments, isOnNetwork: boolean): Promise<Response> {
  const [input, init] = args
  const handler = currentHandler()
  const href = handler ? (input instanceof Request ? input.url : String(input)) : ''
  if (!handler || !/^https?:/i.test(href) || !URL.canParse(href)) return original(...args)

  const url = new URL(href)
  const method = (init?.method ?? (input instanceof Request ? input.method : 'GET')).toUpperCase()
  if (handler.wants(method, url)) {
    return handler
      .handle(read(original, args, isOnNetwork))
      .then((response) => (response.url ? response : Object.defineProperty(response, 'url', { value: href })))
  }
  if (!isOnNetwork) return original(...args)
  const error = handler.letOut(method, url)
  return error ? Promise.resolve(refusal(error)) : followingRedirects(handler, url, () => original(...args))
}

async function read(
  original: typeof fetch,
  [input, init]: Arguments,
  isOnNetwork: boolean,
): Promise<OutboundRequest> {
  // Nearly every body is text, and passing that through a stream is slow.
  const text = typeof init?.body === 'string' ? init.body : undefined
  const request = new Request(
    input,
    text === undefined || input instanceof Request ? init : { ...init, body: null },
  )
  const { method, url, headers, redirect } = request
  // Prefer the client's signal: `request.signal` stops following it once `request` is garbage-collected.
  const signal = init?.signal ?? (input instanceof Request ? input.signal : request.signal)
  const body = text === undefined ? Buffer.from(await request.arrayBuffer()) : Buffer.from(text)
  const given = text ?? (request.body ? body : undefined)
  signal.throwIfAborted()
  headers.delete('content-length')
  const send: OutboundRequest['send'] = (signal, changed) =>
    original(url, { ...init, method, headers, redirect, signal, body: changed ?? given })
  return {
    method,
    url: new URL(url),
    headers,
    body,
    signal,
    send: (signal, changed) => unintercepted(() => send(signal, changed)),
    toStub: isOnNetwork ? undefined : () => send(signal),
  }
}
