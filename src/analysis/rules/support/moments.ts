import type { Claim } from '../claims/claim.ts'
import type { Sources } from '../context/sources.ts'
import { clearIf } from '../detectors/detector.ts'
import { dimensionOf } from '../values/figures.ts'
import { DAY_MINUTES, DAY_MS, type Day, dayOf, timestampOf } from '../values/moments.ts'
import { valuesOf } from '../values/values.ts'
import { UNITS } from '../wording/units.ts'
import { hasFewNumbers } from './derivation.ts'
import { type Doubt, type ReplyWithSources, unsourced } from './doubt.ts'
import { isLookedUp } from './subject.ts'

const LATEST_MOMENTS = 20

/** Finds dates, times and years that are in no source, and cannot be calculated from one. */
export function* moments({ claims, sources }: ReplyWithSources): Iterable<Doubt> {
  for (const claim of sources.hasSources ? claims : []) {
    const { sentence } = claim
    const { dates, times, years } = valuesOf(sentence)
    const isGivenYear = (value: number): boolean =>
      sources.hasText(String(value)) || sources.calendar().days.some(({ year }) => year === value)
    const unknown = {
      date: dates.filter(({ readings }) => !readings.some((day) => isGivenDay(day, claim, sources))),
      time: times.filter(({ readings }) => !readings.some((time) => isGivenTime(time, claim, sources))),
      year: years.filter(({ value }) => !isGivenYear(value)),
    }
    for (const [what, values] of Object.entries(unknown))
      for (const { quote, index } of values) {
        const token = sentence.tokenAt(index)
        // "5:30 per kilometre" is a pace.
        if (!claim.assertsAt(token) || sentence.at('per', sentence.tokenAt(index + quote.length))) continue
        // A model may know a historical date, or work out "tomorrow". It cannot know a date that it had to look up.
        const isRelative = sources.userSays('relativeDate') || sentence.has('timeZone', 'relativeDate')
        const isOfResult = what !== 'year' && hasFewNumbers(sources) && !isRelative
        yield unsourced(clearIf(isOfResult && isLookedUp(claim, token, sources)), what, quote)
      }
  }
}

/** The known durations in seconds, positive and negative. A number with no unit is tried in each of `units`. */
function shifts({ sentence }: Claim, sources: Sources, units: string[]): number[] {
  const columns = hasFewNumbers(sources) ? sources.columns().all : []
  const quantities = [
    ...valuesOf(sentence).figures,
    ...columns.flatMap(({ values, unit }) => values.map((value) => ({ value, unit }))),
  ]
  return quantities.flatMap(({ value, unit }) =>
    (unit ? [unit] : units).flatMap((name) =>
      dimensionOf(name) === 'time' ? [value, -value].map((count) => count * (UNITS[name]?.size ?? 1)) : [],
    ),
  )
}

function isGivenDay(stated: Day, claim: Claim, sources: Sources): boolean {
  const calendar = sources.calendar()
  // Allow one day either way: months vary in length, and a stay may count both its first and last day.
  const isNear = (seconds: number): boolean =>
    [-1, 0, 1].some((slack) => {
      const day = dayOf(timestampOf(stated) + seconds * 1000 + slack * DAY_MS)
      return Math.abs(seconds) >= 86_400 && calendar.hasDay({ ...day, year: stated.year && day.year })
    })
  return calendar.hasDay(stated) || shifts(claim, sources, ['day']).some(isNear)
}

function isGivenTime(minutes: number, claim: Claim, sources: Sources): boolean {
  const calendar = sources.calendar()
  const gaps = calendar.times.slice(-LATEST_MOMENTS).map((start) => minutes - start)
  const isShifted = (seconds: number): boolean =>
    gaps.some((gap) => (gap - Math.round(seconds / 60)) % DAY_MINUTES === 0 && seconds % 86_400)
  // A bare "9" or "1830" in a result may be the time.
  const bare = [minutes / 60, Math.floor(minutes / 60) * 100 + (minutes % 60)]
  return (
    calendar.hasTime(minutes) ||
    bare.some((number) => sources.numbers().has(number)) ||
    shifts(claim, sources, ['minute', 'hour', 'second']).some(isShifted)
  )
}
