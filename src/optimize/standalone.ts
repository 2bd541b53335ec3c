import { checkInput, INPUT_RULE } from '../agent/input.ts'
import type { PromptFile } from '../agent/prompt.ts'
import type { EarlierOf, InputOf } from '../agent/task.ts'
import { checkIgnore } from '../analysis/options.ts'
import { type AnyTask, checkShould, TASK_RULES, type Task } from '../analysis/task.ts'
import type { Trace } from '../analysis/types.ts'
import { withoutMarkedColumns } from '../dataset/shared-columns.ts'
import { MODEL_RULE, type Model } from '../providers/model.ts'
import {
  ENVIRONMENT_RULES,
  type EnvironmentOptions,
  redactorFor,
  standaloneEnvironment,
} from '../run/environment.ts'
import { checkRunOptions, optionsOfTask, RUN_RULES, type RunOptions } from '../run/options.ts'
import { runTask } from '../run/run-task.ts'
import { checkIsRun } from '../run/standalone.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { mapValues } from '../util/json.ts'
import { checkOptions, is } from '../util/options.ts'
import { withLineFeeds } from '../util/text.ts'
import { describeTrace } from './feedback.ts'
import { DEFAULT_ARTIFACTS_DIR, DEFAULTS, type OptimizeSettings, SETTINGS_RULES } from './options.ts'
import { redactorsOfResults } from './skill.ts'
import type { EvaluateRequest, Evaluation, OptimizeResult, Proposal } from './types.ts'

export interface OptimizeOptions<Given = string | Task, State = undefined>
  extends OptimizeSettings,
    EnvironmentOptions,
    Omit<RunOptions<State, InputOf<Given>, unknown, EarlierOf<Given>>, 'prompt'> {
  /** The prompt to start from, unless there are several `prompts`. */
  prompt?: string | PromptFile
  tasks: readonly Given[]
  /** Runs a prompt on a task. By default, the agent that the other options describe is captured and analyzed. */
  evaluate?: (request: EvaluateRequest<Given>) => Evaluation | Promise<Evaluation>
  /** The passing score of the default `evaluate`. Defaults to `minScoreThreshold`. */
  threshold?: number
  /** How many evaluations run at once. Defaults to 8. */
  concurrency?: number
  signal?: AbortSignal
}

const OPTIMIZE_RULES = {
  ...RUN_RULES,
  ...ENVIRONMENT_RULES,
  ...SETTINGS_RULES,
  tasks: is.array,
  evaluate: is.function,
  threshold: is.score,
  concurrency: is.count,
  signal: is.object,
}

/** Rewrites a prompt, and returns the rewrite only if fresh runs show that it is better beyond noise. */
export async function optimizePrompt<Given = string | Task, State = undefined>(
  options: OptimizeOptions<Given, State>,
): Promise<OptimizeResult> {
  checkOptions(
    'optimizePrompt',
    options,
    OPTIMIZE_RULES,
    Object(options).prompts ? ['tasks'] : ['prompt', 'tasks'],
  )
  const run = options as unknown as RunOptions<unknown>
  const starts = options.prompts ?? { prompt: options.prompt ?? '' }
  if (options.prompts && (options.prompt !== undefined || !Object.keys(starts).length))
    throw new TracegateError(
      'config',
      'optimizePrompt takes either "prompt" or a non-empty "prompts", but not both.',
    )
  checkRunOptions('optimizePrompt', options.evaluate ? { ...run, prompts: undefined } : run)
  const taskFrom = (given: unknown): AnyTask => taskOf(given, Object.values(starts), run)
  if (!options.evaluate) options.tasks.forEach(taskFrom)
  const environment = standaloneEnvironment(options)
  const {
    threshold = options.minScoreThreshold ?? DEFAULTS.minScoreThreshold,
    artifactsDir,
    saveArtifacts = Boolean(artifactsDir),
  } = options

  // A prompt in code is rewritten with its `${…}` in place, and run with them filled.
  const inCode = Object.entries(starts).flatMap(([name, prompt]) =>
    typeof prompt === 'object' && prompt.key !== undefined ? [[name, prompt] as const] : [],
  )
  const files = inCode.length
    ? new (await import('./prompt-file.ts')).PromptFiles(Object.fromEntries(inCode))
    : undefined
  const originals = { ...mapValues(starts, (prompt) => withLineFeeds(String(prompt))), ...files?.texts }

  async function captureAndAnalyze(request: EvaluateRequest<unknown>): Promise<Evaluation> {
    const task = taskFrom(request.task)
    const checks = { threshold: task.threshold ?? threshold }
    const texts = request.prompts ?? { prompt: request.prompt }
    const prompts = mapValues(texts, (text, name) =>
      files?.texts[name] === undefined ? text : files.read(name, texts),
    )
    const own = { ...optionsOfTask(run, task), ...(request.prompts ? { prompts } : prompts), checks }
    const { trace, failure } = await runTask(own, environment)
    if (isTracegateError(failure)) throw failure
    const { score } = trace.analysis
    return {
      score,
      passed: !failure,
      failure: failure?.message,
      feedback: describeTrace(trace),
      traces: [trace],
    }
  }

  const [{ optimize }, { rewriterFor }] = await Promise.all([import('./optimize.ts'), import('./rewrite.ts')])

  const folder = artifactsDir ?? DEFAULT_ARTIFACTS_DIR
  const artifacts = saveArtifacts ? await import('./artifacts.ts') : undefined
  await artifacts?.checkArtifacts(
    folder,
    Object.values(starts).flatMap((prompt) => (typeof prompt === 'object' ? prompt.file : [])),
  )

  const result = await optimize({
    ...options,
    prompt: options.prompts ? undefined : originals.prompt,
    prompts: options.prompts && originals,
    evaluate: (options.evaluate as typeof captureAndAnalyze | undefined) ?? captureAndAnalyze,
    rewriter: options.propose ?? rewriterFor(options.model, environment),
    // The calls of a custom `evaluate` cannot be seen, so each evaluation counts as one.
    maxEvaluations: options.maxEvaluations ?? (options.evaluate && options.budget?.calls),
    evaluationLimit: options.maxEvaluations ? 'maxEvaluations' : 'budget.calls',
    ledger: options.evaluate ? undefined : environment.limits,
    cancellation: environment.cancellation,
  })
  const redactor = redactorFor(environment, options.model)
  redactorsOfResults.set(result, redactor)
  await artifacts?.saveArtifacts(folder, result, redactor)
  return result
}

function taskOf(
  given: unknown,
  prompts: (string | PromptFile)[],
  { agent, judge, patterns = [] }: RunOptions<unknown>,
): AnyTask {
  const entry = (typeof given === 'string' ? { input: given } : given) as AnyTask
  if (!INPUT_RULE.accepts(entry?.input))
    throw new TracegateError('config', 'Without "evaluate", each task must be a string or have an "input".')
  const task = withoutMarkedColumns(entry, prompts)
  const where = 'A task of optimizePrompt'
  checkOptions(where, { history: task.history, ignore: task.ignore }, TASK_RULES)
  checkIgnore(where, task.ignore, patterns)
  checkInput(where, task, Boolean(agent))
  checkShould(where, task, Boolean(judge))
  return task
}

export interface ImproveOptions extends EnvironmentOptions {
  prompt: string | PromptFile
  /** Runs of the prompt. Their findings, evidence and diagnostics go to the model. */
  traces?: Trace[]
  /** Anything else that went wrong, such as failed assertions. */
  feedback?: string | string[]
  /** Earlier rewrites, and how they did. */
  tried?: string[]
  model?: Model
  signal?: AbortSignal
}

const IMPROVE_RULES = {
  ...ENVIRONMENT_RULES,
  prompt: RUN_RULES.prompt ?? is.string,
  traces: is.array,
  feedback: is.either(is.string, is.listOf(is.string)),
  tried: is.listOf(is.string),
  model: MODEL_RULE,
  signal: is.object,
  // These are ignored. They are allowed so that a `propose` can pass on its whole request.
  name: is.anything,
  results: is.anything,
  rejection: is.anything,
  iteration: is.anything,
}

/** Asks a model for one rewrite. Nothing checks that it is better: `optimizePrompt` does that. */
export async function improvePrompt(options: ImproveOptions): Promise<Proposal> {
  checkOptions('improvePrompt', options, IMPROVE_RULES, ['prompt'])
  const { prompt, traces = [], feedback = [], tried = [], model } = options
  for (const trace of traces) checkIsRun('improvePrompt', trace)
  const report = [...traces.map((trace) => describeTrace(trace)), ...[feedback].flat()].join('\n\n')
  const { rewriterFor } = await import('./rewrite.ts')
  return rewriterFor(
    model,
    standaloneEnvironment(options),
  )({ prompt: String(prompt), feedback: report, tried })
}
