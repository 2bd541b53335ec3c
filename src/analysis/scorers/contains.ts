import { is } from '../../util/options.ts'
import { oneLine } from '../../util/text.ts'
import type { FunctionScorer } from '../options.ts'
import { acceptedAnswers, folded } from './accepted.ts'
import { checkScorerOptions, comparingScorer, percent, type ScorerOptions } from './factory.ts'

export interface ContainsOptions extends ScorerOptions {
  /** Tells "Paris" from "paris". Defaults to false. */
  caseSensitive?: boolean
  /** Wants every item of a list, and scores the share found. By default any one will do. */
  all?: boolean
  /** With false, "refund" is found in "refunded", and "4" in "42". Defaults to true. */
  wholeWords?: boolean
}

// Word boundaries are checked only in scripts that put spaces between words.
const LETTER = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]/u
const DIGIT = /\d/

/** The answer holds `expected`, or one that it lists, as whole words and in any case. */
export function contains(options: ContainsOptions = {}): FunctionScorer {
  checkScorerOptions('contains', options, {
    caseSensitive: is.boolean,
    all: is.boolean,
    wholeWords: is.boolean,
  })
  const { caseSensitive, all = false, wholeWords = true } = options
  return comparingScorer('contains', options, ({ trace, expected }) => {
    const answer = folded(trace.output, caseSensitive)
    const wanted = acceptedAnswers('contains', expected)
    const isPart = (item: string): boolean => answer.includes(folded(item, caseSensitive))
    const missing = wanted.filter(
      (item) => !(wholeWords ? holdsWhole(answer, folded(item, caseSensitive)) : isPart(item)),
    )
    const found = wanted.length - missing.length
    const hint = missing.some(isPart)
      ? ' To accept part of a longer word or number, set wholeWords: false.'
      : ''
    return {
      score: all ? percent(found / wanted.length) : found ? 100 : 0,
      reason: `The answer lacks ${oneLine(missing.map((item) => JSON.stringify(item)).join(', '), 300)}.${hint}`,
    }
  })
}

function holdsWhole(text: string, part: string): boolean {
  const [first, last] = [part.at(0) ?? '', part.at(-1) ?? '']
  for (let start = text.indexOf(part); start >= 0; start = text.indexOf(part, start + 1)) {
    const before = text.slice(Math.max(0, start - 2), start)
    const after = text.slice(start + part.length, start + part.length + 12)
    const startsInside = DIGIT.test(first)
      ? /\d[.,]?$|^\s?[-−.]$/.test(before)
      : LETTER.test(first) && LETTER.test(before.slice(-1))
    // "12.00" is still 12.
    const endsInside = DIGIT.test(last)
      ? /^(?:,?\d|\.0*[1-9])/.test(after)
      : LETTER.test(last) && LETTER.test(after.slice(0, 1))
    if (!startsInside && !endsInside) return true
  }
  return false
}
