import { groupBy } from '../../util/group-by.ts'
import { oneLine } from '../../util/text.ts'
import type { RunRecord, TaskRecord } from './record.ts'

/** A line for each `ignore` entry that matched nothing, where every task that it applies to was analyzed. */
export function unusedIgnore({ tasks, coverage }: RunRecord): string[] {
  if (!coverage) return []
  // What a live run lacks may well be in the snapshot.
  const unsure = tasks.filter(({ error, trials }) => error || trials.some(({ source }) => source === 'live'))
  const gaps = [...coverage.left, ...unsure.map(({ file, eval: name }) => ({ file, name }))]
  const isWhole = (task: TaskRecord): boolean =>
    !gaps.some(({ file, name }) => file === task.file && (!name || name.startsWith(task.eval)))
  const uses = tasks.flatMap((task) =>
    task.trials.flatMap(({ ignore = [] }) =>
      ignore.map(({ on, code, isUsed }) => {
        const name = `"${oneLine(on === 'task' ? `${task.eval} > ${task.task}` : task.eval, 120)}"`
        return on === 'plugin'
          ? {
              key: code,
              line: `${code} on the plugin`,
              isUsed,
              isKnown: coverage.hasEveryFile && !gaps.length,
            }
          : { key: task.file + name + code, line: `${code} on ${name}`, isUsed, isKnown: isWhole(task) }
      }),
    ),
  )
  return [...groupBy(uses, ({ key }) => key).values()].flatMap((same) =>
    same.every(({ isUsed, isKnown }) => isKnown && !isUsed) ? (same[0]?.line ?? []) : [],
  )
}
