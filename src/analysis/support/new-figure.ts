import type { Claim } from '../claims/claim.ts'
import { countsOf, listSizesOf } from '../context/recent.ts'
import type { Quantity } from '../context/source.ts'
import type { Sources } from '../context/sources.ts'
import { isEmpty } from '../reading/outcomes.ts'
import { dimensionOf, type Figure, type RoundedNumber } from '../values/figures.ts'
import { isInterval, isRestatement } from './derivation.ts'
import { isAsserted, type ReplyWithSources } from './doubt.ts'
import { isNamedBeside, rivalOf, tallyOf } from './rivals.ts'

/** A figure of a reply that no source has as it is written. */
export interface NewFigure {
  claim: Claim
  figure: Figure
  /** What a source or a calculation must come to. */
  target: RoundedNumber
  isApproximate: boolean
  isCount: boolean
  /** The number that a result has in its place. */
  rival: Quantity | undefined
  /** The sentence names the rival's field. */
  isNamed: boolean
  /** How many things in the results are of the kind that it counts. */
  tally: number | undefined
}

/** `inReply` has the values of all the reply's figures. */
export function readNewFigure(
  reply: ReplyWithSources,
  claim: Claim,
  figure: Figure,
  inReply: Set<number>,
): NewFigure {
  const { context } = reply
  const { sentence } = claim
  const { value, unit, from } = figure
  const isApproximate =
    sentence.hasBefore('approximate', from) || /^[+多]/.test(sentence.tokens[figure.to]?.word ?? '')
  const target: RoundedNumber = isApproximate
    ? { value, tolerance: Math.max(figure.tolerance, value * 0.05) }
    : figure
  const isCount = !unit && Number.isInteger(value) && value < 100
  const rival = rivalOf(reply, claim, figure, inReply)
  const isNamed = rival !== undefined && isNamedBeside(claim, figure, rival)
  const tally = isCount ? tallyOf(claim, figure, context) : undefined
  return { claim, figure, target, isApproximate, isCount, rival, isNamed, tally }
}

/** Whether it takes no calculation to explain the figure: it counts or restates something, or claims nothing. */
export function isEvident(
  { claim, figure, target, isCount, rival, isNamed, tally }: NewFigure,
  context: Sources,
): boolean {
  const { sentence } = claim
  const { value, unit, from, quote } = figure
  const counts = countsOf(context.recent)
  const mayBeCounted = isCount
    ? !isNamed && (tally ?? value) === value
    : dimensionOf(unit) === 'time' && !rival
  if (
    tally === value ||
    (isCount &&
      !isNamed &&
      listSizesOf(context.recent).includes(value) &&
      claim.sentence.hasBefore('outOf', from, 1)) ||
    (mayBeCounted && counts.has(value))
  )
    return true
  // Small numbers are everywhere in advice and in ordinary speech.
  if (
    isCount &&
    (!isAsserted(claim, from) ||
      (figure.isSpelled && !rival && Math.max(...counts) < 2 && !context.calls.slice(-1).some(isEmpty)))
  )
    return true
  if (isRestatement(target, figure, context) || isInterval(target, figure, context, sentence.wording))
    return true
  // "From 1 to 2" may give hours.
  if (
    isCount &&
    value <= 12 &&
    !figure.noun &&
    [0, 12].some((half) => context.calendar.read(sentence.wording).times.has((value + half) * 60))
  )
    return true
  // "Room 123" may be the B123 of a result.
  return !unit && value >= 100 && context.facts.hasIdentifier(quote)
}
