import type { Volatile } from '../agent/clock.ts'
import { checkFaults, type Fault } from '../agent/faults.ts'
import { checkInput, HISTORY_RULE, type History, INPUT_RULE, type Input } from '../agent/input.ts'
import type { AgentFunction } from '../agent/own-agent.ts'
import type { PromptFile, Vars } from '../agent/prompt.ts'
import { type Approve, TASK_RULES } from '../agent/task.ts'
import type { Guard } from '../agent/tool-runner.ts'
import { type AnyTool, checkTools } from '../agent/toolbox.ts'
import { checkUser, type User } from '../agent/user.ts'
import { ANALYSIS_RULES, type AnalysisOptions, checkAnalysisOptions } from '../analysis/options.ts'
import { type AnyTask, scorersOfTask } from '../analysis/task.ts'
import type { Normalizer } from '../gateway/compare/compare.ts'
import { checkHttpOptions, type HttpOptions } from '../gateway/http-options.ts'
import type { StreamEvent } from '../gateway/snapshot-log.ts'
import { checkModel, JUDGE_RULE, MODEL_RULE, type Model } from '../providers/model.ts'
import { STATUSES, type Status } from '../trace/events.ts'
import { messageOf, TracegateError } from '../util/errors.ts'
import { isObject } from '../util/json.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'

/** What `defineEval` and `captureTrace` have in common: the agent, and how to analyze its runs. */
export interface RunOptions<State = undefined, Said = string, Value = unknown, Earlier = string>
  extends Omit<AnalysisOptions, 'expected'> {
  /** The system prompt: `prompt(path)` or a string. */
  prompt?: string | PromptFile
  /** The prompts of an agent that has several, by name. `--optimize` confirms and applies them together. */
  prompts?: Readonly<Record<string, string | PromptFile>>
  /** Values for the prompt's `{{name}}` marks. */
  vars?: Vars | ((volatile: Volatile) => Vars)
  tools?: readonly AnyTool<NoInfer<State>>[]
  /** Makes fresh state for each run. */
  setup?: (volatile: Volatile) => State | Promise<State>
  /** Your own agent, in place of the built-in loop. */
  agent?: AgentFunction<NoInfer<State>, NoInfer<Said>, Value, NoInfer<Earlier>>
  model?: Model
  /** A model to judge the run, or `true` for `model`. Unset, a hosted `model` judges new recordings. */
  judge?: Model | boolean
  /** The most model calls for each message of the user. Defaults to 10 in the built-in loop. */
  maxTurns?: number
  /** The most tokens in one reply. */
  maxTokens?: number
  /** How many steps in a row may add nothing new before the run counts as stalled. Defaults to 3. */
  stallWindow?: number
  /** Milliseconds for one run, and again for its analysis. Defaults to 300,000. */
  timeout?: number
  guard?: Guard<NoInfer<State>>
  faults?: readonly Fault[]
  user?: User
  /** Answers each request for approval in the AI SDK stream that `agent` returns. */
  approve?: Approve
  /** Applied to the recording and to the current run before they are compared. */
  normalize?: readonly Normalizer[]
  /** How to handle requests that are not model calls. Its lists add to the plugin's. */
  http?: HttpOptions
  /** Endings other than `completed` that do not fail the test. */
  allowStatus?: readonly Status[]
  /** Called with each event as it happens, and with each piece of a streaming reply. */
  onEvent?: (event: StreamEvent) => void
}

export interface CaptureOptions<State = undefined, Said = string, Value = unknown>
  extends RunOptions<State, Said, Value> {
  /** The user's first message: text, content parts or, for `agent`, any JSON value. */
  input: Said
  /** The messages that came before `input`. */
  history?: History
  /** The right answer, for the judge and scorers. */
  expected?: unknown
  signal?: AbortSignal
}

/** The options of one run, without the user's type parameters. */
export interface AnyCapture extends Omit<CaptureOptions<unknown>, 'input'> {
  input: Input
}

const PROMPT_RULE: Rule = {
  expects: 'a string or prompt(path)',
  accepts: (value) => typeof value === 'string' || (isObject(value) && typeof value.text === 'string'),
}

export const RUN_RULES: Record<string, Rule> = {
  prompt: PROMPT_RULE,
  prompts: {
    expects: `an object of names, each with ${PROMPT_RULE.expects}`,
    accepts: (value) => isObject(value) && Object.values(value).every(PROMPT_RULE.accepts),
  },
  vars: is.either(is.object, is.function),
  tools: is.listOf(is.object),
  setup: is.function,
  agent: is.function,
  model: MODEL_RULE,
  judge: JUDGE_RULE,
  maxTurns: is.count,
  maxTokens: is.count,
  stallWindow: is.count,
  timeout: is.positive,
  guard: is.function,
  faults: is.listOf(is.object),
  user: TASK_RULES.user,
  approve: TASK_RULES.approve,
  normalize: is.listOf(is.either(is.regExp, is.function)),
  http: is.object,
  allowStatus: is.listOf(is.oneOf(...STATUSES)),
  onEvent: is.function,
  ...ANALYSIS_RULES,
}

const CAPTURE_RULES: Record<string, Rule> = {
  ...RUN_RULES,
  input: INPUT_RULE,
  history: HISTORY_RULE,
  expected: is.anything,
  signal: is.object,
}
const BUILT_IN_ONLY = ['tools', 'guard', 'stallWindow', 'maxTokens'] as const

/** Checks what `RUN_RULES` cannot: nested options, and options that do not go together. */
export function checkRunOptions(
  where: string,
  options: RunOptions<unknown>,
  hasJudge = Boolean(options.judge),
): void {
  const { agent, tools = [], faults = [] } = options
  const unused = agent && BUILT_IN_ONLY.find((name) => options[name] !== undefined)
  if (unused) {
    throw new TracegateError(
      'config',
      `${where} has "${unused}", which only applies to the built-in loop. Remove it, or set it inside your "agent".`,
    )
  }
  if (!agent && options.approve !== undefined)
    throw new TracegateError(
      'config',
      `${where} has "approve" but no "agent". With the built-in loop, use "guard".`,
    )
  if (options.prompts && !agent && options.prompt === undefined) {
    throw new TracegateError(
      'config',
      `${where} has "prompts" but no "agent" to use them. The built-in loop takes one "prompt".`,
    )
  }
  checkModel(`The model of ${where}`, options.model)
  checkModel(`The judge of ${where}`, options.judge)
  checkTools(where, tools)
  checkFaults(where, faults, agent ? undefined : tools.map(({ name }) => name))
  checkUser(where, options.user)
  checkHttpOptions(where, options.http)
  checkAnalysisOptions(where, options, hasJudge)
}

/** `defaults` are the plugin's, if the run is in a test. `extra` are the rules of options that the caller adds. */
export function checkedCaptureOptions<Options extends AnyCapture>(
  options: Options,
  defaults: Pick<RunOptions, 'model' | 'judge' | 'decidedBy'> | undefined,
  extra: Record<string, Rule> = {},
): Options & { needsJudge?: string } {
  checkOptions('captureTrace', options, { ...CAPTURE_RULES, ...extra }, ['input'])
  const complete = {
    ...options,
    model: options.model ?? defaults?.model,
    judge: options.judge ?? defaults?.judge,
    decidedBy: options.decidedBy ?? defaults?.decidedBy,
  }
  // Only a run that is recorded has a default judge.
  const judge = complete.judge ?? (defaults ? undefined : false)
  const needsJudge = needOfJudge(judge, (hasJudge) => checkRunOptions('captureTrace', complete, hasJudge))
  checkInput('captureTrace', complete, Boolean(complete.agent))
  return { ...complete, needsJudge }
}

/** Merges a task's options over its eval's. `vars`, `ignore` and scorers are combined. */
export function optionsOfTask(options: RunOptions<unknown>, task: AnyTask): AnyCapture {
  const { vars } = options
  const { input, history, expected, user = options.user, faults = options.faults } = task
  return {
    ...options,
    input,
    history,
    expected,
    user,
    faults,
    scorers: [...(options.scorers ?? []), ...scorersOfTask(task)],
    approve: task.approve ?? options.approve,
    ignore: [...(options.ignore ?? []), ...(task.ignore ?? [])],
    vars: (volatile) => ({ ...(typeof vars === 'function' ? vars(volatile) : vars), ...task.vars }),
  }
}

/**
 * Runs `check` for a recorded run, where an unset `judge` may get the default judge. Returns the error message to show
 * if there turns out to be no judge.
 */
export function needOfJudge(
  judge: Model | boolean | undefined,
  check: (hasJudge: boolean) => void,
): string | undefined {
  check(judge !== false)
  try {
    if (judge === undefined) check(false)
  } catch (error) {
    return messageOf(error)
  }
  return undefined
}
