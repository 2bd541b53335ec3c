import { mean, sum } from '../../stats/basic.ts'
import { addTo } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'
import { countsOf, listSizesOf, quantitiesOf, type RecentSources } from '../context/recent.ts'
import type { Entity } from '../context/records.ts'
import type { Quantity } from '../context/source.ts'
import type { Sources } from '../context/sources.ts'
import { dimensionOf, type Figure, type RoundedNumber } from '../values/figures.ts'
import { DAY_MINUTES, DAY_MS, timestampOf } from '../values/moments.ts'
import { UNITS } from '../wording/units.ts'
import type { Wording } from '../wording/wording.ts'
import {
  countsAmong,
  isCompoundResult,
  isRatioResult,
  isRounding,
  isSimpleResult,
  isTemperature,
} from './arithmetic.ts'

/** With no more numbers than this in the context, all of them are tried as operands. */
export const FEW_NUMBERS = 24
const MAX_PAIRED = 500
const MAX_GROUPINGS = 8
const MAX_MOMENTS = 40
/** What a number with no unit is most often counted in. */
const USUAL_UNITS: Record<string, string[]> = {
  time: ['second', 'ms', 'minute'],
  data: ['byte'],
  length: ['metre'],
  speed: ['mps'],
}
const BINARY_SIZES: Record<string, number> = { byte: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30, tb: 2 ** 40 }

const scaled = ({ value, tolerance }: RoundedNumber, factor: number): RoundedNumber => ({
  value: value * factor,
  tolerance: tolerance * factor,
})

/** The figure converted to each other unit that the context may use for it. */
function conversionsOf(
  target: RoundedNumber,
  unit: string | undefined,
  context: Sources,
): { target: RoundedNumber; unit: string; isUsual: boolean; isUsed: boolean }[] {
  const { dimension, size } = UNITS[unit ?? ''] ?? {}
  if (!size || !dimension) return []
  const used = new Set(quantitiesOf(context.recent).map((quantity) => quantity.unit))
  const loose = { value: target.value, tolerance: Math.max(target.tolerance, target.value * 0.005) }
  return Object.entries(UNITS).flatMap(([other, { dimension: own, size: otherSize = 1 }]) => {
    const isUsual = USUAL_UNITS[dimension]?.includes(other) ?? false
    if (own !== dimension || other === unit || !(used.has(other) || isUsual)) return []
    const factors = [
      size / otherSize,
      ...(dimension === 'data' ? [(BINARY_SIZES[unit ?? ''] ?? 1) / (BINARY_SIZES[other] ?? 1)] : []),
    ]
    return factors.map((factor) => ({
      target: scaled(loose, factor),
      unit: other,
      isUsual,
      isUsed: used.has(other),
    }))
  })
}

/** The same quantity as one in the context: rounded, in other words, on another scale or in another unit. */
export function isRestatement(target: RoundedNumber, { unit, quote }: Figure, context: Sources): boolean {
  const numbers = context.facts.numbers()
  const quantities = quantitiesOf(context.recent)
  const zeros = /[.,]\d00(?:[.,]000){0,5}(?![\d.,])/.test(quote)
    ? (/0{1,15}$/.exec(String(target.value))?.[0].length ?? 0)
    : 0
  const rounded = {
    value: target.value,
    tolerance: Math.max(target.tolerance, zeros && Math.min(10 ** zeros / 2, target.value * 0.05)),
  }
  if (
    isRounding(rounded, numbers) ||
    isRounding(
      rounded,
      quantities.map(({ value }) => value),
    )
  )
    return true
  // Reports give large sums in thousands or millions.
  if (target.value >= 1e6 && [1e-3, 1e-6, 1e-9].some((factor) => isRounding(scaled(target, factor), numbers)))
    return true
  const dimension = dimensionOf(unit)
  if (dimension === 'percent')
    return (
      isRounding(scaled(target, 0.01), numbers) ||
      isRounding({ ...target, value: 100 - target.value }, numbers)
    )
  if (dimension === 'temperature') return isTemperature(target, numbers)
  return conversionsOf(target, unit, context).some((other) =>
    quantities.some(
      ({ value, unit: own }) =>
        (own ? own === other.unit : other.isUsual) && isRounding(other.target, [value]),
    ),
  )
}

/** Whether a figure is the time between two of the context's times or dates. Days may count both ends. */
export function isInterval(
  target: RoundedNumber,
  { unit: written }: Figure,
  context: Sources,
  wording: Wording,
): boolean {
  // A bare number may be an age.
  const unit = written ?? 'year'
  const { dimension, size = 1 } = UNITS[unit] ?? {}
  if (dimension !== 'time') return false
  const calendar = context.calendar.read(wording)
  const gaps = (points: number[]): number[] => points.flatMap((a) => points.map((b) => b - a))
  const minutes = gaps([...calendar.times].slice(-MAX_MOMENTS)).map(
    (gap) => (gap + DAY_MINUTES) % DAY_MINUTES,
  )
  const days = gaps(calendar.days.slice(-MAX_MOMENTS).map((day) => timestampOf(day) / DAY_MS)).filter(
    (gap) => gap > 0,
  )
  const seconds =
    size < 86_400
      ? minutes.map((gap) => gap * 60)
      : [...days, ...days.map((gap) => gap + 1)].map((gap) => gap * 86_400)
  // Years are rounded down, as an age is.
  const isWhole = (gap: number): boolean => unit === 'year' && Math.floor(gap / size) === target.value
  // Times are read to the minute.
  const { value, tolerance } = scaled(target, size)
  return (
    isRounding({ value, tolerance: Math.max(tolerance, 60) }, seconds.filter(Boolean)) ||
    seconds.some(isWhole)
  )
}

/** The numbers that a figure may have been worked out from. */
export interface Operands {
  /** Those that the reply itself gives nearby. */
  shown: number[]
  counts: number[]
}

export type Working = 'short' | 'long'

/** Whether a figure can be calculated from the context in a short or only in a long way. Undefined if in neither. */
export function workingOf(
  target: RoundedNumber,
  unit: string | undefined,
  { shown, counts: stated }: Operands,
  context: Sources,
): Working | undefined {
  const { facts, recent } = context
  const numbers = facts.numbers()
  const isSmall = numbers.length <= FEW_NUMBERS
  const operands = isSmall ? [...new Set([...numbers, ...shown])] : shown
  const counts = countsAmong([...stated, ...(isSmall ? [...numbers, ...listSizesOf(recent)] : [2, 3])])
  const targets = [
    target,
    ...conversionsOf(target, unit, context)
      .filter(({ isUsed }) => isUsed)
      .map((other) => other.target),
  ]
  if (dimensionOf(unit) === 'money' && context.vocabulary.has('cent')) targets.push(scaled(target, 100))
  const isShort = (each: RoundedNumber): boolean =>
    isSimpleResult(each, operands, counts) ||
    isColumnResult(each, context) ||
    [1, ...counts].some((count) => facts.hasTotal(each.value / count)) ||
    (isSmall && isRatioResult(each, operands))
  if (targets.some(isShort)) return 'short'
  const isLong =
    isRatioResult(target, operands) ||
    isCompoundResult(target, operands, counts) ||
    (!isSmall && counts.some((count) => facts.hasNumber(target.value / count))) ||
    (!Number.isInteger(target.value) &&
      numbers
        .slice(-MAX_PAIRED)
        .some((number) => facts.hasNumber(Number((number + target.value).toFixed(2)))))
  return isLong ? 'long' : undefined
}

/** Whether a figure is an aggregate of one field across items, such as its sum, mean, range or a percentage. */
export function isColumnResult(target: RoundedNumber, { recent }: Sources): boolean {
  return isRounding(target, columnResults(recent))
}

const columnResults = once((recent: RecentSources): number[] => {
  const columns = new Map<string, number[]>()
  const groups = new Map<string, number[]>()
  for (const { value, unit, field } of quantitiesOf(recent)) {
    addTo(columns, `${field.item.shape}.${field.key}`, value)
    if (unit) addTo(columns, unit, value)
    // The same column within each group, such as one country's rows.
    for (const { key, value: group } of field.item.fields.slice(0, MAX_GROUPINGS))
      if (typeof group === 'string' && key !== field.key)
        addTo(groups, `${field.item.shape}.${field.key}\n${key}=${group}`, value)
  }
  // A bill's lines are each a quantity times a price.
  const byItem = new Map<Entity, Quantity[]>()
  for (const quantity of quantitiesOf(recent)) addTo(byItem, quantity.field.item, quantity)
  const lines = [...byItem].flatMap(([{ shape }, own]) =>
    own.length > 4
      ? []
      : own.flatMap((a, at) =>
          own
            .slice(at + 1)
            .map((b) => ({ key: `${shape} ${a.field.key} ${b.field.key}`, value: a.value * b.value })),
        ),
  )
  for (const { key, value } of lines) addTo(columns, key, value)
  const totals = new Map([...columns.values()].map((values) => [values, sum(values)]))
  const counts = [...countsOf(recent)].slice(0, 12)
  const wholes = listSizesOf(recent).slice(0, 12)
  return [
    ...[...columns.values()].flatMap((values) => {
      const sorted = values.toSorted((a, b) => a - b)
      const median = sum([sorted[(sorted.length - 1) >> 1] ?? 0, sorted[sorted.length >> 1] ?? 0]) / 2
      return values.length > 1
        ? [sum(values), mean(values), median, (sorted.at(-1) ?? 0) - (sorted[0] ?? 0)]
        : []
    }),
    ...[...groups].flatMap(([key, values]) => {
      const whole = columns.get(key.split('\n')[0] ?? '') ?? []
      const isGroup = values.length > 1 && values.length < whole.length
      return isGroup ? [sum(values), mean(values), (100 * sum(values)) / (totals.get(whole) ?? 1)] : []
    }),
    // The first or last part of a short series, such as a week's working days.
    ...[...columns.values()].flatMap((values) =>
      values.length < 5 || values.length > 14
        ? []
        : values
            .slice(2, -1)
            .flatMap((_, at) => [values.slice(0, at + 2), values.slice(at + 2)].map((part) => mean(part))),
    ),
    ...counts
      .flatMap((part) => wholes.flatMap((whole) => (part < whole ? (100 * part) / whole : [])))
      .filter((share) => share > 12),
  ]
})
