import type { Target } from './arithmetic.ts'

const CURRENCY = 'USD|EUR|GBP|CNY|RMB'
const UNITS = {
  money: `(?:${CURRENCY}|dollars|euros)\\b|[美欧日]?元|€`,
  percent: '%|percent\\b',
  temperature: '°[CF]?|℃|℉|degrees\\b|摄氏度|度',
  measure: '(?:[kcm]m|m[lg]|miles|mph|kg|lbs?|[KMGT]B)\\b|公里|千克|公斤',
}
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

const FIGURE = new RegExp(
  [
    // The test that rules out most positions comes first.
    '(?=[\\d$€£¥￥UEGCR])',
    // Not a part of a word, a date, a time or an identifier.
    '(?<![\\w./#]|\\d[,:]|[A-Za-z]-)',
    `([$€£¥￥] ?|(?:${CURRENCY}) ?)?`,
    '(\\d{1,15}(?:,\\d{3}){0,5}(?:\\.\\d{1,9})?)(?!\\d|[.,:/]\\d)',
    '( ?(?:thousand|million|billion|trillion|bn|[kKMB])\\b| ?[万亿])?',
    `(?: ?(?:${Object.values(UNITS)
      .map((unit) => `(${unit})`)
      .join('|')}))?`,
  ].join(''),
  'g',
)

type Unit = keyof typeof UNITS
const UNIT_NAMES = Object.keys(UNITS) as Unit[]

/** A quantity in a reply. */
export interface Figure extends Target {
  quote: string
  index: number
  unit: Unit | undefined
  /** As written, before any "million". */
  mantissa: number
}

export function figuresIn(text: string): Figure[] {
  const figures: Figure[] = []
  for (const match of text.matchAll(FIGURE)) {
    const [quote, sign, digits = '', scaleWord = '', ...units] = match
    const after = text.substr(match.index + quote.length, 6)
    const startsPhoneNumber = quote === digits && /^(?:\) ?|[ -])\d{3}/.test(after)
    if (/^[a-z]/i.test(after) || startsPhoneNumber) continue
    const scale = SCALES[scaleWord.trim().toLowerCase()] ?? 1
    const mantissa = Number(digits.replaceAll(',', ''))
    const decimals = digits.split('.')[1]?.length ?? 0
    figures.push({
      quote,
      index: match.index,
      unit: sign ? 'money' : UNIT_NAMES[units.findIndex(Boolean)],
      mantissa,
      value: mantissa * scale,
      tolerance: (0.5001 * scale) / 10 ** decimals,
    })
  }
  return figures
}
