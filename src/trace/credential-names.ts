import { oncePerText } from '../util/once.ts'

/** Where a name was found. The same name may be a credential in one place and plain data in another. */
export type CredentialPlace = 'header' | 'cookie' | 'query' | 'body' | 'variable'

/** `maybe` is for a name such as `key` or `token`, which ordinary data uses too. The value then decides. */
type Certainty = 'password' | 'credential' | 'maybe'

const anyOf = (words: string): string => `(?:${words.trim().replace(/\s+/g, '|')})`
const ending = (words: string, last = ''): RegExp => new RegExp(`${anyOf(words)}${last}$`)
const exactly = (words: string): RegExp => new RegExp(`^${anyOf(words)}$`)

const PASSWORD = ending('password passwd passphrase')
const CREDENTIAL = [
  ending('apikey accesskey(?:id)? codeverifier clientassertion'),
  ending('client api app consumer webhook signing jwt auth session cookie shared', 'secret'),
  ending('access refresh auth api session id bearer security private bot oauth', 'token'),
  ending(
    'secret private auth app application subscription consumer developer master admin signing encryption',
    'key',
  ),
]
const MAYBE = [ending('secret'), ending('license licence client service session account', 'key')]
const MAYBE_LAST_WORDS = exactly('bearer authorization credential credentials')
const OUTSIDE_BODY_LAST_WORDS = exactly('auth authentication signature sig hmac jsessionid phpsessid')
const QUERY_NAMES = exactly('key appid wskey')
const COOKIE_WORDS = /sess|auth(?!or(?!iz))|token|csrf|xsrf|login|remember|sid$/

// Cursors, request ids, a model's tokens and currencies.
const PLAIN_TOKENS = ending(
  `page paging pagination next prev previous continuation continue cursor sync delta skip scroll resume
  resumption start starting forward backward change idempotency idempotence request max min per first last stop
  end eos bos pad unk mask input output from to base quote buy sell`,
  'token',
)
const PLAIN_KEYS = ending(
  `idempotency idempotence sort partition row cache routing surrogate websocket public publishable project primary
  foreign`,
  'key',
)
// As in TOKEN_URL and PASSWORD_FILE.
const ABOUT_A_SECRET = exactly(
  `file path dir url uri name id header type ttl length sock endpoint host user username domain arn issuer audience
  algorithm prefix scope version expiry`,
)

function certaintyOf(words: string[], place: CredentialPlace): Certainty | undefined {
  const [joined, last] = [words.join('').replace(/(?<=key|token|secret)s$/, ''), words.at(-1) ?? '']
  if (PASSWORD.test(joined)) return 'password'
  if (last === 'pwd' || last === 'pass' || last === 'pw') {
    // PWD is the working folder, and a boarding pass is no password.
    if (place === 'variable') return words.length > 1 ? 'password' : undefined
    return last === 'pwd' || (place === 'query' && words.length === 1) ? 'password' : undefined
  }
  if (last === 'jwt' || CREDENTIAL.some((pattern) => pattern.test(joined))) return 'credential'
  if (place === 'cookie' && COOKIE_WORDS.test(joined)) return 'credential'
  if (place === 'header' && last === 'authorization') return 'credential'
  if (last === 'tokens' && place !== 'variable') return undefined
  if (joined.endsWith('token') && PLAIN_TOKENS.test(joined)) return undefined
  if (place === 'variable' && /(?:token|secret)$/.test(joined)) return 'credential'
  if (
    joined.endsWith('token') ||
    MAYBE_LAST_WORDS.test(last) ||
    MAYBE.some((pattern) => pattern.test(joined))
  )
    return 'maybe'
  if (place === 'body') return undefined
  if (OUTSIDE_BODY_LAST_WORDS.test(last) || (place === 'variable' && last === 'pat')) return 'maybe'
  if (place === 'query' ? QUERY_NAMES.test(joined) : /^keys?$/.test(last) && !PLAIN_KEYS.test(joined))
    return 'maybe'
  // As in SECRET_KEY_BASE and API_KEY_PROD.
  const isQualified = place === 'variable' && words.length > 1 && !ABOUT_A_SECRET.test(last)
  return isQualified && certaintyOf(words.slice(0, -1), place) ? 'maybe' : undefined
}

const certaintyAt = oncePerText((key) => {
  const [place = '', ...name] = key.split(' ')
  const words = name
    .join(' ')
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[a-z]+/g)
  return words ? certaintyOf(words.slice(-8), place as CredentialPlace) : undefined
}, 5000)

/** How certain it is, from its name alone, that a header, cookie, parameter, field or variable is a credential. */
export const namesCredential = (name: string, place: CredentialPlace): Certainty | undefined =>
  certaintyAt(`${place} ${name}`)

/** Guesses the place from a field's name, because data may include a copy of the environment or of headers. */
export function placeOfField(name: string): CredentialPlace {
  if (/^[A-Z\d]+(?:_[A-Z\d]+)+$/.test(name)) return 'variable'
  return /^x-/i.test(name) ? 'header' : 'body'
}
