import { type Interval, Z_95 } from './basic.ts'

const HALVINGS = 50

/** The chance that one of `highs` is above one of `lows`, with a tie as half. Neither may be empty. */
export function auroc(highs: readonly number[], lows: readonly number[]): Interval & { value: number } {
  const value = pairsWon(highs, lows) / (highs.length * lows.length)
  // Newcombe's score interval, which stays wide for a small sample even if the groups do not overlap.
  const others = (highs.length + lows.length) / 2 - 1
  const isPlausible = (area: number): boolean => {
    const spread = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
    return (area - value) ** 2 <= (Z_95 ** 2 * area * (1 - area) * spread) / (highs.length * lows.length)
  }
  const edgeTowards = (limit: number): number => {
    let [inside, outside] = [value, limit]
    for (let halving = 0; halving < HALVINGS; halving++) {
      const middle = (inside + outside) / 2
      if (isPlausible(middle)) inside = middle
      else outside = middle
    }
    return inside
  }
  return { value, low: edgeTowards(0), high: edgeTowards(1) }
}

function pairsWon(highs: readonly number[], lows: readonly number[]): number {
  const sorted = lows.toSorted((a, b) => a - b)
  let [won, below, notAbove] = [0, 0, 0]
  for (const high of highs.toSorted((a, b) => a - b)) {
    while ((sorted[below] ?? Infinity) < high) below++
    while ((sorted[notAbove] ?? Infinity) <= high) notAbove++
    won += (below + notAbove) / 2
  }
  return won
}
