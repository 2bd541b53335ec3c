import { UNIT_SYMBOLS } from '../wording/units.ts'

/** A number as it was written. */
export interface WrittenNumber {
  value: number
  /** A name in `units.ts`. */
  unit?: string
  text: string
  /** What stands just before it. */
  lead: string
}

const SCALES: Record<string, number> = { thousand: 3, million: 6, billion: 9, trillion: 12 }
const UNIT_NAMES = new Map(
  Object.entries(UNIT_SYMBOLS).flatMap(([unit, symbols]) =>
    [unit, `${unit}s`, ...String(symbols).split(',')]
      // A pound may be money or a weight.
      .filter((symbol) => !symbol.startsWith('pound'))
      .map((symbol) => [symbol.replaceAll(' ', ''), unit] as const),
  ),
)

function patternFor(decimal: string): RegExp {
  const [point, group] = decimal === ',' ? [',', '. '] : ['\\.', ',']
  const whole = `\\d{1,3}(?:[${group}\\u00a0\\u202f']\\d{3})+(?!\\d)|\\d+`
  return new RegExp(
    [
      // Not a part of a word or of an identifier such as "A-1001".
      '(?<![A-Za-z\\d]|[A-Za-z]-)',
      '(?<sign>[-−])?(?:(?<currency>[$€£¥₹]) ?(?<innerSign>[-−])?)?',
      `(?<digits>(?:${whole})(?:${point}\\d+)?|(?<!\\.)${point}\\d+)`,
      '(?:e(?<exponent>[-+]?\\d{1,3})|/(?<divisor>[1-9]\\d*))?',
      `(?: ?(?<scale>${Object.keys(SCALES).join('|')})\\b)?`,
      '(?=(?: ?(?<unit>[%$€£]|°[CF]?|[a-z]+(?:/[a-z]+)?))?)',
    ].join(''),
    'gi',
  )
}
const PATTERNS = { '.': patternFor('.'), ',': patternFor(',') }

export function quantitiesIn(text: string, decimal: '.' | ','): WrittenNumber[] {
  return Array.from(text.matchAll(PATTERNS[decimal]), ({ 0: written, index, groups = {} }) => {
    const {
      sign,
      innerSign,
      currency,
      digits = '',
      exponent = 0,
      divisor = 1,
      scale = '',
      unit = '',
    } = groups
    const plain = digits.replace(decimal === ',' ? /[^\d,]/g : /[^\d.]/g, '').replace(',', '.')
    const size = Number(`${plain}e${Number(exponent) + (SCALES[scale.toLowerCase()] ?? 0)}`) / Number(divisor)
    const known = UNIT_NAMES.get(currency ?? unit.toLowerCase())
    return {
      value: sign || innerSign ? -size : size,
      unit: known,
      text: known && !currency ? `${written} ${unit}` : written,
      lead: text.slice(Math.max(0, index - 20), index),
    }
  })
}
