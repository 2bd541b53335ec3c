import { numbersIn } from '../../scorers/numbers.ts'
import type { Sentence } from '../reading/sentence.ts'
import { UNITS } from '../wording/units.ts'
import type { Written } from './locations.ts'

/** A number, with the largest error that its rounding could hide. */
export interface RoundedNumber {
  value: number
  tolerance: number
}

/** A quantity in a sentence, without its sign. */
export interface Figure extends Written, RoundedNumber {
  /** A name in `units.ts`. */
  unit?: string
  /** Its tokens in the sentence. */
  from: number
  to: number
}

export const dimensionOf = (unit: string | undefined): string | undefined => UNITS[unit ?? '']?.dimension

/** The quantities in a sentence. `text` is the sentence's text with values of other kinds blanked out. */
export function figuresIn(sentence: Sentence, text: string): Figure[] {
  const { tokens, wording } = sentence
  const hasComma = wording.hasDecimalComma ? !/\d\.\d\d?(?!\d)/.test(text) : /\d\.\d{3}[.,]\d/.test(text)
  const figures = numbersIn(text, hasComma ? ',' : '.').flatMap(
    ({ start, end, value, role, unit }): Figure[] => {
      const [from, to] = [sentence.tokenAt(start), sentence.tokenAt(end)]
      const written = text.slice(start, end)
      const currency = /^-?[^-\d.]/.test(written) && dimensionOf(unit) === 'money' ? unit : undefined
      const mark = currency ? undefined : sentence.at('unit', to)
      // "3rd", "1080p" and "24/7" are no quantities.
      if (
        Number.isNaN(value) ||
        role === 'label' ||
        role === 'aside' ||
        written.includes('/') ||
        (!mark && /[a-z]/i.test(text[end] ?? ''))
      )
        return []
      const digits = /\d(?:[\d.,' ]*\d)?/.exec(written)?.[0] ?? ''
      const lastPlace = Math.abs(value) / (Number(digits.replace(/\D/g, '')) || 1)
      return [
        {
          quote: text.slice(start, mark ? tokens[mark.to - 1]?.end : end),
          index: start,
          value: Math.abs(value),
          tolerance: 0.5001 * lastPlace,
          unit: currency ?? mark?.meaning,
          from,
          to: mark?.to ?? to,
        },
      ]
    },
  )
  return joinParts(sentence, figures)
}

/** "1 hour 30 minutes" is one quantity. In "5 to 7 days", both ends have the unit. */
function joinParts(sentence: Sentence, figures: Figure[]): Figure[] {
  const joined: Figure[] = []
  for (const figure of figures) {
    const last = joined.at(-1)
    const [large, small] = [UNITS[last?.unit ?? ''], UNITS[figure.unit ?? '']]
    const follows = (kind: 'range' | 'conjunction'): boolean =>
      last?.to === figure.from || sentence.at(kind, last?.to ?? -1)?.to === figure.from
    if (last && follows('range')) last.unit ??= figure.unit
    const ratio = large?.dimension === small?.dimension ? Number(large?.size) / Number(small?.size) : 0
    if (last && follows('conjunction') && ratio >= 7 && figure.value < ratio) {
      const { from, index, value } = last
      const quote = sentence.quote(from, figure.to)
      joined[joined.length - 1] = { ...figure, from, index, quote, value: value * ratio + figure.value }
    } else joined.push(figure)
  }
  return joined
}
