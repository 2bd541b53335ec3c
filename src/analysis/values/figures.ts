import type { Sentence } from '../reading/sentence.ts'
import { functionWordsOf } from '../reading/words.ts'
import type { Mark } from '../wording/lexicon.ts'
import { UNITS } from '../wording/units.ts'
import type { Written } from './locations.ts'

// Not a part of a word, a date, a time or an identifier.
const NUMERAL =
  /(?<![\w.#/]|\d[,:]|[A-Za-z]-)\d{1,15}(?:[.,]\d{1,9}|[\u00a0\u202f']\d{3}){0,6}(?!\d|[.,:]\d)/g
const SPACED_NUMERAL = new RegExp(NUMERAL.source.replace('\\u00a0', ' \\u00a0'), 'g')
const LETTER_SCALES: Record<string, number> = { M: 1e6, B: 1e9 }

/** A number, and how far from the truth its rounding may have taken it. */
export interface RoundedNumber {
  value: number
  tolerance: number
}

/** A quantity in a text. */
export interface Figure extends Written, RoundedNumber {
  /** A name in `units.ts`. */
  unit?: string
  /** Other values that it may mean: without its scale word ("million"), or with commas and points swapped. */
  otherReadings: number[]
  /** The word that it counts, if one follows. */
  noun?: string
  isSpelled: boolean
  /** Its tokens in the sentence. */
  from: number
  to: number
}

export const dimensionOf = (unit: string | undefined): string | undefined => UNITS[unit ?? '']?.dimension

/** What a numeral may mean, the likeliest first. */
export function readingsOf(numeral: string, hasDecimalComma = false): number[] {
  if (/^\d+$/.test(numeral)) return [Number(numeral)]
  const bare = numeral.replace(/[^\d.,]/g, '')
  const withPoint = /^(?:\d+|\d{1,3}(?:,\d\d\d?)*,\d{3})(?:\.\d+)?$/.test(bare)
    ? [Number(bare.replaceAll(',', ''))]
    : []
  const withComma = /^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?$/.test(bare)
    ? [Number(bare.replaceAll('.', '').replace(',', '.'))]
    : []
  return hasDecimalComma ? [...withComma, ...withPoint] : [...withPoint, ...withComma]
}

/** The quantities in a sentence. `text` is the sentence's text with values of other kinds blanked out. */
export function figuresIn(sentence: Sentence, text = sentence.text): Figure[] {
  const { hasDecimalComma } = sentence.wording
  const figures: Figure[] = []
  for (const { 0: numeral, index } of text.matchAll(hasDecimalComma ? SPACED_NUMERAL : NUMERAL)) {
    const [value, ...otherReadings] = readingsOf(numeral, hasDecimalComma)
    if (value === undefined) continue
    const decimals =
      Number.isInteger(value) && !/[.,]0{1,2}$/.test(numeral) ? 0 : (/\d+$/.exec(numeral)?.[0].length ?? 0)
    const [from, to] = [sentence.tokenAt(index), sentence.tokenAt(index + numeral.length)]
    const figure = withUnit(sentence, {
      value,
      tolerance: 0.5001 / 10 ** decimals,
      otherReadings,
      isSpelled: false,
      from,
      to,
    })
    if (figure) figures.push(figure)
  }
  for (const { value, from, to } of spelledNumbers(sentence)) {
    const isBlanked = text[sentence.tokens[from]?.start ?? 0] === ' '
    const figure = withUnit(sentence, {
      value,
      tolerance: 0.5001,
      otherReadings: [],
      isSpelled: true,
      from,
      to,
    })
    if (figure && !isBlanked) figures.push(figure)
  }
  return joinParts(
    sentence,
    figures.sort((a, b) => a.from - b.from),
  )
}

/** Numbers written as words. Adjacent number words are joined, as in "twenty-one" and 三十. */
function spelledNumbers(sentence: Sentence): { value: number; from: number; to: number }[] {
  const numbers: { value: number; from: number; to: number }[] = []
  for (const { meaning, from, to } of sentence.all('number')) {
    const [last, value] = [numbers.at(-1), Number(meaning)]
    if (last?.to !== from) numbers.push({ value, from, to })
    else Object.assign(last, { value: last.value < value ? last.value * value : last.value + value, to })
  }
  return numbers
}

function withUnit(sentence: Sentence, number: Omit<Figure, 'quote' | 'index'>): Figure | undefined {
  const { tokens, wording } = sentence
  let { from, to, value, tolerance, otherReadings } = number
  const sign = sentence.marks.find(
    (mark) => mark.to === from && mark.kind === 'unit' && dimensionOf(mark.meaning) === 'money',
  )
  const isAttached = (): boolean => tokens[to]?.start === tokens[to - 1]?.end
  const written = sentence.quote(to, to + 1)
  const letter = isAttached() ? LETTER_SCALES[sign ? written.toUpperCase() : written] : undefined
  const scale: Pick<Mark, 'meaning' | 'to'> | undefined =
    sentence.at('scale', to) ?? (letter ? { meaning: String(letter), to: to + 1 } : undefined)
  if (scale) {
    otherReadings = [...otherReadings, value]
    value *= Number(scale.meaning)
    tolerance *= Number(scale.meaning)
    to = scale.to
  }
  const half = sentence.at('half', to)
  if (half) [value, tolerance, to] = [value + 0.5, 0.05, half.to]
  const unit = sign ? undefined : sentence.at('unit', to)
  if (sign) from = sign.from
  if (unit) to = unit.to
  const next = tokens[to]
  // "3rd" and "1080p" are no quantities.
  if (!unit && next && isAttached() && /^[a-z]/.test(next.word)) return undefined
  const isNoun =
    next?.isWord &&
    !/\d/.test(next.word) &&
    (wording.code === 'zh' || !functionWordsOf(wording).has(next.word))
  return {
    quote: sentence.quote(from, to),
    index: tokens[from]?.start ?? 0,
    value,
    tolerance,
    unit: (sign ?? unit)?.meaning,
    otherReadings,
    noun: isNoun ? next.word : undefined,
    isSpelled: number.isSpelled,
    from,
    to,
  }
}

/** "1 hour 30 minutes" is one quantity. In "5 to 7 days", both ends have the unit. */
function joinParts(sentence: Sentence, figures: Figure[]): Figure[] {
  const joined: Figure[] = []
  for (const figure of figures) {
    const last = joined.at(-1)
    const [large, small] = [UNITS[last?.unit ?? ''], UNITS[figure.unit ?? '']]
    const isNext = last && figure.from - last.to <= 1
    if (isNext && !last.unit && (figure.from === last.to || sentence.at('range', last.to)))
      last.unit = figure.unit
    const isPart =
      isNext &&
      (figure.from === last.to || sentence.at('conjunction', last.to)) &&
      large?.dimension === small?.dimension
    if (
      isPart &&
      large?.size &&
      small?.size &&
      large.size >= 7 * small.size &&
      figure.value * small.size < large.size
    ) {
      const value = (last.value * large.size) / small.size + figure.value
      joined[joined.length - 1] = {
        ...figure,
        value,
        from: last.from,
        index: last.index,
        quote: sentence.quote(last.from, figure.to),
      }
    } else joined.push(figure)
  }
  return joined
}
