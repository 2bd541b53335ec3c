import type { Trace } from '../analysis/types.ts'
import type { Interval } from '../stats/basic.ts'

/** How a prompt did on one run of one task. */
export interface Evaluation {
  /** Out of 100. */
  score: number
  /** Whether the task's own checks passed. Defaults to whether the score reaches `minScoreThreshold`. */
  passed?: boolean
  /** What went wrong, for the rewriter. */
  feedback?: unknown
  /** Kept with the artifacts. */
  traces?: Trace[]
}

export type Phase = 'baseline' | 'search' | 'confirmation'

export interface EvaluateRequest<Task> {
  prompt: string
  task: Task
  phase: Phase
  /** How many times this prompt has been run on this task before. */
  repeat: number
}

/** One task's result in a round of the search. */
export interface TaskResult extends Evaluation {
  task: string
  passed: boolean
}

export interface Change {
  change: string
  reason: string
}

export interface ToolSuggestion {
  tool: string
  description: string
}

/** A rewritten prompt, and why. */
export interface Proposal {
  prompt: string
  changes: Change[]
  /** Better descriptions for tools that the agent confused. They are shown, never applied. */
  toolSuggestions: ToolSuggestion[]
}

export interface ProposeRequest {
  prompt: string
  /** How the prompt did on the training tasks, as text for a model. Held-out tasks are never in it. */
  feedback: string
  /** The same as data, failing tasks first. */
  results: TaskResult[]
  /** Earlier rewrites, and how each did. */
  tried: string[]
  /** Why the last proposal was sent back. */
  rejection?: string
  /** Counted from 1. */
  iteration: number
}

export type Propose = (
  request: ProposeRequest,
) =>
  | string
  | (Partial<Proposal> & { prompt: string })
  | Promise<string | (Partial<Proposal> & { prompt: string })>

/** One round of the search. Iteration 0 is the original prompt. */
export interface Iteration extends Proposal {
  iteration: number
  /** The iteration whose prompt was rewritten. */
  parent?: number
  /** `kept` beat its parent on a few tasks and ran on all; `dropped` did not; `refused` never passed the guards. */
  outcome: 'original' | 'kept' | 'dropped' | 'refused'
  /** The mean over the tasks that it ran on. Undefined if it was refused. */
  score?: number
  /** Against its parent, on those same tasks. */
  change?: number
  results: TaskResult[]
  /** Why proposals were sent back, and any regression. */
  warnings: string[]
}

export type StopReason =
  'max_iterations' | 'target_reached' | 'converged' | 'regression' | 'budget' | 'interrupted'

/** The winner against the original, on fresh runs. */
export interface Confirmation {
  /** The iteration that was tested. */
  iteration: number
  accepted: boolean
  reason: string
  /** On the tasks that it set out to mend: the mean gain in score, with its 95% interval. */
  gain: number
  interval: Interval | undefined
  /** The share of those runs that passed. */
  passRate: { before: number; after: number }
  /** The standard deviation of a score from run to run. */
  noise: number
}

export interface OptimizeResult {
  /** The rewrite if it is `improved`, and otherwise the original. */
  prompt: string
  improved: boolean
  stopReason: StopReason
  /** How many rewrites were asked for. */
  iterations: number
  /** How many times `evaluate` ran. */
  evaluations: number
  original: string
  history: Iteration[]
  /** The names of the tasks that the rewriter never saw. */
  heldOut: string[]
  /** Undefined if no rewrite got that far. */
  confirmation?: Confirmation
}
