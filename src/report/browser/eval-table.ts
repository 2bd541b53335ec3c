import type { RunSummary } from '../run-summary.ts'
import { h, table } from './dom.ts'
import { badge } from './labels.ts'

const WORDS = { good: 'passed', bad: 'failed', warning: 'error', neutral: '' }

/** The same table as the terminal's summary. */
export function evalTable({ evals: { header, rows } }: RunSummary): HTMLElement {
  const lines = rows.map(({ cells: [name, ...values], tone = 'neutral', notes = [] }) =>
    h(
      'tr',
      {},
      h('td', { class: 'outcome' }, badge(WORDS[tone], tone)),
      h(
        'th',
        { scope: 'row' },
        name,
        notes.map((note) => h('div', { class: 'note' }, note)),
      ),
      values.map((value) => h('td', { class: 'number' }, value)),
    ),
  )
  return table(
    'Evals',
    ['Result', ...header].map((title, column) => h('th', { class: column > 1 && 'number' }, title)),
    h('tbody', {}, lines),
  )
}
