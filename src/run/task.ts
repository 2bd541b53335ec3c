import type { Ignore } from '../analysis/options.ts'
import type { Trace } from '../analysis/types.ts'
import type { DataOf, Scoring, TraceEvent } from '../trace/events.ts'
import type { AnyCapture } from './options.ts'
import type { Failed } from './outcome.ts'
import type { Checks } from './verdict.ts'

export const DEFAULT_TIMEOUT = 300_000

export interface TaskOptions extends AnyCapture {
  /** Without `checks`, only the run's status is checked, and the caller reports the outcome through `conclude`. */
  checks?: Checks
  /** The error message to show if `judge` is unset and there is no default judge. */
  needsJudge?: string
}

/** A run's options, once its judge has been chosen. */
export interface SettledOptions extends TaskOptions {
  /** `judge` was unset, and is now the eval's model. */
  isDefaultJudge?: boolean
  /** Keeps `expected` from the default judge, which could misread a value meant for `assert` or a scorer. */
  hidesExpected?: boolean
  /** The default judge's model id, stored in the snapshot's first line. */
  defaultJudge?: string
}

export interface TaskRun {
  trace: Trace
  options: SettledOptions
  scoring?: Scoring
  /** The entries of `ignore` that matched nothing. */
  unusedIgnore: Ignore[]
  /** The verdicts that this run paid for. */
  newVerdicts: TraceEvent[]
  /** The trace as the user's checks get it, with the secrets that were not listed. Never print or store it. */
  revealed(): Trace
  /** The trace with this run's volatile values, as `state` has them. */
  withCurrentValues(): Trace
  state: unknown
  /** What the user's own agent threw. */
  thrown?: Error
  /** Why the task did not pass. A `TracegateError` says that it could not be checked. */
  failure?: Error
  source: 'replayed' | 'recorded' | 'live'
  /** The calls that a new recording took from its old snapshot, and what they once cost. */
  reused?: { calls: number; usd?: number }
  /** Warnings to show even if the run passed. */
  notes: string[]
  /** This run recorded a host's outage. */
  metOutage: boolean
  /** In live mode, the snapshot's events, if there is one. */
  baseline?: TraceEvent[]
  /** What `tracegate confirm` stored in the snapshot that it replayed. */
  flaky?: DataOf<'trace.start'>['flaky']
  /** The task passed in an earlier recording than this one. */
  followsPass: boolean
  /** The snapshot's outcome before this run. */
  storedOutcome?: DataOf<'outcome'>
  /** Stores the outcome of the caller's own checks. Returns the recorded failure if a replay cannot reproduce it. */
  conclude(failures: Failed[]): Error | undefined
}
