import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { TracegateError } from '../../util/errors.ts'
import { type OutboundRequest, proxyOrigins, type RequestHandler, refusal, unintercepted } from './handler.ts'
import { readIncoming, withDecodedBody, writeResponse } from './messages.ts'
import { networkOptions } from './network.ts'

export interface OpenProxy {
  origin: string
  close(): void
}

/** A loopback server that forwards only to `upstream`. */
export async function openProxy(upstream: string, handler: RequestHandler): Promise<OpenProxy> {
  if (typeof upstream !== 'string' || !/^https?:\/\//.test(upstream) || !URL.canParse(upstream)) {
    throw new TracegateError(
      'config',
      "proxy() takes the base URL that the agent would have called, as in proxy('https://api.anthropic.com').",
    )
  }
  const base = new URL(upstream)
  const server = createServer({ requestTimeout: 0 }, (incoming, outgoing) => {
    const url = targetOf(base, incoming.url ?? '')
    const answering = url
      ? handler.handle(read(url, incoming, outgoing))
      : Promise.resolve(refusal(new Error(`This proxy leads only to ${base.origin}${base.pathname}.`)))
    answering.then((response) => writeResponse(response, outgoing)).catch(() => outgoing.destroy())
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  proxyOrigins.add(origin)
  function close(): void {
    proxyOrigins.delete(origin)
    server.close().closeAllConnections()
  }
  return { origin, close }
}

/** Undefined if the path escapes `base`. */
function targetOf(base: URL, path: string): URL | undefined {
  const prefix = `${base.origin}${base.pathname.replace(/\/$/, '')}`
  if (!path.startsWith('/')) return undefined
  const url = new URL(prefix + path)
  for (const [name, value] of base.searchParams) url.searchParams.set(name, value)
  return url.href.startsWith(`${prefix}/`) ? url : undefined
}

async function read(url: URL, incoming: IncomingMessage, outgoing: ServerResponse): Promise<OutboundRequest> {
  const delivered = new Promise<void>((resolve) => outgoing.once('close', resolve))
  const request = await readIncoming(incoming, outgoing)
  const { method, headers } = request
  headers.delete('host')
  async function send(signal: AbortSignal, changed?: string): Promise<Response> {
    const body = changed ?? (request.body.length ? request.body : undefined)
    const network = await networkOptions(url)
    const response = await unintercepted(() =>
      fetch(url, { ...network, method, headers, body, signal, redirect: 'manual' }),
    )
    return withDecodedBody(response, response.body)
  }
  return { ...request, url, delivered, send }
}
