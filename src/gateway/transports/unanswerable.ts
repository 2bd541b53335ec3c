import { subscribe } from 'node:diagnostics_channel'
import http2, { type ClientHttp2Session } from 'node:http2'
import { syncBuiltinESMExports } from 'node:module'
import { hostAndPort } from '../../util/hosts.ts'
import { currentHandler, shared } from './handler.ts'

/** The request that undici announces. Version 8 renames `onError`. */
interface UndiciRequest {
  method: string
  origin: string | URL
  path: string
  upgrade?: string | null
  onError?(error: Error): void
  onResponseError?(error: Error): void
}

/** HTTP/2, the undici package and Node's WebSocket bring their own connections, so they can only be refused. */
export function watchUnanswerable(): void {
  subscribe('undici:request:create', (message) => {
    const { request } = message as { request: UndiciRequest }
    const href = `${String(request.origin).replace(/\/$/, '')}${request.path}`
    const method = request.upgrade ? 'CONNECT' : request.method
    const error = URL.canParse(href) && currentHandler()?.letOutUnanswerable(method, new URL(href), 'undici')
    // A request that has failed is dropped before it is written.
    if (error) (request.onError ?? request.onResponseError)?.call(request, error)
  })

  http2.connect = new Proxy(http2.connect, {
    apply(connect, self, args) {
      const authority = String(args[0])
      if (URL.canParse(authority)) shared.httpHosts.add(hostAndPort(new URL(authority)))
      return watched(Reflect.apply(connect, self, args), authority)
    },
  })
  syncBuiltinESMExports()
}

function watched(session: ClientHttp2Session, authority: string): ClientHttp2Session {
  const request = session.request.bind(session)
  session.request = (headers, options) => {
    const { ':method': method = 'GET', ':path': path = '/' } = (headers ?? {}) as Record<string, string>
    const error =
      URL.canParse(path, authority) &&
      currentHandler()?.letOutUnanswerable(method, new URL(path, authority), 'HTTP/2')
    if (!error) return request(headers, options)
    session.close()
    throw error
  }
  return session
}
