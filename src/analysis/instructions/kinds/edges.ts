import type { Clause } from '../clauses.ts'
import type { ReplyProblem, RequirementReader } from '../instruction.ts'
import { has, is, isWord, until } from '../lexemes.ts'
import { type LexemeRange, polarityOf } from '../scope.ts'
import { folded, quotedTerms, type Terms } from '../terms.ts'

/** Room for a signature or a closing mark, in characters. */
const MARGIN = 12
const QUOTE_LENGTH = 80

/** The text in lower case without punctuation or emphasis, which do not matter to an opening or ending. */
const wordsOnly = (text: string): string =>
  folded(text)
    .replace(/[\s!-/:-@[-`{-~\u2000-\u206f\u3000-\u303f\uff01-\uff1f]+/g, ' ')
    .trim()

/** 'End every reply with "Thanks"', 'never start with "Sure" or "Certainly"'. */
export const edges: RequirementReader = (clause) => {
  const { lexemes } = clause
  const at = lexemes.findIndex((lexeme) => is(lexeme, 'start', 'end'))
  const listed =
    at < 0
      ? undefined
      : (termsAfter(clause, at) ?? (is(lexemes[at - 2], 'in') ? quotedTerms(lexemes, at - 1) : undefined))
  // 'Names that start with "A"' is about the names.
  const isOwn = !lexemes
    .slice(0, at)
    .some(
      (lexeme) =>
        (is(lexeme, 'aside') && !has(lexemes.slice(0, at), 'must')) ||
        (lexeme.isUnknown && !has(lexemes.slice(0, at), 'your')),
    )
  if (!listed || !isOwn) return []
  const edge = is(lexemes[at], 'start') ? 'start' : 'end'
  // 'Start with "Chapter 2"' may say what to work on first.
  if (edge === 'start' && !has(lexemes, 'reply', 'term', 'work', 'always', 'not', 'your', 'must')) return []
  const span: LexemeRange = [at, Math.max(listed.to, at + 1)]
  const polarity = polarityOf(clause, span)
  const terms = listed.terms.filter(wordsOnly)
  const between = lexemes.slice(at + 1, listed.to)
  if (!polarity || !terms.length || has(between, 'other', 'paragraph', 'bullet', 'section', 'postscript'))
    return []

  // In 'End with "Your number is" and the number', the phrase only opens the ending.
  const mayGoOn = edge === 'end' && polarity === 'wanted' && lexemes.slice(listed.to).some(isWord)

  const faultIn = (text: string): ReplyProblem | undefined => {
    const quote =
      edge === 'start'
        ? text
        : text
            .trimEnd()
            .slice(-QUOTE_LENGTH)
            .replace(/^[\udc00-\udfff]/, '')
    const margin = polarity === 'wanted' ? MARGIN : 0
    const room = mayGoOn ? wordsOnly(lastSentence(text)).length : 0
    const found = terms.find((term) =>
      standsAt(edge, wordsOnly(text), wordsOnly(term), Math.max(margin, room)),
    )
    if (polarity === 'forbidden') return found ? { quote, note: `${edge}s with "${found}"` } : undefined
    return found ? undefined : { quote, note: `does not ${edge} with "${terms.join('" or "')}"` }
  }
  return [{ topic: edge, span, faultIn, isMetOnce: polarity === 'wanted' }]
}

const lastSentence = (text: string): string =>
  text
    .trim()
    .split(/[.!?]\s|[。！？\n]/)
    .findLast(wordsOnly) ?? ''

function termsAfter({ lexemes, sentence }: Clause, at: number): Terms | undefined {
  const isOpening = (index: number): boolean =>
    is(lexemes[index - (lexemes[index - 1]?.text === ':' ? 2 : 1)], 'term') &&
    isWord(lexemes[index]) &&
    /^[A-Z]/.test(lexemes[index]?.text ?? '')
  const gap = until(
    lexemes.slice(at + 1),
    (lexeme, index) => lexeme.quote !== undefined || isOpening(at + 1 + index),
  )
  const from = at + 1 + gap.length
  const first = lexemes[from]
  if (!first || gap.filter((lexeme) => lexeme.isUnknown).length > (has(gap, 'your') ? 1 : 0)) return undefined
  if (first.quote !== undefined) return quotedTerms(lexemes, from)
  // After "the phrase", the rest of the sentence is the phrase.
  const phrase = sentence.text.slice(sentence.text.lastIndexOf(first.text))
  return /[<[{"]/.test(phrase) ? undefined : { terms: [phrase], isChoice: false, to: lexemes.length }
}

function standsAt(edge: 'start' | 'end', text: string, term: string, margin: number): boolean {
  if (!margin) return edge === 'start' ? `${text} `.startsWith(`${term} `) : ` ${text}`.endsWith(` ${term}`)
  return (
    edge === 'start' ? text.slice(0, term.length + margin) : text.slice(-term.length - margin)
  ).includes(term)
}

const REPEATED_WORDS = 8

/** "First repeat the question word for word." */
export const repetition: RequirementReader = (clause) => {
  const { lexemes, sentence } = clause
  const at = lexemes.findIndex((lexeme) => is(lexeme, 'repeat'))
  if (
    at < 0 ||
    !has(lexemes.slice(at), 'question') ||
    !has(sentence.lexemes, 'verbatim') ||
    has(lexemes.slice(0, at), 'not')
  )
    return []
  const faultIn = (text: string, request: string): ReplyProblem | undefined => {
    // The question is the part of the message that does not ask for it to be repeated.
    const asked = request.split(sentence.text).map(wordsOnly).filter(Boolean)
    const opening = (part: string): string => part.split(' ', REPEATED_WORDS).join(' ')
    const lines = request
      .split('\n', 20)
      .map(wordsOnly)
      .filter((line) => line && asked.some((part) => part.includes(line)))
    const said = wordsOnly(text)
    if (!asked.length || [...asked.slice(0, 2), ...lines].some((part) => said.includes(opening(part))))
      return undefined
    return { quote: text, note: 'does not repeat the request' }
  }
  return [{ topic: 'repetition', span: [0, lexemes.length], faultIn, isOfReply: true }]
}
