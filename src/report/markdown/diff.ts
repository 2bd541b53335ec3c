import { oneLine, sections } from '../../util/text.ts'
import type { PromptChange, SnapshotDiff } from '../diff/compare-snapshots.ts'
import { type DisplayLimits, editsOf, headline, leftOut, remarks, verdictLines } from '../diff/diff-text.ts'
import { flipLists, measureTable } from '../diff/outcome-text.ts'
import { taskTable } from '../diff/task-table.ts'
import { firstOf } from '../groups.ts'
import { promptHunks } from '../prompt-hunks.ts'
import { markdownLine, markdownList, markdownTable } from './table.ts'

/** Tried in turn until the comment fits. The names of the tasks that broke are the last to go. */
const LIMITS: DisplayLimits[] = [
  { flips: 200, reasonLength: 200, tasks: 25, prompts: 3 },
  { flips: 200, reasonLength: 120, tasks: 5, prompts: 1 },
  ...[200, 100, 50, 25, 10].map((flips) => ({ flips, reasonLength: 60, tasks: 0, prompts: 0 })),
]
/** GitHub takes 65,536 characters. The rest is left for what a workflow adds. */
const MAX_COMMENT_LENGTH = 60_000
const MAX_PROMPT_DIFF_LENGTH = 8000

/** For a pull-request comment, so the conclusions come first. */
export function markdownDiff(diff: SnapshotDiff): string {
  let text = ''
  for (const limits of LIMITS) {
    text = markdownWithin(diff, limits)
    if (text.length <= MAX_COMMENT_LENGTH) break
  }
  return text
}

function markdownWithin(diff: SnapshotDiff, limits: DisplayLimits): string {
  const [measures, tasks] = [measureTable(diff), taskTable(diff, limits.tasks)]
  return sections(
    `## tracegate: ${markdownLine(headline(diff))}`,
    markdownList(verdictLines(diff)),
    ...flipLists(diff).map(({ title, tasks: own }) => {
      const items = own.map(
        ({ name, reason }) =>
          `**${markdownLine(name)}**: ${markdownLine(oneLine(reason, limits.reasonLength))}`,
      )
      return `### ${title} (${own.length})\n\n- ${firstOf(items, limits.flips).join('\n- ')}`
    }),
    measures && markdownTable(measures),
    markdownList(remarks(diff)),
    ...editsOf(diff).slice(0, limits.prompts).map(markdownPrompt),
    tasks.rows.length > 0 && markdownTable(tasks),
    leftOut(diff, limits).join(' '),
  )
}

function markdownPrompt({ name, before, after }: PromptChange): string {
  const whole = promptHunks(before, after)
    .map((lines) => lines.join('\n'))
    .join('\n@@\n')
  const body = whole.length > MAX_PROMPT_DIFF_LENGTH ? `${whole.slice(0, MAX_PROMPT_DIFF_LENGTH)}\n…` : whole
  // Longer than any run of backticks in the prompt, which would otherwise close it.
  const fence = '`'.repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map((run) => run.length)) + 1)
  return `**${markdownLine(name)}**\n\n${fence}diff\n${body.toWellFormed()}\n${fence}`
}
