import { signed } from '../../optimize/outcome-text.ts'
import { oneLine } from '../../util/text.ts'
import type { Table, TableRow, Tone } from '../table.ts'
import { formatCount, formatPoints, NONE } from '../units.ts'
import {
  flipOf,
  hasComparableScores,
  isOnlyRewritten,
  type Side,
  type SnapshotDiff,
  type TaskChange,
} from './compare-snapshots.ts'
import { FLIP_TONES, nameOf, reasonOf } from './outcome-text.ts'

const URGENCY: Tone[] = ['bad', 'warning', 'good', 'neutral']

export function fromTo(before: string | undefined, after: string | undefined): string {
  return before && after && before !== after ? `${before} → ${after}` : (after ?? before ?? NONE)
}

/**
 * The tasks to list. One whose files were only rewritten is left out,
 * unless it is now known to fail and was not before.
 */
export function listedTasks({ tasks }: SnapshotDiff): TaskChange[] {
  return tasks.filter((task) => !isOnlyRewritten(task) || isNewlyKnownToFail(task))
}

const isNewlyKnownToFail = ({ before, after }: TaskChange): boolean =>
  after?.passed === false && before?.passed === undefined

/** What broke comes first, then other regressions, then the largest changes. */
export function taskTable(diff: SnapshotDiff, limit: number): Table {
  const rank = (task: TaskChange): number => (flipOf(task) === 'broken' ? -1 : URGENCY.indexOf(toneOf(task)))
  const sorted = listedTasks(diff).sort(
    (a, b) => rank(a) - rank(b) || Math.abs(gainOf(b)) - Math.abs(gainOf(a)),
  )
  const hasResults = sorted.some(({ before, after }) => before?.trials || after?.trials)
  return {
    header: ['Task', ...(hasResults ? ['Result'] : []), 'Score', 'Change', 'Tokens'],
    rows: sorted.slice(0, limit).map((task) => taskRow(task, hasResults)),
  }
}

function gainOf(task: TaskChange): number {
  return hasComparableScores(task) ? (task.after?.score ?? 0) - (task.before?.score ?? 0) : 0
}

function toneOf(task: TaskChange): Tone {
  const { before, after, gained } = task
  const flip = flipOf(task)
  if (flip) return FLIP_TONES[flip]
  const gains = [
    ...Object.entries(after?.scorers ?? {}).map(
      ([name, value]) => value - (before?.scorers?.[name] ?? value),
    ),
    gainOf(task),
  ]
  if (gains.some((gain) => gain < 0) || isNewlyKnownToFail(task)) return 'bad'
  if (gained.length || after?.passed === false) return 'warning'
  return gains.some((gain) => gain > 0) ? 'good' : 'neutral'
}

function resultOf({ passed, flaky, trials }: Side): string {
  if (!trials) return 'unknown'
  const tally = trials.length > 1 ? ` ${trials.filter((trial) => trial.passed).length}/${trials.length}` : ''
  return (passed ? 'passed' : flaky ? 'flaky' : 'failed') + tally
}

function taskRow(task: TaskChange, hasResults: boolean): TableRow {
  const { before, after, change, sameRun, gained, lost, firstDifference: first } = task
  const compare = (describe: (side: Side) => string): string =>
    fromTo(before && describe(before), after && describe(after))
  const [isChanged, isPaired] = [change === 'changed', hasComparableScores(task)]
  const statuses = compare((side) => side.statuses.join(', '))
  const trial = (after?.scores.length ?? 1) > 1 ? ` of trial ${first?.trial}` : ''
  const scorers = Object.keys({ ...before?.scorers, ...after?.scorers }).map((name) => {
    const valueOn = ({ scorers }: Side): string =>
      scorers?.[name] === undefined ? NONE : formatPoints(scorers[name])
    return `${name} ${compare(valueOn)}`
  })
  return {
    tone: toneOf(task),
    cells: [
      nameOf(task),
      ...(hasResults ? [compare(resultOf)] : []),
      compare(({ score }) => formatPoints(score)),
      isChanged ? (isPaired ? signed(gainOf(task)) : NONE) : change,
      compare(({ tokens }) => formatCount(tokens)),
    ],
    notes: [
      // The reason why a task broke is given above the table.
      after?.passed === false && !flipOf(task) && `Fails: ${oneLine(reasonOf(after), 200)}`,
      scorers.length > 0 && `Scorers: ${scorers.join(', ')}`,
      isChanged && !isPaired && `Scores not compared, as the basis changed: ${compare(({ basis }) => basis)}`,
      statuses !== 'completed' && `Status: ${statuses}`,
      gained.length > 0 && `Gained: ${gained.join(', ')}`,
      lost.length > 0 && `Lost: ${lost.join(', ')}`,
      ...(first
        ? [`First differs at step ${first.step}${trial}`, `Before: ${first.before}`, `After: ${first.after}`]
        : [
            isChanged &&
              (sameRun ? 'The same recording, checked again' : 'The same calls, results and replies'),
          ]),
    ].filter((note) => typeof note === 'string'),
  }
}
