import type { SignalKind } from '../../types.ts'
import type { Claim } from '../claims/claim.ts'
import type { Sources } from '../context/sources.ts'
import { readSentences, type Sentence } from '../reading/sentence.ts'
import { dimensionOf, type Figure } from '../values/figures.ts'
import { valuesOf } from '../values/values.ts'
import { longWorking, shortWorking, sumWorking } from './arithmetic.ts'
import {
  aggregateOf,
  billOf,
  conversionOf,
  hasFewNumbers,
  intervalOf,
  isInSources,
  pairOf,
  type Quantity,
} from './derivation.ts'
import { type Doubt, type ReplyWithSources, type SupportCheck, unsourced } from './doubt.ts'
import { workingBefore } from './equations.ts'
import { isLookedUp } from './subject.ts'

const NEARBY_FIGURES = 16
const MAX_QUESTION_LENGTH = 300
const PERIODS: Record<string, number> = { week: 7, month: 12, year: 12 }
/**
 * How many figures in a reply get a search for a calculation. Each search reads all the run's numbers, so the limit
 * keeps the work linear. Later figures are leads if they are worded as results, and unsupported if not.
 */
const MAX_SEARCHES = 200
const SHOW_WORKING =
  'Tell the agent to take figures from tool results only, and to show how it works out any other.'

/** Quantities and counts that are in no source, and do not follow from one. */
export const figures: SupportCheck = (reply) => {
  const { sources, isNarration } = reply
  const all = reply.claims.flatMap((claim) =>
    valuesOf(claim.sentence)
      .figures.filter((figure) => isQuantity(claim, figure))
      .map((figure) => ({ claim, figure })),
  )
  const isKnown = ({ value }: Figure): boolean => sources.stated.has(value) || sources.numbers().has(value)
  let searches = 0
  return all.flatMap(({ claim, figure }, index): Doubt[] => {
    const { value, unit, quote, from } = figure
    const isMoney = dimensionOf(unit) === 'money'
    const written = workingBefore(claim.sentence.text, figure)
    if (written) {
      sources.stated.add(value)
      return written.isRight ? [] : [wrongWorking(quote, written.result)]
    }
    // A proposed figure is the agent's own idea, but a sum of money must still be right.
    const isChecked = isMoney ? claim.stanceAt(from) !== 'example' : claim.assertsAt(from) && !isNarration
    if (!sources.hasSources || !isChecked || sources.stated.has(value)) return []
    const isRough =
      claim.sentence.hasBefore('approximate', from) ||
      /^[+多]/.test(claim.sentence.quote(figure.to, figure.to + 1))
    // Trailing zeros, as in "2,100,000", show how far a figure was rounded.
    const zeros = value > 1000 ? 10 ** (/0*$/.exec(String(value))?.[0].length ?? 0) / 2 : 0
    const tolerance = Math.max(
      figure.tolerance,
      Math.min(isRough ? Infinity : zeros < 50 ? 0 : zeros, value / 20),
    )
    const target = { value, unit, tolerance }
    if (isInSources(target, sources)) return wrongUnit(figure, sources)
    // "4K" and "gift card 7091239" are names.
    const isName = /^\d{4,}$|^\d+[A-Z]$/.test(quote) && sources.hasIdentifier(quote)
    if (isName || isSpelledOut(claim, value, sources) || sources.isDefined(String(value))) return []

    const nearby = all.slice(Math.max(0, index - NEARBY_FIGURES), index + NEARBY_FIGURES / 2)
    const question = readSentences(sources.heard.at(-1)?.slice(0, MAX_QUESTION_LENGTH) ?? '')
    const counts = [claim.sentence, ...question].flatMap(countsIn)
    const shown = [...nearby.map((other) => other.figure).filter(isKnown), ...counts]
    const isResult = unit === 'percent' || claim.sentence.has('computed')
    const working = searches++ < MAX_SEARCHES ? workingOf(target, shown, isResult, sources) : undefined
    sources.stated.add(value)
    if (working) reply.showWorking(quote, working.text)
    if (working?.isSure) return []
    const isCount = !unit && Number.isInteger(value) && value < 100
    const kind = working || isRough ? 'lead' : kindOf(reply, claim, figure, isResult, isCount)
    return [{ ...unsourced(kind, isCount ? 'count' : 'figure', quote), suggestion: SHOW_WORKING }]
  })
}

/** Whether a figure is a quantity: not a list number, a port or the like, nor the "0" or "1" of ordinary speech. */
function isQuantity({ sentence }: Claim, { from, to, unit, value }: Figure): boolean {
  if (value === 0 || (unit === 'percent' && value === 100)) return false
  if (unit) return true
  const [before, after] = [sentence.tokens[from - 1]?.word ?? ' ', sentence.tokens[to]?.word ?? ' ']
  const isMarker = sentence.wordsBetween(0, from) === 0 && '.)、'.includes(after)
  return (
    value !== 1 &&
    !isMarker &&
    !'×x/['.includes(before) &&
    !'×x/'.includes(after) &&
    !sentence.hasBefore('naming', from, Number(sentence.hasBefore('copula', from)))
  )
}

/** The counts that words give: "four ways", or the 7 days of "a week". */
const countsIn = (sentence: Sentence): Quantity[] =>
  sentence.marks.flatMap(({ kind, meaning }) => {
    const value = kind === 'number' ? Number(meaning) : kind === 'unit' && PERIODS[meaning]
    return value && value > 1 ? { value, tolerance: 0 } : []
  })

const isSpelledOut = ({ sentence }: Claim, value: number, sources: Sources): boolean =>
  sentence.wording.phrases.number[value]?.split(/\/|, /).some((word) => sources.hasWord(word)) ?? false

/** Finds a calculation that produces a figure. `isSure` is false if the match could be a coincidence. */
export function workingOf(
  target: Quantity,
  shown: Quantity[],
  isResult: boolean,
  sources: Sources,
): { text: string; isSure: boolean } | undefined {
  const isFew = hasFewNumbers(sources)
  const isMoney = dimensionOf(target.unit) === 'money'
  const alike = shown
    .filter(({ unit }) => dimensionOf(unit) === dimensionOf(target.unit))
    .map(({ value }) => value)
  const evident = conversionOf(target, sources) ?? intervalOf(target, sources) ?? sumWorking(target, alike)
  if (evident) return { text: evident, isSure: true }

  const known = isFew ? sources.numbers().values : sources.stated.values.slice(-NEARBY_FIGURES / 2)
  const operands = [
    ...new Set([...known, ...(isFew ? sources.fields().listSizes : []), ...shown.map(({ value }) => value)]),
  ]
  // With many numbers, some calculation matches any figure. So search only for money, or a stated result.
  const short =
    isFew || isResult || isMoney
      ? (aggregateOf(target, sources) ?? shortWorking(target, operands, target.unit === 'percent'))
      : undefined
  const isPrecise = target.value / target.tolerance > 10 * operands.length ** 2
  if (short) return { text: short, isSure: isResult || isPrecise }
  const long = isResult ? (longWorking(target, operands) ?? pairOf(target, sources)) : undefined
  if (long) return { text: long, isSure: isPrecise || isMoney }
  if (!isMoney) return undefined
  // Prices are often added up without saying so, as for the two legs of a trip.
  const pair = !isFew && Number.isInteger(target.value) ? pairOf(target, sources) : undefined
  const bill = pair?.includes('+') ? pair : billOf(target, sources)
  return bill ? { text: bill, isSure: false } : undefined
}

/** Whether a figure that no calculation gives is unsupported, or only a lead. */
function kindOf(
  { sources }: ReplyWithSources,
  claim: Claim,
  { value, unit, from }: Figure,
  isResult: boolean,
  isCount: boolean,
): SignalKind {
  const dimension = dimensionOf(unit)
  const { listSizes } = sources.fields()
  // The agent may have counted, or filtered, what a result lists.
  if (!claim.assertsAt(from) || (isCount && [...listSizes].some((size) => size >= value))) return 'lead'
  // With many numbers, the agent may have used a calculation that the rules don't try. Cents make that unlikely.
  const isFew = hasFewNumbers(sources)
  if (isResult && !isFew && (dimension !== 'money' || Number.isInteger(value))) return 'lead'
  if (dimension === 'money' && sources.hasResults) return 'unsupported'
  // Any other figure may be common knowledge, unless it replaces one that the agent was given.
  const hasRival = dimension && sources.columns().all.some((column) => dimensionOf(column.unit) === dimension)
  const replacesOne = isFew
    ? hasRival || sources.wasTold('keepToSources') || isLookedUp(claim, from, sources)
    : hasRival && /temperature|volume|mass/.test(dimension)
  return replacesOne ? 'unsupported' : 'lead'
}

/** A number that the sources have, but only in another unit of the same kind. */
function wrongUnit({ value, unit, quote }: Figure, sources: Sources): Doubt[] {
  const isExact = (name: string | undefined): boolean =>
    Boolean(name) && name !== 'currency' && name !== 'degree'
  if (!isExact(unit) || !hasFewNumbers(sources) || sources.hasText(quote)) return []
  const holders = sources.columns().all.filter(({ values }) => values.includes(value))
  const isOther = (other: string | undefined): boolean =>
    isExact(other) && other !== unit && dimensionOf(other) === dimensionOf(unit)
  if (!holders.length || !holders.every((column) => isOther(column.unit))) return []
  const description = `The reply says ${quote}, and the run gives ${value} only in another unit (${holders[0]?.unit}).`
  return [
    { ...unsourced('unsupported', 'figure', quote), description, note: 'another unit than in the result' },
  ]
}

function wrongWorking(quote: string, result: number): Doubt {
  return {
    kind: 'unsupported',
    quote,
    description: `The reply gives ${quote} as the result of a calculation that comes to ${Number(result.toFixed(2))}.`,
    note: 'not what the working comes to',
    suggestion: 'Give the agent a tool for arithmetic, and tell it to use it.',
  }
}
