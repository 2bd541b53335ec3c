const PLACEHOLDER = /\[REDACTED(?::(\d+))?\]/g
const AROUND_PLACEHOLDERS = /(\[REDACTED(?::\d+)?\])/

export const hasPlaceholder = (text: string): boolean => text.includes('[REDACTED')

export const withoutNumbering = (text: string): string =>
  hasPlaceholder(text) ? text.replace(PLACEHOLDER, '[REDACTED]') : text

/** The number of each placeholder in a text, in order. */
export const numbersIn = (text: string): number[] =>
  Array.from(text.matchAll(PLACEHOLDER), ([, number = '1']) => Number(number))

/** Changes the text between placeholders. `offset` is where a part starts. */
export function betweenPlaceholders(text: string, change: (part: string, offset: number) => string): string {
  if (!hasPlaceholder(text)) return change(text, 0)
  let offset = 0
  return text
    .split(AROUND_PLACEHOLDERS)
    .map((part, index) => {
      offset += part.length
      return index % 2 ? part : change(part, offset - part.length)
    })
    .join('')
}

/** Which secret each placeholder of one run stands for. */
export class Placeholders {
  #secrets: (string | undefined)[] = []
  #numbers = new Map<string, number>()
  /** This run's secret for each number in the recording. A replay may meet secrets in another order, or lack some. */
  #recorded = new Map<number, string | undefined>()
  #aligned = new Set<string>()
  #leftInPlace = new Set<number>()
  #isReader = false

  /** New secrets get the numbers after `taken`. */
  constructor(taken = 0) {
    this.#secrets.length = taken
  }

  /** Each secret that has been met, with its number. */
  get numbers(): ReadonlyMap<string, number> {
    return this.#numbers
  }

  for(secret: string): string {
    let number = this.#numbers.get(secret)
    if (!number) {
      number = this.#secrets.push(secret)
      this.#numbers.set(secret, number)
    }
    return number === 1 ? '[REDACTED]' : `[REDACTED:${number}]`
  }

  /** Notes that placeholder `recorded` matches this run's placeholder `fresh`. */
  align(recorded: number, fresh: number): void {
    // Skip a recorded placeholder that could not be restored, and that the agent sent back unchanged.
    if (recorded === fresh && this.#leftInPlace.has(recorded)) return
    this.assign(recorded, this.#secrets[fresh - 1])
  }

  /** Notes what the recording's placeholder stands for in this run. */
  assign(recorded: number, secret: string | undefined): void {
    this.#recorded.set(recorded, secret)
    if (secret !== undefined) this.#aligned.add(secret)
  }

  /** Reverses this run's redaction of a text, for the secrets that `isShown` accepts. */
  undo(text: string, isShown: (secret: string) => boolean = () => true): string {
    return text.replace(PLACEHOLDER, (placeholder, number = '1') => {
      const secret = this.#secrets[number - 1]
      return secret !== undefined && isShown(secret) ? secret : placeholder
    })
  }

  /** Puts the secrets back into a recorded text. The unknown ones keep their placeholder, and their number. */
  restore(text: string): string {
    if (this.#isReader) return this.reveal(text)
    return text.replace(PLACEHOLDER, (placeholder, digits = '1') => {
      const number = Number(digits)
      if (number === this.#secrets.length + 1) this.#secrets.push(undefined)
      const secret = this.#recordedSecret(number)
      if (secret === undefined) this.#leftInPlace.add(number)
      return secret ?? placeholder
    })
  }

  /** Like `restore`, for the numbers that `isShown` picks, and with no effect on later numbering. */
  reveal(text: string, isShown: (number: number) => boolean = () => true): string {
    return text.replace(PLACEHOLDER, (placeholder, digits = '1') =>
      isShown(Number(digits)) ? (this.#recordedSecret(Number(digits)) ?? placeholder) : placeholder,
    )
  }

  copy(): Placeholders {
    const copy = new Placeholders()
    copy.#secrets = [...this.#secrets]
    copy.#numbers = new Map(this.#numbers)
    copy.#recorded = new Map(this.#recorded)
    copy.#aligned = new Set(this.#aligned)
    return copy
  }

  /** For reading an old recording while making a new one. Restores only numbers that `align` or `assign` matched. */
  reader(): Placeholders {
    const reader = new Placeholders()
    reader.#secrets = this.#secrets
    reader.#numbers = this.#numbers
    reader.#isReader = true
    return reader
  }

  #recordedSecret(number: number): string | undefined {
    if (this.#isReader || this.#recorded.has(number)) return this.#recorded.get(number)
    const secret = this.#secrets[number - 1]
    return secret !== undefined && this.#aligned.has(secret) ? undefined : secret
  }
}
