import { isObject, isPlainObject, type JsonObject, mapStrings } from '../util/json.ts'
import type { EventBody, EventName, SecretSources } from './events.ts'
import { type Pattern, Patterns, type SecretSpan } from './patterns.ts'
import { betweenPlaceholders, hasPlaceholder, Placeholders } from './placeholders.ts'
import { IN_TEST, NoRecognizer, RECOGNIZED, Recognizer } from './recognizer.ts'
import { merged, secretSpans } from './secret-spans.ts'

export { hasPlaceholder, withoutNumbering } from './placeholders.ts'

/** Text to keep out of files and logs. The list may hold an unset variable. */
export type Secret = string | RegExp | undefined

// Only these fields are redacted. The others have ids and tracegate's own words, which a broad pattern could damage.
const CONTENT_FIELDS = new Set(
  'eval task history images text tools input output reason settings question verdict fields add response headers changes echo volatile'.split(
    ' ',
  ),
)
// Object keys that look like API field names, in snake or camel case, are also protected from broad patterns.
const FIELD_NAME = /^[a-z_]+(?:\d{1,2}[a-z_]+)?$|^[a-z]+(?:[A-Z][a-z]+)+$/
const SOURCES = ['keys', 'listed', 'found'] as const
const FROM_MODEL = new Set<EventName>(['thinking', 'text', 'tool.call', 'user.simulated'])

export const isDummyKey = (key: string): boolean => key.length < 8 || /^[a-z]{1,15}$/i.test(key)

/** Replaces secrets with placeholders, numbered so that different values stay different within one run. */
export class Redactor {
  /** The user's list, as it was given. */
  readonly listed: readonly Secret[]
  readonly recognizer: Recognizer
  readonly placeholders: Placeholders
  #keys = new Set<string>()
  #patterns = new Patterns()
  /** For each secret that has been met, the last match of it. */
  readonly #matches = new Map<string, SecretSpan>()
  /** The recording's placeholders whose values came from the machine's settings, and so may differ on this machine. */
  readonly configured = new Set<number>()
  #foundInRecording: number[] | undefined

  constructor(
    secrets: readonly Secret[] = [],
    recognizer = new Recognizer(),
    placeholders = new Placeholders(),
  ) {
    this.listed = secrets
    this.recognizer = recognizer
    this.placeholders = placeholders
    for (const secret of secrets) if (secret) this.#patterns.add(secret)
  }

  /** How many secrets it looks for. When this grows, text that was redacted earlier may hold one. */
  get size(): number {
    return this.#patterns.all.length + this.recognizer.known.all.length
  }

  /** The user's list and then the keys, in the order in which they were added. */
  get patterns(): readonly Pattern[] {
    return this.#patterns.all
  }

  get keys(): ReadonlySet<string> {
    return this.#keys
  }

  /** A redactor with the same numbering, which hides only the user's list and the keys. */
  get listedOnly(): Redactor {
    return new Redactor(this.patterns, new NoRecognizer(), this.placeholders)
  }

  /** A redactor that hides what this one does, for reading an old recording beside the run's own. */
  reader(): Redactor {
    const reader = new Redactor(this.listed, this.recognizer, this.placeholders.reader())
    reader.#keys = this.#keys
    reader.#patterns = this.#patterns
    return reader
  }

  /** The numbers of the trace's placeholders whose secrets were recognized, and not listed. */
  get found(): number[] {
    return this.#foundInRecording ?? this.#numbersOf('found')
  }

  /** Hides a key, unless it is a placeholder such as "ollama" that ordinary text could hold. */
  addKey(key: string | undefined): void {
    if (!key || isDummyKey(key) || hasPlaceholder(key)) return
    this.#keys.add(key)
    this.#patterns.add(key)
    this.recognizer.onSecret?.(key)
  }

  /** `name` is that of the field that holds the text, which may say that it is a secret. */
  text(text: string, name?: string): string {
    const spans = this.#spans(text, name)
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
    const { size } = this
    const hidden = this.#value(value, inToolData)
    // A later field may show that something in an earlier one is a secret.
    return (this.size > size ? this.#value(hidden, inToolData) : hidden) as T
  }

  /** Tells the recognizer what a model wrote in an event, if anything. */
  hear({ name, data }: EventBody): void {
    if (FROM_MODEL.has(name)) this.recognizer.hear(data)
  }

  event<Event extends EventBody>(event: Event): Event {
    this.hear(event)
    const data = Object.entries(event.data).map(([field, value]) => [
      field,
      CONTENT_FIELDS.has(field) ? this.value(value, isToolData(field)) : value,
    ])
    return { ...event, data: Object.fromEntries(data) }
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

  /** Restores only the secrets in `found`, if this run knows them. */
  withFound<T>(value: T): T {
    const found = new Set(this.found)
    return mapStrings(value, (text) => this.placeholders.reveal(text, (number) => found.has(number)))
  }

  /** Where the secrets met so far came from. */
  sources(): SecretSources {
    const { numbers } = this.placeholders
    if (!numbers.size) return {}
    const known = this.#origins()
    const origins = [...numbers].flatMap(([secret, number]) =>
      known.has(secret) ? [[number, known.get(secret)]] : [],
    )
    const lists = SOURCES.map((source) => [source, this.#numbersOf(source)] as const)
    return {
      ...Object.fromEntries(lists.filter(([, list]) => list.length)),
      ...(origins.length > 0 && { origins: Object.fromEntries(origins) }),
    }
  }

  #numbersOf(source: (typeof SOURCES)[number]): number[] {
    return [...this.placeholders.numbers].flatMap(([secret, number]) => {
      const { rank, literal = '' } = this.#matches.get(secret) ?? {}
      const own = this.#keys.has(literal) ? 'keys' : literal ? 'listed' : rank === RECOGNIZED && 'found'
      return own === source ? number : []
    })
  }

  /** Loads a recording's placeholder sources, and matches them with this run's secrets. */
  resume({ found, origins }: SecretSources): void {
    this.#foundInRecording = Array.isArray(found) ? found : []
    if (!origins) return
    const secrets = new Map(Array.from(this.#origins(), ([secret, origin]) => [origin, secret]))
    for (const [number, origin] of Object.entries(origins)) {
      if (secrets.get(origin)) this.placeholders.assign(Number(number), secrets.get(origin))
      if (!origin.startsWith(IN_TEST)) this.configured.add(Number(number))
    }
  }

  /** Maps each secret to a name that a later run can find its own value by. */
  #origins(): Map<string, string> {
    // The list's length is part of the name, since a new entry may move the others.
    const listed = this.listed.flatMap((secret, index): [string, string][] =>
      typeof secret === 'string' ? [[secret, `redact ${index + 1} of ${this.listed.length}`]] : [],
    )
    return new Map([...this.recognizer.origins(), ...listed])
  }

  #value(value: unknown, inToolData: boolean, name?: string): unknown {
    if (typeof value === 'string') return this.text(value, name)
    if (Array.isArray(value)) return value.map((item) => this.#value(item, inToolData, name))
    if (typeof value === 'number' && inToolData && this.size) {
      const hidden = this.text(String(value))
      return hasPlaceholder(hidden) ? hidden : value
    }
    if (!isPlainObject(value)) return value
    // Every field of every snapshot passes here, and this is several times as fast as `Object.fromEntries`.
    const copy: Record<string, unknown> = {}
    for (const key of Object.keys(value)) {
      const shown = this.#isFieldName(key, inToolData) ? key : this.text(key)
      const child = value[key]
      const hidden = this.#value(
        child,
        inToolData || (isToolData(key) && isObject(child)),
        nameOf(value, key),
      )
      if (shown === '__proto__')
        Object.defineProperty(copy, shown, {
          value: hidden,
          enumerable: true,
          writable: true,
          configurable: true,
        })
      else copy[shown] = hidden
    }
    return copy
  }

  #isFieldName(key: string, inToolData: boolean): boolean {
    if (this.size && (inToolData || this.#patterns.has(key))) return false
    return FIELD_NAME.test(key)
  }

  /** Finds the secrets in a text, and numbers the new ones. */
  #spans(text: string, name?: string): SecretSpan[] {
    const spans: SecretSpan[] = []
    if (!this.size && !this.recognizer.mayFind(text, name)) return spans
    betweenPlaceholders(text, (part, offset) => {
      const recognized = this.recognizer.spans(part, part === text ? name : undefined)
      const listed = this.#patterns.all.length ? secretSpans(part, this.#patterns) : []
      for (const span of merged(listed.concat(recognized)))
        spans.push({ ...span, start: span.start + offset, end: span.end + offset })
      return part
    })
    // Stored snapshots were numbered pattern by pattern, and not from left to right.
    for (const span of spans.toSorted((a, b) => a.rank - b.rank)) {
      const secret = text.slice(span.start, span.end)
      this.placeholders.for(secret)
      this.#matches.set(secret, span)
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

/** The name that says what a field holds. Variables are listed as `{ name, value }`, and a login is `{ user, pass }`. */
function nameOf({ name, user }: JsonObject, key: string): string {
  if (key === 'value' && typeof name === 'string') return name
  return key === 'pass' && user !== undefined ? 'password' : key
}
