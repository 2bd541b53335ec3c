import { type Claim, termsIn } from '../claims/claim.ts'
import { quantitiesOf, talliesOf } from '../context/recent.ts'
import { keyTerms, type Quantity } from '../context/source.ts'
import type { Sources } from '../context/sources.ts'
import { stem } from '../reading/words.ts'
import { dimensionOf, type Figure } from '../values/figures.ts'
import { valuesOf } from '../values/values.ts'
import type { ReplyWithSources } from './doubt.ts'
import { stemsIn } from './statements.ts'

/** How many things have the one value that the count's clause names, as in "2 are damaged". */
export function tallyOf(claim: Claim, figure: Figure, { recent }: Sources): number | undefined {
  const clause = claim.clauseAt(figure.from)
  const isInClause = (at: number): boolean => at >= clause.from && at < clause.to
  const next = valuesOf(claim.sentence).figures.find(({ from }) => from > figure.from)?.from ?? clause.to
  const words = claim.sentence.tokens
    .slice(figure.to, Math.min(next, clause.to, figure.to + 6))
    .map(({ word }) => stem(word))
  const [tally, other] = words.flatMap((word) => talliesOf(recent).get(word) ?? [])
  return other === undefined && isInClause(figure.to) && !claim.isDeniedAt(figure.to) ? tally : undefined
}

/** Whether the words after a count name something that the context speaks of. */
export function namesItems({ sentence }: Claim, { to }: Figure, { vocabulary }: Sources): boolean {
  return sentence.tokens.slice(to, to + 3).some(({ word }) => word.length > 3 && vocabulary.has(stem(word)))
}

/** A quantity of the same kind that the context gives and the reply leaves out. */
export function rivalOf(
  { context }: ReplyWithSources,
  claim: Claim,
  { unit, from }: Figure,
  inReply: Set<number>,
): Quantity | undefined {
  const terms = stemsIn(claim, claim.clauseAt(from))
  return quantitiesOf(context.recent).findLast(
    (other) =>
      !inReply.has(other.value) &&
      ((unit && dimensionOf(unit) === dimensionOf(other.unit)) ||
        keyTerms(other.field.key).some((term) => terms.has(term))),
  )
}

/** Whether the rival's field is named right beside the figure, as in "6 seats left" for `seats_left`. */
export function isNamedBeside({ sentence }: Claim, { from, to }: Figure, { field }: Quantity): boolean {
  return termsIn(sentence).some(
    ({ stem, at }) => at >= from - 3 && at <= to + 1 && keyTerms(field.key).includes(stem),
  )
}
