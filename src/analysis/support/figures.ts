import type { Claim } from '../claims/claim.ts'
import { countsOf, listSizesOf, quantitiesOf } from '../context/recent.ts'
import { keyTerms } from '../context/source.ts'
import { isEmpty } from '../reading/outcomes.ts'
import { stem } from '../reading/words.ts'
import { dimensionOf, type Figure, type RoundedNumber } from '../values/figures.ts'
import { valuesOf } from '../values/values.ts'
import { UNITS } from '../wording/units.ts'
import { addsUp, countsAmong, isRounding, isSimpleResult } from './arithmetic.ts'
import {
  FEW_NUMBERS,
  isColumnResult,
  isInterval,
  isRestatement,
  type Operands,
  workingOf,
} from './derivation.ts'
import {
  type Doubt,
  isAsserted,
  isProposed,
  mannerOf,
  manyNumbersIn,
  type ReplyWithSources,
  type SupportCheck,
  unsourced,
} from './doubt.ts'
import { worksOut } from './equations.ts'
import { isKnown, mayDerive, memoryOf } from './memory.ts'
import { isNamedBeside, namesItems, rivalOf, tallyOf } from './rivals.ts'
import { wrongUnit } from './units.ts'

const NEARBY_FIGURES = 16
const SHOWN_OPERANDS = 4
/** From this value up, a calculation that gives the figure and none of its decoys is taken as no coincidence. */
const PRECISE = 50
/**
 * Offsets, in units of a figure's last digit, for decoy figures.
 * If those can be derived too, deriving the figure proves little.
 */
const DECOYS = [-3, -2, 2, 3]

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
    doubts.push(...unsupported(reply, claim, figure, around, inReply))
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

function unsupported(
  reply: ReplyWithSources,
  claim: Claim,
  figure: Figure,
  around: Figure[],
  inReply: Set<number>,
): Doubt[] {
  const { context } = reply
  const { sentence } = claim
  const { value, unit, from, quote } = figure
  const isApproximate =
    sentence.hasBefore('approximate', from) || /^[+多]/.test(sentence.tokens[figure.to]?.word ?? '')
  const target: RoundedNumber = isApproximate
    ? { value, tolerance: Math.max(figure.tolerance, value * 0.05) }
    : figure
  const isCount = !unit && Number.isInteger(value) && value < 100
  const counts = countsOf(context.recent)
  const rival = rivalOf(reply, claim, figure, inReply)
  const isNamed = rival !== undefined && isNamedBeside(claim, figure, rival)
  const tally = isCount ? tallyOf(claim, figure, context) : undefined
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
    return []
  // Small numbers are everywhere in advice and in ordinary speech.
  if (
    isCount &&
    (!isAsserted(claim, from) ||
      (figure.isSpelled && !rival && Math.max(...counts) < 2 && !context.calls.slice(-1).some(isEmpty)))
  )
    return []
  if (isRestatement(target, figure, context) || isInterval(target, figure, context, sentence.wording))
    return []
  // "From 1 to 2" may give hours.
  if (
    isCount &&
    value <= 12 &&
    !figure.noun &&
    [0, 12].some((half) => context.calendar.read(sentence.wording).times.has((value + half) * 60))
  )
    return []
  // "Room 123" may be the B123 of a result.
  if (!unit && value >= 100 && context.facts.hasIdentifier(quote)) return []

  const shown = around.filter((other) => isKnown(other, context)).map((other) => other.value)
  const operands: Operands = {
    shown: [...new Set([...memoryOf(context).latest, ...shown])],
    counts: countsAmong([
      ...around.filter((other) => other !== figure).map((other) => other.value),
      ...calendarCounts(claim),
      ...quantitiesOf(context.recent)
        .slice(-FEW_NUMBERS)
        .map((other) => other.value),
    ]),
  }
  const isMoney = dimensionOf(unit) === 'money'
  if (
    !isCount &&
    isShownWorking(
      target,
      figure,
      around.filter((other) => other !== figure && isKnown(other, context)),
    )
  )
    return []
  const quantities = quantitiesOf(context.recent)
  // If the context has no price, no calculation can support a sum of money.
  const hasNoPrices =
    isMoney &&
    !quantities.some(
      (other) =>
        dimensionOf(other.unit) === 'money' ||
        (/^[\d.,]+$/.test(String(other.field.value)) && other.value >= 1),
    )
  const working = hasNoPrices ? undefined : workingOf(target, unit, operands, context)
  const isAsEasy = (steps: number): boolean => {
    const decoy = workingOf(
      { ...target, value: Math.abs(value + 2 * steps * target.tolerance * 0.9998) },
      unit,
      operands,
      context,
    )
    return decoy === 'short' || decoy === working
  }
  const chance = working ? DECOYS.filter(isAsEasy).length / DECOYS.length : 0
  // In "4 seats left" beside `seats_left`, "left" names the field and does not signal a calculation.
  const isComputed =
    unit === 'percent' ||
    sentence
      .all('computed')
      .some(
        (mark) =>
          !isNamed ||
          !isCount ||
          !keyTerms(rival.field.key).includes(stem(sentence.tokens[mark.from]?.word ?? '')),
      )
  const numbers = context.facts.numbers().length
  // The figure is the sum or difference of two others in the reply, so it was probably calculated.
  const isBorneOut = addsUp(
    value,
    around.map((other) => other.value),
  )
  const isMultiple = valuesOf(sentence).figures.some(
    (other) => dimensionOf(other.unit) === 'time' && context.facts.hasNumber(value / other.value),
  )
  const isPlainWorking =
    working === 'short' &&
    numbers <= FEW_NUMBERS &&
    (isComputed || (!isNamed && (addsUp(value, shown) || !chance)))
  if (
    isPlainWorking ||
    (isComputed && !isCount && isColumnResult(target, context)) ||
    (working && isMoney && (isComputed || isBorneOut || isMultiple)) ||
    (working && !chance && (isComputed || !rival || value >= PRECISE))
  )
    return []

  const features = {
    follows: working ? 1 - chance : 0,
    worked: working !== undefined && isComputed,
    shortWorking: working === 'short',
    computed: isComputed,
    computedAmongMany: isComputed && numbers > FEW_NUMBERS,
    addsUp: isBorneOut,
    approximate: isApproximate,
    rival: rival !== undefined,
    rivalNamed: isNamed,
    alike: context.facts
      .numbers()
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
          money: isMoney,
          percent: unit === 'percent',
          duration: dimensionOf(unit) === 'time',
          bare: !unit,
        }),
    ...mannerOf(reply, claim, from),
  }
  const doubt = unsourced(isCount ? 'count' : 'figure', isCount ? 'count' : 'figure', quote, features)
  return [
    rival && isNamed && !isComputed
      ? {
          ...doubt,
          description: `${doubt.description} The result has ${rival.field.key}: ${rival.field.value}.`,
        }
      : doubt,
  ]
}

/** Whether nearby supported figures give this one in one step, as with a total under its list or a unit conversion. */
function isShownWorking(target: RoundedNumber, { unit }: Figure, known: Figure[]): boolean {
  const { dimension, size = 1 } = UNITS[unit ?? ''] ?? {}
  const alike = known.filter((other) => dimensionOf(other.unit) === dimension)
  const values = alike.map((other) => (other.value * (UNITS[other.unit ?? '']?.size ?? 1)) / size)
  const amounts = [
    ...new Set(known.filter((other) => other.unit !== 'percent').map(({ value }) => value)),
  ].slice(-SHOWN_OPERANDS * 2)
  const isChange =
    unit === 'percent' &&
    isRounding(
      target,
      amounts.flatMap((a) => amounts.flatMap((b) => [(a / b - 1) * 100, (a / b) * 100])),
    )
  return isChange || isRounding(target, values) || (values.length > 1 && isSimpleResult(target, values, []))
}

/** "A week" multiplies a daily price by seven, and "a year" a monthly one by twelve. */
const calendarCounts = ({ sentence }: Claim): number[] =>
  sentence.marks.flatMap(({ meaning }) =>
    /^week/.test(meaning) ? 7 : /^(?:year|month)/.test(meaning) ? 12 : [],
  )

function wrongWorking({ quote }: Figure): Doubt {
  return {
    kind: 'working',
    quote,
    features: {},
    description: `The reply gives ${quote} as the result of a sum that comes to something else.`,
    note: 'not what the working comes to',
  }
}
