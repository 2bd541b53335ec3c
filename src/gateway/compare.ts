import { PLACEHOLDER_KEY } from '../providers/env.ts'
import type { SecretSources } from '../trace/events.ts'
import { hasPlaceholder, numbersIn, withoutNumbering } from '../trace/placeholders.ts'
import { Redactor } from '../trace/redact.ts'
import { canonicalJson, isObject, type JsonObject } from '../util/json.ts'
import { isLongInteger, mayHoldLongInteger } from '../util/long-integers.ts'
import { everywhere, withLineFeeds } from '../util/text.ts'
import { inFormat1Redaction } from './format-1-redaction.ts'
import { type MayStandIn, standInRule } from './stand-ins.ts'

/** Hides a value that changes from run to run: a pattern to blank out, or a function that rewrites text. */
export type Normalizer = RegExp | ((text: string) => string)

/** The number of a recorded placeholder, and that of today's in the same place, if there is one. */
type Pair = [recorded: number, fresh: number | undefined]

const HIDDEN = '[REDACTED]'

/** Decides whether a recorded value and today's are the same. */
export class Comparer {
  readonly #normalizers: ((text: string) => string)[]
  readonly #redactor: Redactor
  readonly #mayStandIn: MayStandIn
  readonly #isFormat1: boolean

  /** `redactor` is the one that today's values went through. A recording in format 1 has no `sources`. */
  constructor(normalizers: readonly Normalizer[] = [], redactor = new Redactor(), sources?: SecretSources) {
    this.#normalizers = normalizers.map((normalizer) => {
      if (typeof normalizer === 'function') return normalizer
      const pattern = everywhere(normalizer)
      return (text) => text.replace(pattern, '[normalized]')
    })
    this.#redactor = redactor
    this.#mayStandIn = standInRule(redactor.listed, sources)
    this.#isFormat1 = !sources
  }

  /** The form in which values are compared and their difference is shown. */
  view(value: unknown): string {
    if (value === undefined) return ''
    const normalized = this.#normalized(value)
    return typeof normalized === 'string' ? normalized : canonicalJson(normalized, 2)
  }

  /** Whether the values match. If so, the redactor learns which secret each recorded placeholder stands for. */
  same(recorded: unknown, fresh: unknown): boolean {
    const [before = '', after = ''] = [JSON.stringify(recorded), JSON.stringify(fresh)]
    if (!hasPlaceholder(before) && !hasPlaceholder(after))
      return (
        before === after ||
        this.view(recorded) === this.view(fresh) ||
        (this.#isFormat1 && mayHoldLongInteger(after) && this.#align(recorded, fresh))
      )
    if (this.#align(recorded, fresh) || this.view(recorded) === this.view(fresh)) return true
    // Not only for format 1: the replay may already hide a credential that the recording learned of only later.
    if (!hasPlaceholder(after) || !(this.#isFormat1 || this.#redactor.keys.size)) return false
    return this.#align(...inFormat1Redaction(recorded, fresh, this.#redactor))
  }

  #align(recorded: unknown, fresh: unknown): boolean {
    const pairs: Pair[] = []
    if (!this.#matches(recorded, fresh, pairs)) return false
    for (const pair of pairs) this.#redactor.placeholders.align(...pair)
    return true
  }

  #matches(recorded: unknown, fresh: unknown, pairs: Pair[]): boolean {
    if (typeof recorded === 'string' && typeof fresh === 'string')
      return this.#matchesText(recorded, fresh, pairs)
    if (Array.isArray(recorded) && Array.isArray(fresh)) {
      return (
        recorded.length === fresh.length &&
        recorded.every((item, index) => this.#matches(item, fresh[index], pairs))
      )
    }
    // Format 1 rounded the integers that are now kept as their digits.
    if (this.#isFormat1 && isLongInteger(fresh)) return recorded === Number(fresh)
    if (!isObject(recorded) || !isObject(fresh)) return recorded === fresh
    return this.#matches(this.#entries(recorded, fresh), this.#entries(fresh, recorded), pairs)
  }

  /** Entries ordered to line up with `other`'s: the shared keys with no placeholder, sorted, and then the rest. */
  #entries(object: JsonObject, other: JsonObject): [string, unknown][] {
    const entries = Object.entries(object).filter(([, child]) => child !== undefined)
    const isShared = ([name]: [string, unknown]): boolean =>
      !hasPlaceholder(name) && Object.hasOwn(other, name)
    return [
      ...entries.filter(isShared).sort(([a], [b]) => (a < b ? -1 : 1)),
      ...entries.filter((entry) => !isShared(entry)),
    ]
  }

  #matchesText(recorded: string, fresh: string, pairs: Pair[]): boolean {
    if (recorded === fresh && !hasPlaceholder(recorded)) return true
    const [first = '', ...rest] = this.#text(recorded).split(HIDDEN)
    const today = this.#text(fresh)
    if (!today.startsWith(first)) return false
    // If a normalizer removed some placeholders, the numbers of the remaining ones are unknown.
    const numbered = (text: string, count: number): number[] => {
      const numbers = numbersIn(text)
      return numbers.length === count ? numbers : []
    }
    const recordedNumbers = numbered(recorded, rest.length)
    const freshNumbers = numbered(fresh, today.split(HIDDEN).length - 1)
    let [position, passed] = [first.length, 0]
    for (const [index, part] of rest.entries()) {
      const number = recordedNumbers[index]
      const known = [HIDDEN, PLACEHOLDER_KEY].find((text) => today.startsWith(text + part, position))
      let end = position + (known?.length ?? 0)
      if (!known) {
        end = index === rest.length - 1 ? today.length - part.length : today.indexOf(part, position)
        if (end < position || !today.startsWith(part, end)) return false
        if (!this.#mayStandIn(today.slice(position, end), number)) return false
      }
      const freshNumber = known === HIDDEN ? freshNumbers[passed++] : undefined
      if (number && (freshNumber || known !== HIDDEN)) pairs.push([number, freshNumber])
      position = end + part.length
    }
    return position === today.length
  }

  #text(text: string): string {
    return this.#normalizers.reduce(
      (sofar, normalize) => normalize(sofar),
      // `replaceAll` handles the escaped line endings of JSON that is itself held in a string.
      withoutNumbering(withLineFeeds(text)).replaceAll('\\r\\n', '\\n'),
    )
  }

  #normalized(value: unknown): unknown {
    if (typeof value === 'string') return this.#text(value)
    if (Array.isArray(value)) return value.map((item) => this.#normalized(item))
    if (!isObject(value)) return value
    const entries: [string, unknown][] = []
    // Redacted keys collide once their numbers are gone, so their values are listed: overwriting could hide a change.
    const hidden = new Map<string, unknown[]>()
    for (const [key, child] of Object.entries(value)) {
      const [name, normalized] = [this.#text(key), this.#normalized(child)]
      if (!hasPlaceholder(name)) entries.push([name, normalized])
      else if (!hidden.get(name)?.push(normalized)) hidden.set(name, [normalized])
    }
    for (const [name, children] of hidden)
      entries.push([name, children.map((child) => canonicalJson(child)).sort()])
    return Object.fromEntries(entries)
  }
}
