/** Only this much of a long value is searched for. */
const MAX_NEEDLE_LENGTH = 500

/** Texts to search. Each is normalized at the first search after it was added. */
export class Haystack {
  readonly #normalize: (text: string) => string
  readonly #texts: string[] = []
  readonly #unread: string[] = []

  constructor(normalize = (text: string): string => text) {
    this.#normalize = normalize
  }

  add(text: string): void {
    this.#unread.push(text)
  }

  /** Whether the needle occurs at a position that `fits` accepts. */
  has(needle: string, fits?: (text: string, at: number) => boolean): boolean {
    for (const text of this.#unread.splice(0)) this.#texts.push(this.#normalize(text))
    const wanted = this.#normalize(needle).slice(0, MAX_NEEDLE_LENGTH)
    const holds = (text: string): boolean => {
      for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1))
        if (!fits || fits(text, at)) return true
      return false
    }
    return !wanted || this.#texts.findLastIndex(holds) >= 0
  }
}
