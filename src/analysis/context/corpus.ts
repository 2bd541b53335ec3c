import { addTo } from '../../util/group-by.ts'
import { tokensIn, withoutEscapes } from '../reading/words.ts'
import { readingsOf } from '../values/figures.ts'

// All searches together may read the whole context only this many times, which keeps the work linear.
const SEARCHES = 300
/** Indexing a text costs about as much as scanning it this often. */
const SCANS_PER_INDEX = 30
// The digits of identifiers, dates and times support no figure.
const NUMBER =
  /\d(?<![\dA-Za-z_](?<!USD|EUR|GBP|CNY|RMB|\dx)\d|\d{4}-(?:\d\d-)?\d|\d\d:\d)\d*(?!\d|:\d\d)(?:[.,]\d+){0,6}(?:e[+-]?\d{1,2}\b)?/g
const NUMERIC_FIELD = /["'](\w{1,40})\\?["']: ?(?:"?-?(\d{1,15}(?:\.\d{1,9})?)|[[{])/g
const GOES_ON = /^(?:[\w:-]|,\d|\.(?:[1-9]|0\d))/
const MAX_SUMMANDS = 4

/** Texts in which to look for words and numbers. Most are found as written, so indexes are built on demand. */
export class Corpus {
  private readonly texts: string[] = []
  private readonly tokens = new Set<string>()
  private readonly shapes = new Set<string>()
  private readonly values = new Set<number>()
  private readonly ordered: number[] = []
  private readonly found = new Set<string>()
  private readonly totals = new Set<number>()
  private totalled = 0
  private tokenized = 0
  private counted = 0
  /** The characters that searches may still read. Past that, everything counts as found. */
  private searchAllowance = 0
  /** The characters that plain scans may still read. */
  private scanAllowance = 0

  add(text: string): void {
    if (text) this.texts.push(text)
    this.scanAllowance += text.length * SCANS_PER_INDEX
    this.searchAllowance += text.length * SEARCHES
  }

  /** Whether the texts have `token`, a word with a digit in it, as a whole word in any case. */
  hasToken(token: string): boolean {
    if (this.tokens.has(token.toLowerCase()) || this.scanFor(token)) return true
    this.indexTokens()
    return this.tokens.has(token.toLowerCase())
  }

  /** Whether an identifier is here, in any case and with any separators. */
  hasIdentifier(identifier: string): boolean {
    if (this.searchAllowance < 0 || this.hasToken(identifier)) return true
    const lower = identifier.toLowerCase()
    const bare = withoutSeparators(lower)
    const [before, after] = [/^\d/.test(lower) ? '(?<!\\d)' : '', /\d$/.test(lower) ? '(?!\\d)' : '']
    // `includes` goes first, as compiling the regex is the costliest part and few identifiers get that far.
    const standsIn = (text: string): boolean =>
      withoutSeparators(text).includes(bare) &&
      new RegExp(before + [...bare].join('[ -/:_]{0,2}') + after).test(text)
    // Digits are grouped by two or more, so any spelling holds the first pair, which is far cheaper to look for.
    const digits = /\d\d/.exec(lower)?.[0] ?? /\d/.exec(lower)?.[0] ?? lower
    const reach = 3 * lower.length
    return this.search(lower, (text) => {
      for (let at = text.indexOf(digits); at >= 0; at = text.indexOf(digits, at + reach))
        if (standsIn(withoutEscapes(wholeNumbersAround(text, at - reach, at + 2 * reach)).toLowerCase()))
          return true
      return false
    })
  }

  /** Whether an identifier is here that differs from this one only in its digits. */
  hasSibling(identifier: string): boolean {
    this.indexTokens()
    return this.shapes.has(shapeOf(identifier.toLowerCase()))
  }

  hasText(wanted: string): boolean {
    // JSON may escape its slashes.
    return this.matches(
      new RegExp(wanted.replace(/[^\w\u0080-\uffff]/g, '\\$&').replaceAll('\\/', '\\\\?/'), 'i'),
    )
  }

  matches(pattern: RegExp): boolean {
    return this.search(String(pattern), (text) => pattern.test(text))
  }

  hasNumber(value: number): boolean {
    const isIndexed = this.counted === this.texts.length
    if (this.values.has(value) || (!isIndexed && this.scanFor(String(value)))) return true
    this.numbers()
    return this.values.has(value)
  }

  /** Whether one field of some result adds up to `value`, over all its items or over a few in a row. */
  hasTotal(value: number): boolean {
    for (const text of this.texts.slice(this.totalled)) {
      const fields = new Map<string, number[]>()
      let parent = ''
      for (const [, key = '', number] of text.matchAll(NUMERIC_FIELD)) {
        if (number) addTo(fields, `${parent}.${key}`, Number(number))
        else parent = key
      }
      for (const values of fields.values())
        for (const total of totalsOf(values)) this.totals.add(inCents(total))
    }
    this.totalled = this.texts.length
    return this.totals.has(inCents(value))
  }

  /** Every distinct number, without its sign, the oldest first. */
  numbers(): readonly number[] {
    for (const text of this.texts.slice(this.counted)) {
      for (const written of new Set(withoutEscapes(text).match(NUMBER))) {
        // "100,200" may be one number or a list of two.
        const parts = written.split(',').map(Number)
        const readings = /[.,]/.test(written) ? [...readingsOf(written), ...parts] : parts
        for (const value of readings.filter(Number.isFinite)) {
          if (!this.values.has(value)) this.ordered.push(value)
          this.values.add(value)
        }
      }
    }
    this.counted = this.texts.length
    return this.ordered
  }

  /** Looks for `word` as a whole word, newest text first. It may miss a match that the index would find. */
  private scanFor(word: string): boolean {
    for (let index = this.texts.length - 1; index >= 0 && this.scanAllowance > 0; index--) {
      const text = this.texts[index] as string
      this.scanAllowance -= text.length
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length))
        if (
          (' "#$([\n'.includes(text.charAt(at - 1)) || text.startsWith('":', at - 2)) &&
          !GOES_ON.test(text.substr(at + word.length, 3))
        )
          return true
    }
    return false
  }

  private indexTokens(): void {
    for (const text of this.texts.slice(this.tokenized)) {
      for (const { token } of tokensIn(withoutEscapes(text).toLowerCase())) {
        if (token.length < 3 || this.tokens.has(token)) continue
        this.tokens.add(token)
        this.shapes.add(shapeOf(token))
      }
    }
    this.tokenized = this.texts.length
  }

  private search(key: string, isIn: (text: string) => boolean): boolean {
    if (this.found.has(key) || this.searchAllowance < 0) return true
    const isFound =
      this.texts.findLast((text) => {
        this.searchAllowance -= text.length
        return isIn(text)
      }) !== undefined
    if (isFound) this.found.add(key)
    return isFound
  }
}

/**
 * Slices `text`, adding a 0 at each end where a digit was cut off, so that part of a
 * longer number cannot match an identifier.
 */
function wholeNumbersAround(text: string, start: number, end: number): string {
  const cut = (index: number): string => (/\d/.test(text.charAt(index)) ? '0' : '')
  return cut(start - 1) + text.slice(Math.max(0, start), end) + cut(end)
}

function* totalsOf(values: number[]): Generator<number> {
  let all = 0
  for (const [index, value] of values.entries()) {
    all += value
    let sum = value
    for (const next of values.slice(index + 1, index + MAX_SUMMANDS)) {
      sum += next
      yield sum
    }
  }
  if (values.length > 1) yield all
}

const withoutSeparators = (text: string): string => text.replace(/[\W_]+/g, '')
const inCents = (value: number): number => Math.round(value * 100)
const shapeOf = (token: string): string => token.replace(/\d/g, '0')
