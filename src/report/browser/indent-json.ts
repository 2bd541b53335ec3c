const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[[\]{},:] */g
const CALL = /^[\w.-]+\((.*)\)$/
/** Shorter JSON reads well on its one line. */
const SHORT = 100

/**
 * Indents JSON, or a call with JSON arguments. `moved` maps an old offset to the new text.
 * Only white space changes, so numbers keep their digits.
 */
export function indentJson(json: string): { text: string; moved(offset: number): number } {
  if (json.length <= SHORT || json.includes('\n') || !isJson(CALL.exec(json)?.[1] ?? json))
    return { text: json, moved: (offset) => offset }
  const shifts: [from: number, by: number][] = []
  let [depth, shift] = [0, 0]
  const lineBreak = (): string => `\n${'  '.repeat(depth)}`
  const text = json.replace(TOKENS, (token, index: number) => {
    const mark = token.trim()
    if (mark.length > 1) return token
    depth += Number('[{'.includes(mark)) - Number(']}'.includes(mark))
    const spaced = mark === ':' ? ': ' : ']}'.includes(mark) ? lineBreak() + mark : mark + lineBreak()
    shift += spaced.length - token.length
    shifts.push([index + token.length, shift])
    return spaced
  })
  return { text, moved: (offset) => offset + (shifts.findLast(([from]) => from <= offset)?.[1] ?? 0) }
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object'
  } catch {
    return false
  }
}
