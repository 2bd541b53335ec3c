import { type Claim, type Term, termsIn } from '../claims/claim.ts'
import { allFields, type Recent, resultFields } from '../context/recent.ts'
import { succeeded } from '../reading/calls.ts'
import { effectOf } from '../reading/effects.ts'
import { addTo, once } from '../reading/once.ts'
import { isReadable } from '../reading/replies.ts'
import { tableFor } from '../reading/sentence.ts'
import { sentencesOf, stem, termsOf } from '../reading/words.ts'
import type { Wording } from '../wording/wording.ts'
import { type Check, type Doubt, type Reply, sizeOf } from './doubt.ts'

const MIN_NEW_TERMS = 2
const MAX_NAMED = 4
/** A word that more passages have tells none of them apart. */
const MAX_PASSAGES = 50

export const generalStemsOf = once(
  ({ generalWords }: Wording) => new Set(generalWords.split(/\s+/).map(stem)),
)

/** Whether the reply is in another language than the results, so that its words cannot be among theirs. */
export const isTranslated = once(({ claims, context }: Reply): boolean => {
  const { results } = context.recent
  const sample = resultFields(context.recent)
    .flatMap(({ value }) => (typeof value === 'string' ? value : []))
    .slice(0, 50)
    .join('. ')
  return results.length > 0 && tableFor(sample) !== claims[0]?.sentence.wording
})

/** For each stem, the sentences and records of the context that have it. */
const passagesByStem = once((recent: Recent): Map<string, object[]> => {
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
  /** New too, but such as may be said of anything. */
  general: number
}

/** Sentences whose content is simply not there: most of what they say is in no source, in any form. */
export const content: Check = (reply) => {
  const { context, claims, isNarration, step } = reply
  if (isNarration || !context.hasSources || !(context.hasResults || context.keepsToSources)) return []
  const readings = claims.map((claim) => read(reply, claim))
  const doubtful = readings.filter(({ novel }) => novel.length >= MIN_NEW_TERMS)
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
      afterAction: last !== undefined && effectOf(last) !== 'read',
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

function read({ context }: Reply, claim: Claim): Reading {
  const { sentence } = claim
  const stances = context.keepsToSources
    ? ['statement', 'hedge', 'general', 'advice', 'example', 'condition']
    : ['statement']
  const isLeadIn = claim.isHeading || /[:：]\**$/.test(sentence.text)
  const terms = isLeadIn ? [] : termsIn(sentence).filter(({ at }) => stances.includes(claim.stanceAt(at)))
  const absent = terms.filter((term) => !context.vocabulary.has(term.stem))
  const general = generalStemsOf(sentence.wording)
  // Numbers, units, states and actions have checks of their own.
  const isChecked = ({ at }: Term): boolean =>
    (['number', 'unit', 'state', 'done'] as const).some((kind) => sentence.at(kind, at))
  const novel = absent.filter((term) => !general.has(term.stem) && !isChecked(term))
  return { claim, terms, novel, general: absent.length - novel.length }
}

/** The greatest share of the terms that any one passage has. */
function bestPassage(terms: Term[], recent: Recent): number {
  const hits = new Map<object, number>()
  const stems = new Set(terms.map((term) => term.stem))
  for (const term of stems)
    for (const passage of passagesByStem(recent).get(term)?.slice(-MAX_PASSAGES) ?? [])
      hits.set(passage, (hits.get(passage) ?? 0) + 1)
  return Math.min(1, Math.max(0, ...hits.values()) / stems.size)
}
