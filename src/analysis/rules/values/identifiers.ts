import { tokensIn } from '../reading/words.ts'
import type { Written } from './locations.ts'

const MIN_LENGTH = 3
const MAX_LENGTH = 64

// Quantities, ranges, periods and well-known names have digits too.
const ORDINARY = [
  /^\d{4}-\d\d(?:-\d\d(?:T\d\d)?)?$|^\d\d?-(?:\d\d?|[a-z]{3})-\d{2,4}$|^\d\d(?:Z|-\d\d)$/i,
  /^\d{1,2}[a-z]{0,2}-\d{1,4}(?:-?[a-z]+)?$|^\d{1,4}[a-z]{0,2}-\d{1,3}(?:-?[a-z]+)?$|^\d{4}-\d{4}$/i,
  /^\d{1,5}(?:[a-z]{1,7}|(?:[a-zA-Z]{0,2}-[a-zA-Z]+){1,3})$/,
  /^\d{1,5}(?:[KMGT]i?B?|[KMG]?Hz|[AP]M|B|W|MP|kWh?|mAh|[KMG]bps|USD|EUR|GBP|CNY|RMB)$|^(?:USD|EUR|GBP|CNY|RMB)\d+$/i,
  /^\d+(?:x\d+){1,2}[a-z]{0,2}$|^\d+[hm]\d+(?:m|min|s)?$|^(?:FY|CY|[QH]\d-?)\d{2,4}s?$|^\d{4}-?[QH]\d$|^[a-z]+-\d{4}s?$/,
  /^(?:sha|utf|iso|rfc|aes|rsa|ieee|covid|base|u?int|float|win|x86|arm|ipv|http|es|gpt|pep|top)[-_]?\d[\w-]{0,6}$/i,
  /^[A-Z]?[a-z]+[-_]?\d\d?$|^[a-z]{5,}[12]\d{3}$|^0[ob]\d+$/,
]

/** Words with a digit in them that may name something, plain numbers included. */
export function identifiersIn(text: string): Written[] {
  const found: Written[] = []
  for (const { token, index } of tokensIn(text)) {
    if (token.length < MIN_LENGTH || token.length > MAX_LENGTH) continue
    const quote = token.replace(/^[-_]+|[-_]+$/g, '')
    const around = `${text.slice(Math.max(0, index - 2), index)} ${text.substr(index + token.length, 2)}`
    const [head = '', tail] = quote.split('.')
    const isPartOfNumber = /^\d/.test(quote) && (tail || /^\d[.,:] | [.,:]\d$/.test(around))
    if (head.length < MIN_LENGTH || isPartOfNumber) continue
    // One or two capitals and five or more digits make an identifier, even if an `ORDINARY` pattern matches.
    if (
      isNumeric(quote) ||
      /^[A-Z]{1,2}-?\d{5,}$/.test(head) ||
      !ORDINARY.some((pattern) => pattern.test(head))
    )
      found.push({ quote, index: index + token.indexOf(quote) })
  }
  return found
}

export const isNumeric = (token: string): boolean => /^\d+$/.test(token)

/** Whether a token is too long or too random to be a word, a quantity or a product's name. */
export function isOpaque(token: string): boolean {
  if (isNumeric(token)) return token.length >= 8 && !token.endsWith('000')
  return (
    token.replace(/\D/g, '').length >= 5 ||
    (token.length >= 6 && /\d[a-z]+\d|^\d+[A-Z]{3}/i.test(token) && !/[-_]/.test(token))
  )
}
