import { mean } from '../../stats/basic.ts'
import { plural } from '../../util/text.ts'
import { formatPoints } from '../units.ts'
import { h, heading } from './dom.ts'
import { evalTable } from './eval-table.ts'
import { leadCards } from './leads.ts'
import { report } from './store.ts'
import { traceList } from './trace-list.ts'

/** `lastTrace` is the id of the trace that the reader last opened. */
export function overview(lastTrace: string): HTMLElement {
  const { summary, rows } = report
  if (summary)
    return h(
      'div',
      {},
      heading(summary.headline),
      leadCards(),
      h('p', { class: 'muted spending' }, summary.spending.join(' ')),
      summary.evals.rows.length > 0 &&
        h(
          'details',
          { open: summary.evals.rows.length <= 12 },
          h('summary', {}, h('h2', {}, plural(summary.evals.rows.length, 'eval'))),
          evalTable('Evals', summary.evals),
        ),
      summary.variants.flatMap((own) => [h('h2', {}, own.title), evalTable(own.title, own)]),
      h('h2', {}, 'Traces'),
      traceList(lastTrace),
    )
  const flagged = rows.filter(({ patterns }) => patterns.length).length
  const score = formatPoints(mean(rows.flatMap((row) => row.score ?? [])))
  return h(
    'div',
    {},
    heading(plural(rows.length, 'trace')),
    rows.length > 0 && h('p', { class: 'muted' }, `${flagged} with findings, mean score ${score}.`),
    traceList(lastTrace),
  )
}
