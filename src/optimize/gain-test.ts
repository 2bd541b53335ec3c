import { sum } from '../stats/basic.ts'
import { comparePaired, comparePasses, type Pair } from '../stats/compare.ts'

/**
 * The maximum runs of each prompt, summed over the tasks to fix. 16 runs detect a 10-point gain nine times in ten, when
 * scores have a standard deviation of 7.5.
 */
export const MOST_PAIRS = 16
export const FEWEST_PAIRS = 4
/** The maximum when all tasks are pooled. A prompt that fails 30% of runs almost surely fails ten of these. */
export const MOST_POOLED_PAIRS = 60

// The test repeats after every round, so these thresholds are not error rates. They are tuned so that a useless prompt
// is accepted under 2.5% of the time overall. gain-test.test.ts and bench/optimizer.js measure that.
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

/** One round of a sequential test of whether the prompt `after` has more passes or a higher score. */
export function testGain(evidence: GainEvidence): Gain {
  const { isLastLook, isRetry } = evidence
  const { pairs, lead, byScore, byPasses, isSignificant } = weigh(evidence, ALPHA)
  // `lead === pairs` means that the new prompt passed and the original failed in every pair. With equal prompts, each
  // pair has at most a 1 in 4 chance of that.
  if (isSignificant || (lead === pairs && pairs >= FEWEST_PAIRS + Number(isRetry))) return 'gain'

  const isPlainLoss = Math.min(byScore.pWorse, byPasses.pWorse) <= PLAIN_LOSS
  if (byScore.change <= 0 && lead <= 0 && (pairs >= NO_BETTER_PAIRS || isPlainLoss)) return 'no better'
  const isUnpromising =
    pairs >= UNPROMISING.pairs && byScore.pBetter > UNPROMISING.p && lead < pairs * UNPROMISING.lead
  return isLastLook || isUnpromising ? 'within noise' : 'undecided'
}

/** `testGain` over all tasks. It is used when the failing tasks alone showed no gain. */
export function testPooledGain(evidence: GainEvidence): Gain {
  const { pairs, lead, byScore, byPasses, isSignificant } = weigh(evidence, POOLED_ALPHA)
  if (isSignificant) return 'gain'
  const p = Math.min(byScore.pBetter, byPasses.pBetter)
  if (!evidence.isLastLook && !POOLED_UNPROMISING.some((stop) => pairs >= stop.pairs && p > stop.p))
    return 'undecided'
  return byScore.change <= 0 && lead <= 0 ? 'no better' : 'within noise'
}
