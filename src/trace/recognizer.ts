import { digest } from '../util/digest.ts'
import { isObject } from '../util/json.ts'
import { oncePerText } from '../util/once.ts'
import { namesCredential, placeOfField } from './credential-names.ts'
import { isDistinctive, isSecret } from './credential-values.ts'
import { credentialsIn, type Sighting } from './credentials-in-text.ts'
import { Patterns, type SecretSpan } from './patterns.ts'
import { hasPlaceholder } from './placeholders.ts'
import { secretSpans, throughEscapes } from './secret-spans.ts'

/** The rank of a recognized secret. It sorts after every listed secret. */
export const RECOGNIZED = Number.MAX_SAFE_INTEGER

/** Every form that `credentialsIn` knows holds one of these, escaped or not. Most text holds none. */
const CLUE =
  /key|token|secret|pass|pw|curl|sess|sid=|auth|credential|sig|jwt|hmac|appid|bearer|hooks|@|%40|[a-z\d][-_.:][\w-]{16}|AIza|A[KS]IA|dapi|eyJ/i
const ADDRESS_VARIABLE = /(?:URL|URI|DSN|PROXY|CONNECTION(?:_?STRING)?|WEBHOOK)$/i

const spanOf = ({ start, end }: Sighting): SecretSpan => ({ start, end, rank: RECOGNIZED })

/** Cached, because runs share their prompts and tools, and a replay sees each text twice. */
const hasCredentials = oncePerText(
  (text) => throughEscapes(text, (layer) => credentialsIn(layer).map(spanOf)).length > 0,
)
const mayHoldSecret = (text: string): boolean => CLUE.test(text) && hasCredentials(text)

const mayBeSecret = oncePerText(
  (name) => ADDRESS_VARIABLE.test(name) || namesCredential(name, 'variable'),
  1000,
)

type Variables = Record<string, string | undefined>

export const IN_TEST = 'test '

const wordsIn = oncePerText((text): [string, string][] =>
  (text.match(/[^\s"'`]{6,}/g) ?? [])
    .flatMap((word) => [word, word.replace(/[.,;:)]+$/, '')])
    .map((word) => [word, IN_TEST + digest(word, 8)]),
)

/** Finds the secrets that nobody listed: by their shape, by their name, or as the value of a secret variable. */
export class Recognizer {
  /** The secrets that are hidden wherever they occur, once they have been seen. */
  readonly known = new Patterns()
  /** The text of the test, such as its source and its expected answer. */
  testText: (() => string[]) | undefined
  readonly #variables: Variables[] = []
  readonly #seen = new Set<string>()
  readonly #madeUp = new Set<string>()
  readonly onSecret: ((secret: string) => void) | undefined

  constructor(onSecret?: (secret: string) => void) {
    this.onSecret = onSecret
  }

  add(secret: string): void {
    if (this.#seen.has(secret)) return
    this.#seen.add(secret)
    if (!isDistinctive(secret)) return
    this.known.add(secret)
    this.onSecret?.(secret)
  }

  addVariables(variables: Variables): void {
    this.#variables.push(variables)
    for (const name of Object.keys(variables)) {
      const value = mayBeSecret(name) && variables[name]?.trim()
      if (!value) continue
      // An address with a login is hidden whole, since another machine has another address, or none.
      const holdsSecret = this.#sightings(value).length > 0
      if (holdsSecret || isSecret(name, value, 'variable') || isWebhook(name, value)) this.add(value)
    }
  }

  /**
   * Maps each value to a name that a later run can find it by. The name is its environment variable or, if the test
   * contains the value, its digest.
   */
  origins(): Map<string, string> {
    const named = this.#variables.flatMap((variables) =>
      Object.entries(variables).map(([name, value = '']): [string, string] => [value.trim(), name]),
    )
    return new Map([...(this.testText?.() ?? []).flatMap(wordsIn), ...named])
  }

  /** Whether a model wrote this value, and nothing had shown it to be a secret. */
  isMadeUp(value: string): boolean {
    return this.#madeUp.has(value) && !this.#seen.has(value)
  }

  /** A quick pre-check for whether a text may contain a secret that is not known yet. */
  mayFind(text: string, name?: string): boolean {
    return (
      mayHoldSecret(text) || hasPlaceholder(text) || Boolean(name && isSecret(name, text, placeOfField(name)))
    )
  }

  /** Where the secrets in a text are, in no order. `name` is that of the field that holds the text. */
  spans(text: string, name?: string): SecretSpan[] {
    const spans = this.#sightings(text, name)
    if (!this.known.all.length) return spans
    return spans.concat(secretSpans(text, this.known).map(spanOf))
  }

  /**
   * Records what a model wrote. A password that the model made up is not redacted, because a replay must pass it to the
   * agent's tools.
   */
  hear(value: unknown, name?: string): void {
    if (typeof value === 'string') {
      this.#madeUp.add(value)
      if (this.mayFind(value, name)) this.#sightings(value, name, true)
    } else if (Array.isArray(value)) for (const item of value) this.hear(item)
    else if (isObject(value)) for (const [key, child] of Object.entries(value)) this.hear(child, key)
  }

  #sightings(text: string, name?: string, isFromModel = false): SecretSpan[] {
    const accepts = (secret: string, isByName = false): boolean => {
      if (isByName && isFromModel) this.#madeUp.add(secret)
      if (isByName && this.isMadeUp(secret)) return false
      this.add(secret)
      return true
    }
    const find = (layer: string): SecretSpan[] =>
      credentialsIn(layer).flatMap((found) =>
        accepts(layer.slice(found.start, found.end), found.isByName) ? spanOf(found) : [],
      )
    const spans = mayHoldSecret(text) ? throughEscapes(text, find) : []
    if (name && isSecret(name, text, placeOfField(name)) && accepts(text, true))
      spans.push(spanOf({ start: 0, end: text.length }))
    return spans
  }
}

/** Finds nothing. */
export class NoRecognizer extends Recognizer {
  override spans(): SecretSpan[] {
    return []
  }
}

const isWebhook = (name: string, value: string): boolean =>
  /WEBHOOK/i.test(name) && /^https?:.*\/(?=[\w-]*\d)[\w-]{16,}/.test(value)
