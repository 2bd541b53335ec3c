import { is } from '../../util/options.ts'
import { escapeRegExp, oneLine } from '../../util/text.ts'
import { acceptedAnswers } from './accepted.ts'
import { checkScorerOptions, comparingScorer, percent, type ScorerOptions } from './factory.ts'
import { numbersIn, SPACED_LETTER, ungrouped, type WrittenNumber } from './numbers.ts'
import { hasMarkup, leveled, rendered } from './text.ts'
import type { FunctionScorer } from './types.ts'

export interface ContainsOptions extends ScorerOptions {
  /** Treats "Paris" and "paris" as different. Defaults to false. */
  caseSensitive?: boolean
  /** Requires every item of a list, and scores the share that was found. By default, one item is enough. */
  all?: boolean
  /** With false, "refund" is found in "refunded", and "4" in "42". Defaults to true. */
  wholeWords?: boolean
}

const pattern = (source: string): RegExp => new RegExp(source.replaceAll('LETTER', SPACED_LETTER), 'u')

const STARTS_WORD = pattern('^(?:LETTER|_)')
const ENDS_WORD = pattern('(?:LETTER|_)$')
/** A prefix that makes the match part of a longer word, as in "not_spam" and "non-refundable". */
const JOINED_BEFORE = pattern('(?:LETTER|_|\\b(?:[Nn]o[nt]?|NO[NT]?|[Uu]n|[Aa]nti|[Ee]x)-)$')
/** A suffix that does the same, as in "B2", "can't" and "spam-free". */
const JOINED_AFTER = pattern("^(?:LETTER|[\\d_]|'[tT]\\b|-[Ff]ree\\b)")
/** A single letter and a mark are one name: "B+", "A-", "C#", "B-2", "e.g.". */
const GRADE = pattern('^(?:[+#]|-(?!LETTER)|\\.LETTER\\.)')
/** Text that makes a single letter the end of a word, as in "I'd" and "e.g.". */
const BEFORE_ENDING = pattern("(?:LETTER'|(?<!LETTER)LETTER\\.)$")
/** Letters that may come directly before a number: a currency, the "v" of a version, or masked digits. */
const BEFORE_NUMBER = /(?:\b[A-Z]{3}|\bv|xx|XX)$/
/** Arabic and Hebrew write "and", "in" and "the" as a part of the next word. */
const PARTICLES = pattern('(?<!LETTER)(?:[وف]?(?:[بك]?ال|لل|[بلك])?|ו?ש?[בלמכ]?ה?)$')
/** Text that may directly follow a number: a unit or an ordinal, as in "12kg" and "3rd", or the time after a date. */
const AFTER_NUMBER = pattern('^(?!LETTER|[\\d_])|^(?:[a-zA-Z]{2,}|[gmshlxLWV])(?!LETTER|[\\d_])|^T\\d')

/** Checks that the answer contains `expected`, or an item of it, as whole words. Case is ignored. */
export function contains(options: ContainsOptions = {}): FunctionScorer {
  checkScorerOptions('contains', options, {
    caseSensitive: is.boolean,
    all: is.boolean,
    wholeWords: is.boolean,
  })
  const { caseSensitive, all = false, wholeWords = true } = options
  return comparingScorer('contains', options, ({ trace, expected }) => {
    const wanted = acceptedAnswers('contains', expected)
    function holds(item: string, asWhole: boolean): boolean {
      const keepsMarkup = hasMarkup(item)
      const [answer, listed] = [
        rendered(trace.output, keepsMarkup),
        rendered(asLists(trace.output), keepsMarkup),
      ]
      const part = leveled(rendered(item, keepsMarkup))
      const search = new RegExp(`(?=(${escapeRegExp(part)}))`, caseSensitive ? 'gu' : 'giu')
      return (
        part !== '' &&
        [...new Set([answer, ungrouped(answer), listed])].some((text) => holdsMatch(text, search, asWhole))
      )
    }
    const missing = wanted.filter((item) => !holds(item, wholeWords))
    const found = wanted.length - missing.length
    const hint = missing.some((item) => holds(item, false))
      ? ' To accept part of a longer word or number, set wholeWords: false.'
      : ''
    return {
      score: all ? percent(found / wanted.length) : found ? 100 : 0,
      reason: `The answer lacks ${oneLine(missing.map((item) => JSON.stringify(item)).join(', '), 300)}.${hint}`,
    }
  })
}

/** Reads "[1, 2, 3]" as a list and no citation, and "101 102 103" as three numbers. */
const asLists = (text: string): string =>
  text
    .replace(/\[(?=\d+, ?\d)/g, '[ ')
    .replace(/(?<![\d.,]|\d )[1-9]\d\d(?: [1-9]\d\d){1,50}(?![., ]?\d)/g, (run) => run.replaceAll(' ', '\t'))

function holdsMatch(text: string, search: RegExp, asWhole: boolean): boolean {
  let numbers: Map<number, WrittenNumber> | undefined
  for (const { 1: part = '', index } of leveled(text).matchAll(search)) {
    if (!asWhole) return true
    numbers ??= numbersByIndex(text)
    const end = index + part.length
    if (isWholeWord(text, index, end) && !cutsNumber(text, index, end, numbers)) return true
  }
  return false
}

function isWholeWord(text: string, start: number, end: number): boolean {
  const [before, part, after] = [
    text.slice(Math.max(0, start - 8), start),
    text.slice(start, end),
    text.slice(end, end + 16),
  ]
  if (/^\p{M}/u.test(after)) return false
  if (STARTS_WORD.test(part) && JOINED_BEFORE.test(before.replace(PARTICLES, ''))) return false
  // A unit may follow its number, as in "16GB".
  if (/\d$/.test(before) && STARTS_WORD.test(part) && !/^\p{L}{2}/u.test(part)) return false
  if (/^\d/.test(part) && /[A-Za-z_]$/.test(before) && !BEFORE_NUMBER.test(before)) return false
  if (/^[a-z]$/i.test(part) && BEFORE_ENDING.test(before)) return false
  if (/^\p{L}.*\d$/u.test(part) && /^-(?:\d|[A-Z]\b)/.test(after)) return false
  if (/\d$/.test(part)) return AFTER_NUMBER.test(after)
  return !ENDS_WORD.test(part) || !(JOINED_AFTER.test(after) || (part.length === 1 && GRADE.test(after)))
}

function numbersByIndex(text: string): Map<number, WrittenNumber> {
  const numbers = new Map<number, WrittenNumber>()
  for (const number of numbersIn(text))
    for (let index = number.start; index < number.end; index++) numbers.set(index, number)
  return numbers
}

/** Whether a match leaves out a sign, a digit or a scale of a number, or is only a citation's or a list's number. */
function cutsNumber(text: string, start: number, end: number, numbers: Map<number, WrittenNumber>): boolean {
  const [first, last] = [numbers.get(start), numbers.get(end - 1)]
  const part = text.slice(start, end)
  if (first?.role === 'aside' && /^\d+$/.test(part)) return true
  if (!/\d/.test(part)) return false
  if (/^-\d/.test(part) && !first) return true
  // "5 days" is not "3-5 days". A bare number, such as a year, is found at either end.
  const endsRange = first?.role === 'part' && /(?:[-—~] ?| to |\d and )$/.test(first.lead)
  if (endsRange && /^[\d.,]+ ?[\p{L}%°]/u.test(part)) return true
  const [left, right] = [text.slice(first?.start ?? start, start), text.slice(end, last?.end ?? end)]
  // A port, a line number or a path's segment stands alone. The hour of a time does not.
  const isListed = (number?: WrittenNumber): boolean =>
    number?.role === 'label' && !/^\d\d?(?::\d\d)+\D*$/.test(number.text)
  const cutsLeft = /\d|^\.$|[-—负負零]|minus|negative/i.test(left) && !(/[:/]$/.test(left) && isListed(first))
  // "12.00" is still 12, "4.5/5" is a rating, and "iPhone 15 128GB" holds two numbers.
  const mayEnd =
    /^(?:[.:]0+)?(?:\/(?:5|10|100)(?:\.0)?)?$/.test(right) ||
    (/^[:/]/.test(right) && isListed(last)) ||
    (/^ \d{3}/.test(right) && /^\p{L}/u.test(part))
  return cutsLeft || !mayEnd
}
