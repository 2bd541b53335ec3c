import type { ExpectStatic } from 'vitest'
import { checkFaults } from '../../agent/faults.ts'
import { checkInput, defaultName } from '../../agent/input.ts'
import { type AnyTask, type EarlierOf, type InputOf, TASK_RULES, type Task } from '../../agent/task.ts'
import { checkUser } from '../../agent/user.ts'
import type { Scorer } from '../../analysis/options.ts'
import { withoutMarkedColumns } from '../../dataset/shared-columns.ts'
import { checkRunOptions, RUN_RULES, type RunOptions } from '../../run/options.ts'
import type { TraceWithValue } from '../../run/standalone.ts'
import { TracegateError } from '../../util/errors.ts'
import { checkOptions, is, type Rule } from '../../util/options.ts'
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
  /** The test's own `expect`. Tasks run concurrently, so Vitest's snapshots and `expect.soft` need it. */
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
  scorers?: Scorer<Field<Given, 'expected'>>[]
  /** Independent runs of each task. Defaults to 1. */
  trials?: number
  /** The share of a task's trials that must pass. Defaults to 1. */
  passRate?: number
}

export type CheckedEval = Omit<EvalOptions<unknown, Task>, 'tasks'> & { tasks: ResolvedTask[] }

const EVAL_RULES: Record<string, Rule> = {
  ...RUN_RULES,
  tasks: is.array,
  assert: is.function,
  threshold: is.score,
  trials: is.count,
  passRate: {
    expects: 'a number above 0, up to 1',
    accepts: (value) => is.fraction.accepts(value) && value !== 0,
  },
}

/** Fills in the plugin's defaults, and refuses an eval that is wrong or that could never fail. */
export function checkedEval(
  name: string,
  given: EvalOptions<unknown, Task>,
  defaults: WorkerSettings,
): CheckedEval {
  if (!is.text.accepts(name))
    throw new TracegateError('config', 'defineEval takes a name, and then the options.')
  const where = `The eval "${name}"`
  checkOptions(where, given, EVAL_RULES, ['tasks'])
  const {
    model = defaults.model,
    judge = defaults.judge,
    decidedBy = defaults.decidedBy,
    threshold = defaults.threshold,
    assert,
    scorers = [],
  } = given
  const options = { ...given, model, judge, decidedBy, threshold }
  checkRunOptions(where, options)
  if (!given.tasks.length) throw new TracegateError('config', `${where} has no tasks. Add one.`)

  const names = new Set<string>()
  const tasks = given.tasks.map((entry, index): ResolvedTask => {
    const task: Task =
      typeof entry === 'string' ? { input: entry } : withoutMarkedColumns(entry, [given.prompt])
    const label = `Task ${index + 1} of "${name}"`
    checkOptions(label, task, TASK_RULES, ['input'])
    checkInput(label, task, Boolean(given.agent))
    checkUser(label, task.user)
    if (task.faults)
      checkFaults(label, task.faults, given.agent ? undefined : (given.tools ?? []).map((tool) => tool.name))
    const resolved = {
      ...task,
      name: task.name ?? defaultName(task.input),
      threshold: task.threshold ?? threshold,
    } as ResolvedTask

    if (names.has(resolved.name)) {
      throw new TracegateError(
        'config',
        `${where} has two tasks named "${resolved.name}": a duplicate. Give each its own "name".`,
      )
    }
    names.add(resolved.name)
    if (
      !assert &&
      resolved.threshold === undefined &&
      !scorers.some((scorer) => scorer.threshold !== undefined)
    ) {
      throw new TracegateError(
        'config',
        `${label} checks nothing, so it could never fail. Add "assert", a "threshold", or "scorers" with a threshold.`,
      )
    }
    if (task.expected !== undefined && !assert && !judge && !scorers.length) {
      throw new TracegateError(
        'config',
        `${label} has "expected", and nothing reads it. Add "assert", "scorers" or a "judge".`,
      )
    }
    return resolved
  })
  return { ...options, tasks }
}
