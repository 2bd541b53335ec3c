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
  /** The findings that the test saw: custom patterns are included, and ignored findings are not. */
  findings: Finding[]
  /** Findings that the judge dismissed or that `decidedBy` leaves out. */
  advisory?: Finding[]
  scored?: Scored
  /** The entries of `ignore` that applied to it, as code, and where each was set. */
  ignore?: { on: 'plugin' | 'eval' | 'task'; code: string; isUsed: boolean }[]
  /** The run had no judge, and the user did not turn the judge off. */
  lacksJudge?: true
  /** What this run spent on the default judge. */
  defaultJudge?: { tokens: number; usd?: number }
  /** The calls that this recording took from its old snapshot, and what they once cost. */
  reused?: { calls: number; usd?: number }
  /** Notes for the summary, such as a fault that was never injected. */
  notes?: string[]
  /** The run recorded a host's outage, so the snapshot under the test's old name must be kept. */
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
  /** This trial's errors, if the task has several trials. The error that the test threw is left out. */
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
  /** Kept for a negated assertion, because its message shortens the values. */
  expected?: string
  actual?: string
  /** The nearest line of the user's own code. */
  at?: { file: string; line: number; code: string }
}

/** A failure outside the tasks, such as a hook's. */
export interface OtherFailure {
  file?: string
  name: string
  failures: TestFailure[]
}

/** A worker's record of one test. */
export interface TaskMeta {
  threshold?: number
  trials: TrialRecord[]
  /** Set if a task has several trials. A trial that ended in an error may be missing from `trials`. */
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
  /** The error that stopped a trial from being checked, such as an outage or a stale recording. */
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
  /** `left` lists the evals that did not finish. Undefined under a filter on names, or if nothing has `ignore`. */
  coverage?: { hasEveryFile: boolean; left: { file: string; name: string }[] }
  /** What this run paid for. Undefined for merged shards, whose calls were made elsewhere. */
  spent?: Spend
  /** The requests that each eval file sent without recording them. */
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
