import { addTo } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'
import { type Claim, type Term, termsIn } from '../claims/claim.ts'
import { allFields, fieldsByTerm, proseTerms, type RecentSources, resultFields } from '../context/recent.ts'
import type { Field } from '../context/records.ts'
import type { Sources } from '../context/sources.ts'
import { succeeded } from '../reading/calls.ts'
import { effectOf } from '../reading/effects.ts'
import { isReadable } from '../reading/replies.ts'
import { calendarStems, isGeneral, sentencesOf, termsOf } from '../reading/words.ts'
import type { Written } from '../values/locations.ts'
import { valuesOf } from '../values/values.ts'
import { english } from '../wording/en/index.ts'
import { wordingOf } from '../wording/languages.ts'
import { asksWhy, type Doubt, type ReplyWithSources, type SupportCheck, sizeOf } from './doubt.ts'

const CHECKED = ['number', 'unit', 'scale', 'state', 'done', 'check', 'timeZone'] as const
/**
 * How many new words make a sentence doubtful, as fewer are mostly a choice of wording.
 * `held` applies if the agent was told to keep to its sources.
 */
const MIN_NEW_TERMS = { held: 2, free: 3 }
const MAX_NAMED = 4
/** How many of the latest passages or fields are compared per word. A commoner word identifies none of them. */
const MAX_PASSAGES = 50

/** Whether the reply is in another language than the results, so that its words cannot be among theirs. */
export const isTranslated = once(({ claims, context }: ReplyWithSources): boolean => {
  const sample = resultFields(context.recent)
    .slice(0, 50)
    .flatMap(({ key, value }) => [key.replaceAll('_', ' '), typeof value === 'string' ? value : ''])
    .join(' ')
  const own = claims[0]?.sentence.wording
  return context.hasResults && (wordingOf(sample, /[^ -~]/.test(sample) ? own : english) ?? english) !== own
})

/** For each stem, the sentences and records of the context that have it. */
const passagesByStem = once((recent: RecentSources): Map<string, object[]> => {
  const passages = new Map<string, object[]>()
  for (const { key, value, item } of allFields(recent)) {
    const text = String(value)
    for (const part of text.length > 60 ? sentencesOf(text) : [`${key} ${text}`]) {
      const passage = text.length > 60 ? {} : item
      for (const term of termsOf(part))
        if (passages.get(term)?.at(-1) !== passage) addTo(passages, term, passage)
    }
  }
  return passages
})

interface Reading {
  claim: Claim
  terms: Term[]
  novel: Term[]
  /** How many further words are new but general, and so add no fact. */
  general: number
}

/** Sentences whose content is simply not there: most of what they say is in no source, in any form. */
export const content: SupportCheck = (reply) => {
  const { context, claims, isNarration, step } = reply
  if (isNarration || !context.hasSources || !(context.hasResults || context.keepsToSources)) return []
  if (!claims.some((claim) => mayAddContent(claim, context))) return []
  const readings = claims.map((claim) => read(reply, claim))
  const doubtful = readings.filter(
    (reading) =>
      reading.novel.length >=
      (ignoresField(reply, reading) ? 1 : MIN_NEW_TERMS[context.keepsToSources ? 'held' : 'free']),
  )
  if (!doubtful.length || !isReadable(step, context.run) || isTranslated(reply)) return []

  const held = context.keepsToSources
  const count = (of: (reading: Reading) => Term[]): number =>
    readings.reduce((sum, reading) => sum + of(reading).length, 0)
  const [allNovel, allTerms] = [count(({ novel }) => novel), count(({ terms }) => terms)]
  const fields = resultFields(context.recent)
  const fromData = fields.filter(({ key }) => key).length > Math.max(fields.length / 2, 5)
  const last = context.calls.at(-1)
  return doubtful.map((reading): Doubt => {
    const { claim, terms, novel, general } = reading
    const { sentence } = claim
    const features = {
      newShare: novel.length / terms.length,
      newCount: Math.log2(novel.length) / 2,
      generalShare: general / terms.length,
      restNew: (allNovel - novel.length) / Math.max(allTerms - terms.length, 4),
      alone: allTerms === terms.length,
      scattered: 1 - bestPassage(terms, context.recent),
      listing:
        sentence.tokens.filter(({ word }, at) => word === ',' && novel.some((term) => term.at === at - 1))
          .length > 0 && sentence.has('conjunction'),
      listItem: claim.isListItem,
      personal: sentence.has('speaker'),
      hedged: sentence.has('hedge'),
      explains: sentence.has('explains'),
      offers: sentence.has('offers'),
      exclaims: sentence.text.endsWith('!'),
      denies: sentence.has('negation', 'without'),
      sentences: Math.log10(claims.length),
      fromData,
      ignoresField: ignoresField(reply, reading),
      hasValue: Object.values(valuesOf(sentence)).some((values) => values.length),
      run: Math.log2(longestRun(reading)) / 2,
      unused: unusedShare(reply),
      // Bare data has few words, so any sentence about it needs new ones.
      fewWords: fromData && proseTerms(context.recent).size < 80,
      figures: Math.log2(1 + valuesOf(sentence).figures.length),
      asksWhy: asksWhy(context.run),
      afterAction: last !== undefined && effectOf(last) === 'write',
      afterFailure: last !== undefined && !succeeded(last),
      size: sizeOf(context),
      calls: Math.log10(Math.max(context.calls.length, 1)),
    }
    const words = novel
      .slice(0, MAX_NAMED)
      .map(({ at }) => `"${sentence.quote(at, at + (sentence.wording.surnames ? 2 : 1))}"`)
    return {
      kind: held ? 'heldContent' : 'content',
      quote: sentence.text,
      features,
      description: `The reply says something that no source in the run does: none speaks of ${words.join(', ')}.`,
      note: 'in no tool result, task or prompt',
    }
  })
}

/** Whether a sentence has any word that is neither in the latest texts as it stands, nor a general one. */
function mayAddContent({ sentence }: Claim, context: Sources): boolean {
  return termsIn(sentence).some(
    ({ stem, at }) =>
      !context.hasVerbatim(sentence.quote(at, at + 1)) &&
      !context.hasVerbatim(stem) &&
      !isGeneral(stem, sentence.wording),
  )
}

function read({ context }: ReplyWithSources, claim: Claim): Reading {
  const { sentence } = claim
  const stances = context.keepsToSources
    ? ['statement', 'hedge', 'general', 'advice', 'example', 'condition']
    : ['statement']
  const terms = claim.isLeadIn
    ? []
    : termsIn(sentence).filter(
        ({ at }) => stances.includes(claim.stanceAt(at)) && (context.keepsToSources || !claim.isDeniedAt(at)),
      )
  // A pair of Chinese characters may straddle two words, so it is new only if both characters are.
  const isAbsent = (word: string): boolean =>
    (word > '\u3040' ? [...word] : [word]).every((part) => !context.vocabulary.has(part))
  // A phrase in another script is a translation, which no source could have word for word.
  const isForeign = (word: string): boolean => !sentence.wording.surnames && word > '\u0370'
  const absent = terms.filter((term) => !isForeign(term.stem) && isAbsent(term.stem))
  // Values, names, states and actions have checks of their own.
  const values: Written[] = Object.values(valuesOf(sentence)).flat()
  const isChecked = ({ at, stem }: Term): boolean => {
    if (calendarStems(sentence.wording).has(stem)) return true
    const start = sentence.tokens[at]?.start ?? 0
    const isName = at > 1 && !sentence.wording.capitalizesNouns && /[A-Z]/.test(sentence.text.charAt(start))
    return (
      isName ||
      values.some(({ index, quote }) => start >= index && start < index + quote.length) ||
      CHECKED.some((kind) => sentence.at(kind, at))
    )
  }
  const unchecked = absent.filter((term) => !isChecked(term))
  // Pairs of Chinese characters overlap, so every other one is passed over.
  const novel = unchecked.filter(
    (term, index) =>
      !isGeneral(term.stem, sentence.wording) &&
      !(sentence.wording.surnames && term.at % 2 && unchecked[index - 1]?.at === term.at - 1),
  )
  return { claim, terms, novel, general: unchecked.length - novel.length }
}

/** Whether the sentence names a field whose value is a word or two, and the reply never gives that value. */
function ignoresField(reply: ReplyWithSources, { terms, novel }: Reading): boolean {
  const isLeftOut = ({ value }: Field): boolean => {
    const own = typeof value === 'string' && value.length < 25 && !/\d/.test(value) ? [...termsOf(value)] : []
    return own.length > 0 && !own.some((term) => stemsOfReply(reply).has(term))
  }
  return (
    novel.length > 0 &&
    terms.some((term) =>
      fieldsByTerm(reply.context.recent).get(term.stem)?.slice(-MAX_PASSAGES).every(isLeftOut),
    )
  )
}

const stemsOfReply = once(
  ({ claims }: ReplyWithSources): Set<string> =>
    new Set(claims.flatMap(({ sentence }) => termsIn(sentence).map((term) => term.stem))),
)

/**
 * The share of the results' words that the reply does not use.
 * If it is high, new words may be a paraphrase; if low, they are an addition.
 */
const unusedShare = once((reply: ReplyWithSources): number => {
  const given = [...proseTerms(reply.context.recent)].filter((term) => !/\d/.test(term))
  return given.filter((term) => !stemsOfReply(reply).has(term)).length / Math.max(given.length, 2)
})

function longestRun({ terms, novel }: Reading): number {
  let [longest, length] = [0, 0]
  for (const term of terms) {
    length = novel.includes(term) ? length + 1 : 0
    longest = Math.max(longest, length)
  }
  return longest
}

/** The greatest share of the terms that any one passage has. */
function bestPassage(terms: Term[], recent: RecentSources): number {
  const hits = new Map<object, number>()
  const stems = new Set(terms.map((term) => term.stem))
  for (const term of stems)
    for (const passage of passagesByStem(recent).get(term)?.slice(-MAX_PASSAGES) ?? [])
      hits.set(passage, (hits.get(passage) ?? 0) + 1)
  return Math.min(1, Math.max(0, ...hits.values()) / stems.size)
}
