// How requests other than chat calls are stored and compared.
import { otherCallOf } from '../providers/other-calls.ts'
import { HTTP_API, type StoredRequest } from '../snapshot/exchanges.ts'
import { type CredentialPlace, namesCredential } from '../trace/credential-names.ts'
import { isCredential } from '../trace/credential-values.ts'
import { asObject, asString, type Json, type JsonObject } from '../util/json.ts'
import { type HttpRequest, withoutCredentials, withoutFields } from './credentials.ts'

/** Headers that describe the connection, the client, the account or the time. They are not stored. */
const INCIDENTAL_HEADER =
  /^(?:host|cookie|connection|origin|referer|te|content-.+|sec-.+|accept-encoding|baggage|b3)$|\b(?:app|date|time|timestamp|timeout)\b|agent|client|sdk|stainless|trace|request|correlation|idempot|nonce|retry|attempt|invocation|sentry|telemetry|forwarded|session|account|organi[sz]ation|project|user|mail|runtime|platform/

/** Whether a header's value looks like it contains an id or a key. */
const holdsId = (value: string): boolean => /[\w+/=-]{16}/.test(value.replace(/\b[a-z]+[/+-]/gi, ' '))

const queryOf = (url: string): URLSearchParams => new URLSearchParams(url.replace(/^[^?]*/, ''))

function namesIn(url: string, body: Json | undefined, headers: object): string[] {
  const names = [...queryOf(url).keys(), ...Object.keys(headers)]
  withoutFields(body, (name) => names.push(name) < 0)
  return names
}

export function storedHttpRequest(
  request: HttpRequest & { method: string; headers: Headers },
): StoredRequest {
  const { url, body } = withoutCredentials(request)
  const path = otherCallOf(request)?.path
  const asked = path ? [] : [...request.headers].filter(([name]) => !INCIDENTAL_HEADER.test(name))
  const headers = Object.fromEntries(
    asked.filter(([name, value]) => !isCredential(name, value, 'header') && !holdsId(value)),
  )
  const kept = new Set(namesIn(url, body, headers))
  const all = namesIn(request.url.href, request.body, Object.fromEntries(asked))
  const fields = {
    method: request.method,
    // As with any model call, the host is not compared.
    url: path ? path + new URL(url).search : url,
    body,
    headers,
    omitted: [...new Set(all.filter((name) => !kept.has(name)))],
  }
  return { api: HTTP_API, fields: JSON.parse(JSON.stringify(fields)), messages: [] }
}

/**
 * Returns both requests without the credential fields that the recording omitted. A machine without the credential may
 * send a fallback value that looks like ordinary data.
 */
export function comparedParts(
  { omitted, ...recorded }: JsonObject,
  fresh: JsonObject,
): [JsonObject, JsonObject] {
  const url = asString(fresh.url)
  const kept = namesIn(asString(recorded.url), recorded.body, asObject(recorded.headers))
  // Older snapshots have no `omitted` list. They dropped fields by name, and stored no headers.
  const isOmitted = (name: string, place: CredentialPlace): boolean =>
    Array.isArray(omitted) ? omitted.includes(name) : !!namesCredential(name, place) && !kept.includes(name)
  const query = queryOf(url)
  const dropped = [...query.keys()].filter((name) => isOmitted(name, 'query'))
  for (const name of dropped) query.delete(name)
  return [
    recorded,
    {
      method: fresh.method,
      url: dropped.length ? url.replace(/\?.*/, query.size ? `?${query}` : '') : url,
      body: withoutFields(fresh.body, (name) => isOmitted(name, 'body')),
      headers: recorded.headers && withoutFields(fresh.headers, (name) => isOmitted(name, 'header')),
    },
  ]
}
