import { oneLine, plural } from '../../util/text.ts'
import { enoughPassed } from '../gate.ts'
import type { TaskRecord } from './record.ts'

/** The tasks whose result differs from the outcome that their snapshots stored before the run. */
export interface ChangedTasks {
  kind: 'broke' | 'fixed'
  title: string
  names: string[]
}

export function changedTasks(tasks: TaskRecord[]): ChangedTasks[] {
  return (['broke', 'fixed'] as const).flatMap((kind) => {
    const names = tasks.filter((task) => changeOf(task) === kind).map(nameOf)
    const verb = kind === 'broke' ? 'Broke' : 'Fixed'
    return names.length
      ? { kind, title: `${verb} since recorded: ${plural(names.length, 'task')}`, names }
      : []
  })
}

export const evalName = (task: TaskRecord): string =>
  task.variant ? `${task.eval} > ${task.variant.name}` : task.eval

function nameOf(task: TaskRecord): string {
  return `${oneLine(evalName(task), 80)} > ${oneLine(task.task, 80)}${task.tolerated ? ` (${task.tolerated === 'flaky' ? 'flaky' : 'tolerated'})` : ''}`
}

export function changeOf({ trials, error, passRate = 1 }: TaskRecord): ChangedTasks['kind'] | undefined {
  const stored = trials.flatMap(({ baselineOutcome }) => baselineOutcome ?? [])
  if (error || !stored.length) return undefined
  const after = enoughPassed(trials, passRate)
  if (enoughPassed(stored, passRate) === after) return undefined
  return after ? 'fixed' : 'broke'
}
