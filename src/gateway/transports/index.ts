import { wrapFetch } from './fetch.ts'
import { type RequestHandler, shared } from './handler.ts'
import { wrapNodeHttp } from './node-http.ts'
import { watchSockets } from './sockets.ts'
import { watchUnanswerable } from './unanswerable.ts'

/** Installs the interceptors. A request with no handler passes through unchanged. */
export function intercept(): void {
  wrapFetch(!shared.isInstalled)
  if (shared.isInstalled) return
  shared.isInstalled = true
  wrapNodeHttp()
  watchUnanswerable()
  watchSockets()
}

/** Gives `handler` the requests that `work` makes, however many other tests run at the same time. */
export function withHandler<T>(handler: RequestHandler, work: () => T): T {
  intercept()
  return shared.handlers.run(handler, work)
}
