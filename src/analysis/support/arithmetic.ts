import type { RoundedNumber } from '../values/figures.ts'

const MAX_COUNT = 12
const MAX_RUN = 12
const MAX_PERCENT = 30
const MAX_PERIODS = 50

const hits = ({ value, tolerance }: RoundedNumber, candidate: number): boolean =>
  Math.abs(Math.abs(candidate) - value) <= tolerance

export function isRounding(target: RoundedNumber, operands: readonly number[]): boolean {
  return operands.some((operand) => hits(target, operand))
}

export function isTemperature(target: RoundedNumber, operands: readonly number[]): boolean {
  const loose = { ...target, tolerance: target.tolerance * 2 }
  return operands.some((a) =>
    [a * 1.8 + 32, 32 - a * 1.8, (a - 32) / 1.8, a - 273.15].some((value) => hits(loose, value)),
  )
}

/** A sum or difference of two operands, a small multiple of one, or the sum of several in a row. */
export function isSimpleResult(
  target: RoundedNumber,
  operands: readonly number[],
  counts: readonly number[],
): boolean {
  for (const [index, a] of operands.entries()) {
    if (counts.some((count) => hits(target, a * count) || hits(target, a / count))) return true
    let sum = a
    for (let other = index + 1; other < operands.length; other++) {
      const b = operands[other] as number
      sum += b
      if (hits(target, a + b) || hits(target, a - b) || (other - index < MAX_RUN && hits(target, sum)))
        return true
    }
  }
  return false
}

/** What two operands give by multiplying, dividing, averaging, or taking a percentage or a change. */
export function isRatioResult(target: RoundedNumber, operands: readonly number[]): boolean {
  const mean = operands.reduce((sum, a) => sum + a, 0) / operands.length
  const results = (a: number, b: number): number[] => [
    a * b,
    a / b,
    (a + b) / 2,
    (a * b) / 100,
    (a / b) * 100,
    (a / b - 1) * 100,
    (a / (a + b)) * 100,
    a * (1 + b / 100),
    a * (1 - b / 100),
    ...(b < 1 ? [a * (1 + b), a * (1 - b)] : []),
  ]
  return (
    hits(target, mean) ||
    operands.some((a, i) =>
      operands.some((b, j) => i !== j && results(a, b).some((result) => hits(target, result))),
    )
  )
}

/** A total of some of the operands, each added or taken away, possibly times a count, or a bill of two lines. */
export function isCompoundResult(
  target: RoundedNumber,
  operands: readonly number[],
  counts: readonly number[],
): boolean {
  const multipliers = [1, ...counts]
  const isMultiple = (sum: number): boolean =>
    multipliers.some((count) => hits(target, sum * count) || hits(target, sum / count))
  let sums = [0]
  for (const a of operands.slice(-MAX_COUNT)) sums = sums.concat(sums.map((sum) => sum + a))
  // Tax or a discount, given as a fraction or, where the result is not round, as a percentage.
  const rates = operands.flatMap((a) =>
    a < 1 ? [a] : a <= MAX_PERCENT && !Number.isInteger(target.value) ? [a / 100] : [],
  )
  const factors = [1, ...rates.flatMap((rate) => [1 + rate, 1 - rate])]
  // Interest, over as many periods as some operand counts.
  for (const rate of rates)
    for (const periods of operands)
      if (Number.isInteger(periods) && periods <= MAX_PERIODS) factors.push((1 + rate) ** periods)
  const subtotals = [
    ...operands,
    ...operands.map((_, index) => operands.slice(0, index + 1).reduce((a, b) => a + b)),
  ]
  if (sums.some(isMultiple) || subtotals.some((sum) => factors.some((factor) => isMultiple(sum * factor))))
    return true
  return operands.some((a, i) =>
    operands.some(
      (b, j) =>
        i !== j &&
        (isMultiple(a - b) ||
          operands.some((c) => hits(target, a + b - c)) ||
          multipliers.some((m) =>
            multipliers.some((n) => hits(target, a * m + b * n) || hits(target, a * m - b * n)),
          )),
    ),
  )
}

/** Whether `value` is the sum or difference of two of `others`. */
export const addsUp = (value: number, others: readonly number[]): boolean =>
  others.some(
    (a) => a !== value && others.some((b) => b !== value && Math.abs(Math.abs(value - b) - a) < 0.005),
  )

/** The small whole numbers among `values`, which may be counts to multiply or divide by. */
export const countsAmong = (values: readonly number[]): number[] =>
  [...new Set(values)].filter((value) => Number.isInteger(value) && value > 1 && value <= MAX_COUNT)
