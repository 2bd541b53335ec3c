import { sum } from '../../stats/basic.ts'
import type { Claim } from '../claims/claim.ts'
import { weekdayOf } from '../context/calendar.ts'
import { quantitiesOf } from '../context/recent.ts'
import type { Sources } from '../context/sources.ts'
import type { Features } from '../fitted/model.ts'
import { says } from '../reading/sentence.ts'
import { dimensionOf } from '../values/figures.ts'
import type { Written } from '../values/locations.ts'
import {
  DAY_MINUTES,
  DAY_MS,
  type Day,
  dayOf,
  isSameDay,
  timestampOf,
  type WrittenDate,
  type WrittenTime,
  weekdaysIn,
} from '../values/moments.ts'
import { valuesOf } from '../values/values.ts'
import { UNITS } from '../wording/units.ts'
import {
  type Doubt,
  isProposed,
  mannerOf,
  type ReplyWithSources,
  type SupportCheck,
  unsourced,
} from './doubt.ts'
import { mayDerive } from './memory.ts'

/** A schedule in this form implies days and times that nothing here can work out. */
const CRON = /(?:^|[\s"'])(?=[\d*/, -]{0,20}\* )(?:[\d*/,-]{1,12} ){4}[\d*]/
const FEW_BARE_NUMBERS = 6
const MAX_STARTS = 20
const MAX_DURATIONS = 30

/** Dates, times, years and weekdays that are not in the context, and do not follow from it. */
export const moments: SupportCheck = (reply) => {
  const { context, claims, isNarration } = reply
  if (
    !context.hasSources ||
    isNarration ||
    context.recent.results.some(({ text }) => CRON.test(text.slice(0, 500)))
  )
    return []
  return claims.flatMap((claim) => {
    const { sentence } = claim
    const { dates, times, years } = valuesOf(sentence)
    const doubt = (what: string, { quote, index }: Written, features: Features | undefined): Doubt[] => {
      const token = sentence.tokenAt(index)
      // "5:30 per kilometre" is a pace.
      const isRate = sentence.at('per', sentence.tokenAt(index + quote.length))
      if (!features || isRate || isProposed(reply, claim, token)) return []
      const approximate = sentence.hasBefore('approximate', token)
      return [
        unsourced('moment', what, quote, {
          [what]: true,
          ...features,
          approximate,

          ...mannerOf(reply, claim, token),
        }),
      ]
    }
    return [
      ...dates.flatMap((date) => doubt('date', date, dateDoubt(reply, claim, date))),
      ...times.flatMap((time) => doubt('time', time, timeDoubt(reply, claim, time))),
      ...years.flatMap((year) => doubt('year', year, yearDoubt(context, claim, year))),
      ...weekdaysIn(sentence.text, sentence.wording)
        .filter(({ quote }) => quote.length > 4 || /^[周星]/.test(quote))
        .flatMap((weekday) => doubt('weekday', weekday, weekdayDoubt(context, claim, weekday))),
    ]
  })
}

/** Lengths of time, in seconds, that the context or the sentence gives. A bare number may be in any of `units`. */
function durations({ recent }: Sources, { sentence }: Claim, units: string[]): number[] {
  return [...quantitiesOf(recent).slice(-MAX_DURATIONS), ...valuesOf(sentence).figures].flatMap(
    ({ value, unit }) =>
      (unit ? (dimensionOf(unit) === 'time' ? [unit] : []) : units).map(
        (name) => value * (UNITS[name]?.size ?? 1),
      ),
  )
}

/** Whether the user spoke of a day without giving its date. */
export const isImplied = ({ recent }: Sources): boolean =>
  recent.told.slice(1).some(({ text }) => text.length < 2000 && says(text, 'relativeDate'))

function dateDoubt(
  { context }: ReplyWithSources,
  claim: Claim,
  { readings, quote }: WrittenDate,
): Features | undefined {
  const calendar = context.calendar.read(claim.sentence.wording)
  if (readings.some((day) => calendar.find(day)) || !mayDerive(context, 'moment')) return undefined
  const starts = calendar.days.slice(-MAX_STARTS)
  // Numbers with no unit count as days only if there are few: among many, one would match any date by chance.
  const lengths = durations(context, claim, context.facts.numbers().length > FEW_BARE_NUMBERS ? [] : ['day'])
  const isReached = (day: Day): boolean => readings.some((reading) => isSameDay(reading, day))
  const follows = starts.some((start) =>
    lengths.some((seconds) => [1, -1].some((sign) => shifts(start, sign * seconds).some(isReached))),
  )
  if (follows) return undefined
  const [stated] = readings as [Day]
  const gaps = starts.map(
    (start) =>
      (timestampOf({ ...stated, year: start.year ? (stated.year ?? start.year) : undefined }) -
        timestampOf(start)) /
      DAY_MS,
  )
  // What starts at night may end on the next day.
  if (
    gaps.includes(1) &&
    valuesOf(claim.sentence).times.length > 0 &&
    claim.sentence.text.includes(`(${quote})`)
  )
    return undefined
  const isNear = gaps.some((gap) => Math.abs(gap) <= 14)
  // "By Friday" in the context gives the date of the next Friday.
  const year = stated.year ?? starts.findLast((start) => start.year)?.year
  if (isNear && year && calendar.isNamed(weekdayOf({ ...stated, year }))) return undefined
  return {
    noPeer: !starts.length,
    implied: isNear && (isImplied(context) || claim.sentence.has('relativeDate')),
    nextDay: gaps.some((gap) => Math.abs(gap) === 1),
    between: gaps.some((gap) => gap < 0) && gaps.some((gap) => gap > 0),
  }
}

/**
 * The dates that `seconds` from `start` may mean: the exact day, one day short
 * (the last day of a stay), or whole months.
 */
function shifts(start: Day, seconds: number): Day[] {
  const days = seconds / 86_400
  const inMonths = Math.abs(days) < 28 ? 0 : Math.round(days / 30.4)
  const withYear = (day: Day): Day => (start.year ? day : { ...day, year: undefined })
  const after = (count: number): Day => withYear(dayOf(timestampOf(start) + count * DAY_MS))
  if (!Number.isFinite(days) || Math.abs(days) > 40_000 || Math.abs(days) < 1) return []
  return [
    after(days),
    after(days - Math.sign(days)),
    withYear(dayOf(timestampOf({ ...start, month: start.month + inMonths }))),
  ]
}

function timeDoubt(
  { context }: ReplyWithSources,
  claim: Claim,
  { readings }: WrittenTime,
): Features | undefined {
  const { times, isZoned } = context.calendar.read(claim.sentence.wording)
  if (readings.some((time) => times.has(time)) || !mayDerive(context, 'moment')) return undefined
  const gaps = [...times]
    .slice(-MAX_STARTS)
    .flatMap((start) => readings.map((time) => (time - start + DAY_MINUTES) % DAY_MINUTES))
  const lengths = durations(context, claim, ['minute', 'hour', 'second']).map((seconds) =>
    Math.round(seconds / 60),
  )
  const sums = [...lengths, sum(lengths)]
  if (gaps.some((gap) => sums.includes(gap) || sums.includes(DAY_MINUTES - gap))) return undefined
  const isShifted = gaps.some((gap) => gap % 30 === 0)
  if (isZoned && isShifted && claim.sentence.has('timeZone')) return undefined
  // A bare "9" or "1800" in a result may be the hour.
  const isBare =
    readings.some((time) => time % 60 === 0 && context.facts.hasNumber(time / 60)) ||
    readings.some((time) => context.facts.hasNumber(Math.floor(time / 60) * 100 + (time % 60)))
  return {
    noPeer: !times.size,
    zoned: isShifted && (isZoned || claim.sentence.has('timeZone')),
    between: readings.some((time) => time > Math.min(...times) && time < Math.max(...times)),
    bare: isBare,
  }
}

function yearDoubt(context: Sources, claim: Claim, { quote }: Written): Features | undefined {
  const { facts } = context
  const year = Number.parseInt(quote, 10)
  if (facts.hasNumber(year) || facts.hasText(String(year))) return undefined
  const { days } = context.calendar.read(claim.sentence.wording)
  if (days.some((day) => day.year === year) || !mayDerive(context, 'moment')) return undefined
  const numbers = facts.numbers().slice(-MAX_DURATIONS)
  const known = [...numbers, ...days.slice(-MAX_STARTS).map((day) => day.year ?? 0)].filter(
    (other) => Math.abs(other - year) < 150,
  )
  return known.some((other) => numbers.includes(Math.abs(other - year)))
    ? undefined
    : { noPeer: !known.length }
}

function weekdayDoubt(
  context: Sources,
  claim: Claim,
  { weekday, index, quote }: Written & { weekday: number },
): Features | undefined {
  const calendar = context.calendar.read(claim.sentence.wording)
  const beside = valuesOf(claim.sentence).dates.find(
    (date) =>
      Math.min(
        Math.abs(date.index - index - quote.length),
        Math.abs(index - date.index - date.quote.length),
      ) <= 6,
  )
  if (beside) {
    const days = beside.readings.map((day) => ({ ...day, year: day.year ?? calendar.find(day)?.year }))
    return days.every((day) => day.year && day.day && weekdayOf(day) !== weekday)
      ? { wrongDay: true }
      : undefined
  }
  const offsets = calendar.isZoned ? [0, 1, 6] : [0]
  const mayFallOnIt = calendar.days.slice(-MAX_STARTS).some(({ year, day }) => day && !year)
  if (mayFallOnIt || offsets.some((offset) => calendar.weekdays.has((weekday + offset) % 7))) return undefined
  return {
    noPeer: !calendar.weekdays.size && !calendar.days.length,
    between:
      calendar.weekdays.size > 1 || context.vocabulary.has('weekda') || context.vocabulary.has('weeken'),
    implied: isImplied(context),
  }
}
