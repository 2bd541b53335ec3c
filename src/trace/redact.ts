import { isObject, mapStrings } from '../util/json.ts'
import type { EventBody, SecretSources } from './events.ts'
import { type Pattern, Patterns, type SecretSpan } from './patterns.ts'
import { betweenPlaceholders, hasPlaceholder, Placeholders } from './placeholders.ts'
import { redactError } from './redact-error.ts'
import { secretSpans } from './secret-spans.ts'

export { hasPlaceholder, withoutNumbering } from './placeholders.ts'

/** Text to keep out of files and logs. An unset variable may stand in the list. */
export type Secret = string | RegExp | undefined

// The other fields of an event hold ids and tracegate's own words, which a broad pattern must not damage.
const CONTENT_FIELDS = new Set(
  'eval task history images text tools input output reason settings question verdict fields add response headers changes'.split(
    ' ',
  ),
)
// Object keys that look like an API's field names, in snake or camel case, are kept from broad patterns too.
const FIELD_NAME = /^[a-z_]+(?:\d{1,2}[a-z_]+)?$|^[a-z]+(?:[A-Z][a-z]+)+$/

export const isStandIn = (key: string): boolean => key.length < 8 || /^[a-z]{1,15}$/i.test(key)

/** Replaces secrets with placeholders, numbered so that different values stay different within one run. */
export class Redactor {
  /** The user's list, as it was given. */
  readonly listed: readonly Secret[]
  readonly placeholders = new Placeholders()
  readonly #keys = new Set<string>()
  readonly #patterns = new Patterns()
  /** For each secret that a string pattern matched, that pattern. The two differ where the secret was encoded. */
  readonly #literals = new Map<string, string>()

  constructor(secrets: readonly Secret[] = []) {
    this.listed = secrets
    for (const secret of secrets) if (secret) this.#patterns.add(secret)
  }

  get isEmpty(): boolean {
    return !this.#patterns.all.length
  }

  /** The user's list and then the keys, in the order in which they were added. */
  get patterns(): readonly Pattern[] {
    return this.#patterns.all
  }

  get keys(): ReadonlySet<string> {
    return this.#keys
  }

  /** Hides a key, unless it is a stand-in such as "ollama" that ordinary text could hold. */
  addKey(key: string | undefined): void {
    if (!key || isStandIn(key) || hasPlaceholder(key)) return
    this.#keys.add(key)
    this.#patterns.add(key)
  }

  text(text: string): string {
    const spans = this.#spans(text)
    return spans.length ? this.#hide(text, spans, 0, text.length) : text
  }

  /** Redacts text that arrived in pieces. A secret that spans several is hidden in the one where it starts. */
  pieces(pieces: string[]): string[] {
    const whole = pieces.join('')
    const spans = this.#spans(whole)
    if (!spans.length) return pieces
    let [end, next] = [0, 0]
    return pieces.map((piece) => {
      const [from, first] = [Math.max(end, spans[next - 1]?.end ?? 0), next]
      end += piece.length
      while ((spans[next]?.start ?? end) < end) next++
      return this.#hide(whole, spans.slice(first, next), from, end)
    })
  }

  /** Redacts JSON. Numbers are checked only in a tool's input or output: elsewhere they are counts and times. */
  value<T>(value: T, inToolData = false): T {
    if (this.isEmpty) return value
    if (typeof value === 'string') return this.text(value) as T
    if (Array.isArray(value)) return value.map((item) => this.value(item, inToolData)) as T
    if (typeof value === 'number' && inToolData) {
      const hidden = this.text(String(value))
      return (hasPlaceholder(hidden) ? hidden : value) as T
    }
    if (!isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [
        inToolData || this.#patterns.has(key) || !FIELD_NAME.test(key) ? this.text(key) : key,
        this.value(child, inToolData || (isToolData(key) && isObject(child))),
      ]),
    ) as T
  }

  event<Event extends EventBody>(event: Event): Event {
    if (this.isEmpty) return event
    const data = Object.entries(event.data).map(([field, value]) => [
      field,
      CONTENT_FIELDS.has(field) ? this.value(value, isToolData(field)) : value,
    ])
    return { ...event, data: Object.fromEntries(data) }
  }

  /** Redacts in place all that a test reporter prints of an error, such as the request that an HTTP client attaches. */
  error<Thrown>(error: Thrown): Thrown {
    return this.isEmpty ? error : redactError(error, this)
  }

  /** Returns a function that puts back the secrets met so far, and no later ones. */
  restorer(): <T>(value: T) => T {
    const placeholders = this.placeholders.copy()
    return (value) => mapStrings(value, (text) => placeholders.restore(text))
  }

  /** Puts back the secrets that this run has met. The others keep their placeholder, and their number. */
  restore<T>(value: T): T {
    return mapStrings(value, (text) => this.placeholders.restore(text))
  }

  /** Where the secrets met so far came from. */
  sources(): SecretSources {
    const sources: SecretSources = {}
    for (const [secret, number] of this.placeholders.numbers) {
      const literal = this.#literals.get(secret)
      if (literal === undefined) continue
      const source = this.#keys.has(literal) ? 'keys' : 'listed'
      sources[source] ??= []
      sources[source].push(number)
    }
    return sources
  }

  /** Finds the secrets in a text, and numbers the new ones. */
  #spans(text: string): SecretSpan[] {
    const spans: SecretSpan[] = []
    if (this.isEmpty) return spans
    betweenPlaceholders(text, (part, offset) => {
      for (const span of secretSpans(part, this.#patterns))
        spans.push({ ...span, start: span.start + offset, end: span.end + offset })
      return part
    })
    // Stored snapshots were numbered pattern by pattern, and not from left to right.
    for (const { start, end, literal } of spans.toSorted((a, b) => a.rank - b.rank)) {
      const secret = text.slice(start, end)
      this.placeholders.for(secret)
      if (literal) this.#literals.set(secret, literal)
    }
    return spans
  }

  #hide(text: string, spans: SecretSpan[], from: number, to: number): string {
    let [result, position] = ['', from]
    for (const { start, end } of spans) {
      result += text.slice(position, start) + this.placeholders.for(text.slice(start, end))
      position = end
    }
    return result + text.slice(position, to)
  }
}

const isToolData = (field: string): boolean => field === 'input' || field === 'output'
