import { sections } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import { type RunSummary, shortened } from '../run/summary.ts'
import { markdownLine, markdownList, markdownTable } from './table.ts'

const MAX_EVALS = 100
const MAX_CHANGED = 100

export function markdownSummary(summary: RunSummary): string {
  const { changed, variants, spending, unjudged, unusedIgnore, obsolete } = summary
  const { table, rest } = shortened(summary.evals, MAX_EVALS)
  return sections(
    '## tracegate',
    summary.headline,
    ...changed.map(({ title, names }) => `**${title}**\n${markdownList(firstOf(names, MAX_CHANGED))}`),
    markdownTable(table),
    ...variants.flatMap((own) => [`### ${markdownLine(own.title)}`, markdownTable(own)]),
    unjudged && markdownLine(unjudged),
    unusedIgnore && `${unusedIgnore.title}\n${markdownList(unusedIgnore.items)}`,
    [...rest, ...spending].map(markdownLine).join(' '),
    obsolete && `${obsolete.title}\n${markdownList(obsolete.items)}`,
  )
}
