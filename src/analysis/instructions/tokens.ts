import { once } from '../reading/once.ts'
import type { InstructionWording, Phrases, Tag } from '../wording/instruction-wording.ts'

/** What a table says of a word or phrase. */
interface Meaning {
  tags: Tag[]
  number?: number
  language?: string
}

/** A phrase of the table, or else a word, number, quotation or punctuation mark. */
export interface Token extends Meaning {
  text: string
  start: number
  /** The words between the marks, if it is a quotation. */
  quote?: string
  /** A word that the table does not have. */
  isUnknown: boolean
}

const LETTER = 'A-Za-z\\u00c0-\\u052f'
const QUOTATION = [
  '["“”„][^"“”\\n]{1,400}["”“]',
  '「[^「」\\n]{1,400}」',
  '«[^«»\\n]{1,400}»',
  '`[^`\\n]{1,200}`',
  `(?<![${LETTER}\\d])['‘](?:[^'‘’\\n]|['’](?=[a-z])){1,200}['’](?![${LETTER}])`,
].join('|')
// Asterisks are emphasis, and no part of the sentence.
const PIECE = new RegExp(
  `(${QUOTATION})|\\d{1,3}(?:,\\d{3})+|[${LETTER}\\d_]+(?:['’.][${LETTER}\\d_]+){0,8}|[^\\s*]`,
  'g',
)
const WORD = new RegExp(`^[${LETTER}\\d_\\u3040-\\ud7a3]`)
const PLAIN_PHRASE = /^[a-z ]+$/
const FULL_WIDTH = new Map(
  Object.entries({ '，': ',', '、': ',', '：': ':', '；': ';', '（': '(', '）': ')' }),
)
const NO_MEANING: Meaning = { tags: [] }

const keyOf = (piece: string): string => piece.toLowerCase().replace('’', "'")

/** By a phrase's pieces, joined with spaces. The start of a longer phrase is there too, with `NO_MEANING`. */
const lexiconOf = once(({ phrases, numbers, languages }: InstructionWording): Map<string, Meaning> => {
  const lexicon = new Map<string, Meaning>()
  const meaningOf = (phrase: string): Meaning => {
    const key = PLAIN_PHRASE.test(phrase) ? phrase : (phrase.match(PIECE) ?? []).join(' ')
    for (let at = key.indexOf(' '); at > 0; at = key.indexOf(' ', at + 1))
      if (!lexicon.has(key.slice(0, at))) lexicon.set(key.slice(0, at), NO_MEANING)
    const known = lexicon.get(key)
    const meaning = known && known !== NO_MEANING ? known : { tags: [] }
    lexicon.set(key, meaning)
    return meaning
  }
  for (const [tag, list] of Object.entries(phrases))
    for (const phrase of formsOf(list)) meaningOf(phrase).tags.push(tag as Tag)
  for (const [number, list] of Object.entries(numbers))
    for (const phrase of formsOf(list)) meaningOf(phrase).number = Number(number)
  for (const [code, list] of Object.entries(languages))
    for (const phrase of formsOf(list)) meaningOf(phrase).language = code
  return lexicon
})

function formsOf(list: Phrases): string[] {
  const forms: string[] = []
  for (const entry of list.split(', ')) {
    const parts = entry.split('/')
    for (let index = 0; index < parts.length; index++) forms.push(`${parts[0]}${index ? parts[index] : ''}`)
  }
  return forms
}

export function tokensOf(text: string, wording: InstructionWording): Token[] {
  const lexicon = lexiconOf(wording)
  const pieces = [...text.matchAll(PIECE)]
  const keys = pieces.map(([piece]) => keyOf(piece))
  const tokens: Token[] = []
  for (let first = 0; first < pieces.length; first++) {
    const piece = pieces[first] as RegExpExecArray
    let meaning = NO_MEANING
    for (let next = first, key = keys[next] as string; lexicon.has(key); key += ` ${keys[++next]}`)
      if (lexicon.get(key) !== NO_MEANING) [meaning, first] = [lexicon.get(key) as Meaning, next]
    const last = pieces[first] as RegExpExecArray
    const written = text.slice(piece.index, last.index + last[0].length)
    const number = /^\d[\d,]*$/.test(written) ? Number(written.replaceAll(',', '')) : meaning.number
    tokens.push({
      text: FULL_WIDTH.get(written) ?? written,
      start: piece.index,
      tags: meaning.tags,
      number,
      language: meaning.language,
      quote: piece[1]?.slice(1, -1).trim(),
      isUnknown: meaning === NO_MEANING && number === undefined && WORD.test(written),
    })
  }
  return tokens
}

export const is = (token: Token | undefined, ...tags: Tag[]): boolean =>
  token?.tags.some((tag) => tags.includes(tag)) ?? false

export const has = (tokens: Token[], ...tags: Tag[]): boolean => tokens.some((token) => is(token, ...tags))

export const isWord = (token: Token | undefined): boolean => WORD.test(token?.text ?? '')

export const isVerb = (token: Token | undefined): boolean =>
  is(token, 'write', 'request', 'include', 'use', 'call', 'start', 'end', 'wrap', 'repeat', 'reply')

/** Whether a token stands between the items of a list. */
export const isJoint = (token: Token | undefined): boolean =>
  token?.text === ',' || token?.text === '/' || is(token, 'and', 'or')

/** The tokens before the first that `isStop` picks. */
export function until(tokens: Token[], isStop: (token: Token, index: number) => boolean): Token[] {
  const stop = tokens.findIndex(isStop)
  return stop < 0 ? tokens : tokens.slice(0, stop)
}
