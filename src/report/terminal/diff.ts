import { oneLine, sections } from '../../util/text.ts'
import type { SnapshotDiff } from '../diff/compare-snapshots.ts'
import { type DisplayLimits, editsOf, headline, leftOut, remarks, verdictLines } from '../diff/diff-text.ts'
import { flipLists, measureTable } from '../diff/outcome-text.ts'
import { taskTable } from '../diff/task-table.ts'
import { firstOf } from '../groups.ts'
import { promptHunks } from '../prompt-hunks.ts'
import { formatHunks } from './optimization.ts'
import { formatTable } from './table.ts'
import { paragraph, type Terminal } from './terminal.ts'

const COLORS = { bad: 'red', warning: 'yellow', good: 'green' } as const
const LIMITS: DisplayLimits = { flips: 100, reasonLength: 200, tasks: 25, prompts: 3 }

export function formatDiff(diff: SnapshotDiff, terminal: Terminal): string {
  const { colors } = terminal
  const lines = (texts: string[], indent = 0): string =>
    texts.map((text) => paragraph(oneLine(text, 500), terminal, indent, 2)).join('\n')
  const [measures, tasks] = [measureTable(diff), taskTable(diff, LIMITS.tasks)]
  return sections(
    colors.bold(lines([headline(diff)])),
    ...flipLists(diff).map(({ title, tone, tasks: own }) => {
      const items = own.map(({ name, reason }) => `${name}: ${oneLine(reason, LIMITS.reasonLength)}`)
      return `${colors[COLORS[tone]](`${title} (${own.length})`)}\n${lines(firstOf(items, LIMITS.flips), 2)}`
    }),
    measures && formatTable(measures, terminal),
    ...editsOf(diff)
      .slice(0, LIMITS.prompts)
      .map(
        ({ name, before, after }) =>
          `${oneLine(name, 200)}\n${formatHunks(promptHunks(before, after), colors)}`,
      ),
    tasks.rows.length > 0 && formatTable(tasks, terminal),
    lines(leftOut(diff, LIMITS)),
    lines([...verdictLines(diff), ...remarks(diff)]),
  )
}
