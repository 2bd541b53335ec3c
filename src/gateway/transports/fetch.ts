import { currentHandler, type OutboundRequest, refusal, shared, unintercepted } from './handler.ts'

type Arguments = Parameters<typeof fetch>

/**
 * Wraps the global `fetch`, if it is not wrapped. Only the first wrapper is known to lie on the network:
 * a later one lies on a test's stub or mock, from which nothing may leave at all.
 */
export function wrapFetch(isOnNetwork: boolean): void {
  if (shared.wrappers.has(globalThis.fetch) || (!isOnNetwork && onlyWatches(globalThis.fetch))) return
  // A proxy, so that a spy is still one.
  globalThis.fetch = new Proxy(globalThis.fetch, {
    apply: (original, _this, args: Arguments) => route(original, args, isOnNetwork),
  })
  shared.wrappers.add(globalThis.fetch)
}

/** Such a spy lies on a wrapper already, and there it sees the calls that are replayed too. */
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
      .handle(read(original, args))
      .then((response) => (response.url ? response : Object.defineProperty(response, 'url', { value: href })))
  }
  if (!isOnNetwork) return original(...args)
  const error = handler.letOut(method, url)
  return error ? Promise.resolve(refusal(error)) : unintercepted(() => original(...args))
}

async function read(original: typeof fetch, [input, init]: Arguments): Promise<OutboundRequest> {
  const request = new Request(input, init)
  const { method, url, headers, redirect } = request
  // Not the request's own, which stops following the client's once the request is collected.
  const signal = init?.signal ?? (input instanceof Request ? input.signal : request.signal)
  const hasBody = request.body !== null
  const body = Buffer.from(await request.arrayBuffer())
  const given = typeof init?.body === 'string' ? init.body : hasBody ? body : undefined
  signal.throwIfAborted()
  headers.delete('content-length')
  return {
    method,
    url: new URL(url),
    headers,
    body,
    signal,
    transport: 'fetch',
    send: (signal, changed) =>
      unintercepted(() =>
        original(url, { ...init, method, headers, redirect, signal, body: changed ?? given }),
      ),
  }
}
