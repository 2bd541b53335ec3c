import { comparePasses } from '../stats/compare.ts'
import type { Flakiness, PassCount } from '../trace/events.ts'

export type ConfirmVerdict = 'regression' | 'flaky' | 'unclear'

/** How many times each side runs. */
export const ROUNDS = { fewest: 5, usual: 11, most: 24 }
const FEWEST_FOR_FLAKY = 7
const HOPELESS = 8
// The test repeats after every round, so this threshold is not the error rate. verdict.test.ts measures that.
const ALPHA = 0.01

const resultsOf = ({ passed, runs }: PassCount): number[] =>
  Array.from({ length: runs }, (_, index) => Number(index < passed))

export interface Evidence extends Flakiness {
  /** True once the old side fails the same checks as the current recording. Other failures do not show flakiness. */
  failedAlike: boolean
}

/** Undefined while more runs are needed. The recordings are not counted: they were picked because they differ. */
export function verdictOn({ before, after, failedAlike }: Evidence): ConfirmVerdict | undefined {
  const { runs } = after
  if (comparePasses([{ before: resultsOf(before), after: resultsOf(after) }]).pWorse <= ALPHA)
    return 'regression'
  const isNoWorse = after.passed > 0 && after.passed >= before.passed
  if (runs >= FEWEST_FOR_FLAKY && failedAlike && isNoWorse) return 'flaky'
  return runs >= ROUNDS.most || (runs >= HOPELESS && !before.passed && !after.passed) ? 'unclear' : undefined
}
