import type { Flakiness } from '../trace/events.ts'
import type { ConfirmVerdict } from './verdict.ts'

/** A test that passes in its recording at the git ref, and fails in its current one. */
export interface BrokenTask {
  eval: string
  task: string
  variant?: string
  /** The model calls of one run. */
  calls: number
  /** The checks that its recording fails. */
  failedChecks: string[]
}

export interface ConfirmedTask extends Flakiness, Pick<BrokenTask, 'eval' | 'task' | 'variant'> {
  verdict: ConfirmVerdict
  /** For a regression, the part of a prompt edit that caused it. */
  cause?: string
  /** Why the verdict is `unclear`. */
  reason?: string
}

export interface RunResult {
  passed: boolean
  failedChecks: string[]
}

/**
 * Runs each task once against the model, on one side of the change. `files` are read in place of those on disk.
 * Throws if a run could not be checked.
 */
export type RunOnce<Task> = (tasks: Task[], files?: Record<string, string>) => Promise<RunResult[]>
