import type { Claim } from '../claims/claim.ts'
import { quantitiesOf } from '../context/recent.ts'
import { keyTerms } from '../context/source.ts'
import type { Sources } from '../context/sources.ts'
import { stem } from '../reading/words.ts'
import { dimensionOf, type Figure, type RoundedNumber } from '../values/figures.ts'
import { valuesOf } from '../values/values.ts'
import { UNITS } from '../wording/units.ts'
import { addsUp, countsAmong, isRounding, isSimpleResult } from './arithmetic.ts'
import { FEW_NUMBERS, isColumnResult, type Operands, workingOf } from './derivation.ts'
import { isKnown, memoryOf } from './memory.ts'
import type { NewFigure } from './new-figure.ts'

const SHOWN_OPERANDS = 4
/** From this value up, a calculation that gives the figure and none of its decoys is taken as no coincidence. */
const PRECISE = 50
/**
 * Offsets, in units of a figure's last digit, for decoy figures.
 * If those can be derived too, deriving the figure proves little.
 */
const DECOYS = [-3, -2, 2, 3]

/** The signs that a figure was calculated, where they fall short of showing it. */
export interface CalculationSigns {
  working: ReturnType<typeof workingOf>
  /** The share of decoys that are as easy to derive. */
  chance: number
  /** The sentence speaks of a calculation. */
  isComputed: boolean
  isBorneOut: boolean
}

/** Whether a figure was calculated from the context. `around` has the reply's figures near it. */
export function calculationOf(
  { claim, figure, target, isCount, rival, isNamed }: NewFigure,
  around: Figure[],
  context: Sources,
): 'proven' | CalculationSigns {
  const { sentence } = claim
  const { value, unit } = figure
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
    return 'proven'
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
          !rival ||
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
    return 'proven'
  return { working, chance, isComputed, isBorneOut }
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
