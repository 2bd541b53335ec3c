import { sum } from '../../stats/basic.ts'
import { plural } from '../../util/text.ts'
import { formatTally } from '../groups.ts'
import { formatVerdict } from '../paired.ts'
import { formatCount, formatUsd, totalUsd } from '../units.ts'
import {
  hasComparableScores,
  isOnlyRewritten,
  type PromptChange,
  type Side,
  type SnapshotDiff,
} from './compare-snapshots.ts'
import { unknownOutcomes } from './outcome-text.ts'
import { fromTo, listedTasks } from './task-table.ts'

/** How much is shown. `flips` limits the list of broken tasks, and separately the list of fixed ones. */
export interface DisplayLimits {
  flips: number
  reasonLength: number
  tasks: number
  prompts: number
}

export function headline({ ref, tasks, unchanged, broken, fixed, flaky }: SnapshotDiff): string {
  if (!tasks.length) return `No snapshot differs from ${ref} (${plural(unchanged, 'task')})`
  const counts = ['changed', 'added', 'removed'].flatMap((kind) => {
    const count = tasks.filter(({ change }) => change === kind).length
    return count ? `${count} ${kind}` : []
  })
  const flips =
    broken || fixed || flaky ? `${broken} broke, ${fixed} fixed${flaky ? `, ${flaky} flaky` : ''}. ` : ''
  return `${flips}Tasks since ${ref}: ${counts.join(', ')}${unchanged ? `, ${unchanged} unchanged` : ''}`
}

/** The edits to prompts and tools. */
export const editsOf = ({ prompts, tools }: SnapshotDiff): PromptChange[] => [...prompts, ...tools]

export function leftOut(diff: SnapshotDiff, limits: DisplayLimits): string[] {
  const [tasks, prompts] = [listedTasks(diff).length - limits.tasks, editsOf(diff).length - limits.prompts]
  const parts = [
    ...(tasks > 0 ? [`the details of ${plural(tasks, 'more task')}`] : []),
    ...(prompts > 0 ? [plural(prompts, 'more edit')] : []),
  ]
  return parts.length ? [`Not shown: ${parts.join(' and ')}. --json has them all.`] : []
}

export function verdictLines(diff: SnapshotDiff): string[] {
  const { verdict, tasks } = diff
  if (!verdict) return unknownOutcomes(diff)
  const bases = distinct(tasks.filter(hasComparableScores).flatMap(({ after }) => after?.basis ?? []))
  const basis = verdict.passes ? '' : `; ${bases}; on the pattern score alone`
  return [`Verdict: ${formatVerdict(verdict)}${basis}`, ...unknownOutcomes(diff)]
}

const distinct = (names: string[]): string => [...new Set(names)].join(', ')

export function remarks({ ref, tasks, broken }: SnapshotDiff): string[] {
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
    broken > 0 && `${plural(broken, 'task')} passed before and ${broken > 1 ? 'fail' : 'fails'} now.`,
    broken > 0 &&
      `To learn whether that is your change or luck: npx tracegate confirm${ref === 'HEAD' ? '' : ` ${ref}`}`,
    rewritten > 0 && `The same recording, with a new format or stored outcome: ${plural(rewritten, 'task')}`,
    gained.length > 0 && `Patterns gained: ${formatTally(gained)}`,
    lost.length > 0 && `Patterns lost: ${formatTally(lost)}`,
    changed.some(({ before, after }) => before?.model !== after?.model) && `Model: ${models}`,
    changed.some(({ toolsChanged }) => toolsChanged) && "The tools' definitions changed",
    changed.length > 0 &&
      `One run of the changed tasks: ${tokens} tokens, cost ${compare((sides) => formatUsd(totalUsd(sides)))}`,
  ].filter((line) => typeof line === 'string')
}
