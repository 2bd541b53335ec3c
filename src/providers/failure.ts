import { asObject, asObjects, asString, isObject, type Json, textOf, tryParseJson } from '../util/json.ts'

/** An error that an endpoint reported, in a response's body or inside a stream. */
export interface EndpointFailure {
  message: string
  /** The HTTP status that the error's code stands for. An error inside a stream has no status of its own. */
  status?: number
  /** Why the account cannot pay. Some providers report that as a rate limit, but a retry does not cure it. */
  unpaid?: 'credit' | 'limit'
}

const STATUS_OF_CODE: [code: RegExp, status: number][] = [
  [/rate_?limit|too_many_requests|throttl|resource_exhausted/i, 429],
  [/overloaded|unavailable|timeout|api_error|server_?error|internal/i, 500],
]
const NO_CREDIT_CODE = /insufficient_quota|billing|credit_balance/
// Not "exceeded your current quota", which is also how Gemini words a rate limit.
const NO_CREDIT_MESSAGE = /credit balance|insufficient (?:balance|credits|funds)/i
const SPENDING_LIMIT = /(?:spend|usage|hard)_limit|specified (?:workspace )?API usage limits/

/** `body` is an error, an object that holds one, a list of those (as Gemini sends), or the text of any of them. */
export function readFailure(body: Json | undefined): EndpointFailure {
  const parsed = typeof body === 'string' ? (tryParseJson(body) ?? body) : body
  const outer = asObjects(parsed)[0] ?? asObject(parsed)
  const error = isObject(outer.error) ? outer.error : outer
  const message = asString(error.message) || asString(error.error) || asString(error.detail) || textOf(parsed)
  const codes = [error.code, error.status, error.status_code, error.type]
  const words = codes.map(asString).join(' ')
  const status =
    codes.map(Number).find((code) => code >= 400 && code < 600) ??
    STATUS_OF_CODE.find(([code]) => code.test(words))?.[1]
  if (SPENDING_LIMIT.test(`${words} ${asObject(error.details).error_code} ${message}`))
    return { message, status, unpaid: 'limit' }
  const isOutOfCredit = status === 402 || NO_CREDIT_CODE.test(words) || NO_CREDIT_MESSAGE.test(message)
  return { message, status, unpaid: isOutOfCredit ? 'credit' : undefined }
}

/** Whether the same request may succeed later. */
export function isTransient({ status = 0, unpaid }: EndpointFailure): boolean {
  return !unpaid && (status >= 500 || [408, 409, 429].includes(status))
}

/** How many milliseconds a response asks its client to wait. */
export function retryAfter(headers = new Headers()): number | undefined {
  const value = headers.get('retry-after') ?? ''
  // Use the server's clock, since a test may have faked ours.
  const now = Date.parse(headers.get('date') ?? '') || Date.now()
  const waits = [Number(headers.get('retry-after-ms')), Number(value) * 1000]
  return [...waits, /[a-z]/i.test(value) ? Date.parse(value) - now : 0].find((ms) => ms > 0)
}
