import { comparePasses } from '../stats/compare.ts'
import type { Flakiness, PassCount } from '../trace/events.ts'

export type ConfirmVerdict = 'regression' | 'flaky' | 'unclear'

/** In runs of each side. */
export const ROUNDS = { fewest: 5, usual: 11, most: 24 }
const FEWEST_FOR_FLAKY = 7
const HOPELESS = 8
// The test is made after every round, so this is not its error rate. verdict.test.ts measures that.
const ALPHA = 0.01

const resultsOf = ({ passed, runs }: PassCount): number[] =>
  Array.from({ length: runs }, (_, index) => Number(index < passed))

export interface Evidence extends Flakiness {
  /** The old side has failed the checks that the current recording fails. Any other failure does not excuse that one. */
  failedAlike: boolean
}

/** Undefined while more runs may settle it. The recordings do not count, as they were picked for having differed. */
export function verdictOn({ before, after, failedAlike }: Evidence): ConfirmVerdict | undefined {
  const { runs } = after
  if (comparePasses([{ before: resultsOf(before), after: resultsOf(after) }]).pWorse <= ALPHA)
    return 'regression'
  const isNoWorse = after.passed > 0 && after.passed >= before.passed
  if (runs >= FEWEST_FOR_FLAKY && failedAlike && isNoWorse) return 'flaky'
  return runs >= ROUNDS.most || (runs >= HOPELESS && !before.passed && !after.passed) ? 'unclear' : undefined
}
