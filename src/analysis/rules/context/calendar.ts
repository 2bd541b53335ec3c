import { withoutEscapes } from '../reading/words.ts'
import { DAY_MINUTES, type Day, datesIn, dayOf, timesIn } from '../values/moments.ts'
import { english } from '../wording/en/index.ts'
import { wordingOrUsual } from '../wording/languages.ts'

const EPOCH = /(?<![\w.])([12]\d{9})(?:\d{3})?(?!\w)/g

/** The dates and times in the sources, in any format. */
export class Calendar {
  /** The oldest first. */
  readonly days: Day[] = []
  /** In minutes after midnight, the oldest first. */
  readonly times: number[] = []
  readonly #keys = new Set<string | number>()

  read(raw: string): void {
    const text = withoutEscapes(raw)
    for (const language of new Set([english, wordingOrUsual(text)])) {
      for (const { readings } of datesIn(text, language)) for (const day of readings) this.#addDay(day)
      for (const { readings } of timesIn(text, language)) for (const time of readings) this.#addTime(time)
    }
    for (const [, seconds] of text.matchAll(EPOCH)) {
      this.#addDay(dayOf(Number(seconds) * 1000))
      this.#addTime(Math.floor(Number(seconds) / 60) % DAY_MINUTES)
    }
  }

  /** The day matches even if it, or the source's date, has no year. */
  hasDay({ year, month, day }: Day): boolean {
    return [year ?? 'any', undefined].some((own) => this.#keys.has(`${own}-${month}-${day}`))
  }

  hasTime(minutes: number): boolean {
    return this.#keys.has(minutes)
  }

  #addDay(date: Day): void {
    const { year, month, day } = date
    if (this.#keys.has(`${year}-${month}-${day}`)) return
    this.days.push(date)
    for (const own of [year, 'any']) this.#keys.add(`${own}-${month}-${day}`).add(`${own}-${month}-undefined`)
  }

  #addTime(minutes: number): void {
    if (this.#keys.size < this.#keys.add(minutes).size) this.times.push(minutes)
  }
}
