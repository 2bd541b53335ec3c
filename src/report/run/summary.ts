import { oneLine, plural } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import type { Table, TableRow } from '../table.ts'
import { PARTLY_CHECKED } from '../terminal/analysis.ts'
import { NONE } from '../units.ts'
import { type ChangedTasks, changedTasks } from './changed-tasks.ts'
import { evalTable } from './eval-rows.ts'
import type { RunRecord, TaskRecord } from './record.ts'
import { spendingOf } from './spending.ts'
import { unusedIgnore } from './unused-ignore.ts'
import { type VariantTable, variantTables } from './variant-tables.ts'

const MAX_OBSOLETE = 5
const MAX_UNUSED = 10

export interface List {
  title: string
  items: string[]
}

/** A run's summary, as plain text. */
export interface RunSummary {
  headline: string
  changed: ChangedTasks[]
  evals: Table
  variants: VariantTable[]
  spending: string[]
  /** One line, if some runs had no judge. */
  unjudged?: string
  /** Undefined when no entry of `ignore` is known to match nothing. */
  unusedIgnore?: List
  /** Undefined when no snapshot is obsolete. */
  obsolete?: List
}

export async function summarizeRun(run: RunRecord): Promise<RunSummary> {
  const evals = await evalTable(run.tasks)
  const worse = evals.rows.filter(({ isWorse }) => isWorse).length
  const unchecked = evals.rows.filter(({ hasUncheckedGate }) => hasUncheckedGate).length
  const { brokenFiles = [] } = run
  const others = run.otherFailures?.filter(({ name }) => !brokenFiles.includes(name)).length
  const brokenRow = (file: string): TableRow => ({
    tone: 'warning',
    cells: [file, ...evals.header.slice(1).map(() => NONE)],
    notes: ["This file failed outside its tests: see Vitest's output"],
  })
  const headline = [
    headlineOf(run.tasks),
    worse && `${plural(worse, 'eval')} worse than recorded`,
    unchecked && `minPassRate not checked in ${plural(unchecked, 'eval')} that ran in part`,
    brokenFiles.length && `${plural(brokenFiles.length, 'file')} failed`,
    others && `${plural(others, 'failure')} outside the tasks`,
  ]
  return {
    headline: headline.filter(Boolean).join('; '),
    evals: { ...evals, rows: [...evals.rows, ...brokenFiles.map(brokenRow)] },
    changed: changedTasks(run.tasks),
    variants: await variantTables(run.tasks),
    spending: spendingOf(run),
    unjudged: unjudgedOf(run),
    unusedIgnore: unusedOf(run),
    obsolete: obsoleteOf(run),
  }
}

function headlineOf(tasks: TaskRecord[]): string {
  if (!tasks.length) return 'no task ran'
  const passed = tasks.filter((task) => task.passed).length
  const errors = tasks.filter((task) => task.error && !task.passed).length
  const flaky = tasks.filter((task) => task.tolerated === 'flaky').length
  const tolerated = tasks.filter((task) => task.tolerated).length - flaky
  const failed = tasks.length - passed - errors - tolerated - flaky
  const counts = [
    passed && `${passed} passed`,
    failed && `${failed} failed`,
    flaky && `${flaky} flaky`,
    tolerated && plural(tolerated, 'tolerated failure'),
    errors && plural(errors, 'error'),
  ]
  const bases = new Set(tasks.flatMap(({ trials }) => trials.map(({ basis }) => basis)))
  const mixed = bases.has('rules only') ? 'some judged, some rules only' : 'all judged, some judge only'
  const basis = bases.size > 1 ? mixed : [...bases][0]
  return `${plural(tasks.length, 'task')}: ${counts.filter(Boolean).join(', ')}${basis ? ` (${basis})` : ''}`
}

function unjudgedOf({ tasks }: RunRecord): string | undefined {
  const count = tasks.filter(({ trials }) => trials.some(({ lacksJudge }) => lacksJudge)).length
  if (!count) return undefined
  return `${plural(count, 'task')} had no judge, so ${PARTLY_CHECKED}. Set judge: true (or a model), then: npx vitest run`
}

function unusedOf(run: RunRecord): RunSummary['unusedIgnore'] {
  const entries = unusedIgnore(run).map((entry) => oneLine(entry, 400))
  if (!entries.length) return undefined
  return { title: 'Unused in "ignore", as no finding matched:', items: firstOf(entries, MAX_UNUSED) }
}

function obsoleteOf({ obsolete: { files, removed } }: RunRecord): RunSummary['obsolete'] {
  if (!files.length) return undefined
  const fate = removed ? ' removed:' : '. Remove with: npx vitest run -u (and no filter)'
  return {
    title: plural(files.length, 'obsolete snapshot') + fate,
    items: firstOf(files, MAX_OBSOLETE).map((file) => oneLine(file, 300)),
  }
}

/** At most `limit` rows, with those that need attention kept first. */
export function shortened({ header, rows }: Table, limit: number): { table: Table; rest: string[] } {
  const byUrgency = rows.toSorted((a, b) => Number(a.tone === 'good') - Number(b.tone === 'good'))
  const left = new Set(byUrgency.slice(limit))
  const passing = [...left].filter(({ tone }) => tone === 'good').length
  return {
    table: { header, rows: rows.filter((row) => !left.has(row)) },
    rest: left.size ? [`${plural(left.size, 'more eval')} not shown, of which ${passing} passed.`] : [],
  }
}
