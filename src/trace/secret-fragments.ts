import { stripVTControlCharacters } from 'node:util'
import { escapeRegExp } from '../util/text.ts'
import { unescaped } from './escapes.ts'
import { betweenPlaceholders } from './placeholders.ts'
import type { Redactor } from './redact.ts'

// Fewer characters give nothing away, and would match ordinary text.
const MIN_LENGTH = 4
const MIN_STRETCH = 8
const CUT = /(['"]?\.\.\.|…)/
const DIFF_MARGIN = /^ *[-+ ] /gm
const ASSERTION_LINE = /^.*\b(?:expected|promise rejected|promise resolved) .*….*$/gm
const CUT_STRING = /(?<![\w\\])(['"])((?:(?!\1)[^\\…]|\\.){1,400})…\1/g

/**
 * Returns a function that redacts one of an error's `texts`. It also hides fragments of a secret that a test runner
 * truncated, partly coloured, or split over the lines of a diff.
 */
export function fragmentHider(texts: string[], redactor: Redactor): (text: string, name?: string) => string {
  const plainTexts = texts.map(stripVTControlCharacters)
  // A message may hold the start of a secret that only `actual` has whole, so all are read first.
  for (const text of plainTexts) {
    redactor.text(text)
    if (text.includes('\n')) redactor.text(text.replace(DIFF_MARGIN, ''))
  }
  const { patterns, placeholders } = redactor
  const secrets = [
    ...new Set([...patterns, ...redactor.recognizer.known.all, ...placeholders.numbers.keys()]),
  ].filter((secret) => typeof secret === 'string')
  const hasExpressions = patterns.some((pattern) => typeof pattern !== 'string')
  const lines = secrets.flatMap((secret) =>
    secret.includes('\n') ? secret.split('\n').flatMap((line) => longEnough(line.trim())) : [],
  )
  const forms = [...new Set([...secrets, ...lines].flatMap((secret) => [secret, quoted(secret)]))]

  const isKnownWhole = (start: string): boolean => {
    if (start.endsWith('[REDACTED]')) return true
    const plain = unescaped(start)?.text ?? start
    return plainTexts.some(
      (text) => !text.includes(`${start}…`) && (text.includes(start) || text.includes(plain)),
    )
  }
  // A regular expression may not match half a secret, so a truncated string is removed unless it was also seen whole.
  const withoutUnknownCuts = (line: string): string =>
    line.replace(CUT_STRING, (whole, quote, start) => (isKnownWhole(start) ? whole : `${quote}…${quote}`))

  return (text, name) => {
    const plain = stripVTControlCharacters(text)
    let hidden =
      hasExpressions && plain.includes('…') ? plain.replace(ASSERTION_LINE, withoutUnknownCuts) : plain
    hidden = betweenPlaceholders(redactor.text(hidden, name), (part) =>
      hideAtCuts(
        lines.reduce((rest, line) => rest.replaceAll(line, '[REDACTED]'), part),
        forms,
      ),
    )
    hidden = betweenPlaceholders(hidden, (part) => secrets.reduce(hideStretches, part))
    return hidden === plain ? text : hidden
  }
}

/** Hides a secret in a different letter case, or just its start or end. An assertion may have compared those forms. */
function hideStretches(text: string, secret: string): string {
  if (secret.length < MIN_STRETCH) return text
  const [lower, wanted] = [text.replace(/[A-Z]/g, lowerCase), secret.replace(/[A-Z]/g, lowerCase)]
  const longestOf = (stretch: (length: number) => string): string => {
    let length = MIN_STRETCH - 1
    while (length < wanted.length && lower.includes(stretch(length + 1))) length++
    const found = length < MIN_STRETCH ? '' : stretch(length)
    // A token's prefix, or the start of an address, is no secret.
    return found === wanted || (/\d/.test(found) && !wanted.includes('://')) ? found : ''
  }
  return [longestOf((length) => wanted.slice(0, length)), longestOf((length) => wanted.slice(-length))]
    .filter(Boolean)
    .reduce((rest, stretch) => rest.replace(new RegExp(escapeRegExp(stretch), 'gi'), '[REDACTED]'), text)
}

const lowerCase = (letter: string): string => letter.toLowerCase()

const longEnough = (text: string): string[] => (text.length < MIN_LENGTH ? [] : [text])

/** A secret as it appears between single quotes in an assertion's message. */
const quoted = (secret: string): string =>
  JSON.stringify(secret).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")

function hideAtCuts(text: string, secrets: string[]): string {
  const parts = text.split(CUT)
  return parts
    .map((part, index) => {
      if (index % 2) return part
      const head = index > 0 ? longest(secrets, (secret) => overlap(secret, part)) : 0
      const tail = index < parts.length - 1 ? longest(secrets, (secret) => overlap(part, secret)) : 0
      return `${head ? '[REDACTED]' : ''}${part.slice(head, part.length - tail)}${tail ? '[REDACTED]' : ''}`
    })
    .join('')
}

const longest = (secrets: string[], lengthFor: (secret: string) => number): number =>
  secrets.reduce((most, secret) => Math.max(most, lengthFor(secret)), 0)

/** The length of the longest suffix of `first` that is a prefix of `second`. */
function overlap(first: string, second: string): number {
  if (second.length < MIN_LENGTH) return 0
  const start = second.slice(0, MIN_LENGTH)
  let at = first.indexOf(start, first.length - second.length)
  while (at >= 0 && !second.startsWith(first.slice(at))) at = first.indexOf(start, at + 1)
  return at < 0 ? 0 : first.length - at
}
