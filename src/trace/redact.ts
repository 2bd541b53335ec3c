import { isObject, mapStrings, toJson } from '../util/json.ts'
import { everywhere } from '../util/text.ts'
import type { EventBody } from './events.ts'

/** Text to keep out of files and logs. An unset variable may stand in the list. */
export type Secret = string | RegExp | undefined

const PLACEHOLDER = /\[REDACTED(?::(\d+))?\]/g
const AROUND_PLACEHOLDERS = /(\[REDACTED(?::\d+)?\])/
// The other fields of an event hold ids and tracegate's own words, which a broad pattern must not damage.
const CONTENT_FIELDS = new Set(
  'eval task text tools input output reason settings question verdict fields add response'.split(' '),
)

export const isStandIn = (key: string): boolean => key.length < 8 || /^[a-z]{1,15}$/i.test(key)
export const hasPlaceholder = (text: string): boolean => text.includes('[REDACTED')
export const withoutNumbering = (text: string): string =>
  hasPlaceholder(text) ? text.replace(PLACEHOLDER, '[REDACTED]') : text

/** Replaces secrets with placeholders, numbered so that different values stay different within one run. */
export class Redactor {
  readonly #patterns: (string | RegExp)[] = []
  readonly #seen: (string | undefined)[] = []

  constructor(secrets: readonly Secret[] = []) {
    for (const secret of secrets) this.#add(secret)
  }

  get isEmpty(): boolean {
    return !this.#patterns.length
  }

  /** Hides a key, unless it is a stand-in such as "ollama" that ordinary text could hold. */
  addKey(key: string | undefined): void {
    if (key && !isStandIn(key)) this.#add(key)
  }

  #add(secret: Secret): void {
    if (secret instanceof RegExp) {
      this.#patterns.push(everywhere(secret))
    } else if (secret && !this.#patterns.includes(secret)) {
      this.#patterns.push(...new Set([secret, JSON.stringify(secret).slice(1, -1)]))
    }
  }

  text(text: string): string {
    let result = text
    for (const pattern of this.#patterns) {
      const hide = (part: string, index: number): string =>
        index % 2 ? part : part.replaceAll(pattern, (match) => match && this.#placeholder(match))
      result = hasPlaceholder(result) ? result.split(AROUND_PLACEHOLDERS).map(hide).join('') : hide(result, 0)
    }
    return result
  }

  /** Redacts text that arrived in pieces. A secret that spans several is hidden in the one where it starts. */
  pieces(pieces: string[]): string[] {
    const whole = pieces.join('')
    const hidden = this.text(whole)
    if (hidden === whole) return pieces
    const parts = hidden.split(AROUND_PLACEHOLDERS)
    const result = pieces.map(() => '')
    let [index, position, end] = [0, 0, pieces[0]?.length ?? 0]
    for (const [place, part] of parts.entries()) {
      const isSecret = place % 2 === 1 && !whole.startsWith(part, position)
      for (const unit of isSecret ? [part] : part.split('')) {
        while (position >= end && index < pieces.length - 1) end += pieces[++index]?.length ?? 0
        result[index] += unit
        position += isSecret ? this.restore(part).length : 1
      }
    }
    return result
  }

  /** Numbers are looked at only within a tool's input or output: elsewhere they are counts and times. */
  value<T>(value: T, inToolData = false): T {
    if (!this.#patterns.length) return value
    if (typeof value === 'string') return this.text(value) as T
    if (Array.isArray(value)) return value.map((item) => this.value(item, inToolData)) as T
    if (typeof value === 'number' && inToolData) {
      const hidden = this.text(String(value))
      return (hasPlaceholder(hidden) ? hidden : value) as T
    }
    if (!isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [
        inToolData ? this.text(key) : key,
        this.value(child, inToolData || (isToolData(key) && isObject(child))),
      ]),
    ) as T
  }

  event<Event extends EventBody>(event: Event): Event {
    if (!this.#patterns.length) return event
    const data = Object.entries(event.data).map(([field, value]) => [
      field,
      CONTENT_FIELDS.has(field) ? this.value(value, isToolData(field)) : value,
    ])
    return { ...event, data: Object.fromEntries(data) }
  }

  /** Redacts in place all that a test reporter prints of an error, such as the request that an HTTP client attaches. */
  error<Thrown>(error: Thrown): Thrown {
    if (!this.#patterns.length) return error
    if (!isObject(error)) return this.value(error)
    for (const field of new Set(['message', 'stack', ...Object.keys(error)])) {
      const shown = JSON.stringify(toJson(error[field]))
      if (field !== 'cause' && this.text(shown) !== shown)
        Reflect.set(error, field, this.value(JSON.parse(shown)))
    }
    if (error.cause !== error) this.error(error.cause)
    return error
  }

  /** Returns a function that puts back the secrets met so far, and no later ones. */
  restorer(): <T>(value: T) => T {
    const seen = [...this.#seen]
    return (value) =>
      mapStrings(value, (text) =>
        text.replace(PLACEHOLDER, (placeholder, number = '1') => seen[number - 1] ?? placeholder),
      )
  }

  /** Puts back the secrets that this run has met. The others keep their placeholder, and their number. */
  restore<T>(value: T): T {
    return mapStrings(value, (text) =>
      text.replace(PLACEHOLDER, (placeholder, number = '1') => {
        if (Number(number) === this.#seen.length + 1) this.#seen.push(undefined)
        return this.#seen[Number(number) - 1] ?? placeholder
      }),
    )
  }

  #placeholder(secret: string): string {
    const number = this.#seen.indexOf(secret) + 1 || this.#seen.push(secret)
    return number === 1 ? '[REDACTED]' : `[REDACTED:${number}]`
  }
}

const isToolData = (field: string): boolean => field === 'input' || field === 'output'
