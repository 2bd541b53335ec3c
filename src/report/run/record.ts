import type { Analysis, Finding } from '../../analysis/types.ts'
import type { Spend } from '../../gateway/limits.ts'
import type { Unrecorded } from '../../gateway/routing.ts'
import type { Scored } from '../../run/scoring.ts'
import type { TrialPair } from '../../stats/verdict.ts'
import type { DataOf, Status } from '../../trace/events.ts'
import type { ErrorCode } from '../../util/errors.ts'

// These travel from the workers in `task.meta`, which survives sharding. Paths start at the project's root.

/** One run of a task. The trace itself stays on disk. */
export interface TrialRecord {
  /** The snapshot, or for a live run a copy of the trace in the cache folder. */
  file: string
  /** Counted from 1. Undefined for the captures of a plain test, which are not repeats of each other. */
  trial?: number
  source: 'replayed' | 'recorded' | 'live'
  status: Status
  passed: boolean
  score: number
  basis: Analysis['basis']
  /** As the test saw them, with its own patterns and without those that it ignores. */
  findings: Finding[]
  /** What the judge dismissed or `decidedBy` leaves out. Absent if there is none. */
  advisory?: Finding[]
  scored?: Scored
  /** The entries of `ignore` that applied to it, as code, and where each was set. */
  ignore?: { on: 'plugin' | 'eval' | 'task'; code: string; isUsed: boolean }[]
  /** No judge read it, and the user did not choose that. */
  lacksJudge?: true
  /** What this run paid a judge that `judge` does not name. */
  defaultJudge?: { tokens: number; usd?: number }
  /** The calls that this recording took from its old snapshot, and what they once cost. */
  reused?: { calls: number; usd?: number }
  /** What the user should know of it, such as a fault that was not tried. */
  notes?: string[]
  /** It has just recorded an outage of a host, and so replaces no snapshot of a former name. */
  metOutage?: true
  /** The judge gave its verdict without the agent's thinking. */
  thinkingWithheld?: true
  /** The agent's, the judge's and the simulated user's together. */
  tokens: number
  /** Undefined when a price is unknown. */
  usd?: number
  /** How long the agent took, when it really ran. */
  ms?: number
  /** What each of the eval's scorers gave, out of 100. */
  scorers?: Record<string, number>
  /** In live mode, the score of the snapshot. */
  baselineScore?: number
  /** The outcome that the snapshot stored before this run. */
  baselineOutcome?: { passed: boolean; scorers?: Record<string, number> }
  /** What `tracegate confirm` stored in its snapshot. */
  flaky?: DataOf<'trace.start'>['flaky']
  /** The task passed in an earlier recording. */
  followsPass?: true
  /** The message of the assertion or threshold that it failed. */
  failure?: string
  /** Identifies a failed check that has no line of code to itself, such as a threshold, a scorer or the status. */
  failedCheck?: string
  /** The messages of any further ones, as with `expect.soft`. */
  otherFailures?: string[]
  /** Where a task has several trials: this one's errors, but for the one that the test threw. */
  errors?: TestFailure[]
  /** The index of the call that came nearest to what a failed assertion wanted. */
  blamedCall?: number
  /** Counted from 1, where a plain test captured several traces. */
  capture?: number
}

/** An error as Vitest reported it. */
export interface TestFailure {
  message: string
  diff?: string
  /** Kept for a negated assertion, whose message cuts them short. */
  expected?: string
  actual?: string
  /** The nearest line of the user's own code. */
  at?: { file: string; line: number; code: string }
}

/** A failure of something that is no task. */
export interface OtherFailure {
  file?: string
  name: string
  failures: TestFailure[]
}

/** What a worker says of one test. */
export interface TaskMeta {
  threshold?: number
  trials: TrialRecord[]
  /** Where a task has several trials. One that ended in an error may be missing from `trials`. */
  trialCount?: number
  /** The messages of those errors, by trial. */
  errorsByTrial?: Record<number, string>
  /** The share of the trials that must pass, where it is not 1. */
  passRate?: number
  /** A known failure, which no gate counts. */
  fails?: true
  variant?: { name: string; isBaseline: boolean }
  /** Why a task that failed did not fail the run. */
  tolerated?: 'minPassRate' | 'fails' | 'flaky'
  /** The eval's `minPassRate`, and how many tasks it counts, whether or not they ran. */
  gate?: { minPassRate: number; tasks: number }
  /** What kept a trial from being judged at all: an outage, a stale recording, the budget. */
  error?: { code: ErrorCode | 'agent'; message: string }
}

/** One test: a task of an eval, or a plain test that captured traces. */
export interface TaskRecord extends TaskMeta {
  /** The eval file. */
  file: string
  /** The enclosing suites' names, or the file's if there are none. Like `task`, the same for every variant. */
  eval: string
  task: string
  /** False for a failure that is tolerated. */
  passed: boolean
  /** The test's errors, if it failed or its failure is tolerated. */
  failures?: TestFailure[]
}

export interface UnrecordedCount extends Unrecorded {
  count: number
}

/** One run of Vitest. */
export interface RunRecord {
  /** Milliseconds since 1970. */
  finishedAt: number
  tasks: TaskRecord[]
  /** Eval files that failed outside any test, as when they cannot be loaded. */
  brokenFiles?: string[]
  otherFailures?: OtherFailure[]
  /** `left` are the evals that did not run whole. Undefined under a filter on names, or if nothing has `ignore`. */
  coverage?: { hasEveryFile: boolean; left: { file: string; name: string }[] }
  /** What this run paid for. Undefined for merged shards, whose calls were made elsewhere. */
  spent?: Spend
  /** The requests that left each eval file and are in no snapshot. */
  unrecorded?: (UnrecordedCount & { file: string })[]
  /** Snapshots that no test owns any more, and whether this run removed them. */
  obsolete: { files: string[]; removed: boolean }
}

/** The snapshots' results against the live ones, for each task that has both. */
export function livePairs(tasks: TaskMeta[]): TrialPair[] {
  return tasks.flatMap(({ trials }) => {
    const before = trials
      .filter(({ baselineScore, baselineOutcome }) => baselineScore !== undefined || baselineOutcome)
      .map(({ baselineScore, baselineOutcome }) => ({ ...baselineOutcome, score: baselineScore }))
    return before.length ? [{ before, after: trials }] : []
  })
}
