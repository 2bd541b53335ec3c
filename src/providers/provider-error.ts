import { TracegateError } from '../util/errors.ts'
import { isThisMachine } from '../util/hosts.ts'
import { asObject, asString } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import type { Provider } from './api.ts'
import { type EndpointFailure, readFailure, retryAfter } from './failure.ts'
import { isGemini, type ResolvedModel, variablePrefix } from './model.ts'
import { PROVIDERS } from './providers.ts'

export interface FailedRequest {
  api: string
  model: string
  url: string
  /** Undefined when no response came. */
  status: number | undefined
  /** The response's body, or why there was none. */
  detail: string
  headers?: Headers
  /** The key came from the model's `apiKey`, not from the environment. */
  hasOwnKey?: boolean
  /** The environment's key was withheld from this endpoint. */
  isForeign?: boolean
  /** Replaces the default advice. */
  fix?: string
}

const REJECTED = 'rejected the request'
const REQUEST_IDS = ['request-id', 'x-request-id', 'x-amzn-requestid']
const TOO_LONG =
  /too (?:long|large)|context.(?:length|window|size|limit)|maximum.{0,40}(?:length|tokens allowed)/i

/** The error for a failed request. It names the cause, so that an outage is not mistaken for the agent's fault. */
export function providerError(request: FailedRequest): TracegateError {
  const { model, url, status, detail, headers } = request
  // The rest of a URL may hold credentials.
  const endpoint = URL.canParse(url) ? new URL(url).origin : 'The endpoint'
  const { message, unpaid } = readFailure(detail)
  const [what, fix] = explain(request, { message, unpaid })
  const id = REQUEST_IDS.map((name) => headers?.get(name)).find(Boolean)
  const answer = `${status ? `HTTP ${status}${id ? `, request ${id}` : ''}: ` : ''}${oneLine(message, 500) || 'no message'}`
  const error = new TracegateError(
    'provider',
    `${endpoint} ${what} for model "${model}" (${answer}). ${request.fix ?? fix}`,
  )
  if (status === 404) return Object.assign(error, { isNotFound: true })
  if (what !== REJECTED) return error
  return Object.assign(error, { isRejection: true, isTooLong: status === 413 || TOO_LONG.test(message) })
}

/** Whether a request was too long for the model or its endpoint. */
export const isTooLong = (error: unknown): boolean => asObject(error).isTooLong === true

/** Whether the endpoint may have rejected a request because of its history, such as an expired reply id. */
export const mayRefuseHistory = (error: unknown): boolean =>
  'isNotFound' in asObject(error) || ('isRejection' in asObject(error) && !isTooLong(error))

/** Whether only this request was rejected, so that other requests may still succeed. */
export const isTurnedDown = (error: unknown): boolean =>
  'reason' in asObject(error) || 'isRejection' in asObject(error)

function explain(
  { api, url, status, headers, hasOwnKey, isForeign }: FailedRequest,
  { message, unpaid }: EndpointFailure,
): [what: string, fix: string] {
  if (unpaid === 'limit')
    return ['has reached a spending limit', "Raise the account's limit, or wait until it resets."]
  if (unpaid || status === 402)
    return ['has no credit left', "Add credit to the key's account, or raise its spending limit."]
  if (message.includes('anthropic-workspace-id'))
    return [
      'needs a workspace',
      'Set ANTHROPIC_CUSTOM_HEADERS="anthropic-workspace-id: ID", in the environment or in .env, or add it to the model\'s "headers".',
    ]
  const wait = retryAfter(headers) ?? 0
  const variable = keyVariableOf(api)
  const prefix = /^(?:ANTHROPIC|OPENAI)_/.exec(variable ?? '')?.[0]
  const baseURL = prefix ? `the base URL ("baseURL" or ${prefix}BASE_URL)` : 'the base URL'
  const later =
    wait >= 1000 ? `It asks for a wait of ${Math.ceil(wait / 1000)} s. Run again then` : 'Run again later'
  if (status === undefined) return ['could not be reached', `Check that the server is up, and ${baseURL}.`]
  if (status === 429) return ['hit a rate limit', `${later}, or lower "concurrency".`]
  if (status >= 500 || status === 408) return ['has an outage', `${later}.`]
  if (status === 401 || status === 403) {
    if (isForeign && !hasOwnKey && !isGemini(url)) return ['needs a key', foreignKeyFix(api)]
    if (status === 403)
      return ['denied access', 'Check that these credentials may use this model, from this region.']
    const source = hasOwnKey ? 'its "apiKey"' : (keyVariableOf(api, url) ?? "the client's key")
    return ['refused the key', providerOf(api)?.credentialsHint ?? `Set ${source} to a valid one.`]
  }
  if (status === 404) {
    const advice = `Check the model's id, its "api" and ${baseURL}.`
    const hint = prefix && lacksVersion(api, url) ? ' The base URL probably needs to end in /v1.' : ''
    return ['answered "not found"', advice + hint]
  }
  return [REJECTED, "Check the model's id and settings."]
}

/** The AI SDK and OpenAI's SDK expect `/v1` in the base URL. Azure's deployments have no version in the path. */
function lacksVersion(api: string, url: string): boolean {
  const path = URL.canParse(url) ? new URL(url).pathname : ''
  // For tracegate's own calls, `url` is only the base URL, and Anthropic's SDK adds /v1 itself.
  if (api === 'anthropic' && !path.endsWith('/messages')) return false
  return !/\/(?:v\d|deployments\/)/.test(path)
}

function providerOf(api: string): Provider | undefined {
  return PROVIDERS.find(({ apis }) => apis.some(({ name }) => name === api))
}

const keyVariableOf = (api: string, url?: string): string | undefined =>
  isGemini(url) ? 'GEMINI_API_KEY' : providerOf(api)?.keyVariables[0]

/** `reason` is the provider's, if it gave one. */
export function refusalError(model: string, reason = ''): TracegateError {
  const message = `"${model}" refused to answer${reason && ` (${oneLine(reason, 500)})`}. Try another model.`
  return Object.assign(new TracegateError('provider', message), { reason })
}

/** Whether a model refused because the request looked like an attempt to extract its reasoning. */
export function isReasoningRefusal(error: unknown): boolean {
  return asString(asObject(error).reason).startsWith('reasoning_extraction')
}

export function missingKey({ api, id, baseURL, hasOwnKey, isForeign }: ResolvedModel): TracegateError {
  const variable = keyVariableOf(api, baseURL)
  const fix = hasOwnKey
    ? ', but its "apiKey" is empty. Set the environment variable that "apiKey" reads.'
    : `. ${isForeign && !isGemini(baseURL) ? foreignKeyFix(api) : `Set ${variable}, in the environment or in .env.`}`
  return new TracegateError('config', `Calling "${id}" needs a key${fix}`)
}

function foreignKeyFix(api: string): string {
  const prefix = variablePrefix({ api })
  return `${prefix}_API_KEY is sent only to the provider's own host and to ${prefix}_BASE_URL. Give the model an "apiKey" (any text, if its server checks none), or set ${prefix}_BASE_URL to its endpoint.`
}

/** Whether a URL points at localhost. Such a server is called even without a key. */
export function isLoopback(url: string | undefined): boolean {
  return url !== undefined && URL.canParse(url) && isThisMachine(new URL(url))
}
