import { printable } from '../../util/text.ts'
import type { TimelineEntry } from '../timeline.ts'

// The page runs these in the browser.

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[[\]{},:] */g
const CALL = /^[\w.-]+\((.*)\)$/s
/** A result may have been cut short, or hold one value a line, so it need not parse. */
const STARTS_AS_JSON = /^\s*[[{](?:[[{\s]|\\[nrt])*\\*"/
const UNICODE = /(?<!\\)\\u(?!00[0-7])[\da-fA-F]{4}/g
const ESCAPE = /\\r\\n|\\u[\da-fA-F]{4}|\\["\\/nt]/g
const DOUBLE_ESCAPE = new RegExp(String.raw`\\\\(?:u[\da-fA-F]{4}|[nt]|\\["\\])|${ESCAPE.source}`, 'g')
/** Shorter JSON reads well on its one line. */
const SHORT = 100

/** Text without the differences that a search ignores: case, and kinds of quote, dash and space. It keeps its length. */
export const comparable = (text: string): string =>
  text
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-—−]/g, '-')
    .replace(/[^\S ]/g, ' ')
    .replaceAll('İ', 'i')
    .toLowerCase()

/**
 * A call or a result with its JSON indented and its escapes decoded. `moved` maps an old offset to the new text.
 * The JSON is never parsed and printed again, so numbers keep their digits.
 */
export function readable({ text, kind }: TimelineEntry): { text: string; moved(offset: number): number } {
  const edits: { start: number; end: number; before: number; after: number }[] = []
  function edit(old: string, start: number, replacement: string): string {
    const before = edits.at(-1)?.after ?? 0
    edits.push({ start, end: start + old.length, before, after: before + replacement.length - old.length })
    return replacement
  }
  function moved(offset: number): number {
    const { start = 0, end = 0, before = 0, after = 0 } = edits.findLast((own) => own.start < offset) ?? {}
    return offset < end ? start + before : offset + after
  }
  const decode = (part: string, pattern: RegExp, from = 0): string =>
    part.replace(pattern, (code, index: number) => edit(code, from + index, decoded(code)))

  if (kind !== 'call' && kind !== 'result' && kind !== 'error') return { text, moved }
  const json = CALL.exec(text)?.[1] ?? text
  // Other text may be source code, in which only `\u` is safe to decode.
  if (!STARTS_AS_JSON.test(json) && !isJson(json)) return { text: decode(text, UNICODE), moved }
  const indents = text.length > SHORT && !text.includes('\n') && isJson(json)
  let depth = 0
  const lineBreak = (): string => `\n${'  '.repeat(depth)}`
  const spaced = text.replace(TOKENS, (token, index: number) => {
    // A result's string may be JSON itself. A call's string stays escaped, since that may be the model's mistake.
    if (token[0] === '"')
      return decode(
        token,
        kind !== 'call' && STARTS_AS_JSON.test(token.slice(1)) ? DOUBLE_ESCAPE : ESCAPE,
        index,
      )
    const mark = token.trim()
    if (!indents || mark.length > 1) return token
    depth += Number('[{'.includes(mark)) - Number(']}'.includes(mark))
    return edit(
      token,
      index,
      mark === ':' ? ': ' : ']}'.includes(mark) ? lineBreak() + mark : mark + lineBreak(),
    )
  })
  return { text: spaced, moved }
}

/** What an escape stands for, unless that is a control character. */
function decoded(code: string): string {
  const character: string = JSON.parse(`"${code}"`)
  if (character.length > 1 && character[0] === '\\') return decoded(character)
  const shown = printable(character)
  return shown.length > 1 ? code : shown
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object'
  } catch {
    return false
  }
}
