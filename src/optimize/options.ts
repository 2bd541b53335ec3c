import type { Ledger } from '../gateway/limits.ts'
import { checkModel, MODEL_RULE, type Model } from '../providers/model.ts'
import type { Cancellation } from '../util/deadline.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'
import type { EvaluateRequest, Evaluation, Iteration, Prompts, Propose, Shortfall } from './types.ts'

/** The settings of `optimizePrompt`, and of the plugin's `optimize` option. */
export interface OptimizeSettings {
  /** The most rewrites to try. Defaults to 5. */
  maxIterations?: number
  /** Stops once every task passes and the mean score reaches this. Defaults to 75. */
  minScoreThreshold?: number
  /** Stops after two rewrites in a row that move the score by less, if no check fails. Defaults to 3. */
  convergenceThreshold?: number
  /** Stops after two rewrites in a row that lose more points than this. Defaults to 8. */
  regressionThreshold?: number
  /** With `false`, the last rewrite goes to confirmation, not the best. */
  useBestPrompt?: boolean
  /** How many times longer a prompt may get. 1,500 characters are always allowed. Defaults to 5. */
  maxPromptGrowth?: number
  /** The most evaluations. The search stops early enough to leave room for confirmation. */
  maxEvaluations?: number
  /** Seeds the choice of held-out tasks, and of which prompt to rewrite. Defaults to 1. */
  seed?: number
  /** The model that rewrites. Defaults to the agent's. */
  model?: Model
  /** Rewrites a prompt. Defaults to `improvePrompt`. */
  propose?: Propose
  /** Drops suspect sentences and adds advice before any rewrite. On by default, unless there is a `propose`. */
  smallEdits?: boolean
  /** Receives each line of progress: the plan, the suspect sentences and the result of each small edit. */
  onProgress?: (line: string) => void
  onIteration?: (iteration: Iteration) => void | Promise<void>
  /** Defaults to `.tracegate/optimize`. */
  artifactsDir?: string
  /** On by default in Vitest and on the command line, and wherever `artifactsDir` is given. */
  saveArtifacts?: boolean
}

export const DEFAULTS = {
  maxIterations: 5,
  minScoreThreshold: 75,
  convergenceThreshold: 3,
  regressionThreshold: 8,
  useBestPrompt: true,
  maxPromptGrowth: 5,
  maxEvaluations: Infinity,
  seed: 1,
}

export interface Optimization extends OptimizeSettings {
  prompt?: string
  /** Several prompts by name, with their placeholders unfilled, in place of `prompt`. */
  prompts?: Prompts
  tasks: readonly unknown[]
  /** Never shown to the rewriter or optimized for, and they must not get worse. */
  protectedTasks?: readonly unknown[]
  evaluate: (request: EvaluateRequest<unknown>) => Evaluation | Promise<Evaluation>
  concurrency?: number
  /** The function that is actually called. If it is set, `propose` only affects the default of `smallEdits`. */
  rewriter?: Propose
  cancellation: Cancellation
  /** Meters the runs, so that they can be planned against its budget. */
  ledger?: Ledger
  /** Whether a task's first run replays from a snapshot, and so costs nothing. */
  isRecorded?: (task: unknown) => boolean
  /** The setting to name in errors, if `maxEvaluations` was derived from another one. */
  evaluationLimit?: Shortfall['setting']
}

/** `editedPrompts` is how many prompts may get small edits. */
export type Settings = Optimization & typeof DEFAULTS & { editedPrompts: number }

export function withDefaults(given: Optimization): Settings {
  const { prompts = { only: '' }, propose, smallEdits = !propose } = given
  const editedPrompts = smallEdits ? Object.keys(prompts).length : 0
  return { ...given, ...DEFAULTS, ...withoutUndefined(given), editedPrompts }
}

export const DEFAULT_ARTIFACTS_DIR = '.tracegate/optimize'

export const SETTINGS_RULES: Record<keyof OptimizeSettings, Rule> = {
  maxIterations: is.count,
  minScoreThreshold: is.nonNegative,
  convergenceThreshold: is.nonNegative,
  regressionThreshold: is.nonNegative,
  useBestPrompt: is.boolean,
  maxPromptGrowth: is.positive,
  maxEvaluations: is.count,
  seed: { expects: 'a whole number', accepts: Number.isInteger },
  model: MODEL_RULE,
  propose: is.function,
  smallEdits: is.boolean,
  onProgress: is.function,
  onIteration: is.function,
  artifactsDir: is.text,
  saveArtifacts: is.boolean,
}

export function checkOptimizeSettings(where: string, settings: OptimizeSettings): void {
  checkOptions(where, settings, SETTINGS_RULES)
  checkModel(`${where}: model`, settings.model)
}

export function withoutUndefined<T extends object>(options: T): Partial<T> {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Partial<T>
}
