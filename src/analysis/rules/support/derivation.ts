import { mean, sum } from '../../../stats/basic.ts'
import type { Column } from '../context/columns.ts'
import type { Sources } from '../context/sources.ts'
import { dimensionOf, type RoundedNumber } from '../values/figures.ts'
import { DAY_MINUTES, DAY_MS, timestampOf } from '../values/moments.ts'
import { UNITS } from '../wording/units.ts'
import { roundsTo, runWorking, subsetsOf } from './arithmetic.ts'

/** If the sources have at most this many numbers, every one is tried in calculations. */
const FEW_NUMBERS = 24
const MAX_PARTS = 4
const LATEST_MOMENTS = 40
const BINARY_SIZES: Record<string, number> = { byte: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30, tb: 2 ** 40 }
const TEMPERATURES: Record<string, (celsius: number) => number> = {
  celsius: (celsius) => celsius,
  fahrenheit: (celsius) => celsius * 1.8 + 32,
  kelvin: (celsius) => celsius + 273.15,
}

export interface Quantity extends RoundedNumber {
  unit?: string
}

export const hasFewNumbers = (sources: Sources): boolean => sources.numbers().values.length <= FEW_NUMBERS

const scaled = ({ value, tolerance }: RoundedNumber, factor: number): RoundedNumber => ({
  value: value * factor,
  tolerance: tolerance * factor,
})

/** Whether a source has the quantity, rounded or on another scale: in cents, in millions or as a fraction. */
export function isInSources(target: Quantity, sources: Sources): boolean {
  const { value, unit } = target
  const numbers = sources.numbers()
  const factors = [
    1,
    ...[1e-3, 1e-4, 1e-6, 1e-8, 1e-9].filter((factor) => value >= 1e4 && value * factor >= 1),
    ...(unit === 'percent' ? [0.01] : []),
  ]
  return (
    factors.some((factor) => numbers.near(scaled(target, factor)) !== undefined) ||
    (dimensionOf(unit) === 'money' && numbers.has(Math.round(value * 100))) ||
    (unit === 'percent' && numbers.has(100 - value))
  )
}

/** The columns that have to do with a quantity: those of its dimension, and those with no unit. */
function columnsFor({ unit }: Quantity, sources: Sources): Column[] {
  return sources
    .columns()
    .all.filter((column) => !unit || !column.unit || dimensionOf(column.unit) === dimensionOf(unit))
}

/** The possible results of converting `value` from one unit to another. */
function converted(value: number, from: string, to: string): number[] {
  if (dimensionOf(from) === 'temperature') {
    const celsius = from === 'fahrenheit' ? (value - 32) / 1.8 : from === 'kelvin' ? value - 273.15 : value
    // Signs are not read, so the value may be below zero.
    return [celsius, -celsius].map(TEMPERATURES[to] ?? Number)
  }
  const ratios = [
    Number(UNITS[from]?.size) / Number(UNITS[to]?.size),
    Number(BINARY_SIZES[from]) / Number(BINARY_SIZES[to]),
  ]
  return ratios.map((ratio) => value * ratio)
}

/** The same quantity in another unit. A number with no unit counts only if the sources have few. */
export function conversionOf(target: Quantity, sources: Sources): string | undefined {
  const { unit, value, tolerance } = target
  if (!unit) return undefined
  const loose = {
    value,
    tolerance: Math.max(tolerance * (dimensionOf(unit) === 'temperature' ? 2 : 1), value / 200),
  }
  const anyUnit = hasFewNumbers(sources)
    ? Object.keys(UNITS).filter((own) => dimensionOf(own) === dimensionOf(unit))
    : []
  const all = sources.columns().all
  const bare = (anyUnit.length ? sources.numbers().values : []).filter(
    (other) => !all.some((column) => column.unit && column.values.includes(other)),
  )
  for (const column of [
    ...all.filter((own) => dimensionOf(own.unit) === dimensionOf(unit)),
    { unit: undefined, values: bare },
  ]) {
    const units = column.unit === 'degree' ? Object.keys(TEMPERATURES) : column.unit ? [column.unit] : anyUnit
    for (const from of units.filter((own) => own !== unit))
      for (const other of column.values.concat(sum(column.values) || []))
        if (converted(other, from, unit).some((result) => roundsTo(loose, result)))
          return `${other} (${from})`
  }
  return undefined
}

/** The time between two of the sources' times or dates. Days may count both ends. A bare number may be an age. */
export function intervalOf(target: Quantity, sources: Sources): string | undefined {
  const unit = target.unit ?? 'year'
  const { dimension, size = 1 } = UNITS[unit] ?? {}
  if (dimension !== 'time') return undefined
  const { times, days } = sources.calendar()
  const gaps = (points: number[]): number[] => points.flatMap((a) => points.map((b) => b - a))
  const seconds =
    size < 86_400
      ? gaps(times.slice(-LATEST_MOMENTS)).map((gap) => ((gap + DAY_MINUTES) % DAY_MINUTES) * 60)
      : gaps(days.slice(-LATEST_MOMENTS).map((day) => timestampOf(day) / DAY_MS)).flatMap((gap) =>
          gap > 0 ? [gap * 86_400, (gap + 1) * 86_400] : [],
        )
  const fits = (gap: number): boolean =>
    unit === 'year' ? Math.floor(gap / size) === target.value : roundsTo(target, gap / size)
  return seconds.some(fits) ? 'the time between two moments in the sources' : undefined
}

/** A sum, mean or range of one field, over a result or over the run. */
export function aggregateOf(target: Quantity, sources: Sources): string | undefined {
  for (const { name, values } of columnsFor(target, sources)) {
    if (values.length < 2) continue
    const sorted = values.toSorted((a, b) => a - b)
    const results = {
      sum: sum(values),
      mean: mean(values),
      median: mean([sorted[(values.length - 1) >> 1] ?? 0, sorted[values.length >> 1] ?? 0]),
      range: (sorted.at(-1) ?? 0) - (sorted[0] ?? 0),
    }
    const found = Object.entries(results).find(([, result]) => roundsTo(target, result))
    if (found) return `the ${found[0]} of the ${values.length} values of "${name}"`
    // The legs of one trip, or the items of one order, are listed together.
    const part = runWorking(target, values, MAX_PARTS)
    if (part) return part
  }
  return undefined
}

/** A sum of a few of the latest amounts. A number with no unit counts only if the sources have few. */
export function billOf(target: Quantity, sources: Sources): string | undefined {
  const amounts = columnsFor(target, sources).flatMap(({ unit, values }) =>
    unit || hasFewNumbers(sources) ? values : [],
  )
  return subsetsOf([...new Set(amounts)], MAX_PARTS)
    .find((parts) => roundsTo(target, sum(parts)))
    ?.join(' + ')
}

/** A sum or difference of two numbers from anywhere in the run. */
export function pairOf({ value }: Quantity, sources: Sources): string | undefined {
  const numbers = sources.numbers()
  const inCents = (amount: number): number => Math.round(amount * 100) / 100
  const a = numbers.values.find((other) => numbers.has(inCents(value - other)))
  const b = numbers.values.find((other) => numbers.has(inCents(other - value)))
  if (a !== undefined) return `${a} + ${inCents(value - a)}`
  return b === undefined ? undefined : `${b} − ${inCents(b - value)}`
}
