import type { TraceEvent } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import { asString } from '../util/json.ts'
import { type Exchange, HTTP_API, unpackExchanges } from './exchanges.ts'
import { eventsIn, type SnapshotFile } from './file.ts'

/** A recorded request that failed for a temporary reason, and was not retried successfully. */
export interface Outage {
  /** The host or, for a paid call, its path. */
  place: string
  /** Such as "answered 503". */
  what: string
  isPaid: boolean
}

// An expired key or spent credit is temporary too, and some hosts answer 403 for a rate limit.
const PASSING_STATUSES = [401, 402, 403, 408, 429]

function failureOf({ status = 200, failure }: Exchange): string | undefined {
  if (status >= 500 || PASSING_STATUSES.includes(status)) return `answered ${status}`
  if (!failure?.byClient) return failure && 'could not be reached'
  return /time(?:d )?out/i.test(`${failure.name} ${failure.message}`) ? 'did not answer in time' : undefined
}

export function outagesIn(events: TraceEvent[]): Outage[] {
  if (!events.some(({ name, data }) => name === 'exchange' && data.api === HTTP_API)) return []
  const byRequest = new Map<string, Outage>()
  for (const exchange of unpackExchanges(events)) {
    const { api, fields } = exchange.request
    if (api !== HTTP_API) continue
    const [key, what, url] = [JSON.stringify(fields), failureOf(exchange), asString(fields.url)]
    const place = URL.canParse(url) ? new URL(url).hostname : url.replace(/\?.*/, '')
    if (what) byRequest.set(key, { place, what, isPaid: exchange.model !== undefined })
    else byRequest.delete(key)
  }
  return [...byRequest.values()]
}

/**
 * Throws if a new run hit an outage in a paid call, or at a host that had none in the old snapshot. A first recording
 * keeps outages of unpaid calls, since the test may cause them on purpose.
 */
export function checkNoOutage(events: TraceEvent[], { target, snapshot }: SnapshotFile): void {
  const outages = outagesIn(events)
  const old = outages.length && target ? eventsIn(target) : undefined
  const known = old && outagesIn(old)
  const outage = outages.find(({ place, isPaid }) => isPaid || known?.every((other) => other.place !== place))
  if (!outage) return
  const meant = outage.isPaid
    ? ''
    : ` The old snapshot is unchanged. If the test expects this failure, delete ${snapshot?.shownFile} first.`
  throw new TracegateError(
    'provider',
    `${outage.place} ${outage.what}, so the run was not kept. Run again later.${meant}`,
  )
}
