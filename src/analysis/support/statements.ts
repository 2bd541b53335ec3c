import { once } from '../../util/once.ts'
import { Claim, type TokenRange, termsIn } from '../claims/claim.ts'
import { currentFields, oncePerResults, type RecentSources, sourceOf } from '../context/recent.ts'
import type { Field } from '../context/records.ts'
import { recordsIn } from '../context/source.ts'
import { isTransient } from '../reading/outcomes.ts'
import type { Sentence } from '../reading/sentence.ts'
import type { Doubt, ReplyWithSources } from './doubt.ts'

export const MAX_COMPARED = 30

/** A clause of a result. */
export interface Statement {
  field: Field
  claim: Claim
  clause: TokenRange
  stems: Set<string>
}

export const stemsIn = (claim: Claim, { from, to }: TokenRange): Set<string> =>
  new Set(termsIn(claim.sentence).flatMap(({ stem, at }) => (at >= from && at < to ? stem : [])))

const clausesOf = once((sentence: Sentence): Omit<Statement, 'field'>[] => {
  const claim = new Claim(sentence)
  return claim.clauses.map((clause) => ({ claim, clause, stems: stemsIn(claim, clause) }))
})

export const statementsIn = (field: Field, sentences: Sentence[]): Statement[] =>
  sentences.flatMap(clausesOf).map(({ claim, clause, stems }) => ({ field, claim, clause, stems }))

/**
 * The current fields that hold words.
 * Transient errors such as "Service Unavailable" are left out, as they say nothing of what was asked about.
 */
export const wordedFields = oncePerResults((recent: RecentSources): Field[] => {
  const outages = new Set(
    recent.results.flatMap((source) =>
      source.call?.isError && isTransient(source.call) ? recordsIn(source).fields : [],
    ),
  )
  const isWorded = ({ value }: Field): boolean =>
    typeof value === 'string' && /[^\W\d]{3}|[^ -~]/.test(value) && !value.startsWith('http')
  return currentFields(recent).filter((field) => isWorded(field) && !outages.has(field))
})

export function contradiction(
  { context }: ReplyWithSources,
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
