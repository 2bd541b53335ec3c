import type { Trace } from '../analysis/types.ts'
import type { Interval } from '../stats/basic.ts'
import type { PassCount } from '../trace/events.ts'

/** The texts of several prompts, by name. */
export type Prompts = Record<string, string>

/** How a prompt did on one run of one task. */
export interface Evaluation {
  /** Out of 100. */
  score: number
  /** Whether the task's own checks passed. Defaults to whether the score reaches `minScoreThreshold`. */
  passed?: boolean
  /** What went wrong, for the rewriter. */
  feedback?: unknown
  /** The message of the check that failed. Suspect sentences are found from it, or without it from `feedback`. */
  failure?: string
  /** Kept with the artifacts. */
  traces?: Trace[]
}

export type Phase = 'baseline' | 'search' | 'confirmation'

export interface EvaluateRequest<Task> {
  prompt: string
  /** All the prompts, if `prompts` was given. */
  prompts?: Prompts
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
  /** The prompt's name, if `prompts` was given. */
  name?: string
  /** The results and the suspect sentences, as text for a model. It never mentions a task that is still held out. */
  feedback: string
  /** The results behind `feedback`, failing tasks first. */
  results: TaskResult[]
  /** Earlier edits and rewrites, and how each did. */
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
  /** If `prompts` was given: the name of the prompt that changed, and the texts of all prompts. */
  name?: string
  prompts?: Prompts
  /** The small edit that made this prompt, as in "without line 3". Absent for a model's rewrite. */
  edit?: string
  /** The iteration whose prompt was rewritten. */
  parent?: number
  /** `kept` beat its parent on a few tasks, then ran on all. `dropped` did not. `refused` was never run. */
  outcome: 'original' | 'kept' | 'dropped' | 'refused'
  /** The mean over the tasks that it ran on. Undefined if it was refused. */
  score?: number
  /** The change in score from its parent, on those same tasks. */
  change?: number
  /** How many more of those tasks passed than with its parent. Absent in older artifacts. */
  passChange?: number
  /** Present if it went to confirmation. */
  confirmation?: Omit<Confirmation, 'iteration'>
  results: TaskResult[]
  /** Why proposals were sent back, and any regression. */
  warnings: string[]
}

export type StopReason =
  'max_iterations' | 'target_reached' | 'converged' | 'regression' | 'refused' | 'budget' | 'interrupted'

/** One task's confirmation runs. If the original prompt had none, `before` is its baseline run. */
export interface TaskPasses {
  task: string
  before: PassCount
  after: PassCount
  /** The new prompt was refused because this task got worse. */
  lost?: boolean
}

/** The winner against the original, on fresh runs. */
export interface Confirmation {
  /** The iteration that was tested. */
  iteration: number
  accepted: boolean
  reason: string
  /** The mean gain in score on the tasks that were tested for a gain. `interval` is its 95% interval. */
  gain: number
  interval: Interval | undefined
  /** The share of those runs that passed. */
  passRate: { before: number; after: number }
  /** The standard deviation of a score from run to run. */
  noise: number
  /** How many runs each prompt had on those tasks. Absent in older artifacts. */
  runs?: number
  /** Every task. Absent in older artifacts. */
  tasks?: TaskPasses[]
  /** The largest fall in one task's pass rate, from 0 to 1, that the new prompt's runs do not rule out. */
  possibleLoss?: number
}

/** A small edit that was tried: a suspect sentence dropped, a pattern's advice added, or both. */
export interface Edit extends Pick<Iteration, 'prompt' | 'name' | 'prompts' | 'changes'> {
  /** As in "without line 3". */
  description: string
  runs: number
  /** How many of the runs passed. */
  passed: number
  score: number
  /** Its place in `history`, if it was kept. */
  iteration?: number
  /** Present if it reached the target. */
  confirmation?: Omit<Confirmation, 'iteration'>
}

/** A limit that is too low for a search and its confirmation. */
export interface Shortfall {
  setting: 'maxEvaluations' | 'budget.calls' | 'budget.tokens' | 'budget.usd'
  limit: number
  /** The value that would be enough. */
  needed: number
  /** `runs` still have to be paid for. `perRun` is the measured cost of one, in the setting's unit. */
  runs: number
  perRun?: number
}

export interface OptimizeResult {
  /** The rewrite if it is `improved`, and otherwise the original. */
  prompt: string
  improved: boolean
  stopReason: StopReason
  /** How many rewrites were made or asked for. A small edit counts only if it was kept. */
  iterations: number
  /** How many times `evaluate` ran. */
  evaluations: number
  original: string
  /** All the prompts, if `prompts` was given. `prompt` and `original` are then the one that changed last. */
  prompts?: Prompts
  originals?: Prompts
  history: Iteration[]
  /** Every small edit that was tried. Absent in older artifacts. */
  edits?: Edit[]
  /** The names of the tasks that the search ran on, if they were only a sample. */
  sample?: string[]
  /** Set if a limit was too low for the search to start. */
  shortfall?: Shortfall
  /** The names of the tasks that the rewriter never saw. */
  heldOut: string[]
  /** The names of the held-out tasks that joined the search, because a new prompt failed them or made them worse. */
  released?: string[]
  /** The accepted prompt's confirmation, or else the last one. Undefined if no rewrite reached confirmation. */
  confirmation?: Confirmation
}
