// Integers under 16 digits always fit a number. `LONG_DIGITS` is the quick test; `LONG_WHOLE_PART` skips fractions.
const LONG_DIGITS = /\d{16}/
const LONG_WHOLE_PART = /(?<![.\d])\d{16}/
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g
const LONG_INTEGER = /^-?[1-9]\d{15,}$/

/** Whether this is the text of an integer that a number would write back with other digits. */
export function isLongInteger(text: unknown): boolean {
  if (typeof text !== 'string' || !LONG_INTEGER.test(text)) return false
  const kept = Number(text)
    .toExponential()
    .replace(/\.|e.*/g, '')
  return kept !== text.slice(0, kept.length) || /[^0]/.test(text.slice(kept.length))
}

export const mayHoldLongInteger = (text: string): boolean =>
  LONG_DIGITS.test(text) && LONG_WHOLE_PART.test(text)

/** Whether `JSON.parse` would lose digits of an integer in this JSON. */
export function roundsIntegers(json: string): boolean {
  return mayHoldLongInteger(json) && !longIntegersIn(json).next().done
}

/** The same JSON, with each long integer as a string. */
export function withQuotedIntegers(json: string): string {
  let [quoted, end] = ['', 0]
  for (const { 0: digits, index } of longIntegersIn(json)) {
    quoted += `${json.slice(end, index)}"${digits}"`
    end = index + digits.length
  }
  return quoted + json.slice(end)
}

function* longIntegersIn(json: string): Generator<RegExpExecArray> {
  let isInString = false
  for (const match of json.matchAll(ESCAPE_QUOTE_OR_NUMBER)) {
    if (match[0] === '"') isInString = !isInString
    else if (!isInString && isLongInteger(match[0])) yield match
  }
}
