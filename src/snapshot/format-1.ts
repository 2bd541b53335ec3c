import { FORMAT_VERSION, type TraceEvent } from '../trace/events.ts'
import type { Pattern } from '../trace/patterns.ts'
import { betweenPlaceholders, numbersIn, withoutNumbering } from '../trace/placeholders.ts'
import type { Redactor } from '../trace/redact.ts'
import { mapStrings } from '../util/json.ts'
import { escapeRegExp } from '../util/text.ts'

const HIDDEN = '[REDACTED]'

/**
 * Upgrades a format 1 recording in place, and returns whether it was one. The caller must then apply `redact` again,
 * since format 1 missed secrets in keys and in escaped text.
 */
export function upgrade(events: TraceEvent[], redactor: Redactor): boolean {
  const [start] = events
  if (start?.name !== 'trace.start') return false
  // 0.1.0 rewrote format 1 recordings as format 2, with `recordedIn: 1`.
  const { recordedIn, ...data } = start.data as typeof start.data & { recordedIn?: number }
  if ((recordedIn ?? data.version) !== 1) return false

  const unknown = [...new Set(numbersIn(JSON.stringify(events)))]
  start.data = { ...data, version: FORMAT_VERSION, secrets: unknown.length ? { unknown } : undefined }
  const mended = halfHidden(redactor)
  for (const event of events) {
    if (mended) event.data = mapStrings(event.data, mended)
    if (event.name === 'tool.result' && !event.data.failure) event.data.isPartial = true
  }
  return true
}

/** Format 1 applied one pattern after another, so an earlier one could hide only a part of a listed string. */
function halfHidden({ patterns }: Redactor): ((text: string) => string) | undefined {
  const forms = patterns
    .flatMap((pattern) => (typeof pattern === 'string' ? hideInTurn(pattern, patterns) : []))
    .filter((form) => form.replaceAll(HIDDEN, ''))
    .map((form) => form.split(HIDDEN).map(escapeRegExp).join(String.raw`\[REDACTED(?::\d+)?\]`))
  if (!forms.length) return undefined
  const pattern = new RegExp(forms.join('|'), 'g')
  return (text) => text.replace(pattern, (form) => /\[REDACTED[^\]]*\]/.exec(form)?.[0] ?? form)
}

/** A test's name as format 1 redacted it for the file name. */
export const formerlyRedacted = (name: string, { patterns }: Redactor): string =>
  withoutNumbering(hideInTurn(name, patterns))

function hideInTurn(text: string, patterns: readonly Pattern[]): string {
  return patterns
    .flatMap((pattern): Pattern[] =>
      typeof pattern === 'string' ? [pattern, JSON.stringify(pattern).slice(1, -1)] : [pattern],
    )
    .reduce<string>(
      (sofar, form) =>
        betweenPlaceholders(sofar, (part) => part.replaceAll(form, (match) => match && HIDDEN)),
      text,
    )
}
