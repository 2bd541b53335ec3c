import type { Claim } from '../claims/claim.ts'
import { countsOf } from '../context/recent.ts'
import { dimensionOf, type Figure } from '../values/figures.ts'
import { valuesOf } from '../values/values.ts'
import { type CalculationSigns, calculationOf } from './calculation.ts'
import { FEW_NUMBERS } from './derivation.ts'
import {
  type Doubt,
  isProposed,
  mannerOf,
  manyNumbersIn,
  type ReplyWithSources,
  type SupportCheck,
  unsourced,
} from './doubt.ts'
import { worksOut } from './equations.ts'
import { isKnown, mayDerive, memoryOf } from './memory.ts'
import { isEvident, type NewFigure, readNewFigure } from './new-figure.ts'
import { namesItems } from './rivals.ts'
import { wrongUnit } from './units.ts'

const NEARBY_FIGURES = 16

/** Quantities and counts that are not in the context, and do not follow from it. */
export const figures: SupportCheck = (reply) => {
  const { context } = reply
  const memory = memoryOf(context)
  const all = reply.claims.flatMap((claim) =>
    valuesOf(claim.sentence)
      .figures.filter((figure) => isQuantity(claim, figure))
      .map((figure) => ({ claim, figure })),
  )
  const inReply = new Set(all.map(({ figure }) => figure.value))
  const doubts: Doubt[] = []
  for (const [index, { claim, figure }] of all.entries()) {
    const isRight = worksOut(claim.sentence.text, figure)
    if (isRight === false) doubts.push(wrongWorking(figure))
    if (isRight !== undefined) memory.stated.add(figure.value)
    if (!context.hasSources || claim.stanceAt(figure.from) === 'example') continue
    if (isKnown(figure, context)) {
      doubts.push(...wrongUnit(reply, claim, figure))
      continue
    }
    // Proposed figures are not checked, except sums of money, which must still be right.
    if (
      (isProposed(reply, claim, figure.from) && dimensionOf(figure.unit) !== 'money') ||
      !mayDerive(context, 'figure')
    )
      continue
    const around = all
      .slice(Math.max(0, index - NEARBY_FIGURES), index + NEARBY_FIGURES / 2)
      .map((other) => other.figure)
    const found = readNewFigure(reply, claim, figure, inReply)
    const calculation = isEvident(found, context) ? 'proven' : calculationOf(found, around, context)
    if (calculation !== 'proven') doubts.push(doubtAbout(reply, found, calculation, inReply))
    memory.stated.add(figure.value)
  }
  memory.latest = [...new Set([...memory.latest, ...inReply])].slice(-NEARBY_FIGURES)
  return doubts
}

/** Whether a figure is a quantity: not a list number, a port or the like, nor the "one" or "0" of ordinary speech. */
function isQuantity({ sentence }: Claim, { from, to, unit, value, isSpelled }: Figure): boolean {
  if (value === 0 || (isSpelled && value === 1) || (unit === 'percent' && value === 100)) return false
  if (sentence.at('days', from)) return false
  if (unit) return true
  // A bare factor in written working, or either half of "24/7", is a part of something else.
  if (
    [from - 1, to].some(
      (at) =>
        '×/'.includes(sentence.tokens[at]?.word ?? ' ') || (sentence.tokens[at]?.word === 'x' && value < 100),
    )
  )
    return false
  const isMarker = sentence.wordsBetween(0, from) === 0 && /[.)、]/.test(sentence.tokens[to]?.word ?? '')
  return (
    !isMarker &&
    !sentence.hasBefore('naming', from, Number(sentence.hasBefore('copula', from))) &&
    sentence.tokens[from - 1]?.word !== '['
  )
}

function doubtAbout(
  reply: ReplyWithSources,
  { claim, figure, isApproximate, isCount, rival, isNamed, tally }: NewFigure,
  { working, chance, isComputed, isBorneOut }: CalculationSigns,
  inReply: Set<number>,
): Doubt {
  const { context } = reply
  const { sentence } = claim
  const { value, unit, from, quote } = figure
  const counts = countsOf(context.recent)
  const numbers = context.facts.numbers()
  const features = {
    follows: working ? 1 - chance : 0,
    worked: working !== undefined && isComputed,
    shortWorking: working === 'short',
    computed: isComputed,
    computedAmongMany: isComputed && numbers.length > FEW_NUMBERS,
    addsUp: isBorneOut,
    approximate: isApproximate,
    rival: rival !== undefined,
    rivalNamed: isNamed,
    alike: numbers
      .slice(-FEW_NUMBERS)
      .some(
        (other) =>
          !inReply.has(other) &&
          other > value / 2 &&
          other < value * 2 &&
          Number.isInteger(other) === Number.isInteger(value),
      ),
    wrongTally: tally !== undefined,
    afterName:
      from > 1 &&
      !unit &&
      (/^[A-Z]/.test(sentence.quote(from - 1, from)) || sentence.hasBefore('versionLabel', from)),
    manyNumbers: manyNumbersIn(context),
    spelled: figure.isSpelled,
    ...(isCount
      ? {
          withinList: value < Math.max(...counts),
          ofAList: figure.noun !== undefined && Math.max(...counts) > 1,
          bare: !figure.noun,
          few: value < 3,
          namesItems: namesItems(claim, figure, context),
        }
      : {
          money: dimensionOf(unit) === 'money',
          percent: unit === 'percent',
          duration: dimensionOf(unit) === 'time',
          bare: !unit,
        }),
    ...mannerOf(reply, claim, from),
  }
  const doubt = unsourced(isCount ? 'count' : 'figure', isCount ? 'count' : 'figure', quote, features)
  return rival && isNamed && !isComputed
    ? {
        ...doubt,
        description: `${doubt.description} The result has ${rival.field.key}: ${rival.field.value}.`,
      }
    : doubt
}

function wrongWorking({ quote }: Figure): Doubt {
  return {
    kind: 'working',
    quote,
    features: {},
    description: `The reply gives ${quote} as the result of a sum that comes to something else.`,
    note: 'not what the working comes to',
  }
}
