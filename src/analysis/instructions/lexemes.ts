import type { Tag } from '../wording/instruction-wording.ts'
import type { Wording } from '../wording/wording.ts'
import { longestPhrases, type Sense } from './senses.ts'

/** A phrase of the table, or else a word, number, quotation or punctuation mark. */
export interface Lexeme extends Sense {
  text: string
  start: number
  /** The words between the marks, if it is a quotation. */
  quote?: string
  /** A word that the table does not have. */
  isUnknown: boolean
}

const LETTER = 'A-Za-z\\u00c0-\\u052f'
const QUOTED_WORDS = [
  '["“”„][^"“”\\n]{1,400}["”“]',
  '「[^「」\\n]{1,400}」',
  '«[^«»\\n]{1,400}»',
  '`[^`\\n]{1,200}`',
  `(?<![${LETTER}\\d])['‘](?:[^'‘’\\n]|['’](?=[a-z])){1,200}['’](?![${LETTER}])`,
].join('|')
/**
 * The smallest unit of a lexeme: a quotation, a number, a word, a name in code or a sign.
 * Asterisks are skipped as emphasis.
 */
const SEGMENT = new RegExp(
  `(${QUOTED_WORDS})|\\d{1,3}(?:,\\d{3})+|[${LETTER}\\d_]+(?:['’.][${LETTER}\\d_]+){0,8}|[^\\s*]`,
  'g',
)
const WORD_START = new RegExp(`^[${LETTER}\\d_\\u3040-\\ud7a3]`)
const FULL_WIDTH = new Map(
  Object.entries({ '，': ',', '、': ',', '：': ':', '；': ';', '（': '(', '）': ')' }),
)
/** No phrase reaches over a name in code, a quotation or a dash. */
const BREAKS_PHRASE = /[_`]|\s['’-]|-\s|--/
const NO_SENSE: Sense = { tags: [] }
/** A hyphen means "to" in every language, as in "3-5". It is set here because the lexicon skips hyphens. */
const HYPHEN: Sense = { tags: ['to'] }

export function lexemesOf(text: string, wording: Wording): Lexeme[] {
  const segments = [...text.matchAll(SEGMENT)]
  const ends = new Set(segments.map((segment) => segment.index + segment[0].length))
  const phrases = longestPhrases(
    text,
    wording,
    (start, end) => ends.has(end) && !BREAKS_PHRASE.test(text.slice(start, end)),
  )
  const lexemes: Lexeme[] = []
  let end = 0
  for (const { 0: segment, 1: quotation, index: start } of segments) {
    if (start < end) continue
    const phrase = phrases.get(start)
    end = phrase?.end ?? start + segment.length
    const written = text.slice(start, end)
    const sense = phrase ?? (written === '-' ? HYPHEN : NO_SENSE)
    const number = /^\d[\d,]*$/.test(written) ? Number(written.replaceAll(',', '')) : sense.number
    lexemes.push({
      text: FULL_WIDTH.get(written) ?? written,
      start,
      tags: sense.tags,
      number,
      language: sense.language,
      quote: quotation?.slice(1, -1).trim(),
      isUnknown: !phrase && number === undefined && WORD_START.test(written),
    })
  }
  return lexemes
}

export const is = (lexeme: Lexeme | undefined, ...tags: Tag[]): boolean =>
  lexeme?.tags.some((tag) => tags.includes(tag)) ?? false

export const has = (lexemes: Lexeme[], ...tags: Tag[]): boolean =>
  lexemes.some((lexeme) => is(lexeme, ...tags))

export const isWord = (lexeme: Lexeme | undefined): boolean => WORD_START.test(lexeme?.text ?? '')

export const isVerb = (lexeme: Lexeme | undefined): boolean =>
  is(lexeme, 'write', 'request', 'include', 'use', 'call', 'start', 'end', 'wrap', 'repeat', 'reply')

/** Whether a lexeme stands between the items of a list. */
export const isJoint = (lexeme: Lexeme | undefined): boolean =>
  lexeme?.text === ',' || lexeme?.text === '/' || is(lexeme, 'and', 'or')

/** The lexemes before the first that `isStop` picks. */
export function until(lexemes: Lexeme[], isStop: (lexeme: Lexeme, index: number) => boolean): Lexeme[] {
  const stop = lexemes.findIndex(isStop)
  return stop < 0 ? lexemes : lexemes.slice(0, stop)
}
