import type { TestError } from 'vitest'
import type { Ignore } from '../analysis/options.ts'
import type { DecidedBy } from '../analysis/types.ts'
import type { Cost } from '../gateway/limits.ts'
import type { EvalMutation } from '../mutate/types.ts'
import type { Model } from '../providers/model.ts'
import type { TaskMeta, UnrecordedCount } from '../report/run/record.ts'
import type { EnvironmentOptions } from '../run/environment.ts'
import type { Mode } from '../snapshot/mode.ts'
import type { ErrorCode } from '../util/errors.ts'
import type { FileOverlay } from './file-overlay.ts'

// The data passed between Vitest's main process and its workers.

/** The error for a model call in a worker that has no connection to a budget. */
export const ONLY_REPLAYS =
  'A model call was refused: it is not in a snapshot, and this command only replays.'

export interface WorkerSettings extends Omit<EnvironmentOptions, 'budget'> {
  /** Vitest's root, which stored and printed paths start from. */
  root: string
  /** What joins the names of a test and its suites for `-t`. */
  nameSeparator: string
  model?: Model
  judge?: Model | boolean
  decidedBy?: DecidedBy
  ignore?: readonly Ignore[]
  threshold?: number
  mode: Mode
  /** A run of watch mode after the first. */
  isRerun: boolean
  /** In CI, with `TRACEGATE_MODE=replay` and after a save in watch mode: not even a hook may call a model. */
  onlyReplays: boolean
  envFiles: { envDirectory: string; envMode: string }
  envFolders: string[]
  /** The socket of the main process, which keeps the run's budget. */
  address: string
  experiment?: Experiment
  /** The snapshots just recorded, relative to `root`. Replaying them detects their volatile values. */
  newSnapshots?: string[]
  /** Set in a run of `tracegate mutate`. */
  mutation?: { seed: number }
}

/** The settings for a run that the optimizer starts. */
export interface Experiment {
  /** The files that hold the candidate prompts. */
  files: FileOverlay
  /** The prompts that are being optimized, by name. */
  prompts: Record<string, { original: string; candidate: string }>
  /** Folders to keep snapshots in, by test id, in place of `__traces__`. */
  stages: Record<string, string>
  readOnly: boolean
}

/** A prompt that a test uses. */
export interface PromptUse {
  file: string
  key?: string
  /** Its name in the eval's `prompts`. */
  name?: string
  /** True for the eval's `prompt` or `prompts`. False if the text was only seen in the run. */
  isGiven: boolean
}

/** What the optimizer needs to know of a test. */
export interface TestDescription {
  input: string
  expected?: unknown
  holdout?: boolean
  trials?: number
  prompts: PromptUse[]
  /** For each prompt being optimized, which version the model received, if either. */
  received: Record<string, 'original' | 'candidate'>
  model?: Model
}

/** The run's `Limits`, as a worker calls them. Arguments and results travel as JSON. */
export interface LimitsRpc {
  /** Waits for a free concurrency slot, and resolves with its number, for `leave`. */
  enter(): Promise<number>
  leave(place: number): void
  /** Resolves with the refusal, if there is one. */
  admit(model: string, priced: boolean): Promise<{ code: ErrorCode; message: string } | undefined>
  settle(cost: Cost): Promise<void>
  halt(reason: string): Promise<void>
}

export interface TestMeta {
  /** The start of its snapshots' file names. `defineEval` sets it, so that even a skipped test has it. */
  snapshotStem?: string
  /** The longer stem that is used if another test has the same `snapshotStem`. */
  longSnapshotStem?: string
  /** The stem that the test would have if its eval had no variants. */
  plainSnapshotStem?: string
  /** The name of its variant, which is also that of its innermost suite. */
  tracegateVariant?: string
  /** Its task has `fails: true`. */
  tracegateFails?: boolean
  /** The errors of a failure that is tolerated. */
  tracegateErrors?: TestError[]
  /** The errors of each failed trial, except the one that the test throws. */
  tracegateTrialErrors?: Record<number, TestError[]>
  tracegate?: TaskMeta
  tracegateDescription?: TestDescription
  /** On an eval's suite: the results of `tracegate mutate`. */
  tracegateMutation?: EvalMutation[]
  /** On a file: the prompts and datasets that it read, as absolute paths. */
  tracegateInputs?: string[]
  /** On a file: the requests that it sent without recording them. */
  tracegateUnrecorded?: UnrecordedCount[]
}

declare module 'vitest' {
  interface ProvidedContext {
    tracegate: WorkerSettings
  }
  interface TaskMeta extends TestMeta {}
}
