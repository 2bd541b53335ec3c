import { is, isJoint, isWord, type Lexeme, until } from './lexemes.ts'

/** Literal words that an instruction lists. */
export interface Terms {
  terms: string[]
  /** They are joined by "or". */
  isChoice: boolean
  /** The lexeme after the last of them. */
  to: number
}

const MAX_TERM_LENGTH = 3
const TEMPLATE_SIGN = /[<[{]|\.{3}|…|\b[XYN]{1,3}\b/

/** The list of quotations that starts at `from`. Undefined if any has a placeholder, and so is a template. */
export function quotedTerms(lexemes: Lexeme[], from: number): Terms | undefined {
  const run = until(lexemes.slice(from), (lexeme) => lexeme.quote === undefined && !isJoint(lexeme))
  const list = run.slice(0, run.findLastIndex((lexeme) => lexeme.quote !== undefined) + 1)
  const terms = list.flatMap(({ quote }) => quote?.replace(/(?<=.)[,.]$/, '') || [])
  if (!list[0]?.quote || terms.some((term) => TEMPLATE_SIGN.test(term))) return undefined
  return { terms, isChoice: list.some((lexeme) => is(lexeme, 'or')), to: from + list.length }
}

/** The list of unquoted terms that starts at `from`. A term may have several words only after a colon. */
export function bareTerms(lexemes: Lexeme[], from: number): Terms | undefined {
  const longest = lexemes[from - 1]?.text === ':' ? MAX_TERM_LENGTH : 1
  const terms: string[] = []
  let [to, isChoice] = [from, false]
  for (let index = from; index < lexemes.length; ) {
    const item = until(
      lexemes.slice(index),
      (lexeme, at) => isJoint(lexeme) || !isWord(lexeme) || (at > 0 && longest === 1 && !lexeme.isUnknown),
    )
    const isLiteral = longest > 1 || item[0]?.isUnknown || is(item[0], 'work', 'filler')
    if (!item.length || item.length > longest || !isLiteral || lexemes[index + item.length]?.text === '-')
      break
    terms.push(item.map(({ text }) => text).join(' '))
    to = index + item.length
    const joints = until(lexemes.slice(to), (lexeme) => !isJoint(lexeme))
    if (!joints.length) break
    isChoice ||= joints.some((lexeme) => is(lexeme, 'or'))
    index = to + joints.length
  }
  return terms.length ? { terms, isChoice, to } : undefined
}

/** The text in lower case with straight apostrophes. Offsets are kept. */
export const folded = (text: string): string => text.replaceAll('İ', 'I').toLowerCase().replaceAll('’', "'")

/** Where a term stands in a text, and which of those places hold it as a whole word. */
export function placesOf(text: string, term: string): { all: number[]; whole: number[] } {
  // An acronym is matched case-sensitively, so that "US" does not match "us".
  const [within, wanted] = /^[A-Z]{2,4}$/.test(term) ? [text, term] : [folded(text), folded(term)]
  const all: number[] = []
  for (let at = within.indexOf(wanted); at >= 0; at = within.indexOf(wanted, at + wanted.length)) all.push(at)
  const joins = (inner: string | undefined, outer: string | undefined): boolean =>
    /^[\w\u00c0-\u052f]{2}$/.test(`${inner}${outer ?? ''}`)
  return {
    all,
    whole: all.filter(
      (at) => !joins(wanted[0], within[at - 1]) && !joins(wanted.at(-1), within[at + wanted.length]),
    ),
  }
}
