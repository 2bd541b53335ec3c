import type { Case } from './case.ts'
import { FEWEST_PAIRS, MOST_PAIRS } from './gain-test.ts'

export const FEWEST_REPEATS = 2
export const FEWEST_HELD_OUT_PAIRS = 6
/** The runs reserved for rechecks, for each task in `rest`. */
const RECHECK_SHARE = 1 / 3

/** Each task is in one group. The group decides how often confirmation runs the task. */
export type Groups = {
  /** The tasks that the new prompt is meant to fix. */
  targets: Case[]
  /** Held-out tasks, and tasks that an earlier candidate made worse. */
  heldOut: Case[]
  /** Tasks that passed, and guarded tasks. */
  others: Case[]
  /** Tasks outside the sample. The new prompt runs once on each. */
  rest: Case[]
}

export const repeatsFor = ({ length }: Case[], pairs: number): number =>
  length ? Math.ceil(pairs / length) : 0

export const mostRepeats = (tasks: Case[]): number => Math.max(FEWEST_REPEATS, repeatsFor(tasks, MOST_PAIRS))

/**
 * The runs that confirmation takes for a clear gain (`least`) and for a close call (`most`). Pooling, a deletion and
 * tasks that look worse can add to both.
 */
export function confirmationCost({
  targets,
  heldOut,
  others,
  rest,
}: Groups): Record<'least' | 'most', number> {
  const cost = (ofTargets: number, ofHeldOut: number): number =>
    2 * (targets.length * ofTargets + heldOut.length * ofHeldOut + others.length * FEWEST_REPEATS) +
    rest.length
  return {
    least: cost(repeatsFor(targets, FEWEST_PAIRS), repeatsFor(heldOut, FEWEST_HELD_OUT_PAIRS)),
    most: cost(mostRepeats(targets), mostRepeats(heldOut)) + Math.ceil(rest.length * RECHECK_SHARE),
  }
}
