import { once } from '../../../util/once.ts'
import type { Sentence } from '../reading/sentence.ts'
import { type Figure, figuresIn } from './figures.ts'
import { identifiersIn, isNumeric, isOpaque } from './identifiers.ts'
import { type Location, locationsIn, type Written, without, writtenIn } from './locations.ts'
import { type Day, datesIn, timesIn, type WrittenMoment } from './moments.ts'

const PHONE_NUMBER =
  /(?<![\w.,-])(?:\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5}|\(\d{3}\) ?\d{3}[ .-]\d{4}|0\d{1,4}(?:[ .]\d{2,4}){2,4})(?![\w-])/g
const VERSION = /(?<![\w.])(?:v\d{1,4}(?:\.\d{1,4}){1,3}|\d{1,4}(?:\.\d{1,4}){2,3})(?!\.?\d)/g
const THOUSANDS = /^\d{1,3}(?:\.\d{3})+$/
const REDACTED = /\[REDACTED(?::\d+)?\]/g
const YEAR = /^(?:1[5-9]|20)\d\d$/

/** The values in a sentence. No two of them overlap. */
export interface Values {
  locations: Location[]
  redacted: Written[]
  dates: WrittenMoment<Day>[]
  times: WrittenMoment<number>[]
  years: Figure[]
  versions: Written[]
  identifiers: Written[]
  figures: Figure[]
}

export const valuesOf = once((sentence: Sentence): Values => {
  let rest = sentence.text
  const take = <Value extends Written>(values: Value[]): Value[] => {
    if (values.length) rest = without(rest, values)
    return values
  }
  const locations = take(locationsIn(rest))
  const redacted = take(rest.includes('[R') ? writtenIn(rest, REDACTED) : [])
  const dates = take(datesIn(rest, sentence.wording))
  const times = take(timesIn(rest, sentence.wording))
  const dialled = /[+(]\d|\b0\d/.test(rest) ? writtenIn(rest, PHONE_NUMBER) : []
  const phones = take(dialled.filter(({ quote }) => quote.replace(/\D/g, '').length > 6))
  const versions = take(writtenIn(rest, VERSION).filter(({ quote }) => !THOUSANDS.test(quote)))
  const isIdentifier = ({ quote, index }: Written): boolean =>
    !isNumeric(quote) ||
    isOpaque(quote) ||
    (isLabelled(sentence, index) && !YEAR.test(quote) && !sentence.at('unit', sentence.tokenAt(index) + 1))
  const identifiers = [...phones, ...take(identifiersIn(rest).filter(isIdentifier))]
  const numbers = /\d/.test(rest) ? figuresIn(sentence, rest) : []
  const isYear = ({ quote, unit, value }: Figure): boolean =>
    unit ? quote.endsWith('年') && value > 1500 : YEAR.test(quote)
  const [years, figures] = [numbers.filter(isYear), numbers.filter((figure) => !isYear(figure))]
  return { locations, redacted, dates, times, years, versions, identifiers, figures }
})

/** Whether a word such as "reference" comes before a position, with at most "is" between them. */
export function isLabelled(sentence: Sentence, index: number): boolean {
  const from = sentence.tokenAt(index)
  const isPrice = sentence.hasBefore('unit', from)
  return (
    !isPrice &&
    (sentence.hasBefore('identifierLabel', from) ||
      (sentence.hasBefore('identifierLabel', from, 1) && sentence.hasBefore('copula', from)))
  )
}
