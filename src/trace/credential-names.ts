/** Where a name was found. The same name may be a credential in one place and plain data in another. */
export type CredentialPlace = 'header' | 'cookie' | 'query' | 'body'

const setOf = (words: string): Set<string> => new Set(words.split(/\s+/))

const SECRET_ENDING =
  /(?:secret|password|passwd|passphrase|apikey|accesskey(?:id)?|codeverifier|clientassertion)$/
const SECRET_LAST_WORDS = setOf('pwd jwt bearer authorization credential credentials')
const OUTSIDE_BODY_LAST_WORDS = setOf('auth authentication signature sig hmac jsessionid phpsessid')
const QUERY_NAMES = setOf('key appid wskey pass')
const COOKIE_WORDS = /sess|auth(?!or(?!iz))|token|csrf|xsrf|login|remember|sid$/

// A name that ends in "token" is a credential, except for these: cursors, request ids, model tokens and currencies.
const PLAIN_TOKENS = new RegExp(
  `(?:${`page paging pagination next prev previous continuation continue cursor sync delta skip scroll resume
  resumption start starting forward backward change idempotency idempotence request max min per first last stop
  end eos bos pad unk mask input output from to base quote buy sell`.replace(/\s+/g, '|')})token$`,
)
// A name that ends in "key" is usually no credential. These are the exceptions.
const SECRET_KEYS = new RegExp(
  `(?:${`api secret private auth app application subscription license licence consumer client developer master
  admin service signing session`.replace(/\s+/g, '|')})key$`,
)
const PLAIN_HEADER_KEYS =
  /(?:idempotency|idempotence|sort|partition|row|cache|routing|surrogate|websocket|public|project)key$/

/** Whether the name of a header, cookie, parameter or field says that its value is a credential. */
export function namesCredential(name: string, place: CredentialPlace): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[a-z]+/g)
  if (!words) return false
  const [joined, last] = [words.join(''), words.at(-1) ?? '']
  if (place === 'cookie' && COOKIE_WORDS.test(joined)) return true
  if (SECRET_ENDING.test(joined) || SECRET_KEYS.test(joined) || SECRET_LAST_WORDS.has(last)) return true
  if (joined.endsWith('token')) return !PLAIN_TOKENS.test(joined)
  if (place === 'body') return false
  if (OUTSIDE_BODY_LAST_WORDS.has(last)) return true
  return place === 'query' ? QUERY_NAMES.has(joined) : last === 'key' && !PLAIN_HEADER_KEYS.test(joined)
}

/** Whether a value looks generated, as opposed to written by a person. */
export const looksGenerated = (value: string): boolean =>
  value.length >= 16 &&
  /^[\w.~+/=%:|-]+$/.test(value) &&
  /\d/.test(value) &&
  /[a-z]/i.test(value) &&
  !/^\d{4}-\d\d-\d\d/.test(value)
