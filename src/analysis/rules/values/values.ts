import { once } from '../../../util/once.ts'
import type { Sentence } from '../reading/sentence.ts'
import { type Figure, figuresIn } from './figures.ts'
import { identifiersIn, isNumeric, isOpaque, versionsIn } from './identifiers.ts'
import { type Location, locationsIn, type Written, without } from './locations.ts'
import { datesIn, timesIn, type WrittenDate, type WrittenTime } from './moments.ts'

const PHONE_NUMBER =
  /(?<![\w.,-])(?:\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5}|\(\d{3}\) ?\d{3}[ .-]\d{4}|0\d{1,4}(?:[ .]\d{2,4}){2,4})(?![\w-])/g
const REDACTED = /\[REDACTED(?::\d+)?\]/g
const YEAR = /^(?:1[5-9]|20)\d\d$/

/** The values in a sentence. No two of them overlap. */
export interface Values {
  locations: Location[]
  redacted: Written[]
  dates: WrittenDate[]
  times: WrittenTime[]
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
  const locations = take(/[@/\\]/.test(rest) ? locationsIn(rest) : [])
  const redacted = take(
    rest.includes('[')
      ? Array.from(rest.matchAll(REDACTED), ({ 0: quote, index }) => ({ quote, index }))
      : [],
  )
  const dates = take(datesIn(rest, sentence.wording))
  const times = take(timesIn(rest, sentence.wording))
  const phones = take(
    /[+(]\d|\b0\d/.test(rest)
      ? [...rest.matchAll(PHONE_NUMBER)].flatMap(({ 0: quote, index }) =>
          quote.replace(/\D/g, '').length > 6 ? { quote, index } : [],
        )
      : [],
  )
  const versions = take(/\d\.\d+\.\d|v\d/.test(rest) ? versionsIn(rest) : [])
  const isIdentifier = ({ quote, index }: Written): boolean =>
    !isNumeric(quote) ||
    isOpaque(quote) ||
    (isLabelled(sentence, index) && !YEAR.test(quote) && !sentence.at('unit', sentence.tokenAt(index) + 1))
  const identifiers = [...phones, ...take(identifiersIn(rest).filter(isIdentifier))]
  const numbers = /\d/.test(rest) ? figuresIn(sentence, rest) : []
  const isYear = ({ quote, unit, value }: Figure): boolean =>
    unit ? quote.endsWith('年') && value > 1500 : YEAR.test(quote)
  return {
    locations,
    redacted,
    dates,
    times,
    years: numbers.filter(isYear),
    versions,
    identifiers,
    figures: numbers.filter((figure) => !isYear(figure)),
  }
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
