// Reads numbers for both the scorers and the rules. It expects text that `rendered` has normalized.
import { UNIT_SYMBOLS, UNITS } from '../rules/wording/units.ts'
import { citationsIn, type Span } from './citations.ts'
import { SUPERSCRIPTS } from './markup.ts'

/** A number as it was written, from its sign to its scale. */
export interface WrittenNumber extends Span {
  /** NaN if it cannot be read whole. */
  value: number
  /** A name in `units.ts`. */
  unit?: string
  /** The number as written, including its unit. */
  text: string
  /** The text just before the number. */
  lead: string
  /**
   * Set if the number may not be an answer. A `label` is an id, date, time, version or part of a link. An `aside` is a
   * list marker or citation. A `part` belongs to a range, a sum, or a length such as "5 ft 10 in".
   */
  role?: 'label' | 'aside' | 'part'
}

type Decimal = '.' | ','

/** The letters of scripts that put spaces between words. Korean is left out, as its particles join the word. */
export const SPACED_LETTER =
  '(?![\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}\\p{sc=Tibetan}])[\\p{L}\\p{M}]'

/** Powers of ten. */
const SCALES: [RegExp, number][] = [
  [/^ ?(?:hundred\b|百(?!分))/i, 2],
  [/^(?: ?(?:thousand\b|千(?![克米瓦卡])|천)|K\b| ?k\b(?![/-]))/, 3],
  [/^ ?[万萬만]/, 4],
  [/^ ?lakhs?\b/i, 5],
  [
    /^ ?(?:[Mm]ill?i(?:ons?|onen|on[ei])\b|[Mm]ill(?:ón|ones)|[Mm]ilh(?:ão|ões)|mn\b|mln\b|Mio\b|MM?\b(?![&-]\w)|млн)/,
    6,
  ],
  // Before a plural noun, as in "1.2m people", "m" means million and not metres.
  [/^m(?= (?:people|[a-z]{2,}[^\Wsu]s)\b)/, 6],
  [/^ ?(?:crores?|cr)\b/i, 7],
  [/^ ?[亿億억]/, 8],
  [/^(?: ?(?:[Bb]illions?\b|[Mm]illiard(?:s|en?)?\b|[Bb]n\b|bln\b|Mrd\b|млрд|B\b(?![&-]\w))|b\b)/, 9],
  [/^(?: ?(?:[Tt]rillions?\b|[Tt]r?n\b|兆)|T\b)/, 12],
  [/^ ?quadrillions?\b/i, 15],
  // A million in English, and a thousand in Spanish.
  [/^ ?mil\b/i, Number.NaN],
]
/** Must match the start of every scale. Most numbers fail it, so those patterns are seldom compiled. */
const MAY_SCALE = /^ ?(?:[kmbt]\b|[bm][ilmnr]|hun|t[hrn]|lak|cr|qua|[\u0400-\ud7a3])/i
/** These suffixes are scales only after an amount of money. Elsewhere they are units, such as metres. */
const MONEY_SCALES: Record<string, number> = { k: 3, l: 5, m: 6, mm: 6, mil: 6, b: 9, t: 12 }

const MORE_UNITS = { cent: '¢', molar: 'mol/l', foot: 'ft, feet', inch: 'inches' }
const UNIT_NAMES = new Map(
  Object.entries({ ...UNIT_SYMBOLS, ...MORE_UNITS }).flatMap(([unit, symbols]) =>
    [unit, `${unit}s`, ...String(symbols).split(',')]
      // A pound may be money or a weight.
      .filter((symbol) => !symbol.startsWith('pound'))
      .map((symbol) => [symbol.replaceAll(' ', '').normalize('NFKC').toLowerCase(), unit] as const),
  ),
)

/** All the digits and separators that stand together, whether or not they make a number. */
const DIGITS =
  /(?<![A-Za-z]-?)\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)*|(?:(?<![\p{L}\d.,)\]])\.)?\d+(?:[.,:_]\d+)*(?:(?<=[.,]\d{3}) \d{3}(?!\d)){0,9}|[¼-¾⅐-⅞]/gu
const SHAPES: Record<Decimal, RegExp> = {
  '.': /^(?:\d*|[1-9]\d{0,2}(?:(?:[, '_]\d{3})+|(?:,\d\d)+,\d{3}))(?:\.[\d ]+)?$/,
  ',': /^(?:\d+|[1-9]\d{0,2}(?:[. '_]\d{3})+)(?:,[\d ]+)?$/,
}
const MINUS = '(?:(?<![\\d%)a-z])-|(?<![^\\s(=:])—|(?<=[={(] ?)- )'
const PREFIX = new RegExp(
  `(?<sign>${MINUS}|(?<!\\d )\\b(?:minus|negative) |(?<![\\d正])[负負]|零下)?(?:(?<currency>(?:\\b[A-Z]{1,2})?\\p{Sc}|\\b(?:USD|EUR|GBP|CHF|INR|JPY|Rs\\.?)) ?(?<innerSign>-)?)?$`,
  'iu',
)
const EXPONENT = new RegExp(`^(?:e([-+]?\\d{1,3})(?![\\da-z])|( ?[×x*·⋅] ?10)?(⁻?[${SUPERSCRIPTS}]+))`, 'i')
const FRACTION =
  /^(?:\/(?<below>[1-9]\d{0,2}(?:,\d{3})+|\d+(?:\.\d+)?)| (?<mixed>\d+\/\d+)| ?(?<sign>[¼-¾⅐-⅞])| and a half)/
const UNIT = /^ ?(%|\p{Sc}|° ?[CF]\b|°|[a-zμ]+(?:\/[a-z]+)?)([²³])?/iu
const IN_WORD = new RegExp(`(?:${SPACED_LETTER}[-_]?|\\d_)$`, 'u')
const LABELS = /https?:\/\/[^\s)\]]+|(?<!\d)(?:\d{4}-\d\d-\d\d|\d{1,4}\/\d{1,2}\/\d{2,4}|\d+(?:-\d+){2,9})/g
const LIST_MARKER = /^\d{1,3}[.)](?=[ \t]\S)/gm
const HEADING_MARKER = /(?<=^#{1,6} )\d[\d.]{0,8}[.)](?= \S)/gm
/** Text after which an amount in parentheses is negative, as in accounting. After a noun it is only a remark. */
const OPENS_LOSS = /(?:^|[\n:=|]|\b(?:is|was|of))\s?\($/
const BELOW_ZERO = /^ ?(?:° ?[CF]?|degrees?(?: Celsius| Fahrenheit)?)? ?below zero\b/i
/** Text that joins two numbers into one range or expression. */
const JOINS = /^(?:-|—|~|〜| to |['′] ?|\)? ?[-+×x*/÷^·⋅]\(| ?(?:[+×x÷^·⋅]|\*\*?) ?[(√]?| \/ |\)\/)$/
const NUMBERED = /(?:#|\b(?:day|week|step|part|option|item|order|question) )$/i

export function numbersIn(text: string, decimal: Decimal = '.'): WrittenNumber[] {
  const roles = rolesIn(text)
  const numbers: WrittenNumber[] = []
  const digits = new RegExp(DIGITS)
  for (let match = digits.exec(text); match; match = digits.exec(text)) {
    const previous = numbers.at(-1)
    const number = readNumber(text, match, decimal, previous?.end ?? 0)
    number.role = roles.get(match.index) ?? number.role
    if (previous && areJoined(text, previous, number)) previous.role = number.role = 'part'
    numbers.push(number)
    digits.lastIndex = number.end
  }
  return numbers
}

/** The role of each index that lies within a link, a date, a citation or a list's marker. */
function rolesIn(text: string): Map<number, WrittenNumber['role']> {
  const spansOf = (pattern: RegExp): Span[] =>
    Array.from(text.matchAll(pattern), ({ 0: written, index }) => ({
      start: index,
      end: index + written.length,
    }))
  const markers = spansOf(LIST_MARKER)
  const roles = new Map<number, WrittenNumber['role']>()
  const mark = (spans: Span[], role: WrittenNumber['role']): void => {
    for (const { start, end } of spans) for (let index = start; index < end; index++) roles.set(index, role)
  }
  // One marker alone may be the answer, as in "42. That is all."
  mark([...citationsIn(text), ...spansOf(HEADING_MARKER), ...(markers.length > 1 ? markers : [])], 'aside')
  mark(spansOf(LABELS), 'label')
  return roles
}

function readNumber(text: string, match: RegExpExecArray, decimal: Decimal, limit: number): WrittenNumber {
  const { 0: digits, index } = match
  const before = text.slice(Math.max(0, index - 40), index)
  const { 0: prefix = '', groups: { sign, currency, innerSign } = {} } = PREFIX.exec(before) ?? {}
  const start = Math.max(limit, index - prefix.length)
  let end = index + digits.length
  const rest = (): string => text.slice(end, end + 40)
  function take(pattern: RegExp): RegExpExecArray | null {
    const found = pattern.exec(rest())
    end += found?.[0].length ?? 0
    return found
  }

  let size = SHAPES[decimal].test(digits)
    ? Number(digits.replace(decimal === ',' ? /[^\d,]/g : /[^\d.]/g, '').replace(',', '.'))
    : fractionOf(digits)
  let power = 0
  const [written, exponent, timesTen, raised] = take(EXPONENT) ?? []
  if (written) power = Number(exponent ?? raised?.normalize('NFKC').replace('−', '-'))
  // Any other superscript may be a power or a footnote.
  if (raised && !timesTen) size = digits === '10' ? 1 : Number.NaN
  const fraction = take(FRACTION)?.groups
  if (fraction?.below) size /= Number(fraction.below.replaceAll(',', ''))
  else if (fraction) size += fractionOf(fraction.mixed ?? fraction.sign ?? '1/2')

  const short = currency && /^ ?([a-z]+)\b/i.exec(rest())
  const moneyScale = short && Object.hasOwn(MONEY_SCALES, short[1]?.toLowerCase() ?? '') && take(/^ ?[a-z]+/i)
  if (moneyScale) power += MONEY_SCALES[moneyScale[0].trim().toLowerCase()] as number
  const takeScale = (): number | undefined =>
    MAY_SCALE.test(rest()) ? SCALES.find(([name]) => take(name))?.[1] : undefined
  for (let scale = takeScale(); scale !== undefined; scale = takeScale()) power += scale
  if (take(/^ dozen\b/)) size *= 12
  const [shown = '', symbol = '', dimension = ''] = UNIT.exec(rest()) ?? []
  const known = UNIT_NAMES.get(
    (currency?.replace(/^[a-z]+(?=[^a-z.])/i, '') ?? symbol.replace(' ', '')).toLowerCase(),
  )
  const lead = text.slice(Math.max(0, start - 40), start)
  if (isTerm(before, rest()) || isBoxedTerm(lead, known ? '' : rest())) size = Number.NaN
  const isBelowZero =
    (currency && OPENS_LOSS.test(lead) && text[end] === ')') ||
    (/zero/i.test(rest()) && BELOW_ZERO.test(rest()))
  const isInWord =
    (!currency && text[start - 1] !== ' ' && IN_WORD.test(text.slice(Math.max(0, start - 2), start))) ||
    /^(?:[a-z]+\d|_\w)/i.test(rest())
  const isLabel =
    isInWord || digits.includes(':') || (Number.isNaN(size) && /^\d+(?:\.\d+){2,}$/.test(digits))
  // Shifting the exponent keeps 1.1 million exact, which multiplying would not.
  const [mantissa, magnitude] = size.toExponential().split('e')
  const value = Number(`${mantissa}e${Number(magnitude) + power}`)
  return {
    start: isInWord ? index : start,
    end,
    value: (sign && start === index - prefix.length) || innerSign || isBelowZero ? -value : value,
    unit: known && (currency ? known : known + dimension),
    text: text.slice(start, end) + (known && !currency ? shown : ''),
    lead,
    role: isLabel ? 'label' : /\d ?± ?$/.test(before) ? 'aside' : undefined,
  }
}

/** Whether a number is only part of an expression, as in 2π, √2, ±7, 1/(2 + x) or a repeating decimal. */
const isTerm = (before: string, after: string): boolean =>
  /^(?: ?[π√]|\/\(|\^|\.?\\(?:overline|bar|dot)\b)/.test(after) ||
  /(?:√[({]?|(?<!\d ?)± ?|\^[({]?|\)\/|\\(?:frac|overline|bar|dot)\{)$/.test(before)

/** Inside `\boxed{}`, the numbers in 2x and 5! are part of an expression too. */
const isBoxedTerm = (before: string, after: string): boolean =>
  /\\boxed\{[^{}]*$/.test(before) &&
  (/(?:\\[a-z]+|[-+×/,_]) ?\(?$/.test(before) || /^(?:!|[a-z]\b| ?[-+,] ?\w\b)/.test(after))

/** Reads "3/4" or "¾". NaN for anything else. */
function fractionOf(text: string): number {
  const [above, below] = text.normalize('NFKC').split(/[/⁄]/)
  return Number(above) / Number(below)
}

function areJoined(text: string, first: WrittenNumber, second: WrittenNumber): boolean {
  // The 7 of "5kg-7kg" looks like that of an id.
  const endsRange = text[second.start - 1] === '-' && /[a-z]$/i.test(first.text)
  if ((first.role && first.role !== 'part') || (second.role && !endsRange)) return false
  const between = text.slice(first.start + first.text.length, second.start)
  // "From 5 to 7" tells of a change, which ends at 7.
  if (between === ' to ' && /\bfrom $/i.test(first.lead)) return false
  if (between === ' and ' && /\bbetween $/i.test(first.lead)) return true
  // "5 or 7" hedges, while "0.5 or 50%" says one thing twice.
  if (between === ' or ')
    return (
      first.value !== second.value &&
      (first.unit === second.unit || !(first.unit || second.text.endsWith('%')))
    )
  if (/^(?:,|,? and) $/.test(between)) return isSmallerUnit(second.unit, first.unit)
  // A spaced dash may also follow a name, as in "Day 2 - 45 minutes" and "Invoice 1001 - $45".
  if (between === ' - ')
    return !NUMBERED.test(first.lead) && (/\p{Sc}/u.test(first.text) || !/^\p{Sc}/u.test(second.text))
  const isCompound =
    Boolean(first.unit) === Boolean(second.unit) && /\D$/.test(first.text) && /\D$/.test(second.text)
  return JOINS.test(between) || between === '' || (between === ' ' && isCompound)
}

/** Whether `unit` is a smaller unit of the same kind, as minutes are to hours. */
function isSmallerUnit(unit = '', than = ''): boolean {
  const [small, large] = [UNITS[unit], UNITS[than]]
  if (unit === 'cent') return large?.dimension === 'money'
  return small?.dimension === large?.dimension && Number(small?.size) < Number(large?.size)
}

/** The text with no separators between the groups of a number's digits. */
export function ungrouped(text: string): string {
  return text.replace(DIGITS, (digits) => (SHAPES['.'].test(digits) ? digits.replace(/[, ']/g, '') : digits))
}
