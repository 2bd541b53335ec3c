import { unescape as percentDecoded } from 'node:querystring'
import { type CredentialPlace, namesCredential } from '../trace/credential-names.ts'
import { isCredential, isExample, looksGenerated } from '../trace/credential-values.ts'
import { asObject, asString, isObject, type Json, type JsonObject } from '../util/json.ts'
import { looseKey } from '../util/text.ts'

/** `body` is parsed JSON, or a form as an object. */
interface HttpRequest {
  url: URL
  body?: Json
}

const TOKEN_PATH = /\/(?:(?:access|refresh)[_-]?)?token\/?$|\/oauth2?\/.*token|:generate(?:Access|Id)Token$/i
const LOGIN_PATH = /\/(?:log[_-]?in|sign[_-]?in|auth|authenticate|sessions?|tokens|refresh)\/?$/i
const GRANT_FIELDS = new Set(['assertion', 'code', 'devicecode', 'otp', 'key', 'pass', 'refresh'])
// Account names are not secret, but are set alongside the secret, so CI lacks them too and they cannot be compared.
const ACCOUNT_FIELDS = new Set(['clientid', 'appid', 'username', 'user', 'email', 'login'])
const SIGNATURE = /(?:^|[_-])(?:signature|sig|hmac)$/i
const WITH_SIGNATURE =
  /^(?:x-(?:amz|goog)-.+|oauth_.+|expires|timestamp|ts|nonce|policy|key-pair-id|googleaccessid|s[etvpr]|spr|sk[a-z]+)$/i
/** Headers about the connection, the client, its account or the moment. */
const INCIDENTAL_HEADER =
  /^(?:host|cookie|connection|origin|referer|te|content-.+|sec-.+|accept-encoding|baggage|b3)$|agent|client|sdk|stainless|trace|request|correlation|idempot|nonce|time|date|retry|attempt|invocation|sentry|telemetry|forwarded|session|account|organi[sz]ation|project|app|user|mail|runtime|platform/
const SIGNED_HEADER_PART = /(?<![a-z])(?:Credential=([^/,\s]+)|(?:sig|token|key)="?([^"&,\s]+))/gi

/** Every credential that a request bears. */
export function credentialsOf(request: HttpRequest & { headers: Headers }): string[] {
  const { url, headers } = request
  const found = ofAccount(percentDecoded(url.username), percentDecoded(url.password))
  for (const [name, value] of headers) {
    if (name === 'cookie') found.push(...ofCookies(value))
    else if (isCredential(name, value, 'header')) found.push(...ofHeader(value))
  }
  const isExchange = isTokenExchange(request)
  for (const [name, value] of url.searchParams) {
    // AWS appends the date and the region to the key's id.
    if (isSecretParameter(name, value, url, isExchange)) found.push(value.replace(/\/\d{8}\/.*_request$/, ''))
  }
  withoutFields(request.body, (name, value) => {
    if (typeof value === 'string' && isSecretField(name, value, isExchange)) found.push(value)
    return false
  })
  return [...new Set(found)].filter((value) => !isExample(value))
}

/** A request as it is stored and compared: the same whether its credentials are set, empty or missing. */
export function withoutCredentials(request: HttpRequest): { url: string; body?: Json } {
  const url = new URL(request.url)
  const isExchange = isTokenExchange(request)
  const names = [...url.searchParams.keys()]
  const isSigned = names.some((name) => SIGNATURE.test(name))
  const hasAccount = isExchange || names.some((name) => /secret$|password$|^app_?key$/i.test(name))
  for (const name of names) {
    if (
      isSecretParameter(name, url.searchParams.get(name) ?? '', url, isExchange) ||
      (isSigned && WITH_SIGNATURE.test(name)) ||
      (hasAccount && ACCOUNT_FIELDS.has(looseKey(name)))
    ) {
      url.searchParams.delete(name)
    }
  }
  url.searchParams.sort()
  Object.assign(url, { username: '', password: '', hash: '' })
  const body = withoutFields(
    request.body,
    (name, value) =>
      isSecretField(name, String(value), isExchange) || (isExchange && ACCOUNT_FIELDS.has(looseKey(name))),
  )
  return { url: url.href, ...(body !== undefined && { body }) }
}

/** The headers that say what a request asks for, such as its language: not who asks, with what, or when. */
export function askedIn(headers: Headers): Record<string, string> {
  const isAsked = ([name, value]: [string, string]): boolean =>
    !INCIDENTAL_HEADER.test(name) &&
    !isCredential(name, value, 'header') &&
    !/[\w+/=-]{16}/.test(value.replace(/[a-z]+[/+-]/gi, '. '))
  return Object.fromEntries([...headers].filter(isAsked))
}

/**
 * Today's request without what may be a credential and is not in the recorded one. The recording left a real one out,
 * and a machine that lacks it may have a fallback that reads as data.
 */
export function withoutFallbacks(fresh: JsonObject, recorded: JsonObject): JsonObject {
  const queryOf = ({ url }: JsonObject): URLSearchParams =>
    new URLSearchParams(asString(url).replace(/^[^?]*/, ''))
  const [query, recordedQuery] = [queryOf(fresh), queryOf(recorded)]
  for (const name of [...query.keys()])
    if (namesCredential(name, 'query') && !recordedQuery.has(name)) query.delete(name)
  const lacks = (part: Json | undefined, place: CredentialPlace) => {
    const text = JSON.stringify(part ?? null)
    return (name: string): boolean =>
      !!namesCredential(name, place) && !text.includes(`${JSON.stringify(name)}:`)
  }
  const url = asString(fresh.url)
  return {
    ...fresh,
    url: query.size === queryOf(fresh).size ? url : url.replace(/\?.*/, query.size ? `?${query}` : ''),
    body: withoutFields(fresh.body, lacks(recorded.body, 'body')),
    // A recording that holds no headers has none to compare.
    headers: recorded.headers && withoutFields(fresh.headers, lacks(recorded.headers, 'header')),
  }
}

/** Whether a request trades a secret for a token: an OAuth grant, a login, or the like. */
export function isTokenExchange({ url, body }: HttpRequest): boolean {
  const names = [...url.searchParams.keys(), ...Object.keys(asObject(body))].map(looseKey)
  if (names.includes('granttype') || TOKEN_PATH.test(url.pathname)) return true
  if (!LOGIN_PATH.test(url.pathname)) return false
  // Paths such as /sessions may serve ordinary data, so they count only with a secret field. Other login paths count
  // without one, since JSON drops a secret that is unset.
  return !/(?:sessions?|tokens|refresh)\/?$/i.test(url.pathname) || names.some(isLoginSecret)
}

/** Whether a request is an OAuth grant, whose answer has one shape everywhere. */
export const isGrant = ({ url, body }: HttpRequest): boolean =>
  url.searchParams.has('grant_type') || 'grant_type' in asObject(body)

const isLoginSecret = (name: string): boolean => /password$|secret$|refreshtoken$/.test(name)

const isSecretField = (name: string, value: string, isExchange: boolean): boolean =>
  isCredential(name, value, 'body') || (isExchange && isOfGrant(name))

const isOfGrant = (name: string): boolean =>
  GRANT_FIELDS.has(looseKey(name)) || !!namesCredential(name, 'body')

const isSecretParameter = (name: string, value: string, url: URL, isExchange: boolean): boolean =>
  isCredential(name, value, 'query') ||
  (isExchange && isOfGrant(name)) ||
  (name === 'code' && url.hostname.endsWith('.azurewebsites.net'))

/** A copy without the fields, at any depth, that `drops` picks from those that could hold a secret. */
function withoutFields(
  value: Json | undefined,
  drops: (name: string, value: Json | undefined) => boolean,
  isWithinLogin = false,
): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => withoutFields(item, drops, isWithinLogin) ?? null)
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, child]) => {
      if (child && typeof child === 'object')
        return [[name, withoutFields(child, drops, /^(?:auth|credentials?)$/i.test(name))]]
      return typeof child !== 'boolean' &&
        drops(isWithinLogin && GRANT_FIELDS.has(name) ? 'password' : name, child)
        ? []
        : [[name, child]]
    }),
  )
}

function ofHeader(value: string): string[] {
  const [, scheme = '', rest = value] = /^([\w-]+) +(.+)$/.exec(value) ?? []
  if (scheme.toLowerCase() === 'basic') {
    const [user = '', ...password] = Buffer.from(rest, 'base64').toString().split(':')
    return [rest, ...ofAccount(user, password.join(':'))]
  }
  const parts = scheme ? [...rest.matchAll(SIGNED_HEADER_PART)] : []
  return parts.length ? parts.map(([, id, other = '']) => id ?? percentDecoded(other)) : [rest]
}

/** The secrets in a login. Some APIs take the key as the user name, with no password or a fixed one. */
function ofAccount(user: string, password: string): string[] {
  return !password || looksGenerated(user) ? [user, password] : [password]
}

function ofCookies(header: string): string[] {
  return header.split(';').flatMap((cookie) => {
    const [, name = '', value = ''] = /^\s*([^=]*)="?([^"]*)/.exec(cookie) ?? []
    return namesCredential(name, 'cookie') || looksGenerated(value) ? [value, percentDecoded(value)] : []
  })
}
