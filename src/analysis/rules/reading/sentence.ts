import { addTo } from '../../../util/group-by.ts'
import { oncePerText } from '../../../util/once.ts'
import { english } from '../wording/en/index.ts'
import { wordingOrUsual } from '../wording/languages.ts'
import { type Mark, marksIn, type Token, tokenize } from '../wording/lexicon.ts'
import type { PhraseKind, Wording } from '../wording/wording.ts'
import { nameWords, sentencesOf } from './words.ts'

/** Splits a very long sentence into pieces, which limits the work for each one. */
const PIECE = /\S[\s\S]{0,599}(?!\S)|\S{1,600}/g
const MAX_LENGTH = 600
const MAX_NAMES = 1000
const NO_MARKS: readonly Mark[] = []

/** A sentence with the phrases of its language's table marked in it. */
export class Sentence {
  readonly text: string
  readonly wording: Wording
  readonly tokens: Token[]
  readonly marks: Mark[]

  readonly #byKind = new Map<PhraseKind, Mark[]>()

  constructor(text: string, wording: Wording) {
    this.text = text
    this.wording = wording
    this.tokens = tokenize(text, wording)
    this.marks = marksIn(this.tokens, wording)
    for (const mark of this.marks) addTo(this.#byKind, mark.kind, mark)
  }

  has(...kinds: PhraseKind[]): boolean {
    for (const kind of kinds) if (this.#byKind.has(kind)) return true
    return false
  }

  all(kind: PhraseKind): readonly Mark[] {
    return this.#byKind.get(kind) ?? NO_MARKS
  }

  /** The longest phrase of a kind that starts at a token. */
  at(kind: PhraseKind, from: number): Mark | undefined {
    let longest: Mark | undefined
    for (const mark of this.all(kind)) if (mark.from === from && mark.to > (longest?.to ?? 0)) longest = mark
    return longest
  }

  /** Whether a phrase of a kind ends at most `gap` words before a token. */
  hasBefore(kind: PhraseKind, from: number, gap = 0): boolean {
    return this.all(kind).some((mark) => mark.to <= from && this.wordsBetween(mark.to, from) <= gap)
  }

  wordsBetween(from: number, to: number): number {
    let words = 0
    for (let index = from; index < to; index++) if (this.tokens[index]?.isWord) words++
    return words
  }

  /** The index of the token at a character offset, or of the next token if the offset is between two. */
  tokenAt(position: number): number {
    const index = this.tokens.findIndex(({ end }) => end > position)
    return index < 0 ? this.tokens.length : index
  }

  /** The tokens from `from` up to `to`, as they were written. */
  quote(from: number, to: number): string {
    return this.text.slice(this.tokens[from]?.start, this.tokens[to - 1]?.end)
  }
}

export function readSentences(text: string, wording = wordingOrUsual(text)): Sentence[] {
  // A Chinese text often has whole lines in English.
  const tableFor = (sentence: string): Wording =>
    wording.code === 'zh' && !wording.letters?.test(sentence) ? english : wording
  return sentencesOf(text)
    .flatMap((sentence) => (sentence.length > MAX_LENGTH ? (sentence.match(PIECE) ?? []) : sentence))
    .map((sentence) => new Sentence(sentence.trimEnd(), tableFor(sentence)))
}

/** Whether a text has a phrase of one of these kinds. */
export const says = (text: string, ...kinds: PhraseKind[]): boolean =>
  readSentences(text).some((sentence) => sentence.has(...kinds))

/** The name of a tool or a field, read as words. */
export const nameSentence = oncePerText(
  (name): Sentence => new Sentence(nameWords(name.slice(0, MAX_LENGTH)).join(' '), english),
  MAX_NAMES,
)
