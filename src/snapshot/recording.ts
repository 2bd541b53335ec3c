import type { DataOf, TraceEvent } from '../trace/events.ts'
import { numbersIn } from '../trace/placeholders.ts'
import type { Redactor } from '../trace/redact.ts'
import { upgrade } from './format-1.ts'
import { scrub } from './scrub.ts'

/** A snapshot's events in the present format, with their secrets hidden. */
export interface Recording {
  events: TraceEvent[]
  start: DataOf<'trace.start'>
  /** The file holds secrets, which these events no longer do. */
  isScrubbed: boolean
  hasPlaceholders: boolean
}

/**
 * Readies parsed events for one run, and changes them in place. A replay leaves the entries of `redact` in them, so
 * that a snapshot which holds one is stale. Reuse hides them, as the requests are still the same.
 */
export function openRecording(events: TraceEvent[], redactor: Redactor, use: 'replay' | 'reuse'): Recording {
  const hidesListed = upgrade(events, redactor) || use === 'reuse'
  const taken = numbersIn(JSON.stringify(events)).reduce((most, number) => Math.max(most, number), 0)
  const isScrubbed = scrub(events, redactor, hidesListed ? redactor.patterns : [], taken)
  const [{ data: start }] = events as [TraceEvent<'trace.start'>]
  return { events, start, isScrubbed, hasPlaceholders: taken > 0 || isScrubbed }
}
