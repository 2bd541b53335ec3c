import type { ExpectStatic } from 'vitest'
import { checkFaults } from '../../agent/faults.ts'
import { checkInput, defaultName } from '../../agent/input.ts'
import type { EarlierOf, InputOf } from '../../agent/task.ts'
import { checkUser } from '../../agent/user.ts'
import { checkIgnore } from '../../analysis/options.ts'
import { isGiven } from '../../analysis/scorers/factory.ts'
import type { ListedScorer } from '../../analysis/scorers/types.ts'
import { type AnyTask, checkShould, TASK_RULES, type Task } from '../../analysis/task.ts'
import { withoutMarkedColumns } from '../../dataset/shared-columns.ts'
import { checkRunOptions, needOfJudge, RUN_RULES, type RunOptions } from '../../run/options.ts'
import type { TraceWithValue } from '../../run/standalone.ts'
import { TracegateError } from '../../util/errors.ts'
import { checkOptions, is, type Rule } from '../../util/options.ts'
import { oneLine } from '../../util/text.ts'
import type { WorkerSettings } from '../protocol.ts'

type Field<Given, Key extends keyof Task> = Given extends object
  ? Key extends keyof Given
    ? Given[Key]
    : undefined
  : undefined

/** A task as `assert` gets it, whether it was written as a string or as an object. */
export interface ResolvedTask<Given = Task> extends Omit<Task, 'input' | 'expected' | 'vars'> {
  name: string
  input: InputOf<Given>
  expected: Field<Given, 'expected'>
  vars: Field<Given, 'vars'>
}

export interface AssertContext<State, Given, Value = unknown> {
  trace: TraceWithValue<Value>
  task: ResolvedTask<Given>
  /** What `setup` returned, as the run left it. */
  state: State
  /** Counted from 1. */
  trial: number
  /** This trial's `expect`. Unlike the imported one, it also works in a callback that shared code calls. */
  expect: ExpectStatic
}

export interface EvalOptions<
  State = undefined,
  Given extends string | AnyTask = string | Task,
  Value = unknown,
> extends Omit<RunOptions<State, InputOf<Given>, Value, EarlierOf<Given>>, 'scorers'> {
  tasks: readonly Given[]
  assert?: (context: AssertContext<State, Given, NoInfer<Value>>) => unknown
  /** The lowest score that passes, out of 100. */
  threshold?: number
  scorers?: ListedScorer<Field<Given, 'expected'>>[]
  /** Independent runs of each task. Defaults to 1. */
  trials?: number
  /** The share of a task's trials that must pass. Defaults to 1. */
  passRate?: number
  /** The share of tasks that must pass. Once it is met, the other tasks' failures are tolerated. */
  minPassRate?: number
  /** `false` runs the tasks, and their trials, one after another. */
  concurrent?: boolean
  /** Runs every task under each of these, by name. Each overrides the eval's options. The first is the baseline. */
  variants?: Record<string, Variant<NoInfer<State>, NoInfer<Given>, NoInfer<Value>>>
}

/** The options that one of an eval's `variants` replaces. */
export type Variant<
  State = undefined,
  Given extends string | AnyTask = string | Task,
  Value = unknown,
> = Omit<EvalOptions<State, Given, Value>, keyof typeof WHOLE_EVAL_RULES>

/** An eval without variants, or one variant of an eval. */
export type CheckedEval = Omit<EvalOptions<unknown, Task>, 'tasks' | 'variants'> & {
  tasks: ResolvedTask[]
  /** By task name, the error message to show if there is no default judge. */
  needsOfJudge: Map<string, string | undefined>
  variant?: { name: string; shown: string; isBaseline: boolean; overridesNothing: boolean }
}

const MAX_TITLE_LENGTH = 200

/** The name of a task's test. */
export const titleOf = (name: string, redact: (name: string) => string): string =>
  oneLine(redact(name), MAX_TITLE_LENGTH)

const WHOLE_EVAL_RULES = { tasks: is.array, concurrent: is.boolean, variants: is.object }

const VARIANT_RULES: Record<string, Rule> = {
  ...RUN_RULES,
  minPassRate: is.fraction,
  assert: is.function,
  threshold: is.score,
  trials: is.count,
  passRate: {
    expects: 'a number above 0, up to 1',
    accepts: (value) => is.fraction.accepts(value) && value !== 0,
  },
}

/** One checked eval for each variant, or just one if there are none. `redact` hides secrets in names. */
export function checkedVariants(
  name: string,
  given: EvalOptions<unknown, Task>,
  defaults: WorkerSettings,
  redact: (name: string) => string,
): CheckedEval[] {
  if (!is.text.accepts(name))
    throw new TracegateError('config', 'defineEval takes a name, and then the options.')
  const where = `The eval "${name}"`
  checkOptions(where, given, { ...VARIANT_RULES, ...WHOLE_EVAL_RULES }, ['tasks'])
  const { variants, ...shared } = given
  if (!variants) return [checkedEval(`"${name}"`, shared, defaults)]
  if (!Object.keys(variants).length)
    throw new TracegateError('config', `${where} has no variants. Add one, or leave "variants" out.`)

  return Object.entries(variants).map(([variant, overrides], index) => {
    const title = `"${name}" (variant "${variant}")`
    // JavaScript orders numeric keys first, which would change which variant is the baseline.
    if (/^\s*\d*$/.test(variant))
      throw new TracegateError(
        'config',
        `The eval ${title} needs a name that is not blank or a number, such as "v${variant.trim() || 1}".`,
      )
    const fixed = Object.keys(WHOLE_EVAL_RULES).find((option) => Object.hasOwn(Object(overrides), option))
    if (fixed)
      throw new TracegateError(
        'config',
        `The eval ${title} sets "${fixed}", which all variants share. Set it on the eval.`,
      )
    checkOptions(`The eval ${title}`, overrides, VARIANT_RULES)
    const options = checkedEval(title, { ...shared, ...overrides }, defaults)
    const { agent } = options
    return {
      ...options,
      agent: agent && ((context) => agent({ ...context, variant })),
      variant: {
        name: variant,
        shown: redact(variant),
        isBaseline: index === 0,
        overridesNothing: !Object.keys(overrides).length,
      },
    }
  })
}

/** Fills in the plugin's defaults, and refuses an eval that is wrong or that could never fail. */
function checkedEval(
  title: string,
  given: EvalOptions<unknown, Task>,
  defaults: WorkerSettings,
): CheckedEval {
  const where = `The eval ${title}`
  const {
    model = defaults.model,
    judge = defaults.judge,
    decidedBy = defaults.decidedBy,
    threshold = defaults.threshold,
  } = given
  const options = { ...given, model, judge, decidedBy, threshold }
  const ofEval = needOfJudge(judge, (hasJudge) => checkRunOptions(where, options, hasJudge))
  if (!given.tasks.length) throw new TracegateError('config', `${where} has no tasks. Add one.`)

  const needsOfJudge = new Map<string, string | undefined>()
  const tasks = given.tasks.map((entry, index): ResolvedTask => {
    const task: Task =
      typeof entry === 'string'
        ? { input: entry }
        : withoutMarkedColumns(entry, [given.prompt, ...Object.values(given.prompts ?? {})])
    const label = `Task ${index + 1} of ${title}`
    if (Object.hasOwn(Object(task), 'assert'))
      throw new TracegateError(
        'config',
        `${label} has "assert". Move it to the eval, where it gets each "task".`,
      )
    checkOptions(label, task, TASK_RULES, ['input'])
    checkInput(label, task, Boolean(given.agent))
    checkUser(label, task.user)
    checkIgnore(label, task.ignore, given.patterns ?? [])
    if (task.faults)
      checkFaults(label, task.faults, given.agent ? undefined : (given.tools ?? []).map((tool) => tool.name))
    const resolved = {
      ...task,
      name: task.name ?? defaultName(task.input),
      threshold: task.threshold ?? threshold,
    } as ResolvedTask

    if (needsOfJudge.has(resolved.name)) {
      throw new TracegateError(
        'config',
        `${where} has two tasks named "${resolved.name}". Give each its own "name".`,
      )
    }
    const ofTask = needOfJudge(judge, (hasJudge) => checkCanFail(label, resolved, options, hasJudge))
    needsOfJudge.set(resolved.name, ofEval ?? ofTask)
    return resolved
  })
  return { ...options, tasks, needsOfJudge }
}

function checkCanFail(
  label: string,
  task: ResolvedTask,
  { assert, decidedBy, scorers = [] }: EvalOptions<unknown, Task>,
  hasJudge: boolean,
): void {
  checkShould(label, task, hasJudge)
  if (
    !assert &&
    !task.should &&
    !(hasJudge && decidedBy !== 'rules' && isGiven(task.expected)) &&
    task.threshold === undefined &&
    !scorers.some((scorer) => scorer.threshold !== undefined)
  ) {
    throw new TracegateError(
      'config',
      `${label} checks nothing, so it could never fail. Add "assert", a "threshold", or "scorers" with a threshold.`,
    )
  }
  if (task.expected !== undefined && !assert && !hasJudge && !scorers.length) {
    throw new TracegateError(
      'config',
      `${label} has "expected", but nothing reads it. Add a scorer such as exact() from 'tracegate/scorers', read task.expected in "assert", or set judge: true.`,
    )
  }
}
