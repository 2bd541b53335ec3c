import { sum } from '../stats/basic.ts'
import { comparePaired, comparePasses, type Pair } from '../stats/compare.ts'

/**
 * The most runs of each prompt, over all the tasks to mend.
 * Sixteen detect a 10-point gain nine times in ten, when scores have a standard deviation of 7.5.
 */
export const MOST_PAIRS = 16
export const FEWEST_PAIRS = 4

// The test is made after every round, so these are not its error rates. They were set so that all the looks
// together accept a useless prompt under 2.5% of the time, which gain-test.test.ts and bench/optimizer.js measure.
const ALPHA = { passes: 0.004, score: 0.002, lastScore: 0.008, withHeldOut: 0.003, lastWithHeldOut: 0.005 }
const RETRY_SHARE = 1 / 10
const PROMISING = { pairs: 6, p: 0.2 }

// Giving up early can only lower the chance of a false gain.
const PLAIN_LOSS = 0.06
const NO_BETTER_PAIRS = 6
const UNPROMISING = { pairs: 10, p: 0.35, lead: 0.2 }

/** `promising` means undecided, but close enough that the held-out tasks' scores could decide it. */
export type Gain = 'gain' | 'no better' | 'within noise' | 'promising' | 'undecided'

export interface GainEvidence {
  scores: Pair[]
  /** 1 for a pass, 0 for a failure. */
  passes: Pair[]
  /** The scores of the held-out tasks, once they have run. */
  heldOut?: Pair[]
  isLastLook: boolean
  /** An earlier prompt already went to confirmation, so this one needs stronger evidence. */
  isRetry: boolean
}

/** One look of a sequential test of whether the prompt `after` is better, in passes or in score. */
export function testGain({ scores, passes, heldOut, isLastLook, isRetry }: GainEvidence): Gain {
  const pairs = sum(passes.map(({ after }) => after.length))
  const lead = sum(passes.map(({ before, after }) => sum(after) - sum(before)))
  const [byScore, byPasses] = [comparePaired(scores), comparePasses(passes)]
  const isBelow = (p: number, alpha: number): boolean => p <= alpha * (isRetry ? RETRY_SHARE : 1)

  // The new prompt passed and the original failed in every pair.
  // Equal prompts do that in at most one pair in four, whatever their pass rate.
  if (lead === pairs && pairs >= FEWEST_PAIRS + Number(isRetry)) return 'gain'
  if (isBelow(byPasses.pBetter, ALPHA.passes)) return 'gain'
  if (isBelow(byScore.pBetter, isLastLook ? ALPHA.lastScore : ALPHA.score)) return 'gain'
  if (pairs >= PROMISING.pairs && byScore.pBetter <= PROMISING.p) {
    if (!heldOut) return 'promising'
    const alpha = isLastLook ? ALPHA.lastWithHeldOut : ALPHA.withHeldOut
    if (heldOut.length && isBelow(comparePaired([...scores, ...heldOut]).pBetter, alpha)) return 'gain'
  }

  const isPlainLoss = Math.min(byScore.pWorse, byPasses.pWorse) <= PLAIN_LOSS
  if (byScore.change <= 0 && lead <= 0 && (pairs >= NO_BETTER_PAIRS || isPlainLoss)) return 'no better'
  const isUnpromising =
    pairs >= UNPROMISING.pairs && byScore.pBetter > UNPROMISING.p && lead < pairs * UNPROMISING.lead
  return isLastLook || isUnpromising ? 'within noise' : 'undecided'
}
