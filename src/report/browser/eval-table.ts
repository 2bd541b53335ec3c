import type { RunSummary } from '../run-summary.ts'
import { h, table } from './dom.ts'
import { badge } from './labels.ts'

const WORDS = { good: 'passed', bad: 'failed', warning: 'error', neutral: '' }
/** The figures that a narrow screen keeps. */
const ESSENTIAL = ['Score', 'Passed']

/** The same table as the terminal's summary. */
export function evalTable({ evals: { header, rows } }: RunSummary): HTMLElement {
  const [subject, ...figures] = header
  const classOf = (column: number): string =>
    ESSENTIAL.includes(figures[column] ?? '') ? 'number' : 'number minor'
  const lines = rows.flatMap(({ cells: [name, ...values], tone = 'neutral', notes = [] }) => [
    h(
      'tr',
      {},
      h('td', { class: 'outcome' }, badge(WORDS[tone], tone)),
      h('th', { scope: 'row' }, name),
      values.map((value, column) => h('td', { class: classOf(column) }, value)),
    ),
    notes.length > 0 &&
      h(
        'tr',
        { class: 'notes' },
        h('td'),
        h(
          'td',
          { colspan: header.length, class: 'note' },
          notes.map((note) => h('div', {}, note)),
        ),
      ),
  ])
  return table(
    'Evals',
    [
      h('th', {}, 'Result'),
      h('th', { class: 'name' }, subject),
      ...figures.map((title, column) => h('th', { class: classOf(column) }, title)),
    ],
    h('tbody', {}, lines),
  )
}
