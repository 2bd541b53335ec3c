import type { Table } from '../table.ts'
import { h, table } from './dom.ts'
import { badge } from './labels.ts'

const WORDS = { good: 'passed', bad: 'failed', warning: 'error', neutral: '' }
/** The figures that a narrow screen keeps. */
const ESSENTIAL = ['Score', 'Passed', 'Pass rate', 'Verdict']

/** A table of the terminal's summary: the evals, or the variants of one. */
export function evalTable(title: string, { header, rows }: Table): HTMLElement {
  const hasResults = rows.some(({ tone }) => tone)
  const [subject, ...figures] = header
  const classOf = (column: number): string =>
    ESSENTIAL.includes(figures[column] ?? '') ? 'number' : 'number minor'
  const lines = rows.flatMap(({ cells: [name, ...values], tone = 'neutral', notes = [] }) => [
    h(
      'tr',
      {},
      hasResults && h('td', { class: 'outcome' }, badge(WORDS[tone], tone)),
      h('th', { scope: 'row' }, name),
      values.map((value, column) => h('td', { class: classOf(column) }, value)),
    ),
    notes.length > 0 &&
      h(
        'tr',
        { class: 'notes' },
        hasResults && h('td'),
        h(
          'td',
          { colspan: header.length, class: 'note' },
          notes.map((note) => h('div', {}, note)),
        ),
      ),
  ])
  return table(
    title,
    [
      ...(hasResults ? [h('th', {}, 'Result')] : []),
      h('th', { class: 'name' }, subject),
      ...figures.map((figure, column) => h('th', { class: classOf(column) }, figure)),
    ],
    h('tbody', {}, lines),
  )
}
