import { mean } from '../../stats/basic.ts'
import { plural } from '../../util/text.ts'
import type { RunSummary } from '../run/summary.ts'
import type { Table } from '../table.ts'
import { formatPoints } from '../units.ts'
import { type Child, h, heading, muted, table, tableRow } from './dom.ts'
import { badge } from './labels.ts'
import { leadCards } from './leads.ts'
import { report } from './store.ts'
import { traceList } from './trace-list.ts'

const WORDS = { good: 'passed', bad: 'failed', warning: 'error', neutral: '' }
/** The figures that a narrow screen keeps. */
const ESSENTIAL = ['Score', 'Passed', 'Pass rate', 'Verdict']

/** `lastTrace` is the id of the trace that the reader last opened. */
export function overview(lastTrace: string): HTMLElement {
  return h('div', {}, report.summary ? runSummary(report.summary) : traceSummary(), traceList(lastTrace))
}

function runSummary({ headline, spending, evals, variants }: RunSummary): Child[] {
  const title = h('summary', {}, h('h2', {}, plural(evals.rows.length, 'eval')))
  return [
    heading(headline),
    ...leadCards(),
    muted(spending.join(' ')),
    evals.rows.length > 0 &&
      h('details', { open: evals.rows.length <= 12 }, title, evalTable('Evals', evals)),
    ...variants.flatMap((own) => [h('h2', {}, own.title), evalTable(own.title, own)]),
    h('h2', {}, 'Traces'),
  ]
}

function traceSummary(): Child[] {
  const { rows } = report
  const flagged = rows.filter(({ patterns }) => patterns.length).length
  const score = formatPoints(mean(rows.flatMap((row) => row.score ?? [])))
  return [
    heading(plural(rows.length, 'trace')),
    rows.length > 0 && muted(`${flagged} with findings, mean score ${score}.`),
  ]
}

/** A table of the terminal's summary: the evals, or the variants of one. */
function evalTable(name: string, { header: [subject, ...figures], rows }: Table): HTMLElement {
  const results = rows.some(({ tone }) => tone) ? [{ title: 'Result', class: 'outcome' }] : []
  const columns = [
    ...results,
    { title: subject, class: 'name' },
    ...figures.map((title) => ({ title, class: ESSENTIAL.includes(title) ? 'number' : 'number minor' })),
  ]
  const lines = rows.flatMap(({ cells, tone = 'neutral', notes = [] }) => {
    const indent = results.map(() => h('td'))
    const note = h('td', { colspan: cells.length, class: 'note' }, notes.join('\n'))
    return [
      tableRow(columns, [...results.map(() => badge(WORDS[tone], tone)), ...cells], results.length),
      notes.length > 0 && h('tr', { class: 'notes' }, indent, note),
    ]
  })
  return table(name, columns, h('tbody', {}, lines))
}
