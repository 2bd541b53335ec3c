import { TracegateError } from '../util/errors.ts'
import { asObject, asString } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import { variablePrefix } from './model.ts'

export interface FailedRequest {
  api: string
  model: string
  url: string
  /** Undefined when no response came. */
  status: number | undefined
  detail: string
}

/** Says whether a failed request was a rate limit, an outage or a mistake, so that none reads as the agent's fault. */
export function providerError(request: FailedRequest): TracegateError {
  const { model, url, status, detail } = request
  // The rest of a URL may hold credentials.
  const endpoint = URL.canParse(url) ? new URL(url).origin : 'The endpoint'
  const [what, fix] = explain(request)
  const answer = `${status ? `HTTP ${status}: ` : ''}${oneLine(detail.replace(/^\d{3} /, ''), 500)}`
  return new TracegateError('provider', `${endpoint} ${what} for model "${model}" (${answer}). ${fix}`)
}

function explain({ api, status }: FailedRequest): [what: string, fix: string] {
  const prefix = variablePrefix({ api })
  if (status === undefined)
    return ['could not be reached', `Check that the server is up, and ${prefix}_BASE_URL.`]
  if (status === 429) return ['hit a rate limit', 'Run again later, or lower "concurrency".']
  if (status >= 500 || status === 408) return ['has an outage', 'Run again later.']
  if (status === 401 || status === 403) return ['refused the key', `Set ${prefix}_API_KEY to a valid one.`]
  if (status === 404) return ['found nothing', `Check the model's id, its "api" and ${prefix}_BASE_URL.`]
  return ['rejected the request', "Check the model's id and settings."]
}

/** `reason` is the provider's, if it gave one. */
export function refusalError(model: string, reason = ''): TracegateError {
  const message = `"${model}" refused to answer${reason && ` (${oneLine(reason, 500)})`}. Try another model.`
  return Object.assign(new TracegateError('provider', message), { reason })
}

export const isRefusal = (error: unknown): boolean => 'reason' in asObject(error)

/** Whether a model refused because it took the request for an attempt to draw out reasoning. */
export function isReasoningRefusal(error: unknown): boolean {
  return asString(asObject(error).reason).startsWith('reasoning_extraction')
}

export function missingKey(api: string, model: string): TracegateError {
  return new TracegateError(
    'config',
    `Calling "${model}" needs a key. Set ${variablePrefix({ api })}_API_KEY, in the environment or in .env.`,
  )
}

/** A server on this machine is tried without a key. */
export function isLoopback(url: string | undefined): boolean {
  return (
    url !== undefined &&
    URL.canParse(url) &&
    /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(new URL(url).hostname)
  )
}
