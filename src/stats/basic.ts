export interface Interval {
  low: number
  high: number
}

export const Z_95 = 1.959963984540054

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0)
export const mean = (values: readonly number[]): number => sum(values) / values.length

export function sumOfSquares(values: readonly number[]): number {
  const centre = mean(values)
  return sum(values.map((value) => (value - centre) ** 2))
}

/** The 95% Wilson interval of a pass rate. */
export function wilson(passes: number, trials: number): Interval {
  const rate = passes / trials
  const weight = Z_95 ** 2 / trials
  const centre = (rate + weight / 2) / (1 + weight)
  const margin = (Z_95 * Math.sqrt((rate * (1 - rate) + weight / 4) / trials)) / (1 + weight)
  return { low: Math.max(0, centre - margin), high: Math.min(1, centre + margin) }
}

/** pass^k: the chance that `k` trials, drawn without replacement, all pass. */
export function passAll(passes: number, trials: number, k: number): number {
  let chance = 1
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, passes - drawn) / (trials - drawn)
  return chance
}

/** pass@k: the chance that at least one of `k` trials passes. */
export function passAny(passes: number, trials: number, k: number): number {
  return 1 - passAll(trials - passes, trials, k)
}

/** A seeded source of numbers from 0 up to 1 (a Lehmer generator). */
export function seededRandom(seed: number): () => number {
  const MODULUS = 2 ** 31 - 1
  let state = (Math.abs(Math.imul(Math.trunc(seed) + 1, 0x9e3779b1)) % (MODULUS - 1)) + 1
  return () => {
    state = (state * 48271) % MODULUS
    return (state - 1) / (MODULUS - 1)
  }
}

export function shuffled<Item>(items: readonly Item[], random: () => number): Item[] {
  return items
    .map((item) => ({ item, order: random() }))
    .sort((a, b) => a.order - b.order)
    .map(({ item }) => item)
}
