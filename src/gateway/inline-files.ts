// A request may carry whole files in base64. A snapshot holds only their digests, which is enough to notice a change.

import type { StoredRequest } from '../snapshot/exchanges.ts'
import type { TraceEvent } from '../trace/events.ts'
import { digest } from '../util/digest.ts'
import { isObject, type Json, mapValues } from '../util/json.ts'
import { DATA_URL, mediaTypeOf } from '../util/media.ts'

const SHORTEST_FILE = 64
const NOT_BASE64 = /[^\w+/=-]/
const DIGEST = /\[\d+ bytes, sha256 /
const TYPE_FIELDS = ['media_type', 'mediaType', 'mime_type', 'mimeType', 'format']

/** Replaces base64 files with digests, unless `recorded`, the snapshot being replayed, holds its files whole. */
export function withFileDigests(request: StoredRequest, recorded: TraceEvent[] | undefined): StoredRequest {
  let count = 0
  function shorten(value: Json | undefined, isTyped = false): Json | undefined {
    if (Array.isArray(value)) return value.map((item) => shorten(item) as Json)
    if (isObject(value)) {
      const hasType = TYPE_FIELDS.some((name) => typeof value[name] === 'string')
      return mapValues(value, (child, key) => shorten(child, hasType && key === 'data'))
    }
    if (typeof value !== 'string' || value.length < SHORTEST_FILE) return value
    const prefix = DATA_URL.exec(value)?.[0] ?? ''
    const base64 = value.slice(prefix.length)
    if (!(prefix || isTyped || mediaTypeOf(base64)) || NOT_BASE64.test(base64)) return value
    count++
    return `${prefix}[${Buffer.byteLength(base64, 'base64')} bytes, sha256 ${digest(base64)}]`
  }
  const shortened = shorten({ ...request }) as unknown as StoredRequest
  return count && (recorded?.some(holdsDigest) ?? true) ? shortened : request
}

const holdsDigest = ({ name, data }: TraceEvent): boolean =>
  name === 'exchange' && DIGEST.test(JSON.stringify([data.fields, data.add]))
