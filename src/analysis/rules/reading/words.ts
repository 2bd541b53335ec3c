import { stemmer } from 'stemmer'
import type { Step } from '../../../trace/view.ts'
import { oncePerText } from '../../../util/once.ts'
import { english } from '../wording/en/index.ts'
import { functionWordsOf, WORDINGS } from '../wording/languages.ts'

const MAX_WORD_LENGTH = 40
const MAX_STEMS = 20_000
const SENTENCE_END = /[.!?]["”)*]{0,3}(?=\s)|[。！？\n]|\\n/g
const ABBREVIATIONS = new Set(WORDINGS.flatMap(({ abbreviations }) => abbreviations?.split(' ') ?? []))
/** The months that follow a day with a full stop, as in "9. Februar". */
const DOTTED_MONTHS = WORDINGS.flatMap(({ calendar }) =>
  calendar.daySuffix === '\\.' ? calendar.months : [],
)

/** Splits at sentence ends and line breaks, escaped ones included. Each sentence stays verbatim. */
export function sentencesOf(text: string): string[] {
  const sentences: string[] = []
  let start = 0
  for (const { 0: end, index } of text.matchAll(SENTENCE_END)) {
    if (
      end === '.' &&
      isShortened(text.slice(Math.max(start, index - 12), index), text.substr(index + 2, 12))
    )
      continue
    sentences.push(text.slice(start, end === '\\n' ? index : index + end.length))
    start = index + end.length
  }
  return [...sentences, text.slice(start)].map((sentence) => sentence.trim()).filter(Boolean)
}

/** Whether a full stop belongs to an abbreviation, an initial, a day or the number of a list's item. */
function isShortened(before: string, next: string): boolean {
  const word = /[^\s(*]*$/.exec(before)?.[0] ?? ''
  return (
    /^[a-z]/.test(next) ||
    ABBREVIATIONS.has(word.toLowerCase()) ||
    /^[A-Z]$/.test(word) ||
    /^[\s*#]*\d\d?$/.test(before) ||
    (/^\d\d?$/.test(word) && DOTTED_MONTHS.some((month) => next.toLowerCase().startsWith(month)))
  )
}

/** A step's thinking or, if it has none, the text next to its tool calls. */
export function thoughtOf({ thinking, text, toolCalls }: Step): string {
  return thinking.findLast((thought) => thought.text)?.text ?? (toolCalls.length ? text : '')
}

/** The stem of a word in lower case: the same for "cancel", "cancelled" and "cancellation". */
export const stem = oncePerText((word) => (word.length > MAX_WORD_LENGTH ? word : stemmer(word)), MAX_STEMS)

/** Words in lower case. Chinese has no spaces, so there each pair of characters counts as one. */
export function wordsOf(text: string): string[] {
  const words: string[] = text.toLowerCase().match(/[a-z0-9\u00c0-\u052f]+/g) ?? []
  for (const run of text.match(/[\u3040-\u9fff\uac00-\ud7a3]+/g) ?? [])
    for (let index = 0; index < Math.max(run.length - 1, 1); index++) words.push(run.slice(index, index + 2))
  return words
}

/** The stems of the words that carry meaning. */
export function termsOf(text: string, wording = english): Set<string> {
  const functionWords = functionWordsOf(wording)
  const isTerm = (word: string): boolean =>
    (word.length > 2 || /[^a-z]/.test(word)) && !functionWords.has(word)
  return new Set([...new Set(wordsOf(text))].filter(isTerm).map((word) => stem(word)))
}

export const withSpacedWords = (name: string): string => name.replace(/([a-z])([A-Z])/g, '$1 $2')

/** The words of a name such as `getOrder` or `get_order`. */
export const nameWords = (name: string): string[] => wordsOf(withSpacedWords(name))

/** Blanks out JSON's escapes, so that `\nA-1001` reads as `A-1001`. Positions stay as they were. */
export const withoutEscapes = (text: string): string =>
  text.replace(/\\(?:[nrt]|u[\da-f]{4})/g, (escaped) => ' '.repeat(escaped.length))

/**
 * The words that have a digit in them. A dot before a further digit ends no word, as in "E11.9".
 * Looking for the digit first is far quicker than reading every word.
 */
export function tokensIn(text: string): { token: string; index: number }[] {
  const tokens: { token: string; index: number }[] = []
  const pattern = /\d(?<=([\w-]*))[\w-]*(?:\.\d[\w-]*){0,4}/g
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const index = pattern.lastIndex - match[0].length - (match[1] as string).length + 1
    tokens.push({ token: text.slice(index, pattern.lastIndex), index })
  }
  return tokens
}

/** Whether `text` holds `word`, and not only as a part of a longer one. */
export function mentions(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0 && word; at = text.indexOf(word, at + word.length))
    if (!/\w/.test(text.charAt(at - 1) + text.charAt(at + word.length))) return true
  return false
}
