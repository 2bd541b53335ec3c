import { PLACEHOLDER_KEY } from '../../providers/env.ts'
import { namesCredential } from '../../trace/credential-names.ts'
import type { SecretSources } from '../../trace/events.ts'
import { hasPlaceholder, numbersIn, withoutNumbering } from '../../trace/placeholders.ts'
import { Redactor } from '../../trace/redact.ts'
import { addTo } from '../../util/group-by.ts'
import {
  canonicalJson,
  isLongInteger,
  isObject,
  type JsonObject,
  mapStrings,
  mayHoldLongInteger,
  tryParseJson,
} from '../../util/json.ts'
import { everywhere, withLineFeeds } from '../../util/text.ts'
import type { Difference } from './difference.ts'
import { fallbackRule, type MayReplace } from './fallbacks.ts'
import type { VolatileValues } from './volatile.ts'

/** Hides a value that changes from run to run: a pattern to blank out, or a function that rewrites text. */
export type Normalizer = RegExp | ((text: string) => string)

/** A recorded placeholder's number, and the current value in its place: another placeholder's number, or text. */
type Pair = [recorded: number, fresh: number | string]

const HIDDEN = '[REDACTED]'

const isOwnValue = (text: string): boolean =>
  !hasPlaceholder(text) && !['', 'undefined', 'null', PLACEHOLDER_KEY].includes(text)

/** Decides whether a recorded value and the current one are the same. */
export class Comparer {
  readonly #normalizers: ((text: string) => string)[]
  readonly #redactor: Redactor
  readonly #mayReplace: MayReplace
  /** Undefined if the recording has no volatile values and this run is not looking for any. */
  readonly volatile: VolatileValues | undefined

  /** `redactor` must be the one that redacted the current values. */
  constructor(
    normalizers: readonly Normalizer[] = [],
    redactor = new Redactor(),
    sources: SecretSources = {},
    volatile?: VolatileValues,
  ) {
    this.#normalizers = normalizers.map((normalizer) => {
      if (typeof normalizer === 'function') return normalizer
      const pattern = everywhere(normalizer)
      return (text) => text.replace(pattern, '[normalized]')
    })
    this.#redactor = redactor
    this.#mayReplace = fallbackRule(redactor, sources)
    this.volatile = volatile
  }

  /** The form in which values are compared and their difference is shown. */
  view(value: unknown): string {
    if (value === undefined) return ''
    const normalized = this.#normalized(value)
    return typeof normalized === 'string' ? normalized : canonicalJson(normalized, 2)
  }

  /** Whether the values match. A match also pairs recorded placeholders and volatile values with current ones. */
  same(recorded: unknown, fresh: unknown): boolean {
    return this.#same(recorded, this.#reconciled(recorded, fresh))
  }

  /** Compares two lists item by item, and stops at the first difference. */
  sameItems(recorded: unknown[], fresh: unknown[]): boolean {
    return recorded.length === fresh.length && recorded.every((item, index) => this.same(item, fresh[index]))
  }

  /** Like `same`, but returns the difference. `what` names the value in its summary. */
  difference(what: string, recorded: unknown, given: unknown): Difference | undefined {
    const fresh = this.#reconciled(recorded, given)
    if (this.#same(recorded, fresh)) return undefined
    return { summary: `${what} changed`, before: this.view(recorded), after: this.view(fresh) }
  }

  /** The matching candidate that needs the fewest new pairs of volatile values. The first wins a tie. */
  best<Candidate>(
    candidates: Iterable<Candidate>,
    matches: (candidate: Candidate) => boolean,
  ): Candidate | undefined {
    let best: { candidate: Candidate; pairs: number } | undefined
    for (const candidate of candidates) {
      if (!this.volatile) {
        if (matches(candidate)) return candidate
        continue
      }
      const { result, pairs } = this.volatile.tried(() => matches(candidate))
      if (result && pairs < (best?.pairs ?? Infinity)) best = { candidate, pairs }
      if (best?.pairs === 0) break
    }
    return best && matches(best.candidate) ? best.candidate : undefined
  }

  #reconciled(recorded: unknown, fresh: unknown): unknown {
    const normalize = this.#normalizers.length ? (text: string): string => this.#text(text) : undefined
    return this.volatile ? this.volatile.reconcile(recorded, fresh, normalize) : fresh
  }

  #same(recorded: unknown, fresh: unknown): boolean {
    const [before = '', after = ''] = [JSON.stringify(recorded), JSON.stringify(fresh)]
    if (!hasPlaceholder(before) && !hasPlaceholder(after))
      return (
        before === after ||
        this.view(recorded) === this.view(fresh) ||
        (mayHoldLongInteger(after) && this.#align(recorded, fresh))
      )
    if (this.#align(recorded, fresh) || this.view(recorded) === this.view(fresh)) return true
    // This run may redact a credential that the recording still had in plain text at this point.
    const { keys, placeholders } = this.#redactor
    if (!hasPlaceholder(after) || !keys.size) return false
    const isInRecording = (secret: string): boolean => keys.has(secret) && before.includes(secret)
    return this.#align(
      recorded,
      mapStrings(fresh, (text) => placeholders.undo(text, isInRecording)),
    )
  }

  #align(recorded: unknown, fresh: unknown): boolean {
    const pairs: Pair[] = []
    if (!this.#matches(recorded, fresh, pairs)) return false
    const { placeholders } = this.#redactor
    for (const [number, current] of pairs) {
      if (typeof current === 'number') placeholders.align(number, current)
      // The text is this machine's fallback for a recognized secret, or the secret itself, not yet recognized.
      else if (this.#redactor.found.includes(number) && isOwnValue(current))
        placeholders.assign(number, current)
      else placeholders.assign(number, undefined)
    }
    return true
  }

  #matches(recorded: unknown, fresh: unknown, pairs: Pair[]): boolean {
    if (typeof recorded === 'string' && typeof fresh === 'string')
      return this.#matchesText(recorded, fresh, pairs) || this.#matchesAsJson(recorded, fresh, pairs)
    if (Array.isArray(recorded) && Array.isArray(fresh)) {
      return (
        recorded.length === fresh.length &&
        recorded.every((item, index) => this.#matches(item, fresh[index], pairs))
      )
    }
    if (fresh === null && this.#mayBeUnset(recorded)) return true
    // A long integer that was stored as a number has been rounded.
    if (typeof recorded === 'number' && isLongInteger(fresh)) return recorded === Number(fresh)
    if (!isObject(recorded) || !isObject(fresh)) return recorded === fresh
    const unset = Object.keys(recorded).filter(
      (name) =>
        (fresh[name] ?? null) === null && !hasPlaceholder(name) && this.#mayBeUnset(recorded[name], name),
    )
    const current = { ...fresh, ...Object.fromEntries(unset.map((name) => [name, ''])) }
    return this.#matches(this.#entries(recorded, current), this.#entries(current, recorded), pairs)
  }

  /** Compares JSON text, such as a tool's result, as parsed values, so that an unset secret's field may be missing. */
  #matchesAsJson(recorded: string, fresh: string, pairs: Pair[]): boolean {
    const parsed = hasPlaceholder(recorded) && /^[[{]/.test(recorded) && tryParseJson(recorded)
    return Boolean(parsed) && this.#matches(parsed, tryParseJson(fresh), pairs)
  }

  /** Whether a recorded value is just a secret that may be unset here. JSON drops unset fields. */
  #mayBeUnset(value: unknown, name = ''): boolean {
    if (typeof value !== 'string' || withoutNumbering(value) !== HIDDEN) return false
    const [number = 1] = numbersIn(value)
    const isSetting = this.#redactor.configured.has(number) || namesCredential(name, 'body') !== 'maybe'
    return isSetting && this.#mayReplace('', number)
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
    const current = this.#text(fresh)
    if (!current.startsWith(first)) return false
    // If a normalizer removed some placeholders, the numbers of the remaining ones are unknown.
    const numbered = (text: string, count: number): number[] => {
      const numbers = numbersIn(text)
      return numbers.length === count ? numbers : []
    }
    const recordedNumbers = numbered(recorded, rest.length)
    const freshNumbers = numbered(fresh, current.split(HIDDEN).length - 1)
    let [position, passed] = [first.length, 0]
    for (const [index, part] of rest.entries()) {
      const number = recordedNumbers[index]
      const known = [HIDDEN, PLACEHOLDER_KEY].find((text) => current.startsWith(text + part, position))
      let end = position + (known?.length ?? 0)
      if (!known) {
        end = index === rest.length - 1 ? current.length - part.length : current.indexOf(part, position)
        if (end < position || !current.startsWith(part, end)) return false
        if (!this.#mayReplace(current.slice(position, end), number)) return false
      }
      const text = current.slice(position, end)
      const inItsPlace = known === HIDDEN ? freshNumbers[passed] : text
      if (number && inItsPlace !== undefined) pairs.push([number, inItsPlace])
      passed += text.split(HIDDEN).length - 1
      position = end + part.length
    }
    return position === current.length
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
      else addTo(hidden, name, normalized)
    }
    for (const [name, children] of hidden)
      entries.push([name, children.map((child) => canonicalJson(child)).sort()])
    return Object.fromEntries(entries)
  }
}
