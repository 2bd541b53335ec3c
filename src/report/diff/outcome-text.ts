import { signed } from '../../optimize/outcome-text.ts'
import type { Measure } from '../../stats/verdict.ts'
import { oneLine, plural, withoutCarets } from '../../util/text.ts'
import { formatFlakiness } from '../flaky.ts'
import { verdictText } from '../paired.ts'
import type { Table, TableRow } from '../table.ts'
import { formatPoints } from '../units.ts'
import { flipOf, type Side, type SnapshotDiff, type TaskChange } from './compare-snapshots.ts'

const MAX_SCORERS = 12
const TONES = { better: 'good', worse: 'bad', inconclusive: 'neutral' } as const

export const nameOf = ({ eval: name, task, variant }: TaskChange): string =>
  `${oneLine(name, 60)} > ${oneLine(task, 120)}${variant ? ` [${oneLine(variant, 40)}]` : ''}`

/** Why a task failed. */
export function reasonOf({ failure = '', trials = [] }: Partial<Side> = {}): string {
  const passes = trials.filter(({ passed }) => passed).length
  const tally = trials.length > 1 ? `${passes} of ${trials.length} trials passed. ` : ''
  return tally + withoutCarets(failure)
}

interface FlipList {
  title: string
  tone: 'bad' | 'warning' | 'good'
  tasks: { name: string; reason: string }[]
}

export const FLIP_TONES = { broken: 'bad', flaky: 'warning', fixed: 'good' } as const
const FLIP_TITLES = [
  ['broken', 'Broke'],
  ['flaky', 'Flaky'],
  ['fixed', 'Fixed'],
] as const

function flipReason({ before, after }: TaskChange): string {
  if (after?.passed) return `was: ${reasonOf(before)}`
  return after?.flaky ? formatFlakiness(after.flaky) : reasonOf(after)
}

/** The tasks that broke, those that are flaky, and those that were fixed. */
export function flipLists({ tasks }: SnapshotDiff): FlipList[] {
  return FLIP_TITLES.flatMap(([flip, title]) => {
    const own = tasks
      .filter((task) => flipOf(task) === flip)
      .map((task) => ({ name: nameOf(task), reason: flipReason(task) }))
      .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
    return own.length ? { title, tone: FLIP_TONES[flip], tasks: own } : []
  })
}

/**
 * The table of pass rate, scorers and score.
 * Undefined if there is only the score, which the verdict's line gives.
 */
export function measureTable({ verdict }: SnapshotDiff): Table | undefined {
  if (!verdict?.passes) return undefined
  const row = (name: string, own: Measure, unit = ''): TableRow => ({
    tone: TONES[own.verdict],
    cells: [
      name,
      formatPoints(own.before) + unit,
      formatPoints(own.after) + unit,
      signed(own.change),
      String(own.tasks),
      verdictText(own),
    ],
  })
  const scorers = Object.entries(verdict.scorers)
    .sort(([, a], [, b]) => a.change - b.change)
    .slice(0, MAX_SCORERS)
  return {
    header: ['Changed tasks', 'Before', 'After', 'Change', 'Tasks', 'Verdict'],
    rows: [
      row('Pass rate', verdict.passes, '%'),
      ...scorers.map(([name, own]) => row(`Scorer ${oneLine(name, 60)}`, own)),
      ...(verdict.score ? [row('Pattern score', verdict.score)] : []),
    ],
  }
}

/** Says which tasks may have broken unseen, and how to see it next time. */
export function unknownOutcomes({ ref, tasks, unchangedWithoutOutcome }: SnapshotDiff): string[] {
  const changed = tasks.filter(({ change }) => change === 'changed')
  const now = changed.filter(({ after }) => after?.passed === undefined).length + unchangedWithoutOutcome
  const then = changed.filter(
    ({ before, after }) => before?.passed === undefined && after?.passed !== undefined,
  )
  const failing = then.filter(({ after }) => !after?.passed).length
  const start = (count: number): string => `Passes could not be compared for ${plural(count, 'task')}`
  return [
    then.length > 0 &&
      `${start(then.length)} (${failing} failing now): the snapshots at ${oneLine(ref, 60)} store no outcome. To compare with that commit, run npx vitest run -u there and commit the result.`,
    now > 0 &&
      `${start(now)}: the snapshots store no outcome. Add it with npx vitest run -u, which calls no model for a fresh snapshot.`,
  ].filter((line) => typeof line === 'string')
}
