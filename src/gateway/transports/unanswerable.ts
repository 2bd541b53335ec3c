import { subscribe } from 'node:diagnostics_channel'
import http2, { type ClientHttp2Session } from 'node:http2'
import { syncBuiltinESMExports } from 'node:module'
import { currentHandler } from './handler.ts'

/** HTTP/2 and the undici package bring their own connections, so their requests can only be reported. */
export function watchUnanswerable(): void {
  subscribe('undici:request:create', (message) => {
    const { method, origin, path } = (message as { request: Record<string, string> }).request
    const href = `${String(origin).replace(/\/$/, '')}${path}`
    if (URL.canParse(href)) currentHandler()?.letOutUnanswerable(`${method}`, new URL(href), 'undici')
  })

  http2.connect = new Proxy(http2.connect, {
    apply: (connect, self, args) => watched(Reflect.apply(connect, self, args), String(args[0])),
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
