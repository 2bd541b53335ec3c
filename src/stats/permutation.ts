import { seededRandom, shuffled, sum } from './basic.ts'

/** One task's runs, each with a value for every measure. The first `before` runs are the "before" side. */
export interface Stratum {
  runs: number[][]
  before: number
}

const DEALS = 2000
/** All the ways to split five runs a side. */
const FEWEST_SPLITS = 252

/**
 * A "deal" is one permutation: a split of every task's runs into "before" and "after". For each measure, this returns
 * each deal's total of "after" minus "before", the observed deal first. Over `DEALS` deals, it takes a sample.
 */
export function deal(strata: readonly Stratum[], measures: number): Float64Array[] {
  const random = seededRandom(1)
  const varying = strata
    .filter(({ runs }) => runs.some((run) => run.some((value, measure) => value !== runs[0]?.[measure])))
    // Sorted, so that the order in which tasks finished cannot change a verdict.
    .map((stratum) => ({ stratum, key: JSON.stringify(stratum) }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
  const limit = Math.max(FEWEST_SPLITS, Math.ceil(DEALS / varying.length))
  const tasks = varying.map(({ stratum }) =>
    splitsOf(stratum, limit, random).map((side) => differencesOf(stratum.runs, side)),
  )
  const ways = tasks.reduce((product, splits) => product * splits.length, 1)
  const count = Math.min(ways, DEALS)
  const totals = Array.from({ length: measures }, () => new Float64Array(count))
  let period = 1
  for (const splits of tasks) {
    for (let index = 0; index < count; index++) {
      const pick = ways > DEALS ? index && random() * splits.length : (index / period) % splits.length
      const differences = splits[Math.floor(pick)] as number[]
      for (let measure = 0; measure < measures; measure++) {
        const total = totals[measure] as Float64Array
        total[index] = (total[index] as number) + (differences[measure] as number)
      }
    }
    period *= splits.length
  }
  return totals
}

/** Each choice of runs for the "before" side, the observed one first. A sample, if there are over `limit`. */
function splitsOf({ runs, before }: Stratum, limit: number, random: () => number): number[][] {
  const all: number[][] = []
  for (const split of combinations(0, runs.length, before)) {
    if (all.push(split) <= limit) continue
    const indexes = [...runs.keys()]
    return all.map((real, index) => (index ? shuffled(indexes, random).slice(0, before) : real))
  }
  return all
}

function* combinations(from: number, to: number, size: number): Generator<number[]> {
  if (!size) yield []
  else
    for (let first = from; first <= to - size; first++)
      for (const rest of combinations(first + 1, to, size - 1)) yield [first, ...rest]
}

function differencesOf(runs: number[][], side: number[]): number[] {
  return (runs[0] ?? []).map((_, measure) => {
    const before = sum(side.map((index) => runs[index]?.[measure] ?? 0))
    const after = sum(runs.map((run) => run[measure] ?? 0)) - before
    return after / (runs.length - side.length) - before / side.length
  })
}
