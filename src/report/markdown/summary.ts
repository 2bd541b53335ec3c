import { sections } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import { type RunSummary, shortened } from '../run/summary.ts'
import { markdownLine, markdownTable } from './table.ts'

const MAX_EVALS = 100
const MAX_CHANGED = 100

export function markdownSummary({
  headline,
  changed,
  evals,
  variants,
  spending,
  unjudged,
  unusedIgnore,
  obsolete,
}: RunSummary): string {
  const { table, rest } = shortened(evals, MAX_EVALS)
  return sections(
    '## tracegate',
    headline,
    ...changed.map(({ title, names }) =>
      [`**${title}**`, ...firstOf(names, MAX_CHANGED).map((name) => `- ${markdownLine(name)}`)].join('\n'),
    ),
    markdownTable(table),
    ...variants.flatMap((own) => [`### ${markdownLine(own.title)}`, markdownTable(own)]),
    unjudged && markdownLine(unjudged),
    unusedIgnore &&
      [unusedIgnore.title, ...unusedIgnore.entries.map((entry) => `- ${markdownLine(entry)}`)].join('\n'),
    [...rest, ...spending].map(markdownLine).join(' '),
    obsolete && [obsolete.title, ...obsolete.files.map((file) => `- ${markdownLine(file)}`)].join('\n'),
  )
}
