import { type Interval, mean } from './basic.ts'
import { deal, type Stratum } from './permutation.ts'

export type Verdict = 'better' | 'worse' | 'inconclusive'

/** One trial's results. A task is compared on a measure only if all its trials have that measure. */
export interface TrialResult {
  passed?: boolean | undefined
  scorers?: Record<string, number> | undefined
  /** Leave it out where the two sides' scores are not on one scale. */
  score?: number | undefined
}

/** One task's trials under two conditions. The sides may differ in number. */
export interface TrialPair {
  before: readonly TrialResult[]
  after: readonly TrialResult[]
}

/** One measure, out of 100: the mean over tasks, with each task's trials averaged first. */
export interface Measure {
  verdict: Verdict
  before: number
  after: number
  change: number
  /** The 95% interval of the change. Undefined if there are too few runs. */
  interval: Interval | undefined
  /** How often chance alone moves any of the measures this far in this direction. */
  p: number
  tasks: number
}

export interface TrialComparison {
  /** The first conclusive verdict of: the passes, the scorers, the score. */
  verdict: Verdict
  /** The percentage of trials that passed. */
  passes: Measure | undefined
  scorers: Record<string, Measure>
  score: Measure | undefined
}

/** The highest chance of a false "worse", and also of a false "better". */
const ALPHA = 0.025
const ROUNDING = 1e-9

type Reader = (trial: TrialResult) => number | undefined

/**
 * A permutation test within tasks, which assumes no distribution. Each measure is compared with the most extreme
 * measure of each permutation (Westfall and Young's max-T). So extra scorers add no false alarms, and a scorer that
 * only repeats the passes costs no power.
 */
export function compareTrials(pairs: readonly TrialPair[]): TrialComparison | undefined {
  const paired = pairs.filter(({ before, after }) => before.length && after.length)
  const names = [...new Set(paired.flatMap(({ after }) => Object.keys(after[0]?.scorers ?? {})))].sort()
  const readers: Reader[] = [
    ({ passed }) => (passed === undefined ? undefined : Number(passed) * 100),
    ({ score }) => score,
    ...names.map((name) => (trial: TrialResult) => trial.scorers?.[name]),
  ]
  const deals = deal(
    paired.map((pair) => stratumOf(pair, readers)),
    readers.length,
  )
  const chances = chancesOf(deals)
  const [passes, score, ...ofScorers] = readers.map((read, index) =>
    measureOf(paired, read, deals[index] as Float64Array, chances[index] ?? 1),
  )
  if (!passes && !score && !ofScorers.some(Boolean)) return undefined
  const tiers = [[passes], ofScorers, [score]].map((tier) => tier.map((measure) => measure?.verdict))
  const [verdict = 'inconclusive'] = tiers.flatMap((tier) =>
    (['worse', 'better'] as const).filter((one) => tier.includes(one)),
  )
  const scorers = ofScorers.flatMap((measure, index) => (measure ? [[names[index], measure]] : []))
  return { verdict, passes, scorers: Object.fromEntries(scorers), score }
}

function has({ before, after }: TrialPair, read: Reader): boolean {
  return [...before, ...after].every((trial) => Number.isFinite(read(trial)))
}

/** A task's trials as rows of measures. A measure that it lacks is always 0, so no permutation changes it. */
function stratumOf(pair: TrialPair, readers: Reader[]): Stratum {
  const own = readers.map((read) => (has(pair, read) ? read : undefined))
  return {
    runs: [...pair.before, ...pair.after].map((trial) => own.map((read) => read?.(trial) ?? 0)),
    before: pair.before.length,
  }
}

/** Each measure's p-value: the share of deals in which any measure is as extreme, in standard deviations. */
function chancesOf(deals: Float64Array[]): number[] {
  const standardized = deals.map((totals) => {
    const deviation = Math.sqrt(totals.reduce((squares, total) => squares + total ** 2, 0) / totals.length)
    return totals.map((total) => (deviation > ROUNDING ? total / deviation : 0))
  })
  return standardized.map((own) => {
    const real = own[0] ?? 0
    if (Math.abs(real) < ROUNDING) return 1
    let asFar = 0
    for (let index = 0; index < own.length; index++)
      if (standardized.some((other) => (other[index] as number) / real >= 1 - ROUNDING)) asFar++
    return asFar / own.length
  })
}

function measureOf(all: TrialPair[], read: Reader, totals: Float64Array, p: number): Measure | undefined {
  const pairs = all.filter((pair) => has(pair, read))
  if (!pairs.length) return undefined
  const meanOf = (side: keyof TrialPair): number =>
    mean(pairs.map((pair) => mean(pair[side].map((trial) => read(trial) ?? 0))))
  const [before, after] = [meanOf('before'), meanOf('after')]
  const change = after - before
  const sorted = totals.toSorted()
  const tail = Math.floor(ALPHA * sorted.length)
  const without = (total = 0): number => Math.max(-100, Math.min(100, change - total / pairs.length))
  return {
    verdict: p > ALPHA ? 'inconclusive' : change > 0 ? 'better' : 'worse',
    before,
    after,
    change,
    interval:
      waysToDeal(pairs) * ALPHA < 1
        ? undefined
        : { low: without(sorted.at(-1 - tail)), high: without(sorted[tail]) },
    p,
    tasks: pairs.length,
  }
}

function waysToDeal(pairs: TrialPair[]): number {
  let ways = 1
  for (const { before, after } of pairs)
    for (let run = 1; run <= after.length; run++) ways *= (before.length + run) / run
  return ways
}
