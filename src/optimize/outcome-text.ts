import type { OptimizeResult, StopReason } from './types.ts'

const STOPS: Record<StopReason, string> = {
  max_iterations: 'it reached maxIterations',
  target_reached: 'every task passed, with a score of minScoreThreshold or more',
  converged: 'two rewrites in a row changed little',
  regression: 'two rewrites in a row were regressions',
  budget: 'the budget ran out',
  interrupted: 'it was interrupted',
}

export const signed = (value: number): string => `${value < 0 ? '' : '+'}${value.toFixed(1)}`

export const describeStop = (stopReason: StopReason): string =>
  `The search stopped because ${STOPS[stopReason]} (${stopReason}).`

/** What came of an optimization, with the figures that decided it. */
export function describeOutcome(result: Omit<OptimizeResult, 'history'>): string {
  const { improved, confirmation, stopReason, iterations } = result
  if (!confirmation) {
    if (stopReason === 'budget' || stopReason === 'interrupted')
      return 'Stopped before any rewrite was confirmed.'
    if (stopReason === 'target_reached' && !iterations)
      return 'Nothing to improve: every task already passes.'
    return 'Result: no reliable improvement. No rewrite beat its parent, so none went to confirmation.'
  }
  const { iteration, reason, gain, interval, passRate } = confirmation
  const percent = (rate: number): string => `${Math.round(rate * 100)}%`
  const range = interval ? ` (95% interval ${signed(interval.low)} to ${signed(interval.high)})` : ''
  return [
    `Result: ${improved ? 'improved' : 'no reliable improvement'}. Rewrite ${iteration} met the original on fresh runs, and ${reason}.`,
    `On the tasks to mend: score ${signed(gain)}${range}, pass rate ${percent(passRate.before)} to ${percent(passRate.after)}.`,
  ].join('\n')
}
