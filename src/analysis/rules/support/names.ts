import type { Claim, TokenRange } from '../claims/claim.ts'
import type { Sentence } from '../reading/sentence.ts'
import { stem, wordsOf } from '../reading/words.ts'
import { valuesOf } from '../values/values.ts'
import { functionWordsOf } from '../wording/languages.ts'
import { type Doubt, type SupportCheck, unsourced } from './doubt.ts'

const QUOTATION = /(?<![\w.,!?])["“„«「] ?([^"“”«»「」\n]{8,300}?) ?(?:["”“»」]|$)/g
const MIN_QUOTED_WORDS = 3

/** Names of people, places and things that no source has. The model may know them, so they are leads. */
export const names: SupportCheck = ({ sources, claims }) =>
  (sources.hasSources ? claims : []).flatMap((claim) =>
    (claim.isLeadIn ? [] : namesIn(claim.sentence)).flatMap(({ from, to }): Doubt[] => {
      const { sentence } = claim
      const words = sentence.tokens.slice(from, to).map(({ word }) => word)
      const isNew = (word: string, at: number): boolean =>
        !sources.hasText(sentence.quote(from + at, from + at + 1)) &&
        !sources.hasText(stem(word).slice(0, -1))
      if (!claim.assertsAt(from) || claim.isDeniedAt(from) || !words.every(isNew)) return []
      return [unsourced('lead', 'name', sentence.quote(from, to))]
    }),
  )

/** Runs of capitalized words within a sentence. A capital says nothing in a label, in code or after a sign. */
function namesIn(sentence: Sentence): TokenRange[] {
  const { tokens, text, wording } = sentence
  const { locations, dates } = valuesOf(sentence)
  const spans: TokenRange[] = []
  for (const [at, { word, start, end }] of tokens.entries()) {
    const isName =
      /^[A-ZÀ-Þ].*[a-zß-ÿ]/.test(text.slice(start, end)) &&
      !functionWordsOf(wording).has(word) &&
      !sentence.at('relativeDate', at) &&
      ![...locations, ...dates].some(({ index, quote }) => start >= index && start < index + quote.length)
    const last = spans.at(-1)
    if (isName && last?.to === at) last.to++
    else if (
      isName &&
      /[a-zß-ÿ] $/.test(text.slice(Math.max(0, start - 2), start)) &&
      /^[a-zß-ÿ]/.test(sentence.quote(at - 1, at))
    )
      spans.push({ from: at, to: at + 1 })
  }
  return spans.filter(({ from, to }) => !wording.capitalizesNouns || to - from > 1)
}

/** Words in quotation marks that are put in someone's mouth, and that the sources do not have in that order. */
export const quotations: SupportCheck = ({ step, claims, sources }) =>
  (sources.hasSources && !/^\s*[[{]/.test(step.text) ? claims : []).flatMap((claim) =>
    [...claim.sentence.text.matchAll(QUOTATION)].flatMap(({ 1: quote = '', index }) =>
      quotation(claim, quote, index, (text) => sources.hasText(text)),
    ),
  )

function quotation(claim: Claim, quote: string, index: number, has: (text: string) => boolean): Doubt[] {
  const token = claim.sentence.tokenAt(index)
  const words = wordsOf(quote)
  if (
    words.length < MIN_QUOTED_WORDS ||
    !claim.assertsAt(token) ||
    !claim.sentence.hasBefore('speech', token, 6) ||
    has(quote)
  )
    return []
  const missing =
    words.slice(1).filter((word, at) => !has(`${words[at]} ${word}`)).length / (words.length - 1)
  const description = 'The reply quotes words that nothing in the run says.'
  // A quotation that is only a little off may have been tidied.
  return missing > 0.35
    ? [{ ...unsourced(missing > 0.6 ? 'unsupported' : 'lead', 'quotation', quote), description }]
    : []
}
