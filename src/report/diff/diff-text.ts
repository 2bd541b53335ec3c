import { sum } from '../../stats/basic.ts'
import { oneLine, plural } from '../../util/text.ts'
import { firstOf, formatTally } from '../groups.ts'
import { formatPromptDiff, promptHunks } from '../optimization-text.ts'
import { formatVerdict } from '../paired.ts'
import { formatTable, markdownLine, markdownTable } from '../table.ts'
import { paragraph, sections, type Terminal } from '../terminal.ts'
import { formatCount, formatUsd, totalUsd } from '../units.ts'
import {
  hasComparableScores,
  isOnlyRewritten,
  type PromptChange,
  type Side,
  type SnapshotDiff,
} from './compare-snapshots.ts'
import { flipLists, measureTable, unknownOutcomes } from './outcome-text.ts'
import { fromTo, listedTasks, taskTable } from './task-table.ts'

/** How much is shown. `flips` counts the tasks that broke, and apart from them those that were fixed. */
interface Limits {
  flips: number
  reasonLength: number
  tasks: number
  prompts: number
}

const IN_TERMINAL: Limits = { flips: 100, reasonLength: 200, tasks: 25, prompts: 3 }
/** Tried in turn until the comment fits. The names of the tasks that broke are the last to go. */
const IN_MARKDOWN: Limits[] = [
  { ...IN_TERMINAL, flips: 200 },
  { flips: 200, reasonLength: 120, tasks: 5, prompts: 1 },
  ...[200, 100, 50, 25, 10].map((flips) => ({ flips, reasonLength: 60, tasks: 0, prompts: 0 })),
]
/** GitHub takes 65,536 characters. The rest is left for what a workflow adds. */
const MAX_COMMENT_LENGTH = 60_000
const MAX_PROMPT_DIFF_LENGTH = 8000

export function formatDiff(diff: SnapshotDiff, terminal: Terminal): string {
  const { colors } = terminal
  const limits = IN_TERMINAL
  const lines = (texts: string[], indent = 0): string =>
    texts.map((text) => paragraph(oneLine(text, 500), terminal, indent, 2)).join('\n')
  const [measures, tasks] = [measureTable(diff), taskTable(diff, limits.tasks)]
  return sections(
    colors.bold(lines([headline(diff)])),
    ...flipLists(diff).map(({ title, tone, tasks: own }) => {
      const items = own.map(({ name, reason }) => `${name}: ${oneLine(reason, limits.reasonLength)}`)
      return `${colors[tone === 'bad' ? 'red' : 'green'](`${title} (${own.length})`)}\n${lines(firstOf(items, limits.flips), 2)}`
    }),
    measures && formatTable(measures, terminal),
    ...diff.prompts
      .slice(0, limits.prompts)
      .map(({ name, before, after }) => `${oneLine(name, 200)}\n${formatPromptDiff(before, after, colors)}`),
    tasks.rows.length > 0 && formatTable(tasks, terminal),
    lines(leftOut(diff, limits)),
    lines([...verdictLines(diff), ...remarks(diff)]),
  )
}

/** For a pull-request comment, so the conclusions come first. */
export function markdownDiff(diff: SnapshotDiff): string {
  let text = ''
  for (const limits of IN_MARKDOWN) {
    text = markdownWithin(diff, limits)
    if (text.length <= MAX_COMMENT_LENGTH) break
  }
  return text
}

function markdownWithin(diff: SnapshotDiff, limits: Limits): string {
  const list = (items: string[]): string => items.map((item) => `- ${item}`).join('\n')
  const [measures, tasks] = [measureTable(diff), taskTable(diff, limits.tasks)]
  return sections(
    `## tracegate: ${markdownLine(headline(diff))}`,
    list(verdictLines(diff).map(markdownLine)),
    ...flipLists(diff).map(({ title, tasks: own }) => {
      const items = own.map(
        ({ name, reason }) =>
          `**${markdownLine(name)}**: ${markdownLine(oneLine(reason, limits.reasonLength))}`,
      )
      return `### ${title} (${own.length})\n\n${list(firstOf(items, limits.flips))}`
    }),
    measures && markdownTable(measures),
    list(remarks(diff).map(markdownLine)),
    ...diff.prompts.slice(0, limits.prompts).map(markdownPrompt),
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

function headline({ ref, tasks, unchanged, broken, fixed }: SnapshotDiff): string {
  if (!tasks.length) return `No snapshot differs from ${ref} (${plural(unchanged, 'task')})`
  const counts = ['changed', 'added', 'removed'].flatMap((kind) => {
    const count = tasks.filter(({ change }) => change === kind).length
    return count ? `${count} ${kind}` : []
  })
  const flips = broken || fixed ? `${broken} broke, ${fixed} fixed. ` : ''
  return `${flips}Tasks since ${ref}: ${counts.join(', ')}${unchanged ? `, ${unchanged} unchanged` : ''}`
}

function leftOut(diff: SnapshotDiff, limits: Limits): string[] {
  const [tasks, prompts] = [listedTasks(diff).length - limits.tasks, diff.prompts.length - limits.prompts]
  const parts = [
    ...(tasks > 0 ? [`the details of ${plural(tasks, 'more task')}`] : []),
    ...(prompts > 0 ? [plural(prompts, 'more prompt edit')] : []),
  ]
  return parts.length ? [`Not shown: ${parts.join(' and ')}. --json has them all.`] : []
}

function verdictLines(diff: SnapshotDiff): string[] {
  const { verdict, tasks } = diff
  if (!verdict) return unknownOutcomes(diff)
  const bases = distinct(tasks.filter(hasComparableScores).flatMap(({ after }) => after?.basis ?? []))
  const basis = verdict.passes ? '' : `; ${bases}; on the pattern score alone`
  return [`Verdict: ${formatVerdict(verdict)}${basis}`, ...unknownOutcomes(diff)]
}

const distinct = (names: string[]): string => [...new Set(names)].join(', ')

function remarks({ tasks }: SnapshotDiff): string[] {
  const changed = tasks.filter(({ change, sameRun }) => change === 'changed' && !sameRun)
  const rewritten = tasks.filter(isOnlyRewritten).length
  const compare = (describe: (sides: Side[]) => string): string =>
    fromTo(
      describe(changed.flatMap(({ before }) => before ?? [])),
      describe(changed.flatMap(({ after }) => after ?? [])),
    )
  const models = compare((sides) => distinct(sides.map(({ model = 'unknown' }) => model)))
  const [gained, lost] = [tasks.flatMap((task) => task.gained), tasks.flatMap((task) => task.lost)]
  const tokens = compare((sides) => formatCount(sum(sides.map((side) => side.tokens))))
  return [
    rewritten > 0 && `The same recording, with a new format or stored outcome: ${plural(rewritten, 'task')}`,
    gained.length > 0 && `Patterns gained: ${formatTally(gained)}`,
    lost.length > 0 && `Patterns lost: ${formatTally(lost)}`,
    changed.some(({ before, after }) => before?.model !== after?.model) && `Model: ${models}`,
    changed.some(({ toolsChanged }) => toolsChanged) && "The tools' definitions changed",
    changed.length > 0 &&
      `One run of the changed tasks: ${tokens} tokens, cost ${compare((sides) => formatUsd(totalUsd(sides)))}`,
  ].filter((line) => typeof line === 'string')
}
