import type { ClientRequest, IncomingMessage, RequestOptions, ServerResponse } from 'node:http'
import https from 'node:https'
import { syncBuiltinESMExports } from 'node:module'
import { type AddressInfo, connect } from 'node:net'
import { urlToHttpOptions } from 'node:url'
import { http } from '../../util/http.ts'
import { currentHandler, type OutboundRequest, refusal, unintercepted } from './handler.ts'
import { readIncoming, toResponse, writeResponse } from './messages.ts'

type Send = (options: RequestOptions, onResponse?: (response: IncomingMessage) => void) => ClientRequest

/** Wraps `request` and `get` of node:http and node:https, on which axios, got and node-fetch are built. */
export function wrapNodeHttp(): void {
  const sendPlain: Send = http.request
  for (const [module, protocol] of [[http, 'http:'] as const, [https, 'https:'] as const]) {
    const original = module.request as Send
    const request = (...args: unknown[]): ClientRequest =>
      divert(args, protocol, original, sendPlain) ?? Reflect.apply(original, module, args)
    Object.assign(module, { request, get: (...args: unknown[]) => request(...args).end() })
  }
  syncBuiltinESMExports()
}

/** Points a request at its own loopback server, where `handler` answers it. Undefined if it is to be sent unchanged. */
function divert(
  args: unknown[],
  protocol: string,
  original: Send,
  sendPlain: Send,
): ClientRequest | undefined {
  const handler = currentHandler()
  const options = handler && optionsOf(args)
  const url = options && !options.socketPath && urlOf(options, protocol)
  if (!url) return undefined
  const isTunnel = Object.keys(options.headers ?? {}).some((name) => name.toLowerCase() === 'upgrade')
  const method = isTunnel ? 'CONNECT' : (options.method ?? 'GET').toUpperCase()
  const isWanted = handler.wants(method, url)
  const error = isWanted ? undefined : handler.letOut(method, url)
  if (!isWanted && !error) return undefined

  const server = http.createServer({ requestTimeout: 0 })
  const diverted = sendPlain(
    {
      ...options,
      protocol: 'http:',
      defaultPort: protocol === 'https:' ? 443 : 80,
      agent: undefined,
      createConnection(_options, onSocket) {
        server.listen(0, '127.0.0.1', () =>
          onSocket(null, connect((server.address() as AddressInfo).port, '127.0.0.1')),
        )
        return undefined
      },
    },
    args.find((arg) => typeof arg === 'function') as Parameters<Send>[1],
  )

  const delivered = new Promise<void>((resolve) => diverted.once('close', resolve))
  let outgoing: ServerResponse
  const reading = new Promise<OutboundRequest>((resolve, reject) => {
    delivered.then(() => {
      server.close()
      reject(new Error('The request was closed before it was sent.'))
    })
    server.once('request', (incoming, response) => {
      outgoing = response
      readIncoming(incoming, response).then(
        (read) => resolve({ ...read, url, delivered, send: sender(original, options, read) }),
        reject,
      )
    })
  })
  const answering = error ? reading.then(() => refusal(error)) : handler.handle(reading)
  answering
    .then((response) => writeResponse(response, outgoing))
    // Before the headers, the client gets the error itself. After them, it sees the connection break.
    .catch((failure) => (outgoing?.headersSent ? outgoing.destroy() : diverted.destroy(failure)))
  return diverted
}

/** Sends with the client's own options, so that its agent, proxy and certificates still apply. */
function sender(
  original: Send,
  options: RequestOptions,
  read: Pick<OutboundRequest, 'headers' | 'body'>,
): OutboundRequest['send'] {
  return (signal, changed) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      const body = changed === undefined ? read.body : Buffer.from(changed)
      const length = body.length ? { 'content-length': body.length } : {}
      const headers = { ...Object.fromEntries(read.headers), ...length }
      unintercepted(() => original({ ...options, headers, signal, timeout: undefined }, resolve))
        .on('error', reject)
        .end(body)
    }).then(toResponse)
}

function optionsOf([first, second]: unknown[]): RequestOptions {
  const isUrl = first instanceof URL || (typeof first === 'string' && URL.canParse(first))
  if (!isUrl) return typeof first === 'object' ? { ...first } : { path: '' }
  return { ...urlToHttpOptions(new URL(first)), ...(typeof second === 'object' && second) }
}

function urlOf({ hostname, host, port, path = '/' }: RequestOptions, protocol: string): URL | undefined {
  const name = hostname ?? host ?? 'localhost'
  const origin = `${protocol}//${/^[\da-f]*:[\da-f]*:/i.test(name) ? `[${name}]` : name}${port ? `:${port}` : ''}`
  // A request to a forward proxy has the whole URL for its path.
  const href = /^https?:/.test(path ?? '') ? `${path}` : `${origin}${path?.startsWith('/') ? path : '/'}`
  return path !== '' && URL.canParse(href) ? new URL(href) : undefined
}
