import { type Claim, termsIn } from '../claims/claim.ts'
import { currentFields, oncePerResults, proseTerms, type RecentSources, sourceOf } from '../context/recent.ts'
import type { Field } from '../context/records.ts'
import { isGeneral } from '../reading/words.ts'
import { timesIn, type WrittenTime, type WrittenWeekday, weekdaysIn } from '../values/moments.ts'
import { valuesOf } from '../values/values.ts'
import { english } from '../wording/en/index.ts'
import { type Doubt, isAsserted, type SupportCheck } from './doubt.ts'

const WEEK = [0, 1, 2, 3, 4, 5, 6]

interface Entry {
  field: Field
  times: number[]
}

/** The times that a result gives under the names of weekdays. */
const scheduleOf = oncePerResults((recent: RecentSources): Map<number, Entry> => {
  const schedule = new Map<number, Entry>()
  for (const field of currentFields(recent)) {
    const [day, other] = /day$|^[a-z]{3}$/i.test(field.key) ? weekdaysIn(field.key, english) : []
    if (!day || other) continue
    const times = timesIn(String(field.value), english).flatMap(({ readings }) => readings)
    schedule.set(day.weekday, { field, times: [...(schedule.get(day.weekday)?.times ?? []), ...times] })
  }
  return schedule
})

/** Times given for days, such as "Monday to Friday from 9 to 5", that a result gives otherwise for one of them. */
export const schedules: SupportCheck = ({ claims, context, isNarration }) => {
  if (isNarration) return []
  return claims.flatMap((claim): Doubt[] => {
    const { times } = valuesOf(claim.sentence)
    const schedule = times.length ? scheduleOf(context.recent) : undefined
    if (!schedule || schedule.size < 3) return []
    const groups = groupsIn(claim, times)
    const stated = new Map<number, WrittenTime[]>()
    // A later, narrower group is the exception to an earlier one.
    for (const { days, times: own } of groups.toSorted((a, b) => b.days.length - a.days.length))
      for (const day of days) stated.set(day, own)
    const wrong = [...stated].filter(
      ([day, own]) =>
        own.filter(({ readings }) => readings.some((time) => schedule.get(day)?.times.includes(time)))
          .length < Math.min(2, own.length),
    )
    const [day] = wrong[0] ?? []
    if (day === undefined || !isAsserted(claim, 0) || claim.sentence.has('condition')) return []
    const entry = schedule.get(day)
    const name = claim.sentence.wording.calendar.weekdays[day]?.split('|')[0]
    return [
      {
        kind: 'schedule',
        quote: claim.sentence.text,
        features: {
          wrongDays: wrong.length / 7,
          absent: !entry,
          oneTime: (stated.get(day)?.length ?? 0) < 2,
          otherSubject:
            wrong.length === stated.size &&
            termsIn(claim.sentence).some(
              ({ stem }) => proseTerms(context.recent).has(stem) && !isGeneral(stem, claim.sentence.wording),
            ),
          groups: groups.length > 1,
          exception: claim.sentence.has('without', 'negation', 'contrast'),
          blank: entry !== undefined && new Set(entry.times).size < 2,
        },
        description: `The reply gives times for ${name} that the result does not: it has ${entry ? entry.field.value : 'none'}.`,
        note: 'the result says otherwise',
        against: entry && sourceOf(context.recent, entry.field)?.call,
      },
    ]
  })
}

/** Days and their times alternate, in whichever order the sentence starts with. */
function groupsIn(claim: Claim, times: WrittenTime[]): { days: number[]; times: WrittenTime[] }[] {
  const { sentence } = claim
  const named = weekdaysIn(sentence.text, sentence.wording)
  const days = named.map((day, at) => ({ index: day.index, days: daysUpTo(claim, named[at - 1], day) }))
  for (const { meaning, from } of sentence.all('days'))
    days.push({ index: sentence.tokens[from]?.start ?? 0, days: [...meaning].map(Number) })
  const groups: { days: number[]; times: WrittenTime[] }[] = []
  const parts = [...days, ...times].sort((a, b) => a.index - b.index)
  for (const [at, part] of parts.entries()) {
    const isDays = 'days' in part
    const opens =
      !at || (isDays === 'days' in (parts[0] as object) && isDays !== 'days' in (parts[at - 1] as object))
    if (opens) groups.push({ days: [], times: [] })
    if (isDays) groups.at(-1)?.days.push(...part.days)
    else groups.at(-1)?.times.push(part)
  }
  return groups.filter((group) => group.days.length && group.times.length)
}

function daysUpTo({ sentence }: Claim, before: WrittenWeekday | undefined, day: WrittenWeekday): number[] {
  const token = sentence.tokenAt(day.index)
  const isRange =
    before &&
    token - sentence.tokenAt(before.index) <= 2 &&
    (sentence.hasBefore('range', token) ||
      /^ ?- ?$/.test(sentence.text.slice(before.index + before.quote.length, day.index)))
  if (!isRange) return [day.weekday]
  return WEEK.filter((other) => (other - before.weekday + 7) % 7 <= (day.weekday - before.weekday + 7) % 7)
}
