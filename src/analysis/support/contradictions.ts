import { Claim, type Span, termsIn } from '../claims/claim.ts'
import { currentFields, oncePerResults, type Recent, resultFields, sourceOf } from '../context/recent.ts'
import type { Field } from '../context/records.ts'
import { keyTerms, sentencesIn } from '../context/source.ts'
import { effectOf } from '../reading/effects.ts'
import { addTo, once, oncePerText } from '../reading/once.ts'
import { nameSentence, type Sentence } from '../reading/sentence.ts'
import { stem } from '../reading/words.ts'
import { WORDINGS } from '../wording/languages.ts'
import { startsOf } from '../wording/lexicon.ts'
import { excludes, oppositeOf } from '../wording/states.ts'
import { type Check, type Doubt, isAsserted, type Reply, sizeOf } from './doubt.ts'

const MAX_COMPARED = 30
const MAX_NEGATION_LENGTH = 8000

/** A clause of a result. */
interface Statement {
  field: Field
  claim: Claim
  clause: Span
  stems: Set<string>
}

const stemsIn = (claim: Claim, { from, to }: Span): Set<string> =>
  new Set(termsIn(claim.sentence).flatMap(({ stem, at }) => (at >= from && at < to ? stem : [])))

const clausesOf = once((sentence: Sentence): Omit<Statement, 'field'>[] => {
  const claim = new Claim(sentence)
  return claim.clauses.map((clause) => ({ claim, clause, stems: stemsIn(claim, clause) }))
})

const statementsIn = (field: Field, sentences: Sentence[]): Statement[] =>
  sentences.flatMap(clausesOf).map(({ claim, clause, stems }) => ({ field, claim, clause, stems }))

/** Numbers and identifiers state nothing. */
const wordedFields = oncePerResults((recent: Recent): Field[] =>
  currentFields(recent).filter(
    ({ value }) => typeof value === 'string' && /[^\W\d]{3}|[^ -~]/.test(value) && !value.startsWith('http'),
  ),
)

/** The states that the results give, as a field's value, as its name or in prose. */
const statesOf = oncePerResults((recent: Recent): Map<string, Statement[]> => {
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

const earlierStates = oncePerResults((recent: Recent): Set<string> => {
  const earlier = resultFields(recent).slice(0, -currentFields(recent).length)
  return new Set(
    earlier.flatMap(sentencesIn).flatMap((sentence) => sentence.all('state').map(({ meaning }) => meaning)),
  )
})

/** What a result must hold if it is to say otherwise: the word for another state, or for this one with a denial. */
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
export const states: Check = (reply) => {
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

const statementsByStem = oncePerResults((recent: Recent): Map<string, Statement[]> => {
  const byStem = new Map<string, Statement[]>()
  for (const statement of wordedFields(recent).flatMap((field) => statementsIn(field, sentencesIn(field))))
    for (const term of statement.stems) addTo(byStem, term, statement)
  return byStem
})

/** A clause that repeats one of a result, with a "not" added or dropped. */
export const negations: Check = (reply) => {
  const { claims, context, isNarration } = reply
  // In long results, some clause shares a few words with anything.
  const length = context.recent.results.reduce((sum, { text }) => sum + text.length, 0)
  if (
    isNarration ||
    length > MAX_NEGATION_LENGTH ||
    !context.recent.results.some(({ text }) => /\w \w+ \w|[\u4e00-\u9fff]{4}/.test(text))
  )
    return []
  return claims.flatMap((claim) =>
    claim.clauses.flatMap((clause): Doubt[] => {
      const own = stemsIn(claim, clause)
      if (own.size < 2 || claim.isHeading || !isAsserted(claim, clause.to - 1)) return []
      const shared = new Map<Statement, number>()
      for (const term of own)
        for (const other of statementsByStem(context.recent).get(term)?.slice(-MAX_COMPARED) ?? [])
          shared.set(other, (shared.get(other) ?? 0) + 1)
      const most = Math.max(0, ...shared.values())
      const closest = [...shared].flatMap(([other, count]) => (count === most ? other : []))
      const denies = (side: Claim, { from, to }: Span, stems: Set<string>): boolean =>
        termsIn(side.sentence).some(
          ({ stem, at }) => at >= from && at < to && stems.has(stem) && side.isDeniedAt(at),
        )
      const [first] = closest
      if (
        !first ||
        (most < 2 && first.stems.size > 2) ||
        closest.some((other) => denies(other.claim, other.clause, own) === denies(claim, clause, other.stems))
      )
        return []
      const isAdded = denies(claim, clause, first.stems)
      const [denier, span, others] = isAdded ? [claim, clause, first.stems] : [first.claim, first.clause, own]
      const negation = denier.sentence.marks.find(
        ({ kind, from }) => (kind === 'negation' || kind === 'without') && from >= span.from,
      )
      const head = termsIn(denier.sentence).find(({ at }) => at >= (negation?.to ?? 0))
      const affirmer = isAdded ? first.claim : claim
      if (
        affirmer.sentence.has('failure') ||
        (!isAdded && claim.sentence.has('lack')) ||
        sourceOf(context.recent, first.field)?.call?.isError
      )
        return []
      // The very word that is denied must stand on the other side too.
      if (!head || head.at >= span.to || !others.has(head.stem)) return []
      const features = {
        ownShare: most / own.size,
        theirShare: most / first.stems.size,
        shared: Math.log2(most) / 2,
        added: isAdded,
        echoesBoth: claims
          .slice(0, MAX_COMPARED)
          .some(
            (other) =>
              other !== claim &&
              other.sentence.has('negation', 'without') !== isAdded &&
              termsIn(other.sentence).some(({ stem }) => stem === head.stem),
          ),
        qualified: !isAsserted(first.claim, first.clause.to - 1) || first.claim.sentence.has('condition'),
        otherNegation: isAdded
          ? first.claim.sentence.has('negation', 'without', 'failure', 'restricts')
          : claim.sentence.has('negation', 'without', 'failure', 'restricts'),
        size: sizeOf(context),
      }
      return [contradiction(reply, 'negation', claim, first, features, 'the opposite')]
    }),
  )
}

function contradiction(
  { context }: Reply,
  kind: Doubt['kind'],
  claim: Claim,
  { field, claim: theirs, clause }: Statement,
  features: Doubt['features'],
  said: string,
): Doubt {
  const words = theirs.sentence.quote(clause.from, clause.to).slice(0, 100)
  return {
    kind,
    quote: claim.sentence.text,
    features,
    description: `The reply says ${said}, where the result has "${field.key && words.length < 25 ? `${field.key}: ` : ''}${words}".`,
    note: 'the result says otherwise',
    against: sourceOf(context.recent, field)?.call,
  }
}
