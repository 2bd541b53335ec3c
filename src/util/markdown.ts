import { createRequire } from 'node:module'
import type { MarkdownIt, Token } from 'markdown-it'

/** A fenced block of code, from its opening line to its closing one. */
export interface Fence {
  start: number
  end: number
  /** In lower case. Empty if the fence names none. */
  language: string
  code: string
  isClosed: boolean
}

// Most texts have no fence, and loading the lexer would slow every test file down.
const load = createRequire(import.meta.url)
let lexer: MarkdownIt | undefined

/** The fenced blocks of a Markdown text, in backticks or tildes, including those in lists and quotations. */
export function fencesIn(text: string): Fence[] {
  if (!text.includes('```') && !text.includes('~~~')) return []
  // Models indent a fence as they like, so indentation is not read as code.
  lexer ??= load('markdown-it')().disable('code') as MarkdownIt
  const tokens: Token[] = []
  lexer.block.parse(text.replaceAll('\r\n', '\n'), lexer, {}, tokens)
  const lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)]
  return tokens.flatMap(({ type, map, info, content }): Fence[] => {
    if (type !== 'fence' || !map) return []
    const [first, next] = map
    return [
      {
        start: lineStarts[first] as number,
        end: (lineStarts[next] ?? text.length + 1) - 1,
        language: /\S*/.exec(info.trim().toLowerCase())?.[0] ?? '',
        code: content.replace(/\n$/, ''),
        isClosed: next - first - (content ? content.replace(/\n$/, '').split('\n').length : 0) > 1,
      },
    ]
  })
}

/** The code of a text that is one fenced block, and otherwise the text. */
export function unfenced(text: string): string {
  const trimmed = text.trim()
  const [fence] = fencesIn(trimmed)
  return fence?.isClosed && fence.start === 0 && fence.end === trimmed.length ? fence.code : text
}

/** Replaces each character of the fences with `blank`, except line breaks, so that offsets stay the same. */
export function blankFences(text: string, fences = fencesIn(text), blank = ' '): string {
  let kept = ''
  for (const { start, end } of fences)
    kept += text.slice(kept.length, start) + text.slice(start, end).replace(/[^\n]/g, blank)
  return kept + text.slice(kept.length)
}
