import { plural } from '../util/text.ts'
import type { TaskMeta } from './run/record.ts'

export type Gate = NonNullable<TaskMeta['gate']>

/** How many of `count` must pass to reach `rate`. 0.7 × 10 is a little over 7 in floating point. */
export const passesNeeded = (rate: number, count: number): number => Math.ceil(rate * count - 1e-9)

/** Whether a task with these trials passes. */
export const enoughPassed = (trials: { passed: boolean }[], passRate: number): boolean =>
  trials.filter(({ passed }) => passed).length >= passesNeeded(passRate, trials.length)

/** A task that did not run counts as one that did not pass, so no filter makes a gate easier to meet. */
export const isMet = ({ minPassRate, tasks }: Gate, passed: number): boolean =>
  passed >= passesNeeded(minPassRate, tasks)

/** Like a known failure, a flaky task does not count either way. */
export const withoutFlaky = (gate: Gate, flaky: number): Gate => ({ ...gate, tasks: gate.tasks - flaky })

/** Whether a gate is not met, but would be if the tasks that did not run had passed. */
export const isUnchecked = (gate: Gate, passed: number, ran: number): boolean =>
  !isMet(gate, passed) && isMet(gate, passed + gate.tasks - ran)

export function describeGate(gate: Gate, passed: number, ran: number): string {
  const { minPassRate, tasks } = gate
  const needed = passesNeeded(minPassRate, tasks)
  const left = tasks - ran
  const state =
    passed >= needed ? 'is met' : isUnchecked(gate, passed, ran) ? 'was not checked' : 'is not met'
  const counts = `${passed} of ${plural(tasks, 'task')} passed, and it needs ${needed}`
  return `minPassRate ${minPassRate} ${state}: ${counts}${left ? `; ${left} did not run` : ''}`
}
