import { isIgnored } from './custom.ts'
import type { Ignore } from './options.ts'
import type { Analysis, Finding } from './types.ts'

const MAX_QUOTE_LENGTH = 80
const LEAD = 'If this is a false alarm: '
const LINE = new RegExp(`\\s*^${LEAD}.*`, 'gm')
/** Characters to escape: those that end a string or a line, get lost when printed, or start a CI command. */
const UNSAFE = /['\\]|[^\S ]|\p{C}|(?<= ) |(?<=#)#|(?<=#vso)\[/gu

function literal(text: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return `'${text.replace(UNSAFE, (found) =>
    found === '\n' ? '\\n' : /['\\]/.test(found) ? `\\${found}` : found.split('').map(escaped).join(''),
  )}'`
}

/** Formats an `ignore` entry as code. `hide` redacts the quote, and must run before the quote is escaped. */
export function ignoreCode({ pattern, quote }: Ignore, hide: (text: string) => string = String): string {
  const code = typeof quote === 'string' ? literal(hide(quote)) : quote && hide(String(quote))
  return `{ pattern: ${literal(pattern)}${code ? `, quote: ${code}` : ''} }`
}

/** The `ignore` option that the user can paste to silence these findings. Redact their evidence first. */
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
 * What an `ignore` entry matches in an analysis that was made without the entry. A regular expression is replaced by
 * the quotes that it matched. Those come from the trace, so storing them leaks no new secret.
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
