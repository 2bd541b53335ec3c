import { sum } from '../../../stats/basic.ts'
import type { RoundedNumber } from '../values/figures.ts'

const MAX_COUNT = 12
const MAX_SUMMANDS = 12
const MAX_PERIODS = 50

/** A calculation: the function, and how to print it. */
type Operation = [result: (a: number, b: number) => number, written: string]

const SUMS: Operation[] = [
  [(a, b) => a + b, 'a + b'],
  [(a, b) => a - b, 'a − b'],
]
const PRODUCTS: Operation[] = [
  [(a, b) => a * b, 'a × b'],
  [(a, b) => a / b, 'a ÷ b'],
  [(a, b) => (a + b) / 2, '(a + b) ÷ 2'],
  [(a, b) => (a * b) / 100, 'b% of a'],
  [(a, b) => a * (1 + b), 'a × (1 + b)'],
  [(a, b) => a * (1 + b / 100), 'a + b%'],
  [(a, b) => a * (1 - b / 100), 'a − b%'],
]
const PERCENTAGES: Operation[] = [
  [(a, b) => (100 * a) / b, '100 × a ÷ b'],
  [(a, b) => 100 * (a / b - 1), 'the change from b to a'],
  [(a, b) => (100 * a) / (a + b), '100 × a ÷ (a + b)'],
]

export const roundsTo = ({ value, tolerance }: RoundedNumber, result: number): boolean =>
  Math.abs(Math.abs(result) - value) <= tolerance

function pairWorking(target: RoundedNumber, operands: number[], operations: Operation[]): string | undefined {
  for (const [result, written] of operations)
    for (const a of operands)
      for (const b of operands)
        if (a !== b && roundsTo(target, result(a, b)))
          return written.replace(/\b[ab]\b/g, (name) => String(name === 'a' ? a : b))
  return undefined
}

/** The sum of several operands in a row, as with a total under its list. */
export function runWorking(target: RoundedNumber, operands: number[], most = Infinity): string | undefined {
  for (let from = 0; from < operands.length; from++)
    for (
      let to = from + 2, total = operands[from] ?? 0;
      to <= Math.min(operands.length, from + most) && total < target.value;
      to++
    ) {
      total += operands[to - 1] as number
      if (roundsTo(target, total)) return operands.slice(from, to).join(' + ')
    }
  return undefined
}

export const sumWorking = (target: RoundedNumber, operands: number[]): string | undefined =>
  runWorking(target, operands) ?? pairWorking(target, operands, SUMS)

/** A calculation of one step that gives the target. */
export function shortWorking(
  target: RoundedNumber,
  operands: number[],
  isPercent: boolean,
): string | undefined {
  return sumWorking(target, operands) ?? pairWorking(target, operands, isPercent ? PERCENTAGES : PRODUCTS)
}

/** Every subset of the latest operands that has at most `most` members. */
export function subsetsOf(operands: number[], most = MAX_SUMMANDS): number[][] {
  let subsets: number[][] = [[]]
  for (const a of operands.slice(-MAX_SUMMANDS))
    subsets = subsets.concat(subsets.filter(({ length }) => length < most).map((subset) => [...subset, a]))
  return subsets
}

/** Searches for a calculation of several steps, as on a bill: sums, differences, quantities, and tax or interest. */
export function longWorking(target: RoundedNumber, all: number[]): string | undefined {
  const operands = all.slice(-MAX_SUMMANDS)
  const counts = [...new Set([1, 2, ...all.filter((a) => Number.isInteger(a) && a <= MAX_COUNT)])]
  const rates = all.flatMap((a) => (a < 1 ? a : a <= 30 && !Number.isInteger(target.value) ? a / 100 : []))
  const periods = [1, ...all.filter((a) => Number.isInteger(a) && a <= MAX_PERIODS)]
  const factors = [1, ...rates.flatMap((rate) => [1 - rate, ...periods.map((count) => (1 + rate) ** count)])]
  const times = (factor: number): string => (factor === 1 ? '' : ` × ${Number(factor.toFixed(4))}`)

  const subsets = subsetsOf(operands)
  for (const count of counts) {
    for (const subset of subsets) {
      const total = sum(subset) * count
      const isPlain = subset.length < 2 || subset.length === operands.length
      const factor = (isPlain ? factors : [1]).find((own) => roundsTo(target, total * own))
      if (factor) return `(${subset.join(' + ')})${times(count)}${times(factor)}`
    }
    for (const a of operands)
      for (const b of operands) {
        if (roundsTo(target, (a - b) * count)) return `(${a} − ${b})${times(count)}`
        const other = counts.find((own) => roundsTo(target, a * count + b * own))
        if (other) return `${a}${times(count)} + ${b}${times(other)}`
      }
  }
  return undefined
}
