import { groupBy } from '../../util/group-by.ts'
import { oneLine } from '../../util/text.ts'
import type { RunRecord, TaskRecord } from './record.ts'

/** A line for each `ignore` entry that matched nothing. An entry is listed only if all its tasks were analyzed. */
export function unusedIgnore({ tasks, coverage }: RunRecord): string[] {
  if (!coverage) return []
  // A finding that a live run lacks may still be in the snapshot.
  const unsure = tasks.filter(({ error, trials }) => error || trials.some(({ source }) => source === 'live'))
  const gaps = [...coverage.left, ...unsure.map(({ file, eval: name }) => ({ file, name }))]
  const isWhole = (task: TaskRecord): boolean =>
    !gaps.some(({ file, name }) => file === task.file && (!name || name.startsWith(task.eval)))
  const uses = tasks.flatMap((task) =>
    task.trials.flatMap(({ ignore = [] }) =>
      ignore.map(({ on, code, isUsed }) => {
        const name = `"${oneLine(on === 'task' ? `${task.eval} > ${task.task}` : task.eval, 120)}"`
        const line = `${code} on ${on === 'plugin' ? 'the plugin' : name}`
        const isKnown = on === 'plugin' ? coverage.hasEveryFile && !gaps.length : isWhole(task)
        return { key: on === 'plugin' ? line : task.file + line, line, isUnused: isKnown && !isUsed }
      }),
    ),
  )
  return [...groupBy(uses, ({ key }) => key).values()].flatMap((same) =>
    same.every(({ isUnused }) => isUnused) ? (same[0]?.line ?? []) : [],
  )
}
