import type { IncomingMessage, ServerResponse } from 'node:http'
import { pipeline, Readable, type Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import type { OutboundRequest } from './handler.ts'

// Converts between the messages of node:http and the `Headers` and `Response` of fetch.

/** Headers that are not passed on: they describe one connection, or bytes that are decoded on the way. */
const OF_ONE_HOP = [
  'connection',
  'keep-alive',
  'transfer-encoding',
  'content-length',
  'accept-encoding',
  'expect',
  'upgrade',
]

const DECODERS = new Map<string | null, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])

function headersOf({ headersDistinct }: IncomingMessage): Headers {
  const headers = new Headers()
  for (const [name, values = []] of Object.entries(headersDistinct)) {
    if (!OF_ONE_HOP.includes(name)) for (const value of values) headers.append(name, value)
  }
  return headers
}

export async function readIncoming(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<Pick<OutboundRequest, 'method' | 'headers' | 'body' | 'signal'>> {
  const client = new AbortController()
  outgoing.once('close', () => outgoing.writableEnded || client.abort())
  const body = Buffer.concat(await incoming.toArray())
  return { method: incoming.method ?? 'GET', headers: headersOf(incoming), body, signal: client.signal }
}

export function toResponse(incoming: IncomingMessage): Response {
  const { statusCode: status = 200, statusMessage: statusText } = incoming
  const headers = headersOf(incoming)
  // A server may compress though it was not asked to.
  const decoder = DECODERS.get(headers.get('content-encoding'))
  if (decoder) headers.delete('content-encoding')
  const bytes = decoder ? pipeline(incoming, decoder(), () => {}) : incoming
  const body = mayHaveBody(status) ? (Readable.toWeb(bytes) as ReadableStream) : void bytes.resume()
  return new Response(body, { status, statusText, headers })
}

const mayHaveBody = (status: number): boolean => ![204, 205, 304].includes(status)

/** Passes each piece on as it arrives. */
export async function writeResponse(response: Response, outgoing: ServerResponse): Promise<void> {
  const headers = [...response.headers].filter(([name]) => !OF_ONE_HOP.includes(name))
  outgoing.writeHead(response.status, response.statusText || undefined, headers.flat()).flushHeaders()
  for await (const bytes of response.body ?? []) {
    if (outgoing.destroyed) break
    // Await each write, so that a connection that breaks next does not discard these bytes.
    await new Promise((resolve) => outgoing.write(bytes, resolve))
  }
  outgoing.end()
}

/** A copy of `response` with a body that is already decoded, and so without the headers that describe its encoding. */
export function withDecodedBody(response: Response, body: ReadableStream | Buffer | null): Response {
  const { status, statusText } = response
  const headers = new Headers(response.headers)
  headers.delete('content-encoding')
  // The answer to a HEAD gives the length of a body that it does not have.
  if (!Buffer.isBuffer(body) || body.length) headers.delete('content-length')
  return responseOf(body, { status, statusText, headers }, response.redirected ? response.url : undefined)
}

export function responseOf(
  body: ReadableStream | Buffer | null,
  init: ResponseInit,
  redirectedTo?: string,
): Response {
  const response = new Response(mayHaveBody(init.status ?? 200) ? body : null, init)
  return redirectedTo
    ? Object.defineProperties(response, { url: { value: redirectedTo }, redirected: { value: true } })
    : response
}
