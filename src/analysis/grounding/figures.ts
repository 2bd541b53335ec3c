import type { Leaf } from '../reading/calls.ts'
import {
  addsUp,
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
import { worksOut } from './equations.ts'
import { type Figure, figuresIn } from './figure.ts'
import { isExample, leadOf, type Unsupported } from './mention.ts'

/** With no more numbers than this in the context, a chance match of their sums and ratios is unlikely. */
const FEW_NUMBERS = 24
const NEARBY_FIGURES = 16
// Each derivation reads every number of the context, so their number is capped to keep the work linear.
const MAX_DERIVATIONS = 500

const COMPUTED =
  /\b(?:(?:sub)?total|differen|sav(?:e|ing)|refund|remain|balance|average|combined|(?:al)?together|worth|overall|extra|additional|cheaper|increase|decrease|charge|comes to|(?:sum|left|net|mean|more|less|due|owe|pay)\b)|[=≈×]|总|合计|共|差|平均|剩|退/i
const APPROXIMATE =
  /(?:about|around|approx\w{0,7}\.?|roughly|nearly|almost|over|under|than|~|≈|约|近|超过)[ *]{0,3}$|\d[kKM]? ?[-–] ?$/i
const LARGEST_PLAIN_COUNT = 12
const COUNTED =
  /^(?: (?!(?:business|working|\w*days|hours|minutes|seconds|weeks|months|years)\b)(?:[a-z]{2,20}s|in stock|people|left)\b| ?[件条人台])/
const AMOUNT_KEY = /amount|price|cost|fee/i
const NAMING = /\b(?:port|http|status|error|version|line|page|ending(?: in)?) $/i
/** Worked out from times and dates, which the rule does not read. */
const DURATION = /^ ?(?:seconds|minutes|hours|days|[秒分天]|小时)/
const OPEN_ENDED = /^(?:\+|[-–]\$?\d)/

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
    const figures = all.filter((figure) => isWorthChecking(figure) || this.isCheckableCount(figure, text))
    if (!figures.length) return []
    const counts = countsAmong([2, 3, ...all.map(({ value }) => value)])
    const unsupported: Unsupported[] = []
    for (const [index, figure] of figures.entries()) {
      const isRight = worksOut(text, figure)
      if (isRight === false) unsupported.push({ quote: figure.quote, kind: 'result', confidence: 0.85 })
      if (isRight !== undefined) this.stated.add(figure.value)
      if (this.isKnown(figure) || ++this.derivations > MAX_DERIVATIONS) continue
      const around = figures.slice(Math.max(0, index - NEARBY_FIGURES), index + NEARBY_FIGURES / 2)
      const nearby = around.filter((other) => this.isKnown(other))
      const confidence = this.doubt(figure, text, [...new Set(nearby.map(({ value }) => value))], counts)
      // A figure that the reply's own sums bear out was worked out somehow, not made up.
      const isConsistent =
        !this.isSmall() &&
        addsUp(
          figure.value,
          around.map(({ value }) => value),
        )
      if (confidence)
        unsupported.push({
          quote: figure.quote,
          kind: 'figure',
          confidence: isConsistent ? Math.min(confidence, 0.4) : confidence,
        })
      this.stated.add(figure.value)
    }
    this.recent = [...new Set([...this.recent, ...figures.map(({ value }) => value)])].slice(-NEARBY_FIGURES)
    return unsupported
  }

  /** A sum of money in the input of an action. */
  unsupportedAmount({ key, value }: Leaf): Unsupported[] {
    if (typeof value !== 'number' || value <= 0 || !AMOUNT_KEY.test(key)) return []
    const figure: Figure = {
      quote: String(value),
      index: 0,
      unit: 'money',
      value,
      mantissa: value,
      tolerance: 0.005,
    }
    if (
      this.isKnown(figure) ||
      this.isKnown({ ...figure, value: value / 100 }) ||
      ++this.derivations > MAX_DERIVATIONS
    )
      return []
    this.stated.add(value)
    const counts = countsAmong(this.context.requests.numbers().slice(-NEARBY_FIGURES).concat(2, 3))
    const operands = this.isSmall() ? this.context.facts.numbers() : this.recent
    if (this.follows(figure, operands, counts) || this.followsInSteps(figure, this.recent, counts)) return []
    return [{ quote: figure.quote, kind: 'figure', confidence: 0.65 }]
  }

  /** A count such as "37 units", where the context is too short for the agent to have counted them itself. */
  private isCheckableCount({ unit, value, index, quote }: Figure, text: string): boolean {
    if (unit || value <= LARGEST_PLAIN_COUNT || value >= 100 || !this.context.hasResults) return false
    return this.context.longestList < value && COUNTED.test(text.substr(index + quote.length, 30))
  }

  private isSmall(): boolean {
    return this.context.facts.numbers().length <= FEW_NUMBERS
  }

  private isKnown({ value, mantissa }: Figure): boolean {
    const { facts, definitions } = this.context
    return (
      this.stated.has(value) ||
      facts.hasNumber(value) ||
      facts.hasNumber(mantissa) ||
      definitions.hasNumber(value)
    )
  }

  /** How sure it is that a figure that stands nowhere in the context does not follow from it either. */
  private doubt(figure: Figure, text: string, nearby: number[], counts: number[]): number {
    const { facts, hasResults, hasTools } = this.context
    const { quote, index, unit, value } = figure
    const [lead, rest] = [leadOf(text, index), text.substr(index + quote.length, 40).split(/\n|\. /)[0] ?? '']
    // With no tools, what the model knows by itself is all that it has.
    if (!hasTools || isExample(lead) || (!unit && (NAMING.test(lead) || DURATION.test(rest)))) return 0
    const isApproximate = APPROXIMATE.test(lead) || OPEN_ENDED.test(rest)
    const target = isApproximate ? { value, tolerance: Math.max(figure.tolerance, value * 0.05) } : figure
    const numbers = facts.numbers()
    const isSmall = this.isSmall()
    const isComputed = unit === 'percent' || COMPUTED.test(lead + rest)
    // The context gives other quantities in this very unit, so this one is no conversion.
    const hasPeers = unit === 'measure' && facts.hasSibling(quote)
    if (unit === 'measure' && !hasPeers && isConversion(target, numbers)) return 0
    if (hasPeers && !isComputed) return isRestatement(target, figure, numbers) || isApproximate ? 0 : 0.65
    if (isRestatement(target, figure, numbers) || this.follows(target, isSmall ? numbers : nearby, counts))
      return 0
    if (isSmall && (unit === 'money' || value >= 1000) && isRatioResult(target, numbers)) return 0
    if (isComputed && this.followsInSteps(target, nearby, counts)) return 0
    // "Room 123" may be the B123 of a result.
    if (!unit && facts.hasIdentifier(quote)) return 0

    if (isApproximate || !hasResults) return isSmall && unit === 'money' && !isApproximate ? 0.65 : 0.3
    // The working may not be shown, and in a large context it cannot always be retraced.
    if (isComputed)
      return (isSmall && unit !== 'measure') || (unit === 'money' && !Number.isInteger(value)) ? 0.65 : 0.5
    return unit === 'money' ? 0.75 : isSmall ? 0.65 : 0.3
  }

  private follows(target: Target, operands: readonly number[], counts: number[]): boolean {
    const { facts } = this.context
    return (
      isSimpleResult(target, operands, counts) ||
      [1, ...counts].some((count) => facts.hasTotal(target.value / count))
    )
  }

  /** Longer working, which matches so much by chance that it counts only where the text speaks of some. */
  private followsInSteps(target: Target, nearby: number[], counts: number[]): boolean {
    const { facts } = this.context
    const numbers = facts.numbers()
    const isSmall = this.isSmall()
    const shown = [...new Set([...this.recent, ...nearby])]
    const hasCents = !Number.isInteger(target.value)
    return (
      isSimpleResult(target, shown, counts) ||
      isRatioResult(target, isSmall ? numbers : nearby) ||
      isCompoundResult(
        target,
        isSmall ? numbers : shown,
        isSmall ? countsAmong([...counts, ...numbers]) : counts,
      ) ||
      counts.some((count) => facts.hasNumber(target.value / count)) ||
      (hasCents && numbers.some((number) => facts.hasNumber(Number((number + target.value).toFixed(2)))))
    )
  }
}

/** Small bare numbers are mostly counts and list markers, and years are common knowledge. */
function isWorthChecking({ unit, value, quote }: Figure): boolean {
  if (unit === 'percent') return value !== 100 && value !== 0
  return unit ? value !== 0 : value >= 100 && !/^(?:1\d|20)\d\d$/.test(quote)
}

/** The same quantity as some number in the context: rounded, or on another scale. */
function isRestatement(target: Target, { unit, quote }: Figure, numbers: readonly number[]): boolean {
  const scaled = (factor: number): Target => ({
    value: target.value * factor,
    tolerance: target.tolerance * factor,
  })
  const zeros = /,\d00(?:,000){0,5}(?![\d.,])/.test(quote)
    ? (/0{1,15}$/.exec(String(target.value))?.[0].length ?? 0)
    : 0
  if (isRounding({ ...target, tolerance: Math.max(target.tolerance, zeros && 10 ** zeros / 2) }, numbers))
    return true
  // Reports give large sums in thousands or millions.
  if (target.value >= 1e6 && [1e-3, 1e-6, 1e-9].some((factor) => isRounding(scaled(factor), numbers)))
    return true
  if (unit === 'percent') return isRounding(scaled(0.01), numbers) || numbers.includes(100 - target.value)
  if (unit === 'temperature') return isTemperature(target, numbers)
  return unit === 'money' && numbers.includes(Math.round(target.value * 100))
}
