import type { TokenRange } from '../claims/claim.ts'
import { clearIf } from '../detectors/detector.ts'
import type { Sentence } from '../reading/sentence.ts'
import { stem, wordsOf } from '../reading/words.ts'
import { valuesOf } from '../values/values.ts'
import { functionWordsOf } from '../wording/languages.ts'
import type { Token } from '../wording/lexicon.ts'
import { type Doubt, type ReplyWithSources, unsourced } from './doubt.ts'

const QUOTATION = /(?<![\w.,!?])["“„«「] ?([^"“”«»「」\n]{8,300}?) ?(?:["”“»」]|$)/g
const MIN_QUOTED_WORDS = 3

/** Names of people, places and things that no source has. The model may know them, so they are leads. */
export function* names({ sources, claims }: ReplyWithSources): Iterable<Doubt> {
  for (const claim of sources.hasSources ? claims : [])
    for (const { from, to } of claim.isLeadIn ? [] : namesIn(claim.sentence)) {
      const isNew = ({ word }: Token): boolean =>
        !sources.hasText(word) && !sources.hasText(stem(word).slice(0, -1))
      if (
        claim.assertsAt(from) &&
        !claim.isDeniedAt(from) &&
        claim.sentence.tokens.slice(from, to).every(isNew)
      )
        yield unsourced('lead', 'name', claim.sentence.quote(from, to))
    }
}

/** Runs of capitalized words in mid-sentence. Capitals in labels, in code and after punctuation are ignored. */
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

/** Finds a quotation that the reply attributes to someone, and that is not in the sources. */
export function* quotations({ step, claims, sources }: ReplyWithSources): Iterable<Doubt> {
  for (const claim of sources.hasSources && !/^\s*[[{]/.test(step.text) ? claims : [])
    for (const { 1: quote = '', index } of claim.sentence.has('speech')
      ? claim.sentence.text.matchAll(QUOTATION)
      : []) {
      const token = claim.sentence.tokenAt(index)
      const words = wordsOf(quote)
      const isQuoted = claim.assertsAt(token) && claim.sentence.hasBefore('speech', token, 6)
      if (words.length < MIN_QUOTED_WORDS || !isQuoted || sources.hasText(quote)) continue
      const pairs = words.slice(1).map((word, at) => `${words[at]} ${word}`)
      const missing = pairs.filter((pair) => !sources.hasText(pair)).length / pairs.length
      const description = 'The reply quotes words that nothing in the run says.'
      // A quotation that is only a little off may have been tidied.
      if (missing > 0.35) yield { ...unsourced(clearIf(missing > 0.6), 'quotation', quote), description }
    }
}
