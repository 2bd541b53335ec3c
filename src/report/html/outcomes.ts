import { oneLine } from '../../util/text.ts'
import { formatFlakiness } from '../flaky.ts'
import { changeOf } from '../run/changed-tasks.ts'
import type { TaskRecord, TrialRecord } from '../run/record.ts'
import type { Lead } from './data.ts'

/** Says why a trial's failure did not fail the run, if it did not. */
export function toleranceOf(task: TaskRecord, { passed, trial, flaky }: TrialRecord): string | undefined {
  if (passed || task.error) return undefined
  if (task.tolerated === 'flaky' && flaky) return `Flaky: in fresh runs, ${formatFlakiness(flaky)}.`
  if (task.tolerated === 'fails') return 'Tolerated: the task is marked as a known failure, with "fails".'
  if (task.tolerated) return 'Tolerated: the "minPassRate" of its eval allows for this failure.'
  if (!task.passed) return undefined
  return trial
    ? 'Tolerated: enough of the other trials passed for "passRate".'
    : 'Tolerated: its test is expected to fail, with "test.fails".'
}

const changed = (kind: 'broke' | 'fixed', against: string): Lead => ({
  kind,
  was: `${kind === 'broke' ? 'passed' : 'failed'} ${against}`,
})

/**
 * Whether each task broke, was fixed or just failed,
 * compared with its earlier snapshot and then with the baseline variant.
 */
export function leadsOf(tasks: TaskRecord[]): Map<TaskRecord, Lead | undefined> {
  const keyOf = ({ file, eval: name, task }: TaskRecord): string => JSON.stringify([file, name, task])
  const baselines = new Map(
    tasks.filter(({ variant, error }) => variant?.isBaseline && !error).map((task) => [keyOf(task), task]),
  )
  function leadOf(task: TaskRecord): Lead | undefined {
    if (task.error) return task.passed ? undefined : { kind: 'failed' }
    const change = changeOf(task)
    if (change) return changed(change, 'in its earlier snapshot')
    const baseline = task.variant && baselines.get(keyOf(task))
    if (baseline?.variant && baseline.passed !== task.passed)
      return changed(task.passed ? 'fixed' : 'broke', `with ${oneLine(baseline.variant.name, 60)}`)
    return task.passed || task.tolerated ? undefined : { kind: 'failed' }
  }
  return new Map(tasks.map((task) => [task, leadOf(task)]))
}
