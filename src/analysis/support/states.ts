import { addTo } from '../../util/group-by.ts'
import { oncePerText } from '../../util/once.ts'
import { Claim } from '../claims/claim.ts'
import { currentFields, oncePerResults, type RecentSources, resultFields } from '../context/recent.ts'
import { keyTerms, sentencesIn } from '../context/source.ts'
import { effectOf } from '../reading/effects.ts'
import { nameSentence } from '../reading/sentence.ts'
import { stem } from '../reading/words.ts'
import { WORDINGS } from '../wording/languages.ts'
import { startsOf } from '../wording/lexicon.ts'
import { excludes, oppositeOf } from '../wording/states.ts'
import { type Doubt, isAsserted, type SupportCheck, sizeOf } from './doubt.ts'
import {
  contradiction,
  MAX_COMPARED,
  type Statement,
  statementsIn,
  stemsIn,
  wordedFields,
} from './statements.ts'

/** The states that the results give, as a field's value, as its name or in prose. */
const statesOf = oncePerResults((recent: RecentSources): Map<string, Statement[]> => {
  const states = new Map<string, Statement[]>()
  const stating = wordedFields(recent).flatMap((field) =>
    statementsIn(
      field,
      sentencesIn(field).filter((sentence) => sentence.has('state')),
    ),
  )
  for (const statement of stating) {
    const { claim, clause } = statement
    for (const { meaning, from } of claim.marksAround(clause.from, 'state')) {
      const state =
        claim.isDeniedAt(from) && !claim.sentence.at('negation', from) ? oppositeOf(meaning) : meaning
      if (state) addTo(states, state, statement)
    }
  }
  for (const field of currentFields(recent)) {
    const claim =
      field.value !== null && nameSentence(field.key).has('state')
        ? new Claim(nameSentence(field.key))
        : undefined
    for (const { meaning, from, to } of claim?.sentence.all('state') ?? []) {
      // `public: true` gives a state. `delivered_at: …` only shows that the word may be used.
      const own =
        claim && typeof field.value === 'boolean'
          ? [{ field, claim, clause: { from, to }, stems: new Set<string>() }]
          : []
      const state = field.value === false ? oppositeOf(meaning) : meaning
      if (state) states.set(state, [...(states.get(state) ?? []).slice(-MAX_COMPARED), ...own])
    }
  }
  return states
})

const earlierStates = oncePerResults((recent: RecentSources): Set<string> => {
  const earlier = resultFields(recent).slice(0, -currentFields(recent).length)
  return new Set(
    earlier.flatMap(sentencesIn).flatMap((sentence) => sentence.all('state').map(({ meaning }) => meaning)),
  )
})

/**
 * A quick test for words that could contradict a state: those of an excluding state,
 * or of one that excludes it when negated.
 */
const contraryWords = oncePerText((stated): RegExp => {
  const isContrary = (state: string): boolean =>
    excludes(state, stated) || excludes(oppositeOf(state) ?? '', stated)
  return startsOf(
    WORDINGS.flatMap(({ phrases }) =>
      Object.entries(phrases.state).flatMap(([state, list]) => (isContrary(state) ? list : [])),
    ),
  )
})

/** A reply that gives a state, such as "sunny" or "approved", where the results give only one that excludes it. */
export const states: SupportCheck = (reply) => {
  const { claims, context, isNarration } = reply
  if (isNarration || !context.hasResults) return []
  const inReply = new Set(
    claims.flatMap(({ sentence }) => sentence.all('state').map(({ meaning }) => meaning)),
  )
  return claims.flatMap((claim) =>
    claim.sentence.all('state').flatMap(({ meaning, from, to }): Doubt[] => {
      const { sentence } = claim
      const isInLonger = sentence
        .all('state')
        .some((other) => other.from <= from && other.to >= to && other.to - other.from > to - from)
      if (
        isInLonger ||
        claim.isHeading ||
        !isAsserted(claim, from) ||
        (claim.isDeniedAt(from) && !sentence.at('negation', from))
      )
        return []
      // In "Snow is slippery, so take care", the state is only the reason for some advice.
      if (!from && sentence.has('advice')) return []
      if (!context.recent.results.some(({ text }) => contraryWords(meaning).test(text))) return []
      const known = statesOf(context.recent)
      if (![...known.keys()].some((state) => excludes(state, meaning))) return []
      const own = stemsIn(claim, claim.clauseAt(from))
      const isNamed = ({ field }: Statement): boolean =>
        keyTerms(field.key).some((term) => own.has(term) || sentence.tokens.some(({ word }) => word === term))
      const closeness = (statement: Statement): number =>
        Number(isNamed(statement)) +
        [...own].filter(
          (term) => statement.stems.has(term) && term !== stem(sentence.tokens[from]?.word ?? ''),
        ).length
      const agreeing = known.get(meaning)?.slice(-MAX_COMPARED)
      // Another field may be in that state, while the one that the clause names is not.
      const isRival = (statement: Statement): boolean =>
        !agreeing ||
        (agreeing.length > 0 && agreeing.every((other) => closeness(other) < closeness(statement)))
      const [actual, statements = []] =
        [...known].find(
          ([state, where]) => excludes(state, meaning) && where.slice(-MAX_COMPARED).some(isRival),
        ) ?? []
      const statement = statements.slice(-MAX_COMPARED).findLast(isRival)
      // The reply may tell of how things were before an action.
      if (!actual || !statement || (!agreeing && earlierStates(context.recent).has(meaning))) return []
      const { field } = statement
      const features = {
        isValue: String(field.value).length < 25,
        namesField: isNamed(statement),
        sameSubject: statements
          .slice(-MAX_COMPARED)
          .some(({ stems }) => [...stems].some((term) => own.has(term))),
        bothStated: inReply.has(actual),
        predicate: sentence.hasBefore('copula', from, 2) || sentence.hasBefore('passive', from, 1),
        earlier: sentence.has('earlier'),
        afterAction: context.calls.slice(-MAX_COMPARED).some((call) => effectOf(call) === 'write'),
        asked: context.run.input.slice(0, 500).toLowerCase().includes(sentence.quote(from, to).toLowerCase()),
        inPrompt: context.run.prompt.includes(sentence.quote(from, to)),
        elsewhere: agreeing !== undefined,
        onlyState: known.size === 1,
        hedge: claim.stanceAt(from) === 'hedge',
        size: sizeOf(context),
      }
      return [contradiction(reply, 'state', claim, statement, features, `"${sentence.quote(from, to)}"`)]
    }),
  )
}
