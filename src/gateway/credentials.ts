import { unescape as percentDecoded } from 'node:querystring'
import { type CredentialPlace, namesCredential } from '../trace/credential-names.ts'
import { isCredential, isExample, looksGenerated } from '../trace/credential-values.ts'
import { asObject, isObject, type Json } from '../util/json.ts'
import { looseKey } from '../util/text.ts'

/** `body` is parsed JSON, or a form as an object. */
export interface HttpRequest {
  url: URL
  body?: Json
  /** Whether the model wrote a value. If so, it is a credential only under a name that always means one. */
  isMadeUp?(value: string): boolean
}

const TOKEN_PATH = /\/(?:(?:access|refresh)[_-]?)?token\/?$|\/oauth2?\/.*token|:generate(?:Access|Id)Token$/i
const LOGIN_PATH = /\/(?:log[_-]?in|sign[_-]?in|auth|authenticate|sessions?|tokens|refresh)\/?$/i
const GRANT_FIELDS = new Set(['assertion', 'code', 'devicecode', 'otp', 'key', 'pass', 'refresh'])
// Account names are not secret, but are set alongside the secret, so CI lacks them too and they cannot be compared.
const ACCOUNT_FIELDS = new Set(['clientid', 'appid', 'username', 'user', 'email', 'login'])
const SIGNATURE = /(?:^|[_-])(?:signature|sig|hmac)$/i
const WITH_SIGNATURE =
  /^(?:x-(?:amz|goog)-.+|oauth_.+|expires|timestamp|ts|nonce|policy|key-pair-id|googleaccessid|s[etvpr]|spr|sk[a-z]+)$/i
const SIGNED_HEADER_PART = /(?<![a-z])(?:Credential=([^/,\s]+)|(?:sig|token|key)="?([^"&,\s]+))/gi

/** Every credential in a request. */
export function credentialsOf(request: HttpRequest & { headers: Headers }): string[] {
  const { url, headers } = request
  const found = ofAccount(percentDecoded(url.username), percentDecoded(url.password))
  found.push(...credentialsInHeaders([...headers]))
  for (const [name, value] of url.searchParams) {
    // AWS appends the date and the region to the key's id.
    if (isSecretPart(name, value, 'query', request)) found.push(value.replace(/\/\d{8}\/.*_request$/, ''))
  }
  withoutFields(request.body, (name, value) => {
    if (typeof value === 'string' && isSecretPart(name, value, 'body', request)) found.push(value)
    return false
  })
  return [...new Set(found)].filter((value) => !isExample(value))
}

export function credentialsInHeaders(headers: [name: string, value: string | undefined][]): string[] {
  return headers
    .flatMap(([name, value = '']) => {
      if (name.toLowerCase() === 'cookie') return ofCookies(value)
      return isCredential(name.toLowerCase(), value, 'header') ? ofHeader(value) : []
    })
    .filter((value) => !isExample(value))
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
      isSecretPart(name, url.searchParams.get(name) ?? '', 'query', request) ||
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
      isSecretPart(name, String(value), 'body', request) ||
      (isExchange && ACCOUNT_FIELDS.has(looseKey(name))),
  )
  return { url: url.href, ...(body !== undefined && { body }) }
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

/** Whether a request is an OAuth grant. Those have a standard response, which replay can fake. */
export const isGrant = ({ url, body }: HttpRequest): boolean =>
  url.searchParams.has('grant_type') || 'grant_type' in asObject(body)

const isLoginSecret = (name: string): boolean => /password$|secret$|refreshtoken$/.test(name)

function isSecretPart(name: string, value: string, place: CredentialPlace, request: HttpRequest): boolean {
  const certainty = namesCredential(name, place)
  const isOfGrant = (certainty !== undefined || GRANT_FIELDS.has(looseKey(name))) && isTokenExchange(request)
  const isAzureKey =
    place === 'query' && name === 'code' && request.url.hostname.endsWith('.azurewebsites.net')
  return (
    isOfGrant ||
    isAzureKey ||
    (isCredential(name, value, place) && !(certainty === 'maybe' && request.isMadeUp?.(value)))
  )
}

/** A copy without the string, number and null fields, at any depth, for which `drops` returns true. */
export function withoutFields(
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
