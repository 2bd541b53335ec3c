import type { Case } from './case.ts'
import { FEWEST_PAIRS, MOST_PAIRS } from './gain-test.ts'

export const FEWEST_REPEATS = 2
export const FEWEST_HELD_OUT_PAIRS = 6
/** For each task that runs only once, the runs reserved for rechecking those that look worse. */
const RECHECK_SHARE = 1 / 3

/** Every task is in one of these, which decides how often confirmation runs it. */
export type Groups = {
  /** The tasks that the new prompt is meant to fix. */
  targets: Case[]
  /** Held-out tasks, and those that an earlier candidate lost. */
  heldOut: Case[]
  /** Tasks that passed, and tasks that are only to be protected. */
  others: Case[]
  /** What a sample left out. The new prompt runs once on each. */
  rest: Case[]
}

export const repeatsFor = ({ length }: Case[], pairs: number): number =>
  length ? Math.ceil(pairs / length) : 0

export const mostRepeats = (tasks: Case[]): number => Math.max(FEWEST_REPEATS, repeatsFor(tasks, MOST_PAIRS))

/**
 * The runs that confirmation takes for a plain gain, and for a close call.
 * Pooling, a deletion and tasks that look worse can add to both.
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
