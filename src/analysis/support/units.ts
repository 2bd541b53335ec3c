import { once } from '../../util/once.ts'
import type { Claim } from '../claims/claim.ts'
import { sourceOf } from '../context/recent.ts'
import {
  MAX_STRUCTURED_LENGTH,
  type Quantity,
  quantitiesIn,
  recordsIn,
  type Source,
} from '../context/source.ts'
import { dimensionOf, type Figure } from '../values/figures.ts'
import { english } from '../wording/en/index.ts'
import { startsOf } from '../wording/lexicon.ts'
import { UNIT_SYMBOLS } from '../wording/units.ts'
import { isInterval } from './derivation.ts'
import { type Doubt, isProposed, mannerOf, type ReplyWithSources } from './doubt.ts'
import { mayDerive } from './memory.ts'

const CURRENCY = startsOf(
  [...Object.entries(UNIT_SYMBOLS), ...Object.entries(english.phrases.unit)].flatMap(([name, list]) =>
    dimensionOf(name) === 'money' ? list : [],
  ),
)

const namesCurrency = once(({ text }: Source): boolean => CURRENCY.test(text.slice(0, MAX_STRUCTURED_LENGTH)))

/**
 * A quick pre-check. False for money if no recent text names a currency, and for other units if
 * the number is in a field named after the unit.
 */
function mayHaveOtherUnit(
  { context }: ReplyWithSources,
  { sentence }: Claim,
  { unit, value, to }: Figure,
): boolean {
  if (dimensionOf(unit) !== 'money') return !context.hasVerbatim(`${sentence.tokens[to - 1]?.word}":${value}`)
  const { results, told } = context.recent
  return [...results, ...told].some(namesCurrency)
}

/** A number that the context has, but only ever in another unit of the same kind. */
export function wrongUnit(reply: ReplyWithSources, claim: Claim, figure: Figure): Doubt[] {
  const { context, isNarration } = reply
  const { unit, value, quote, from } = figure
  const isExact = (name: string | undefined): boolean =>
    name !== undefined && name !== 'currency' && name !== 'degree'
  if (
    isNarration ||
    !isExact(unit) ||
    (isProposed(reply, claim, from) && value < 5) ||
    context.hasVerbatim(quote) ||
    !mayHaveOtherUnit(reply, claim, figure) ||
    !mayDerive(context, 'unit')
  )
    return []
  const digits = String(Math.floor(value)).slice(-3)
  const hasDigits = (text: string): boolean =>
    text.includes(digits) && new RegExp(`(?<![\\dA-Z-])${digits}(?!\\d)`).test(text)
  const { results, told } = context.recent
  const same = [...told.filter(({ text }) => hasDigits(text)), ...results]
    .flatMap((source) => (source.text.includes(digits) ? recordsIn(source).fields : []))
    .filter(({ value: own }) => own === value || (typeof own === 'string' && hasDigits(own)))
    .flatMap(quantitiesIn)
    .filter((other) => other.value === value)
  const isOther = (other: Quantity): boolean =>
    isExact(other.unit) && other.unit !== unit && dimensionOf(other.unit) === dimensionOf(unit)
  const [first] = same
  if (!first || !same.every(isOther) || isInterval(figure, figure, context, claim.sentence.wording)) return []
  return [
    {
      kind: 'unit',
      quote,
      features: {
        computed: claim.sentence.has('computed'),
        few: value <= 12,
        ...mannerOf(reply, claim, from),
      },
      description: `The reply says ${quote}, and the run gives ${value} only in another unit (${first.unit}).`,
      note: 'another unit than in the result',
      against: sourceOf(context.recent, first.field)?.call,
    },
  ]
}
