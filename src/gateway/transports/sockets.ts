import { Socket, type TcpSocketConnectOpts } from 'node:net'
import { hostAndPort, isThisMachine } from '../../util/hosts.ts'
import { currentHandler, shared } from './handler.ts'

const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy']

/** Asks the handler before opening a non-HTTP connection to another machine, such as a database. */
export function watchSockets(): void {
  Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
    apply(connect, socket: Socket, args: unknown[]) {
      const handler = currentHandler()
      const url = handler && targetOf(args)
      const error = url && !isThisMachine(url) && !carriesHttp(url) && handler.letOut('CONNECT', url)
      if (!error) return Reflect.apply(connect, socket, args)
      process.nextTick(() => socket.destroy(error))
      return Object.assign(socket, { connecting: true })
    },
  })
}

/** Undefined for a pipe. */
function targetOf(args: unknown[]): URL | undefined {
  // `net.connect` passes its arguments on as one list.
  const [first, second] = args.flat()
  const given = typeof first === 'object' ? first : { port: first, host: second }
  const { host, port, path } = given as TcpSocketConnectOpts & { path?: string }
  if (path || typeof host !== 'string') return undefined
  const href = `tcp://${host.includes(':') ? `[${host}]` : host.toLowerCase()}:${port}`
  return URL.canParse(href) ? new URL(href) : undefined
}

/** Whether this connection carries HTTP, whose requests are checked one by one. */
function carriesHttp(url: URL): boolean {
  return (
    shared.httpHosts.has(hostAndPort(url)) ||
    PROXY_VARIABLES.some((name) => process.env[name]?.includes(url.hostname))
  )
}
