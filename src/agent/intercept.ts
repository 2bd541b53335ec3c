import { AsyncLocalStorage } from 'node:async_hooks'
import { isObject, type JsonObject, tryParseJson } from '../util/json.ts'

/** A request to a model that the user's code made. */
export interface ModelCall {
  api: string
  url: string
  headers: Headers
  body: JsonObject
  /** Sends the request on, with another body if one is given. */
  forward(signal: AbortSignal, body?: JsonObject): Promise<Response>
}

type Handler = (call: ModelCall) => Promise<Response>

interface Interceptor {
  handlers: AsyncLocalStorage<Handler | undefined>
  fetch?: typeof fetch
  /** Gets the model calls that belong to no agent. */
  strays?: Handler
}

// Vitest loads the environment apart from the tests, so the two meet on the global object.
const KEY = Symbol.for('tracegate.interceptor')
const shared = globalThis as { [KEY]?: Interceptor }
shared[KEY] ??= { handlers: new AsyncLocalStorage() }
const interceptor = shared[KEY]

const ENDPOINTS: [path: RegExp, api: string, field: string][] = [
  [/\/messages$/, 'anthropic', 'messages'],
  [/\/chat\/completions$/, 'openai', 'messages'],
  [/\/responses$/, 'openai-responses', 'input'],
]

/** Wraps the global `fetch`, if it is not wrapped. Returns the function that undoes it. */
export function interceptFetch(): () => void {
  const original = globalThis.fetch
  if (original === interceptor.fetch) return () => {}
  const wrapped: typeof fetch = (input, init) => {
    const handler = interceptor.handlers.getStore() ?? interceptor.strays
    return handler ? route(handler, original, input, init) : original(input, init)
  }
  globalThis.fetch = wrapped
  interceptor.fetch = wrapped
  return () => {
    if (globalThis.fetch === wrapped) globalThis.fetch = original
  }
}

/** Gives `handler` the model calls that `work` makes, however many other tests run at the same time. */
export function withModelCalls<T>(handler: Handler, work: () => T): T {
  interceptFetch()
  return interceptor.handlers.run(handler, work)
}

export function handleStrayCalls(handler: Handler | undefined): void {
  interceptor.strays = handler
}

async function route(
  handler: Handler,
  original: typeof fetch,
  ...[input, init]: Parameters<typeof fetch>
): Promise<Response> {
  const url = input instanceof Request ? input.url : String(input)
  const method = init?.method ?? (input instanceof Request ? input.method : 'GET')
  const path = url.split(/[?#]/, 1)[0] ?? ''
  const endpoint = method.toUpperCase() === 'POST' && ENDPOINTS.find(([pattern]) => pattern.test(path))
  if (!endpoint) return original(input, init)

  const request = new Request(input, init)
  const text = await request.clone().text()
  const body = tryParseJson(text)
  const [, api, field] = endpoint
  // Mail and chat services have a /messages too.
  if (!isObject(body) || !(field in body) || (api === 'anthropic' && !body.model)) {
    return original(request, { ...init, body: undefined })
  }
  request.signal.throwIfAborted()
  request.headers.delete('content-length')
  const forward: ModelCall['forward'] = (signal, changed) =>
    // Outside the handler's reach, in case `original` leads back to an earlier wrapper.
    interceptor.handlers.run(undefined, () =>
      original(url, {
        ...init,
        method: 'POST',
        headers: request.headers,
        body: changed ? JSON.stringify(changed) : text,
        signal: AbortSignal.any([signal, request.signal]),
      }),
    )
  return handler({ api, url, headers: request.headers, body, forward })
}

/** A 400 is the one answer that no client retries. */
export function refusal(error: Error): Response {
  return Response.json(
    { type: 'error', error: { type: 'invalid_request_error', message: error.message } },
    { status: 400 },
  )
}
