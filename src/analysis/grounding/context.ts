import { textOf } from '../../trace/json.ts'
import type { Run } from '../../trace/view.ts'
import { withoutEscapes } from '../reading/words.ts'

// A search reads the whole context, so their number is capped to keep the work linear.
const MAX_SEARCHES = 300
const TOKEN = /(?<![\w-])[a-z_-]*\d[\w-]*/g
const NUMBER = /\d+(?:,\d{3}(?!\d))*(?:\.\d+)?(?:e[+-]?\d{1,2}\b)?/g
const UNREADABLE = /\[\w{0,12}(?:image|audio|file|document)\w{0,12}\]|\[binary data/

/** Text in lower case, with its tokens and numbers indexed only once somebody asks. */
export class Corpus {
  private readonly texts: string[] = []
  private readonly tokens = new Set<string>()
  private readonly shapes = new Set<string>()
  private readonly values = new Set<number>()
  private readonly ordered: number[] = []
  private readonly found = new Set<string>()
  private tokenized = 0
  private counted = 0
  private searches = 0

  add(text: string): void {
    if (text) this.texts.push(text)
  }

  /** Whether an identifier is here, in any case and with any separators. */
  hasIdentifier(identifier: string): boolean {
    const lower = identifier.toLowerCase()
    this.indexTokens()
    if (this.tokens.has(lower)) return true
    const spaced = [...lower.replace(/[\W_]/g, '')].join('[\\W_]{0,2}')
    const pattern = new RegExp(
      `${/^\d/.test(lower) ? '(?<!\\d)' : ''}${spaced}${/\d$/.test(lower) ? '(?!\\d)' : ''}`,
      'i',
    )
    return this.search(lower, (text) => pattern.test(withoutEscapes(text)))
  }

  /** Whether an identifier is here that differs from this one only in its digits. */
  hasSibling(identifier: string): boolean {
    this.indexTokens()
    return this.shapes.has(shapeOf(identifier.toLowerCase()))
  }

  hasText(wanted: string): boolean {
    const pattern = new RegExp(wanted.replace(/[^\w\u0080-\uffff]/g, '\\$&').replaceAll('\\/', '\\\\?/'), 'i')
    return this.search(` ${wanted}`, (text) => pattern.test(text))
  }

  hasNumber(value: number): boolean {
    this.numbers()
    return this.values.has(value)
  }

  /** Every distinct number, without its sign, the oldest first. */
  numbers(): readonly number[] {
    for (const text of this.texts.slice(this.counted)) {
      for (const written of withoutEscapes(text).match(NUMBER) ?? []) {
        // "100,200" may be one number or a list of two.
        const readings = written.includes(',')
          ? [written.replaceAll(',', ''), ...written.split(',')]
          : [written]
        for (const value of readings.map(Number)) {
          if (!this.values.has(value)) this.ordered.push(value)
          this.values.add(value)
        }
      }
    }
    this.counted = this.texts.length
    return this.ordered
  }

  private indexTokens(): void {
    for (const text of this.texts.slice(this.tokenized)) {
      for (const token of withoutEscapes(text).toLowerCase().match(TOKEN) ?? []) {
        if (token.length < 3 || this.tokens.has(token)) continue
        this.tokens.add(token)
        this.shapes.add(shapeOf(token))
      }
    }
    this.tokenized = this.texts.length
  }

  private search(key: string, isIn: (text: string) => boolean): boolean {
    if (this.found.has(key) || ++this.searches > MAX_SEARCHES) return true
    const isFound = this.texts.findLast(isIn) !== undefined
    if (isFound) this.found.add(key)
    return isFound
  }
}

const shapeOf = (token: string): string => token.replace(/\d/g, '0')

/** What the agent had been told at some point of a run. It grows as the run is read. */
export class Context {
  /** The prompt, the user's messages, results, and the input of calls that worked. */
  readonly facts = new Corpus()
  /** The tools' definitions, whose values are often mere examples. */
  readonly definitions = new Corpus()
  /** The user's messages and the prompt alone. */
  readonly told = new Corpus()
  hasResults = false
  /** The agent has seen something that the trace does not hold, such as an image or the task itself. */
  isPartial: boolean
  readonly hasTools: boolean

  constructor(run: Run) {
    this.isPartial = !run.prompt && !run.input
    this.hasTools = Boolean(run.tools?.length || run.toolCalls.length)
    this.definitions.add(textOf(run.tools))
    this.hear(run.prompt)
  }

  hear(text: string): void {
    this.told.add(text)
    this.learn(text)
  }

  learn(text: string): void {
    this.facts.add(text)
    this.isPartial ||= text.includes('[') && UNREADABLE.test(text)
  }
}
