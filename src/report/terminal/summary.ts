import { indent, sections } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import { type List, type RunSummary, shortened } from '../run/summary.ts'
import { formatTable } from './table.ts'
import { paragraph, type Terminal } from './terminal.ts'

const MAX_EVALS = 15
const MAX_CHANGED = 10

export function formatSummary(summary: RunSummary, terminal: Terminal): string {
  const { colors } = terminal
  const { table, rest } = shortened(summary.evals, MAX_EVALS)
  if (!table.rows.length) return formatAccounts(summary, terminal)
  const needsALook = table.rows.some(({ tone }) => tone === 'bad')
  const advice = needsALook ? ['See the traces with: npx tracegate report'] : []
  return sections(
    colors.bold(paragraph(`tracegate  ${summary.headline}`, terminal)),
    ...summary.changed.map(({ kind, title, names }) =>
      [
        colors[kind === 'broke' ? 'red' : 'green'](paragraph(title, terminal, 2)),
        ...firstOf(names, MAX_CHANGED).map((name) => paragraph(name, terminal, 4, 2)),
      ].join('\n'),
    ),
    formatTable(table, terminal),
    ...summary.variants.map(
      (own) => `${colors.bold(paragraph(own.title, terminal, 2))}\n${formatTable(own, terminal)}`,
    ),
    summary.unjudged && `  ${summary.unjudged}`,
    formatList(summary.unusedIgnore, terminal),
    formatAccounts({ ...summary, spending: [...rest, ...summary.spending, ...advice] }, terminal),
  )
}

/** The spending and the obsolete snapshots alone. */
export function formatAccounts({ spending, obsolete }: RunSummary, terminal: Terminal): string {
  return sections(
    spending.map((line) => paragraph(line, terminal, 2)).join('\n'),
    formatList(obsolete, terminal),
  )
}

/** Each item stays on one line, so that it can be copied. */
function formatList(list: List | undefined, terminal: Terminal): string | undefined {
  return (
    list &&
    `${terminal.colors.yellow(paragraph(list.title, terminal, 2))}\n${indent(list.items.join('\n'), '    ')}`
  )
}
