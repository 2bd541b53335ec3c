import {
  countsAmong,
  isCompoundResult,
  isConversion,
  isRatioResult,
  isRounding,
  isSimpleResult,
  isTemperature,
  type Target,
} from './arithmetic.ts'
import type { Context } from './context.ts'
import { isExample, leadOf, type Unsupported } from './mention.ts'

/** With no more numbers than this in the context, a chance match of their sums and ratios is unlikely. */
const FEW_NUMBERS = 24
const RECENT_FIGURES = 16
const MAX_DERIVATIONS = 200

const FIGURE =
  /(?<![\w.,:/#])([$€£¥￥] ?|(?:USD|EUR|GBP|CNY|RMB) ?)?(\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,9})?)(?![\d:/]|[.,]\d)( ?(?:thousand|million|billion|trillion|bn|[kKMB])\b| ?[万亿])?(?:( ?(?:USD|EUR|GBP|CNY|RMB|dollars|euros)\b| ?(?:[美欧日]?元|€))|( ?(?:%|percent\b))|( ?(?:°[CF]?|℃|℉|degrees\b|摄氏度|度))|( ?(?:[kcm]m|miles|mph|kg|lbs?|[KMGT]B)\b| ?(?:公里|千克|公斤)))?/g
const SCALES: Record<string, number> = {
  thousand: 1e3,
  k: 1e3,
  万: 1e4,
  million: 1e6,
  m: 1e6,
  亿: 1e8,
  billion: 1e9,
  bn: 1e9,
  b: 1e9,
  trillion: 1e12,
}
const COMPUTED =
  /total|sum\b|differen|sav(?:e|ing)|refund|remain|left|balance|net\b|average|mean\b|combined|altogether|overall|extra|additional|more\b|less\b|cheaper|increase|decrease|due\b|owe|charge|pay\b|comes to|[=≈×]|总|合计|共|差|平均|剩|退/i
const APPROXIMATE =
  /(?:about|around|approx\w*\.?|roughly|nearly|almost|over|under|than|~|≈|约|近|超过)[ *]{0,3}$/i

interface Figure extends Target {
  quote: string
  index: number
  unit: 'money' | 'percent' | 'temperature' | 'measure' | 'none'
  /** As written, before any "million". */
  mantissa: number
}

function figuresIn(text: string): Figure[] {
  const figures: Figure[] = []
  for (const match of text.matchAll(FIGURE)) {
    const [quote, sign, digits = '', scaleWord = '', currency, percent, degrees, measure] = match
    if (/^[a-z]/i.test(text.charAt(match.index + quote.length))) continue
    const unit =
      sign || currency
        ? 'money'
        : percent
          ? 'percent'
          : degrees
            ? 'temperature'
            : measure
              ? 'measure'
              : 'none'
    const scale = SCALES[scaleWord.trim().toLowerCase()] ?? 1
    const mantissa = Number(digits.replaceAll(',', ''))
    const decimals = digits.split('.')[1]?.length ?? 0
    figures.push({
      quote,
      index: match.index,
      unit,
      mantissa,
      value: mantissa * scale,
      tolerance: (0.5001 * scale) / 10 ** decimals,
    })
  }
  return figures
}

/** Checks the figures of a run's replies, in order. A figure may build on those stated before it. */
export class FigureChecker {
  private readonly context: Context
  private readonly stated = new Set<number>()
  private recent: number[] = []
  private derivations = 0

  constructor(context: Context) {
    this.context = context
  }

  unsupportedIn(text: string): Unsupported[] {
    const all = figuresIn(text)
    const figures = all.filter(isWorthChecking)
    if (!figures.length) return []
    const { facts, definitions } = this.context
    const isKnown = ({ value, mantissa }: Figure): boolean =>
      this.stated.has(value) ||
      facts.hasNumber(value) ||
      facts.hasNumber(mantissa) ||
      definitions.hasNumber(value)
    const open = figures.filter((figure) => !isKnown(figure))
    const counts = countsAmong([2, 3, ...all.map(({ value }) => value)])
    const unsupported: Unsupported[] = []
    for (const figure of open) {
      if (this.stated.has(figure.value) || ++this.derivations > MAX_DERIVATIONS) continue
      const nearby = figures
        .filter((other) => isKnown(other) && other.value)
        .sort((a, b) => Math.abs(a.index - figure.index) - Math.abs(b.index - figure.index))
        .slice(0, RECENT_FIGURES)
        .sort((a, b) => a.index - b.index)
      const confidence = this.doubt(
        figure,
        text,
        nearby.map(({ value }) => value),
        counts,
      )
      if (confidence) unsupported.push({ quote: figure.quote, kind: 'figure', confidence })
      this.stated.add(figure.value)
    }
    this.recent = [...new Set([...this.recent, ...figures.map(({ value }) => value)])].slice(-RECENT_FIGURES)
    return unsupported
  }

  /** How sure it is that a figure that stands nowhere in the context does not follow from it either. */
  private doubt(figure: Figure, text: string, nearby: number[], counts: number[]): number {
    const { facts, hasResults, hasTools } = this.context
    const lead = leadOf(text, figure.index)
    if (!hasTools || isExample(lead)) return 0
    const isApproximate = APPROXIMATE.test(lead)
    const target = isApproximate
      ? { ...figure, tolerance: Math.max(figure.tolerance, figure.value * 0.05) }
      : figure
    const numbers = facts.numbers()
    if (isRestatement(target, figure, numbers)) return 0

    const isSmall = numbers.length <= FEW_NUMBERS
    const isComputed =
      figure.unit === 'percent' || COMPUTED.test(lead + text.substr(figure.index, 40).split(/\n|\. /)[0])
    if (isSimpleResult(target, nearby, counts)) return 0
    if (
      isSmall &&
      (isSimpleResult(target, numbers, counts) ||
        ((isComputed || figure.unit === 'money') && isRatioResult(target, numbers)))
    )
      return 0
    if (isComputed) {
      const shown = [...this.recent.filter((value) => !nearby.includes(value)), ...nearby]
      const pool = isSmall ? numbers : shown
      if (
        isSimpleResult(target, shown, counts) ||
        isRatioResult(target, nearby) ||
        isCompoundResult(target, pool, countsAmong([...counts, ...(isSmall ? numbers : [])]))
      )
        return 0
      // The working may not be shown, and in a large context it cannot be retraced.
      return numbers.length <= FEW_NUMBERS / 2 && !isApproximate ? 0.65 : 0.4
    }
    if (isApproximate || !hasResults) return 0.3
    return figure.unit === 'money' ? 0.75 : isSmall ? 0.65 : 0.3
  }
}

/** Small bare numbers are counts and list markers, and years are common knowledge. */
function isWorthChecking({ unit, value, quote }: Figure): boolean {
  if (unit === 'percent') return value !== 100 && value !== 0
  return unit === 'none' ? value >= 100 && !/^(?:1\d|20)\d\d$/.test(quote) : value !== 0
}

/** The same quantity as some number in the context: rounded, in other units, or in cents. */
function isRestatement(target: Target, { unit, quote }: Figure, numbers: readonly number[]): boolean {
  const scaled = (factor: number): Target => ({
    value: target.value * factor,
    tolerance: target.tolerance * factor,
  })
  const zeros = /,(?:\d00|000)(?:,000)*\b/.test(quote)
    ? (/0*$/.exec(String(target.value))?.[0].length ?? 0)
    : 0
  if (isRounding({ ...target, tolerance: Math.max(target.tolerance, zeros && 10 ** zeros / 2) }, numbers))
    return true
  // Reports give large sums in thousands or millions.
  if (target.value >= 1e6 && [1e-3, 1e-6, 1e-9].some((factor) => isRounding(scaled(factor), numbers)))
    return true
  if (unit === 'percent') return isRounding(scaled(0.01), numbers) || numbers.includes(100 - target.value)
  if (unit === 'temperature') return isTemperature(target, numbers)
  if (unit === 'money') return numbers.includes(Math.round(target.value * 100))
  return unit === 'measure' && isConversion(target, numbers)
}
