import { retryAfter } from '../../providers/failure.ts'
import { providerError } from '../../providers/provider-error.ts'
import type { StoredRequest } from '../../snapshot/exchanges.ts'
import { stopwatch } from '../../util/deadline.ts'
import { messageOf, TracegateError } from '../../util/errors.ts'
import type { Received } from '../relay.ts'
import type { ModelCall } from '../routing.ts'

interface Failure {
  error: TracegateError
  /** The model, if it rejected the request as invalid. Its next answer shows that the caller has corrected that. */
  rejectedBy?: string
  /** The milliseconds that the endpoint asked the client to wait. */
  wait?: number
}

/** The statuses that fault one request, such as its thread or its size, and not the key or the provider. */
const REJECTIONS = [400, 404, 409, 410, 413, 422]

/** A call aborted within this many milliseconds of another call's answer lost a race, and did not time out. */
const LONGEST_CHOICE = 250

/** Model calls that failed for good. An outage is not the agent's fault, so such a run is never kept. */
export class FailedCalls {
  readonly #byRequest = new Map<string, Failure[]>()
  #sinceHeard: (() => number) | undefined

  /** Notes that a model has begun to answer. */
  heard(): void {
    this.#sinceHeard = stopwatch()
  }

  /** Notes that a request was sent. If it retries a failed one, that failure is forgotten. */
  sent(request: StoredRequest): void {
    if (this.#byRequest.size) this.#byRequest.get(JSON.stringify(request))?.shift()
  }

  ended(request: StoredRequest, call: ModelCall, url: URL, received: Received, ms: number): void {
    if (
      received.broke?.byClient &&
      !received.head &&
      (this.#sinceHeard?.() ?? Infinity) < Math.min(ms, LONGEST_CHOICE)
    )
      return
    if (received.charged) {
      this.heard()
      for (const [key, failures] of this.#byRequest) {
        const left = failures.filter(({ rejectedBy }) => rejectedBy !== call.model)
        if (left.length) this.#byRequest.set(key, left)
        else this.#byRequest.delete(key)
      }
      return
    }
    const key = JSON.stringify(request)
    const status = received.head?.status
    const failure = {
      error: errorOf(call, url, received),
      wait: retryAfter(received.head?.headers),
      rejectedBy: REJECTIONS.includes(status ?? 0) ? call.model : undefined,
    }
    this.#byRequest.set(key, [...(this.#byRequest.get(key) ?? []), failure])
  }

  /** The error of a call that failed with a Retry-After, and has not been retried yet. */
  get awaited(): TracegateError | undefined {
    return [...this.#byRequest.values()].flat().find(({ wait }) => wait)?.error
  }

  throwIfAny(): void {
    for (const [failure] of this.#byRequest.values()) if (failure) throw failure.error
  }
}

function errorOf(
  { api, model }: ModelCall,
  url: URL,
  { head, bytes, broke, unreadable }: Received,
): TracegateError {
  if (broke?.byClient) {
    return new TracegateError(
      'provider',
      `The client gave up on "${model}" at ${url.origin} before it answered, and did not try again. Raise the client's timeout, or let the call finish.`,
    )
  }
  const detail = head
    ? bytes.toString()
    : messageOf((broke?.error as Error | undefined)?.cause ?? broke?.error)
  return (
    unreadable ??
    providerError({
      api: api.name,
      model,
      url: url.href,
      status: head?.status,
      detail,
      headers: head?.headers,
    })
  )
}
