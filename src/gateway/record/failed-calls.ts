import { retryAfter } from '../../providers/failure.ts'
import { providerError } from '../../providers/provider-error.ts'
import type { StoredRequest } from '../../snapshot/exchanges.ts'
import { stopwatch } from '../../util/deadline.ts'
import { messageOf, TracegateError } from '../../util/errors.ts'
import type { Received } from '../relay.ts'
import type { ModelCall } from '../routing.ts'

interface Failure {
  request: string
  error: TracegateError
  /** The model that rejected the request as invalid. A later reply from that model clears the failure. */
  rejectedBy?: string
  /** The milliseconds that the endpoint asked the client to wait. */
  wait?: number
}

/** Statuses that mean one request was invalid, as opposed to a bad key or an outage. */
const REJECTIONS = [400, 404, 409, 410, 413, 422]

/** A call aborted within this many milliseconds of another call's answer lost a race, and did not time out. */
const LONGEST_CHOICE = 250

/** Model calls that never succeeded. An outage is not the agent's fault, so such a run is not saved. */
export class FailedCalls {
  #failures: Failure[] = []
  #sinceHeard: (() => number) | undefined

  /** Notes that a model has begun to answer. */
  heard(): void {
    this.#sinceHeard = stopwatch()
  }

  /** Notes that a request was sent. If it retries a failed one, that failure is forgotten. */
  sent(request: StoredRequest): void {
    const retried = this.#failures.find((failure) => failure.request === JSON.stringify(request))
    this.#failures = this.#failures.filter((failure) => failure !== retried)
  }

  ended(request: StoredRequest, call: ModelCall, url: URL, received: Received, ms: number): void {
    const { head, broke, charged } = received
    const lostRace =
      broke?.byClient && !head && (this.#sinceHeard?.() ?? Infinity) < Math.min(ms, LONGEST_CHOICE)
    if (charged) {
      this.heard()
      this.#failures = this.#failures.filter(({ rejectedBy }) => rejectedBy !== call.model)
    } else if (!lostRace) {
      this.#failures.push({
        request: JSON.stringify(request),
        error: errorOf(call, url, received),
        wait: retryAfter(head?.headers),
        rejectedBy: REJECTIONS.includes(head?.status ?? 0) ? call.model : undefined,
      })
    }
  }

  /** The error of a call that failed with a Retry-After, and has not been retried yet. */
  get awaited(): TracegateError | undefined {
    return this.#failures.find(({ wait }) => wait)?.error
  }

  throwIfAny(): void {
    if (this.#failures[0]) throw this.#failures[0].error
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
  const { status, headers } = head ?? {}
  return unreadable ?? providerError({ api: api.name, model, url: url.href, status, detail, headers })
}
