// Bound at import, so that a test's fake timers cannot stall a retry.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Delta } from '../providers/api.ts'
import type { Dialect, HttpRequest, MayTry, ModelRequest, Post } from '../providers/dialect.ts'
import { type EndpointFailure, isTransient, readFailure, retryAfter } from '../providers/failure.ts'
import type { ResolvedModel } from '../providers/model.ts'
import { providerError } from '../providers/provider-error.ts'
import { isTracegateError, messageOf } from '../util/errors.ts'
import type { JsonObject } from '../util/json.ts'
import { type CallContext, type Charged, sendMetered } from './meter.ts'
import { networkOptions } from './transports/network.ts'

const DEFAULT_RETRIES = 2
const FIRST_BACKOFF = 500
const LONGEST_BACKOFF = 8000
/** The longest wait for a retry, or on a silent server, for a caller that has no deadline. */
const LONGEST_WAIT = 600_000

/** One of tracegate's own calls. */
export interface OwnCall {
  dialect: Dialect
  model: ResolvedModel
  requestFor(mayTry: MayTry): ModelRequest
  onDelta?: (delta: Delta) => void
}

interface Failed {
  /** Undefined when no response came, or it failed after its headers. */
  status?: number
  detail: string
  mayRetry: boolean
  headers?: Headers
  /** The error to throw, if the failure already came as one. */
  error?: Error
}

// Optional parameters that tracegate added and an endpoint rejected, by endpoint and model. They are not sent again.
const unsupported = new Set<string>()

/** The retry loop for every API. Each attempt counts against the budget. */
export async function sendWithRetries(call: OwnCall, context: CallContext): Promise<Charged> {
  const { dialect, model } = call
  const url = model.baseURL ?? dialect.defaultBaseURL
  const post = await dialect.connect(
    model,
    await networkOptions(new URL(url), context.msLeft ? 0 : LONGEST_WAIT),
  )
  for (let retries = 0; ; ) {
    const tried = new Map<string, RegExp>()
    const mayTry: MayTry = (extra, rejection) => {
      const key = [model.api, model.baseURL, model.id, extra].join(' ')
      if (!unsupported.has(key)) tried.set(key, rejection)
      return tried.has(key)
    }
    const request = call.requestFor(mayTry)
    const outcome = await attempt(call, post, dialect.build(model, request, mayTry), context)
    if ('reply' in outcome) return outcome

    const { status, detail, headers, mayRetry } = outcome
    const complaint = complaintOf(outcome)
    const [lacking] = [...tried].find(([, rejection]) => rejection.test(complaint)) ?? []
    if (lacking) {
      unsupported.add(lacking)
      continue
    }
    const wait = retryAfter(headers) ?? backoff(retries)
    const isTooLong = wait >= (context.msLeft?.() ?? LONGEST_WAIT)
    if (!mayRetry || isTooLong || ++retries > (model.maxRetries ?? DEFAULT_RETRIES)) {
      const fix = dialect.fixFor?.(complaint, request)
      const { api, id, hasOwnKey, isForeign } = model
      const endpoint = { api, model: id, url, hasOwnKey, isForeign }
      throw outcome.error ?? providerError({ ...endpoint, status, detail, headers, fix })
    }
    await sleep(wait, undefined, { signal: context.signal }).catch(() => context.signal.throwIfAborted())
  }
}

async function attempt(
  { dialect, model, onDelta }: OwnCall,
  post: Post,
  request: HttpRequest,
  context: CallContext,
): Promise<Charged | Failed> {
  const { signal } = context
  try {
    const target = { api: dialect.api, model: model.id, body: request.body as JsonObject, onDelta }
    const { response, read } = await sendMetered(target, context, () => post(request, signal))
    return response.ok ? await read() : await readError(response)
  } catch (error) {
    signal.throwIfAborted()
    if (!isTracegateError(error))
      return { detail: messageOf((error as Error).cause ?? error), mayRetry: true }
    const { failure } = error as { failure?: EndpointFailure }
    if (!failure) throw error
    return { detail: failure.message, mayRetry: isTransient(failure), error }
  }
}

async function readError(response: Response): Promise<Failed> {
  const { status, headers } = response
  const detail = await response.text().catch(messageOf)
  const advice = headers.get('x-should-retry')
  const mayRetry = advice ? advice === 'true' : isTransient({ ...readFailure(detail), status })
  return { status, detail, headers, mayRetry }
}

/** The endpoint's message, if it rejected the request as invalid or unsupported. Empty for any other failure. */
function complaintOf({ status, detail }: Failed): string {
  const message = readFailure(detail).message.slice(0, 2000)
  // OpenRouter answers 404 for an unsupported feature, and llama.cpp answers 500.
  const lacksSupport = (status === 404 || status === 500) && /support/i.test(message)
  return status === 400 || status === 422 || lacksSupport ? message : ''
}

function backoff(retries: number): number {
  return Math.min(FIRST_BACKOFF * 2 ** retries, LONGEST_BACKOFF) * (1 - Math.random() / 4)
}
