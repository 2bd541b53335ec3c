import { sum } from '../stats/basic.ts'
import { comparePaired, comparePasses, type Pair } from '../stats/compare.ts'

/**
 * The most runs of each prompt, over all the tasks to fix.
 * Sixteen detect a 10-point gain nine times in ten, when scores have a standard deviation of 7.5.
 */
export const MOST_PAIRS = 16
export const FEWEST_PAIRS = 4
/** The same over all tasks. An original that fails three runs in ten all but surely fails ten of these. */
export const MOST_POOLED_PAIRS = 60

// The test is made after every round, so these are not its error rates. They were set so that all the looks
// together accept a useless prompt under 2.5% of the time, which gain-test.test.ts and bench/optimizer.js measure.
const ALPHA = { passes: 0.003, score: 0.0012, lastScore: 0.004 }
const POOLED_ALPHA = { passes: 0.0015, score: 0.0002, lastScore: 0.0007 }
const RETRY_SHARE = 1 / 10

// Giving up early can only lower the chance of a false gain.
const PLAIN_LOSS = 0.06
const NO_BETTER_PAIRS = 6
const UNPROMISING = { pairs: 10, p: 0.35, lead: 0.2 }
const POOLED_UNPROMISING = [
  { pairs: 20, p: 0.3 },
  { pairs: 40, p: 0.07 },
]

export type Gain = 'gain' | 'no better' | 'within noise' | 'undecided'

export interface GainEvidence {
  scores: Pair[]
  /** 1 for a pass, 0 for a failure. */
  passes: Pair[]
  isLastLook: boolean
  /** An earlier prompt already went to confirmation, so this one needs stronger evidence. */
  isRetry: boolean
}

function weigh({ scores, passes, isLastLook, isRetry }: GainEvidence, alpha: typeof ALPHA) {
  const [byScore, byPasses] = [comparePaired(scores), comparePasses(passes)]
  const share = isRetry ? RETRY_SHARE : 1
  return {
    pairs: sum(passes.map(({ after }) => after.length)),
    lead: sum(passes.map(({ before, after }) => sum(after) - sum(before))),
    byScore,
    byPasses,
    isSignificant:
      byPasses.pBetter <= alpha.passes * share ||
      byScore.pBetter <= (isLastLook ? alpha.lastScore : alpha.score) * share,
  }
}

/** One look of a sequential test of whether the prompt `after` is better, in passes or in score. */
export function testGain(evidence: GainEvidence): Gain {
  const { isLastLook, isRetry } = evidence
  const { pairs, lead, byScore, byPasses, isSignificant } = weigh(evidence, ALPHA)
  // The new prompt passed and the original failed in every pair.
  // Equal prompts do that in at most one pair in four, whatever their pass rate.
  if (isSignificant || (lead === pairs && pairs >= FEWEST_PAIRS + Number(isRetry))) return 'gain'

  const isPlainLoss = Math.min(byScore.pWorse, byPasses.pWorse) <= PLAIN_LOSS
  if (byScore.change <= 0 && lead <= 0 && (pairs >= NO_BETTER_PAIRS || isPlainLoss)) return 'no better'
  const isUnpromising =
    pairs >= UNPROMISING.pairs && byScore.pBetter > UNPROMISING.p && lead < pairs * UNPROMISING.lead
  return isLastLook || isUnpromising ? 'within noise' : 'undecided'
}

/** The same over all tasks, for a prompt that `testGain` could not tell from the original on the failing ones. */
export function testPooledGain(evidence: GainEvidence): Gain {
  const { pairs, lead, byScore, byPasses, isSignificant } = weigh(evidence, POOLED_ALPHA)
  if (isSignificant) return 'gain'
  const p = Math.min(byScore.pBetter, byPasses.pBetter)
  if (!evidence.isLastLook && !POOLED_UNPROMISING.some((stop) => pairs >= stop.pairs && p > stop.p))
    return 'undecided'
  return byScore.change <= 0 && lead <= 0 ? 'no better' : 'within noise'
}
