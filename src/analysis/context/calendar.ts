import { addTo } from '../../util/group-by.ts'
import { withoutEscapes } from '../reading/words.ts'
import {
  DAY_MINUTES,
  DAY_MS,
  type Day,
  datesIn,
  dayOf,
  isSameDay,
  timesIn,
  timestampOf,
  weekdaysIn,
} from '../values/moments.ts'
import { english } from '../wording/en/index.ts'
import { wordingOrUsual } from '../wording/languages.ts'
import type { Wording } from '../wording/wording.ts'

const EPOCH = /(?<![\w.])([12]\d{9})(?:\d{3})?(?!\w)/g
const ZONED = /\d(?:Z\b|:\d\d[+-]\d\d:?\d\d)|\b(?:UTC|GMT)\b/

/** The dates and times in the context, in any format. Texts are parsed lazily, by `read`. */
export class Calendar {
  readonly #days = new Map<string, Day>()
  readonly #byMonth = new Map<number, Day[]>()
  readonly #times = new Set<number>()
  readonly #weekdays = new Set<number>()
  readonly #named = new Set<number>()
  #isZoned = false
  #unread: string[] = []

  add(text: string): void {
    this.#unread.push(text)
  }

  /**
   * Parses the texts added since the last call.
   * `wording` is the reply's language, which is tried too, as a short value may be in it.
   */
  read(wording: Wording): this {
    for (const raw of this.#unread) {
      const text = withoutEscapes(raw)
      for (const language of new Set([english, wording, wordingOrUsual(text)])) {
        for (const { readings } of datesIn(text, language)) for (const day of readings) this.#addDay(day)
        for (const { readings } of timesIn(text, language)) for (const time of readings) this.#times.add(time)
        for (const { weekday } of weekdaysIn(text, language)) {
          this.#weekdays.add(weekday)
          this.#named.add(weekday)
        }
      }
      for (const [, seconds] of text.matchAll(EPOCH)) {
        this.#addDay(dayOf(Number(seconds) * 1000))
        this.#times.add(Math.floor(Number(seconds) / 60) % DAY_MINUTES)
        this.#isZoned = true
      }
      this.#isZoned ||= ZONED.test(text)
    }
    this.#unread = []
    return this
  }

  /** Whether a time may be given in another time zone. */
  get isZoned(): boolean {
    return this.#isZoned
  }

  get days(): Day[] {
    return [...this.#days.values()]
  }

  get times(): Set<number> {
    return this.#times
  }

  /** The weekdays that the context names, and those on which its dates fall. */
  get weekdays(): Set<number> {
    return this.#weekdays
  }

  isNamed(weekday: number): boolean {
    return this.#named.has(weekday)
  }

  find(day: Day): Day | undefined {
    return this.#byMonth.get(day.month)?.find((known) => isSameDay(day, known))
  }

  #addDay(day: Day): void {
    const key = `${day.year}-${day.month}-${day.day}`
    if (this.#days.has(key)) return
    this.#days.set(key, day)
    addTo(this.#byMonth, day.month, day)
    if (day.year && day.day) this.#weekdays.add(weekdayOf(day))
  }
}

/** The weekday, from 0 for Sunday. The 4 is there because 1 January 1970 was a Thursday. */
export const weekdayOf = (day: Day): number => (((timestampOf(day) / DAY_MS + 4) % 7) + 7) % 7
