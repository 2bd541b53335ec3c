import type { Pattern } from '../trace/patterns.ts'
import { betweenPlaceholders, Placeholders } from '../trace/placeholders.ts'
import type { Redactor } from '../trace/redact.ts'
import { isObject } from '../util/json.ts'

/**
 * Format 1 hid less: it applied each pattern in turn to plain text, knew fewer credentials, and left most
 * keys of objects alone. This brings both sides to one form. The user's list is not applied to the recorded
 * text, so that a snapshot which holds a newly listed secret is stale, and `-u` replaces it.
 */
export function inFormat1Redaction(
  recorded: unknown,
  fresh: unknown,
  redactor: Redactor,
): [unknown, unknown] {
  const { patterns, keys, placeholders } = redactor
  const hide = (text: string, list: Iterable<Pattern>): string => hideInTurn(text, list, placeholders)
  const again = (text: string): string => hide(placeholders.undo(text), patterns)
  return [
    rewritten(
      recorded,
      (text) => hide(text, keys),
      (name) => hide(name, patterns),
    ),
    rewritten(fresh, again, again),
  ]
}

/** A name as format 1 redacted it. */
export const nameInFormat1 = (name: string, { patterns }: Redactor): string =>
  hideInTurn(name, patterns, new Placeholders())

function hideInTurn(text: string, patterns: Iterable<Pattern>, placeholders: Placeholders): string {
  let result = text
  for (const pattern of patterns) {
    for (const form of typeof pattern === 'string'
      ? [pattern, JSON.stringify(pattern).slice(1, -1)]
      : [pattern]) {
      result = betweenPlaceholders(result, (part) =>
        part.replaceAll(form, (match) => match && placeholders.for(match)),
      )
    }
  }
  return result
}

type Change = (text: string) => string

function rewritten(value: unknown, changeText: Change, changeName: Change): unknown {
  if (typeof value === 'string') return changeText(value)
  if (Array.isArray(value)) return value.map((item) => rewritten(item, changeText, changeName))
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([name, child]) => [
      changeName(name),
      rewritten(child, changeText, changeName),
    ]),
  )
}
