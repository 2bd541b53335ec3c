import jStat from 'jstat'
import { type Interval, mean, sum, sumOfSquares } from './basic.ts'

/** One task's results under two conditions. Neither side is empty. */
export interface Pair {
  before: readonly number[]
  after: readonly number[]
}

export interface Comparison {
  /** The mean over tasks of `after` minus `before`. */
  change: number
  /** At 95%. Undefined when there are too few runs to measure noise. */
  interval: Interval | undefined
  /** One-sided p-values: how often noise alone would look at least this much better, or worse. */
  pBetter: number
  pWorse: number
}

/** The 95% interval of a mean, or undefined for a single value. */
export function meanInterval(values: readonly number[]): Interval | undefined {
  const degrees = values.length - 1
  return degrees < 1
    ? undefined
    : around(mean(values), Math.sqrt(sumOfSquares(values) / degrees / values.length), degrees)
}

function around(centre: number, standardError: number, degrees: number): Interval {
  const margin = jStat.studentt.inv(0.975, degrees) * standardError
  return { low: centre - margin, high: centre + margin }
}

/**
 * A t-test paired by task. If every task has repeats, noise is measured between them. Otherwise it is measured between
 * the tasks' differences. The p-values are too small when few tasks vary. The optimizer's thresholds were tuned by
 * simulation to allow for that, but reports must use `compareTrials`.
 */
export function comparePaired(pairs: readonly Pair[]): Comparison {
  const differences = pairs.map(({ before, after }) => mean(after) - mean(before))
  const change = pairs.length ? mean(differences) : 0
  const hasRepeats = pairs.every(({ before, after }) => before.length + after.length > 2)
  const degrees = hasRepeats
    ? sum(pairs.map(({ before, after }) => before.length + after.length - 2))
    : pairs.length - 1
  if (degrees < 1) return { change, interval: undefined, pBetter: 1, pWorse: 1 }

  const varianceOf = ({ before, after }: Pair): number =>
    ((sumOfSquares(before) + sumOfSquares(after)) / (before.length + after.length - 2)) *
    (1 / before.length + 1 / after.length)
  const standardError = hasRepeats
    ? Math.sqrt(sum(pairs.map(varianceOf))) / pairs.length
    : Math.sqrt(sumOfSquares(differences) / degrees / pairs.length)

  // Scores are coarse, so a few runs often agree by chance. The p-value therefore has a floor: one over the number of
  // ways to split the runs between the two sides.
  const floor = Math.exp(
    -sum(pairs.map(({ before, after }) => jStat.combinationln(before.length + after.length, after.length))),
  )
  const chanceAbove = (gain: number): number =>
    Math.max(
      floor,
      standardError > 1e-9 ? jStat.studentt.cdf(-gain / standardError, degrees) : gain > 1e-9 ? 0 : 1,
    )
  return {
    change,
    interval: around(change, standardError, degrees),
    pBetter: chanceAbove(change),
    pWorse: chanceAbove(-change),
  }
}

/** Fisher's exact test, stratified by task, on results that are 1 for a pass and 0 for a failure. */
export function comparePasses(pairs: readonly Pair[]): Pick<Comparison, 'pBetter' | 'pWorse'> {
  // chances[n] is the chance that n passes in all fall on the `after` side, if the sides do not differ.
  let chances = [1]
  for (const { before, after } of pairs) {
    const runs = before.length + after.length
    const passes = sum(before) + sum(after)
    const next: number[] = new Array(chances.length + after.length).fill(0)
    for (let count = Math.max(0, passes - before.length); count <= Math.min(passes, after.length); count++) {
      const ways =
        jStat.combinationln(passes, count) + jStat.combinationln(runs - passes, after.length - count)
      const chance = Math.exp(ways - jStat.combinationln(runs, after.length))
      for (const [sofar, earlier] of chances.entries())
        next[sofar + count] = (next[sofar + count] ?? 0) + earlier * chance
    }
    chances = next
  }
  const observed = sum(pairs.map(({ after }) => sum(after)))
  return { pBetter: sum(chances.slice(observed)), pWorse: sum(chances.slice(0, observed + 1)) }
}
