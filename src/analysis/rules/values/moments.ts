import { once } from '../../../util/once.ts'
import type { Wording } from '../wording/wording.ts'
import { type Written, without } from './locations.ts'

export const DAY_MS = 86_400_000
export const DAY_MINUTES = 1440

export interface Day {
  year?: number
  /** From 1. */
  month: number
  day?: number
}

/** A date, or a time in minutes after midnight. An ambiguous one, such as `03/04/2025`, has two readings. */
export interface WrittenMoment<Reading> extends Written {
  readings: Reading[]
}

const YEAR_FIRST =
  /(?<!\d)(?:(\d{4})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)[日号]?|月|(?<=-\d\d)(?![\d-]))|(\d\d?)月(?:(\d\d?)[日号])?)(?!\d)/g
const YEAR_LAST = /(?<![\d./-])(\d\d?)(?:([/.-])(\d\d?)\2(\d{4})|\/(\d\d?)\/(\d\d))(?![\d/]|\.\d)/g

const patternsOf = once(({ calendar }: Wording) => {
  const { months, daySuffix, joiner, morning, afternoon, hourSuffix, noon, midnight } = calendar
  const month = `(${months.join('|') || '(?!)'})(?![a-zà-ÿ])\\.?`
  const day = `(\\d\\d?)(?:${daySuffix})?(?![\\d:])`
  const join = ` (?:(?:${joiner}) )?`
  const year = `(?:,?${join}(\\d{4})(?!\\d))?`
  const half = `(${morning})|(${afternoon})`
  return {
    named: new RegExp(
      `(?<![\\w:.])(?:(?:(\\d\\d?)(?:${daySuffix})? ?[-–] ?)?${day}(?:${join}|-)${month}|${month}(?:${join}${day}(?:[-–]${day})?)?)${year}`,
      'gi',
    ),
    yearFirst: new RegExp(
      `(?<!\\d|\\d,? |(?:${months.join('|') || '(?!)'}) )(\\d{4}), ${month}(?: (\\d\\d?)(?!\\d))?`,
      'gi',
    ),
    time: new RegExp(
      `(?:(?:${half}) ?)?(?<![\\d:]|\\d\\.|[^T\\W\\d])(\\d\\d?)(?:(?::(\\d\\d?)(?::\\d\\d(?:\\.\\d+)?)?)(?!\\d)|(?:\\.(\\d\\d))?(?= ?(?:${morning}|${afternoon}|${hourSuffix})(?![a-z])))(?: ?(?:${hourSuffix})(?![a-z])(?: ?(\\d\\d)分?|(半))?)?(?: ?(?:${half})(?![a-z]))?|(?<![a-zà-ÿ-])(?:(${noon})|(${midnight}))(?![a-z])`,
      'gi',
    ),
    monthNumbers: new Map(
      months.flatMap((names, index) => names.split('|').map((name) => [name, index + 1])),
    ),
  }
})

const number = (digits: string | undefined): number | undefined => (digits ? Number(digits) : undefined)
const isDay = ({ month, day = 1 }: Day): boolean => month >= 1 && month <= 12 && day >= 1 && day <= 31

export function datesIn(text: string, wording: Wording): WrittenMoment<Day>[] {
  const dates: WrittenMoment<Day>[] = []
  if (!/\d/.test(text)) return dates
  const add = ({ 0: quote, index }: RegExpExecArray, ...readings: Day[]): void => {
    if (readings.some(isDay))
      dates.push({ quote: quote.replace(/\.$/, ''), index, readings: readings.filter(isDay) })
  }
  const isNumeric = /\d[-/.]\d+[-/.]\d|\d{4}-\d|\d[年月]/.test(text)
  for (const match of isNumeric ? text.matchAll(YEAR_FIRST) : [])
    add(match, {
      year: number(match[1]),
      month: Number(match[2] ?? match[4]),
      day: number(match[3] ?? match[5]),
    })
  for (const match of isNumeric ? text.matchAll(YEAR_LAST) : []) {
    const [a, b] = [Number(match[1]), Number(match[3] ?? match[5])]
    const year = number(match[4]) ?? 2000 + Number(match[6])
    add(match, { year, month: a, day: b }, { year, month: b, day: a })
  }
  if (!signsOf(wording).month.test(text)) return dates
  const { named, yearFirst, monthNumbers } = patternsOf(wording)
  for (const match of text.matchAll(yearFirst))
    add(match, {
      year: Number(match[1]),
      month: monthNumbers.get(match[2]?.toLowerCase() ?? '') ?? 0,
      day: number(match[3]),
    })
  for (const match of without(text, dates).matchAll(named)) {
    const [, from, before, nameAfter, name = nameAfter ?? '', after, to, year] = match
    const days = [from, before, after, to].filter(Boolean)
    // "May" and "march" are other words too.
    if (!(days.length || year) || (wording.code === 'en' && /^ma[yr]/.test(name))) continue
    const month = monthNumbers.get(name.toLowerCase()) ?? 0
    add(
      match,
      ...(days.length ? days : [undefined]).map((day) => ({ year: number(year), month, day: number(day) })),
    )
  }
  return dates
}

/** Cheap pre-checks for a month and a time. Most texts have none, and so skip the full patterns. */
const signsOf = once(({ calendar: { months, morning, afternoon, hourSuffix, noon, midnight } }: Wording) => ({
  month: new RegExp(`\\b(?:${months.map((name) => name.slice(0, 3)).join('|') || '(?!)'})`, 'i'),
  time: new RegExp(`\\d:\\d|\\d ?(?:${morning}|${afternoon}|${hourSuffix})|${noon}|${midnight}`, 'i'),
}))

export function timesIn(text: string, wording: Wording): WrittenMoment<number>[] {
  if (!signsOf(wording).time.test(text)) return []
  return [...text.matchAll(patternsOf(wording).time)].flatMap((match): WrittenMoment<number>[] => {
    const { 0: quote, index, 3: hours = '' } = match
    const [colon, dot, suffixed, halfPast, early = match[1], late = match[2], noon, midnight] = match.slice(4)
    if (noon || midnight) return [{ quote, index, readings: [noon ? DAY_MINUTES / 2 : 0] }]
    const [hour, minute] = [Number(hours), halfPast ? 30 : Number(colon ?? dot ?? suffixed ?? 0)]
    if (hour > 24 || minute > 59) return []
    const isPlain = hour > 12 || (hours.startsWith('0') && !late)
    const inHalf = late || early ? [(hour % 12) + (late ? 12 : 0)] : [hour, (hour + 12) % 24]
    const readings = isPlain ? [hour % 24] : inHalf
    return [{ quote, index, readings: readings.map((value) => value * 60 + minute) }]
  })
}

/** A day with no year is counted in a leap year, so that every day exists. */
export const timestampOf = ({ year = 2000, month, day = 1 }: Day): number => Date.UTC(year, month - 1, day)

export function dayOf(timestamp: number): Required<Day> {
  const date = new Date(timestamp)
  return { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1, day: date.getUTCDate() }
}
