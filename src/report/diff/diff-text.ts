import { signed } from '../../optimize/outcome-text.ts'
import { sum } from '../../stats/basic.ts'
import { oneLine, plural } from '../../util/text.ts'
import { formatTally } from '../groups.ts'
import { formatPromptDiff, promptHunks } from '../optimization-text.ts'
import { formatVerdict } from '../paired.ts'
import { formatTable, markdownLine, markdownTable, type Table, type TableRow } from '../table.ts'
import { paragraph, sections, type Terminal } from '../terminal.ts'
import { formatCount, formatPoints, formatUsd, NONE, totalUsd } from '../units.ts'
import {
  type PromptChange,
  pairOf,
  type Side,
  type SnapshotDiff,
  type TaskChange,
} from './compare-snapshots.ts'

// With these, the Markdown fits in a GitHub comment.
const MAX_TASKS = 25
const MAX_PROMPTS = 3
const MAX_PROMPT_DIFF_LENGTH = 8000

export function formatDiff(diff: SnapshotDiff, terminal: Terminal): string {
  const { colors } = terminal
  const lines = (texts: string[]): string => texts.map((text) => paragraph(text, terminal, 0, 2)).join('\n')
  return sections(
    colors.bold(lines([headline(diff)])),
    ...diff.prompts
      .slice(0, MAX_PROMPTS)
      .map(({ name, before, after }) => `${oneLine(name, 200)}\n${formatPromptDiff(before, after, colors)}`),
    diff.tasks.length > 0 && formatTable(taskTable(diff), terminal),
    lines(leftOut(diff)),
    lines(conclusions(diff).map((line) => oneLine(line, 400))),
  )
}

/** For a pull-request comment, so the conclusions come first. */
export function markdownDiff(diff: SnapshotDiff): string {
  return sections(
    `## tracegate: ${markdownLine(headline(diff))}`,
    conclusions(diff)
      .map((line) => `- ${markdownLine(line)}`)
      .join('\n'),
    ...diff.prompts.slice(0, MAX_PROMPTS).map(markdownPrompt),
    diff.tasks.length > 0 && markdownTable(taskTable(diff)),
    leftOut(diff).join(' '),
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

function headline({ ref, tasks, unchanged }: SnapshotDiff): string {
  if (!tasks.length) return `No snapshot differs from ${ref} (${plural(unchanged, 'task')})`
  const counts = ['changed', 'added', 'removed'].flatMap((kind) => {
    const count = tasks.filter(({ change }) => change === kind).length
    return count ? `${count} ${kind}` : []
  })
  return `Tasks since ${ref}: ${counts.join(', ')}${unchanged ? `, ${unchanged} unchanged` : ''}`
}

function leftOut({ tasks, prompts }: SnapshotDiff): string[] {
  const parts = [
    ...(tasks.length > MAX_TASKS ? [plural(tasks.length - MAX_TASKS, 'more task')] : []),
    ...(prompts.length > MAX_PROMPTS ? [plural(prompts.length - MAX_PROMPTS, 'more prompt edit')] : []),
  ]
  return parts.length ? [`Not shown: ${parts.join(' and ')}. --json has them all.`] : []
}

function fromTo(before: string | undefined, after: string | undefined): string {
  return before && after && before !== after ? `${before} → ${after}` : (after ?? before ?? NONE)
}

function conclusions({ verdict, tasks }: SnapshotDiff): string[] {
  const changed = tasks.filter(({ change }) => change === 'changed')
  const compare = (describe: (sides: Side[]) => string): string =>
    fromTo(
      describe(changed.flatMap(({ before }) => before ?? [])),
      describe(changed.flatMap(({ after }) => after ?? [])),
    )
  const distinct = (names: string[]): string => [...new Set(names)].join(', ')
  const models = compare((sides) => distinct(sides.map(({ model = 'unknown' }) => model)))
  const bases = distinct(changed.flatMap((task) => (pairOf(task).length ? (task.after?.basis ?? []) : [])))
  const [gained, lost] = [tasks.flatMap((task) => task.gained), tasks.flatMap((task) => task.lost)]
  const tokens = compare((sides) => formatCount(sum(sides.map((side) => side.tokens))))
  return [
    verdict && `Verdict: ${formatVerdict(verdict)}; ${bases}`,
    gained.length > 0 && `Patterns gained: ${formatTally(gained)}`,
    lost.length > 0 && `Patterns lost: ${formatTally(lost)}`,
    changed.some(({ before, after }) => before?.model !== after?.model) && `Model: ${models}`,
    changed.some(({ toolsChanged }) => toolsChanged) && "The tools' definitions changed",
    changed.length > 0 &&
      `One run of the changed tasks: ${tokens} tokens, cost ${compare((sides) => formatUsd(totalUsd(sides)))}`,
  ].filter((line) => typeof line === 'string')
}

function gainOf(task: TaskChange): number {
  return pairOf(task).length ? (task.after?.score ?? 0) - (task.before?.score ?? 0) : 0
}

/** Regressions first, then the largest changes. */
function taskTable({ tasks }: SnapshotDiff): Table {
  const isWorse = (task: TaskChange): number => Number(gainOf(task) < 0 || task.gained.length > 0)
  const sorted = tasks.toSorted(
    (a, b) => isWorse(b) - isWorse(a) || Math.abs(gainOf(b)) - Math.abs(gainOf(a)),
  )
  return { header: ['Task', 'Score', 'Change', 'Tokens'], rows: sorted.slice(0, MAX_TASKS).map(taskRow) }
}

function taskRow(task: TaskChange): TableRow {
  const { before, after, change, gained, lost, firstDifference: first } = task
  const compare = (describe: (side: Side) => string): string =>
    fromTo(before && describe(before), after && describe(after))
  const [gain, isChanged, isPaired] = [gainOf(task), change === 'changed', pairOf(task).length > 0]
  const statuses = compare((side) => side.statuses.join(', '))
  const trial = (after?.scores.length ?? 1) > 1 ? ` of trial ${first?.trial}` : ''
  return {
    tone: gain < 0 ? 'bad' : gained.length ? 'warning' : gain > 0 ? 'good' : 'neutral',
    cells: [
      `${task.eval} > ${task.task}`,
      compare(({ score }) => formatPoints(score)),
      isChanged ? (isPaired ? signed(gain) : NONE) : change,
      compare(({ tokens }) => formatCount(tokens)),
    ],
    notes: [
      isChanged && !isPaired && `Not compared, as the basis changed: ${compare(({ basis }) => basis)}`,
      statuses !== 'completed' && `Status: ${statuses}`,
      gained.length > 0 && `Gained: ${gained.join(', ')}`,
      lost.length > 0 && `Lost: ${lost.join(', ')}`,
      ...(first
        ? [`First differs at step ${first.step}${trial}`, `Before: ${first.before}`, `After: ${first.after}`]
        : [isChanged && 'The same calls, results and replies']),
    ].filter((note) => typeof note === 'string'),
  }
}
