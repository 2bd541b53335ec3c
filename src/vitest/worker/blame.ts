import { failureDigest } from '../../report/flaky.ts'
import type { TrialRecord } from '../../report/run/record.ts'
import { EvalFailure } from '../../run/verdict.ts'
import type { Run } from '../../trace/view.ts'
import { thrownText } from '../../util/thrown.ts'

/** A matcher's failure, and the tool call that it points to. */
interface Blame {
  message: string
  /** The index of a call among the trace's. */
  call?: number
}

// Keyed by a trace's `events` array, which every copy of the trace shares.
const blames = new WeakMap<Run['events'], Blame[]>()

export function blame({ events }: Run, entry: Blame): void {
  blames.set(events, [...(blames.get(events) ?? []), entry])
}

export type Thrown = { message: string; actual?: unknown }

/**
 * The matcher failures behind an error that Vitest reports; a test may have caught others.
 * The error's message may have extra text around the matcher's.
 */
const blamesFor = (run: Run, error: Thrown): Blame[] =>
  (blames.get(run.events) ?? []).filter((entry) => thrownText(error).includes(thrownText(entry)))

/** Whether a failure is known to be about this trace: a matcher received the trace, or `actual` is its output. */
export function isAbout(run: Run, failure: Thrown): boolean {
  return blamesFor(run, failure).length > 0 || (run.output !== '' && failure.actual === run.output)
}

/** Records a trial's result. It passed if there are no failures. */
export function noteFailures(record: TrialRecord, run: Run, failures: Thrown[]): void {
  const [failure, ...others] = failures.map(thrownText)
  const call = failures.flatMap((own) => blamesFor(run, own)).find((entry) => entry.call !== undefined)?.call
  record.passed = !failures.length
  record.failure = failure
  if (failures[0] instanceof EvalFailure || (failure && run.status === 'threw'))
    record.failedCheck = failureDigest(String(failure).replace(/\d+/g, ''))
  if (others.length) record.otherFailures = others
  if (call !== undefined) record.blamedCall = call
}
