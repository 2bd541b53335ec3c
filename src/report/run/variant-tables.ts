import { mean } from '../../stats/basic.ts'
import type { TrialPair } from '../../stats/verdict.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine } from '../../util/text.ts'
import { formatVerdict, pairedVerdict, verdictText } from '../paired.ts'
import type { Table, TableRow } from '../table.ts'
import { formatMs, formatPercent, formatUsd, NONE, totalUsd } from '../units.ts'
import type { TaskRecord } from './record.ts'
import { judgedOf, resultColumns } from './result-columns.ts'

/** One eval's variants, a row each. */
export interface VariantTable extends Table {
  title: string
}

export function variantTables(tasks: TaskRecord[]): Promise<VariantTable[]> {
  const evals = groupBy(
    tasks.filter(({ variant }) => variant),
    (task) => JSON.stringify([task.file, task.eval]),
  )
  return Promise.all([...evals.values()].map(variantTable))
}

async function variantTable(tasks: TaskRecord[]): Promise<VariantTable> {
  const columns = resultColumns(tasks)
  const ofBaseline = tasks.filter(({ variant }) => variant?.isBaseline)
  const baseline = new Map(judgedOf(ofBaseline).map((task) => [task.task, task]))

  async function row([name, own]: [string, TaskRecord[]]): Promise<TableRow> {
    const judged = judgedOf(own)
    const trials = judged.flatMap((task) => task.trials)
    const times = trials.flatMap(({ ms }) => ms ?? [])
    const isBaseline = own[0]?.variant?.isBaseline
    const comparison = isBaseline
      ? undefined
      : await pairedVerdict(judged.flatMap((task) => pairOf(baseline.get(task.task), task)))
    const against = comparison
      ? `Against ${ofBaseline[0]?.variant?.name}: ${formatVerdict(comparison)}`
      : 'No task was checked under both this and the baseline'
    const { cells, notes } = columns.of(own)
    return {
      cells: [
        name,
        judged.length ? formatPercent(mean(judged.map(passRateOf))) : NONE,
        ...cells,
        trials.length ? formatUsd(totalUsd(trials)) : NONE,
        times.length ? formatMs(mean(times)) : NONE,
        isBaseline ? 'baseline' : comparison ? verdictText(comparison) : NONE,
      ],
      notes: [
        ...(isBaseline ? [] : [against]),
        ...notes,
        ...(judged.length < own.length
          ? [`Only ${judged.length} of its ${own.length} tasks could be checked`]
          : []),
      ],
    }
  }

  return {
    title: `Variants of ${oneLine(tasks[0]?.eval ?? '', 200)}`,
    header: ['Variant', 'Pass rate', ...columns.header, 'Cost', 'Time', 'Verdict'],
    rows: await Promise.all([...groupBy(tasks, ({ variant }) => variant?.name ?? '')].map(row)),
  }
}

const passRateOf = ({ trials }: TaskRecord): number => mean(trials.map(({ passed }) => Number(passed)))

function pairOf(before: TaskRecord | undefined, after: TaskRecord): TrialPair[] {
  if (!before) return []
  // Scores with and without a judge are not on one scale.
  const isOneScale = new Set([...before.trials, ...after.trials].map(({ basis }) => basis)).size === 1
  const results = after.trials.map((trial) => (isOneScale ? trial : { ...trial, score: undefined }))
  return [{ before: before.trials, after: results }]
}
