import { unescape as percentDecoded } from 'node:querystring'
import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { namesCredential } from '../trace/credential-names.ts'
import { isCredential, isSecret, looksGenerated } from '../trace/credential-values.ts'
import { isObject, type Json, mapValues, tryParseJson } from '../util/json.ts'

// Headers that describe one connection or one moment, and would only clutter a snapshot's diff.
const NOISE = new RegExp(
  `^(?:${`connection keep-alive transfer-encoding content-encoding content-length trailer upgrade date age expires
  server server-timing via vary alt-svc nel report-to reporting-endpoints strict-transport-security
  content-security-policy.* referrer-policy permissions-policy cross-origin-.+ access-control-.+ cf-.+
  x-powered-by x-frame-options x-xss-protection x-content-type-options x-cache.* x-served-by x-timer x-runtime
  x-response-time x-envoy-.+ x-amz-cf-.+ x-amz-id-2 traceparent tracestate`.replace(/\s+/g, '|')})$`,
)
// A placeholder for a JWT, whose expiry a client may read. It is unsigned, and lasts until 2100.
const PLACEHOLDER_JWT = `eyJhbGciOiJub25lIn0.eyJleHAiOjQxMDI0NDQ4MDB9.${PLACEHOLDER_KEY}`
const URL_HEADERS = new Set(['location', 'content-location', 'link', 'refresh'])
const OAUTH_TOKEN = /^(?:access|refresh|id)_?token$/i
const PARAMETER = /(^|[?&#])([\w.-]+)=([^&#\s"'<>)\\]*)/g
const JSON_STRING = /(?:"([\w.-]+)"\s*:\s*)?("[^"\\]*(?:\\.[^"\\]*)*")/g
const XML_ELEMENT = /<([\w:]+)>([^<\s]+)(?=<\/)/g

/** A response as it is stored, and the credentials that were taken out of it. */
export function hideIssued(response: { headers: Headers; body?: Json }): {
  headers: Record<string, string>
  body?: Json
  issued: string[]
} {
  const issued = new Set<string>()
  const headers: Record<string, string> = {}
  for (const [name, value] of response.headers) {
    if (NOISE.test(name)) continue
    if (name === 'set-cookie') {
      headers[name] = [headers[name], hideCookie(value, issued)].filter(Boolean).join('\n')
    } else if (URL_HEADERS.has(name)) headers[name] = withoutParameters(value, issued)
    else if (isCredential(name, value, 'header')) headers[name] = take(value.replace(/^Bearer /i, ''), issued)
    else headers[name] = value
  }
  const body = response.body === undefined ? undefined : hideInBody(response.body, '', issued)
  return { headers, ...(body !== undefined && { body }), issued: [...issued] }
}

function take(secret: string, issued: Set<string>): string {
  issued.add(secret)
  return /^eyJ[\w-]+\.[\w-]+\./.test(secret) ? PLACEHOLDER_JWT : PLACEHOLDER_KEY
}

function hideCookie(cookie: string, issued: Set<string>): string {
  const [pair = '', ...attributes] = cookie.split(/;\s*/)
  const [, name = '', value = ''] = /^([^=]*)="?([^"]*)/.exec(pair) ?? []
  if (value && (namesCredential(name, 'cookie') || looksGenerated(value))) issued.add(value)
  // Drop `expires`, or the cookie would one day be expired on replay.
  const lasting = attributes.filter((attribute) => !/^expires=/i.test(attribute))
  return [`${name}=${value && PLACEHOLDER_KEY}`, ...lasting].join('; ')
}

function withoutParameters(urls: string, issued: Set<string>): string {
  return urls.replace(/([?#])([^#\s>]*)/g, (_, mark: string, query: string) => {
    const kept = query.split('&').filter((parameter) => {
      const [, name = '', value = ''] = /^([^=]*)=(.*)/.exec(parameter) ?? []
      const isLeftOut = isCredential(name, value, 'query') || (name === 'code' && looksGenerated(value))
      if (isLeftOut && value) issued.add(percentDecoded(value))
      return !isLeftOut
    })
    return kept.length ? mark + kept.join('&') : ''
  })
}

function hideInBody(value: Json, name: string, issued: Set<string>): Json {
  if (Array.isArray(value)) return value.map((item) => hideInBody(item, name, issued))
  if (isObject(value)) return mapValues(value, (child, field) => child && hideInBody(child, field, issued))
  if (typeof value !== 'string') return value
  if (isIssued(name, value)) return take(value, issued)
  if (/^\s*[[{]/.test(value) && tryParseJson(value)) return hideInJsonText(value, issued)
  // A form, a signed link, or XML.
  return value
    .replace(PARAMETER, (whole, mark: string, field: string, text: string) =>
      isIssued(field, text) || isSecret(field, text, 'query')
        ? `${mark}${field}=${take(percentDecoded(text), issued)}`
        : whole,
    )
    .replace(XML_ELEMENT, (whole, field: string, text: string) =>
      isIssued(field, text) ? `<${field}>${take(text, issued)}` : whole,
    )
}

/** Hides credentials in JSON text without reformatting it, so that its spacing and digits are kept. */
function hideInJsonText(text: string, issued: Set<string>): string {
  return text.replace(JSON_STRING, (whole, name = '', literal: string) => {
    const value: string = JSON.parse(literal)
    const hidden = hideInBody(value, name, issued)
    return hidden === value ? whole : whole.slice(0, -literal.length) + JSON.stringify(hidden)
  })
}

/** Whether a response's field holds a credential. Except under OAuth's own names, the value must look like one too. */
function isIssued(name: string, value: string): boolean {
  return OAUTH_TOKEN.test(name) ? value !== '' : isSecret(name, value, 'body')
}
