import { brotliDecompressSync, unzipSync } from 'node:zlib'
import { MAX_LINE_LENGTH } from '../../trace/jsonl.ts'
import { asObjects, asString, type Json, type JsonObject, tryParseJson } from '../../util/json.ts'

/** A list of headers, cookies or parameters. Names are in lower case. */
export const pairsOf = (list: Json | undefined): [name: string, value: string][] =>
  asObjects(list).map(({ name, value }) => [asString(name).toLowerCase(), asString(value)])

export const headerOf = (message: JsonObject, wanted: string): string =>
  pairsOf(message.headers).find(([name]) => name === wanted)?.[1] ?? ''

/** The bytes of a response's `content`, or a request's `postData`. `compression` is its Content-Encoding. */
export function bytesOf({ text, encoding, _isBinary }: JsonObject, compression: string): Buffer {
  const code = encoding === 'base64' ? encoding : _isBinary ? 'hex' : undefined
  if (!code) return Buffer.from(asString(text))
  // Polly.js stores the body as a list of chunks.
  const list = asString(text).startsWith('[') ? tryParseJson(asString(text)) : undefined
  const bytes = Buffer.concat(
    (Array.isArray(list) ? list : [text]).map((piece) => Buffer.from(asString(piece), code)),
  )
  const unpack = compression === 'br' ? brotliDecompressSync : unzipSync
  try {
    return compression || bytes[0] === 0x1f ? unpack(bytes, { maxOutputLength: MAX_LINE_LENGTH }) : bytes
  } catch {
    // Browsers store the body already decompressed, but keep the Content-Encoding header.
    return bytes
  }
}
