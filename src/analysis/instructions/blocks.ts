import type { Wording } from '../wording/wording.ts'
import { withoutQuoted } from './quoted.ts'

export type Author = 'prompt' | 'user'

const MAX_PROMPT_LENGTH = 100_000
/** How much is read at each end of a user's message, as instructions come before or after a pasted document. */
const REQUEST_EDGE_LENGTH = 1200

/** Splits a text into blocks of lines at blank lines, leaving out code and quoted material. */
export function blocksOf(text: string, author: Author, wording: Wording): string[][] {
  const own = withoutQuoted(author === 'prompt' ? text.slice(0, MAX_PROMPT_LENGTH) : text, wording)
  const blocks: string[][] = [[]]
  let start = 0
  for (const line of own.split('\n')) {
    const isBlanked = !line.trim() && line !== '' && text.slice(start, start + line.length).trim() !== ''
    const parts = author === 'prompt' ? [line] : partsAtEdges(line, start, own.length)
    // Leave "…" for omitted text, so that a lead-in such as "Summarize this:" is not applied to the next block.
    if (isBlanked || !parts.length) blocks.at(-1)?.push('…')
    else if (line.trim()) blocks.at(-1)?.push(...parts.map((part) => part.trim()))
    else blocks.push([])
    start += line.length + 1
  }
  return blocks.filter((lines) => lines.length)
}

/** The whole sentences of a line that lie near either end of a request. */
function partsAtEdges(line: string, start: number, total: number): string[] {
  const [headEnd, tailStart] = [REQUEST_EDGE_LENGTH - start, total - REQUEST_EDGE_LENGTH - start]
  if (!line.trim() || headEnd >= Math.min(line.length, tailStart) || tailStart <= 0) return [line]
  const head = line.slice(0, Math.max(headEnd, 0))
  const stop = line.indexOf('. ', tailStart)
  return [head.slice(0, head.lastIndexOf('. ') + 1), stop < 0 ? '' : line.slice(stop + 2)].filter((part) =>
    part.trim(),
  )
}
