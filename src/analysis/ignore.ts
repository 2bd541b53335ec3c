import { isIgnored } from './custom.ts'
import type { Ignore } from './options.ts'
import type { Analysis, Finding } from './types.ts'

const MAX_QUOTE_LENGTH = 80
const LEAD = 'If this is a false alarm: '
const LINE = new RegExp(`\\s*^${LEAD}.*`, 'gm')
/** What would end a literal or a line, be invisible or collapsed when printed, or read as a CI command. */
const UNSAFE = /['\\]|[^\S ]|\p{C}|(?<= ) |(?<=#)#|(?<=#vso)\[/gu

function literal(text: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return `'${text.replace(UNSAFE, (found) =>
    found === '\n' ? '\\n' : /['\\]/.test(found) ? `\\${found}` : found.split('').map(escaped).join(''),
  )}'`
}

/** An entry as it is written in code. `hide` redacts its quote, which has to come before any escaping. */
export function ignoreCode({ pattern, quote }: Ignore, hide: (text: string) => string = String): string {
  const code = typeof quote === 'string' ? literal(hide(quote)) : quote && hide(String(quote))
  return `{ pattern: ${literal(pattern)}${code ? `, quote: ${code}` : ''} }`
}

/** The line to paste that silences these findings. Their evidence must be redacted. */
export function falseAlarmLine(findings: Finding[]): string {
  const entries = findings.map(({ pattern, evidence }) => {
    // The fault itself comes last. The start of a long quote is enough to match it.
    const fault = evidence.findLast(({ quote }) => quote.trim())?.quote.trim()
    return ignoreCode({ pattern, quote: fault && [...fault].slice(0, MAX_QUOTE_LENGTH).join('') })
  })
  return entries.length ? `${LEAD}ignore: [${[...new Set(entries)].join(', ')}]` : ''
}

export const withoutFalseAlarmLine = (message: string): string => message.replace(LINE, '')

/**
 * What an entry matches in an analysis that was made without it, as entries with no regular expression.
 * Their quotes are the trace's own words, so they hold no secret that the trace does not.
 */
export function matchesOfIgnore(entry: Ignore, analysis: Analysis): { pattern: string; quote?: string }[] {
  const { pattern, quote } = entry
  const { findings, hints, advisory, unassessed } = analysis
  const matched = [...findings, ...hints, ...advisory].filter((finding) => isIgnored(finding, [entry]))
  if (quote === undefined) return matched.length || unassessed[pattern] ? [{ pattern }] : []
  if (typeof quote === 'string') return matched.length ? [{ pattern, quote }] : []
  return matched
    .flatMap(({ evidence }) => evidence.filter((item) => item.quote.search(quote) >= 0))
    .map((item) => ({ pattern, quote: item.quote }))
}
