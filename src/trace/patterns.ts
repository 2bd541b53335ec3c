import { everywhere } from '../util/text.ts'

export type Pattern = string | RegExp

/** A stretch of text to hide. */
export interface SecretSpan {
  start: number
  end: number
  /** The index of the earliest pattern in the list that matched in this span. */
  rank: number
  /** The string pattern that matched in this span. Absent if only regular expressions did. */
  literal?: string
}

// Beyond this many patterns, one walk through a text is cheaper than a search for each.
const MAX_SEARCHES = 64
const START_LENGTH = 4

/** The strings and expressions to hide, in the order in which they were added. */
export class Patterns {
  readonly all: Pattern[] = []
  /** Whether a secret could look different once escaped. Most keys hold no character that is escaped. */
  mayBeEscaped = false
  readonly #ranks = new Map<string, number>()
  readonly #searched: { pattern: Pattern; rank: number }[] = []
  readonly #lengthsByStart = new Map<string, Set<number>>()

  has(text: string): boolean {
    return this.#ranks.has(text)
  }

  add(given: Pattern): void {
    if (typeof given === 'string' && this.has(given)) return
    const pattern = typeof given === 'string' ? given : everywhere(given)
    const rank = this.all.push(pattern) - 1
    this.mayBeEscaped ||= typeof pattern !== 'string' || /[^\w.-]/.test(pattern)
    if (typeof pattern === 'string') this.#ranks.set(pattern, rank)
    if (typeof pattern === 'string' && rank >= MAX_SEARCHES && pattern.length >= START_LENGTH) {
      const start = pattern.slice(0, START_LENGTH)
      this.#lengthsByStart.set(
        start,
        (this.#lengthsByStart.get(start) ?? new Set<number>()).add(pattern.length),
      )
    } else this.#searched.push({ pattern, rank })
  }

  /** Every match in a text, unsorted. Escapes are not decoded. */
  matches(text: string): SecretSpan[] {
    const spans: SecretSpan[] = []
    for (const { pattern, rank } of this.#searched) {
      if (typeof pattern === 'string') {
        for (let start = text.indexOf(pattern); start >= 0; start = text.indexOf(pattern, start + 1))
          spans.push({ start, end: start + pattern.length, rank, literal: pattern })
      } else if (text.search(pattern) >= 0) {
        for (const { 0: match, index: start } of text.matchAll(pattern))
          if (match) spans.push({ start, end: start + match.length, rank })
      }
    }
    for (let start = 0; this.#lengthsByStart.size && start < text.length; start++) {
      for (const length of this.#lengthsByStart.get(text.slice(start, start + START_LENGTH)) ?? []) {
        const literal = text.slice(start, start + length)
        const rank = this.#ranks.get(literal)
        if (rank !== undefined) spans.push({ start, end: start + literal.length, rank, literal })
      }
    }
    return spans
  }
}
