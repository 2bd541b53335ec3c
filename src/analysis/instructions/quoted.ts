import { blankFences, fencesIn } from '../../util/markdown.ts'
import type { Wording } from '../wording/wording.ts'
import { has, lexemesOf } from './lexemes.ts'

const TRIPLE_QUOTED = /("""|''')[\s\S]*?(?:\1|$)/g
const BLOCK_QUOTE = /^ {0,3}>.*/gm
const QUOTED_LINES = /(?<=^|: )["“][^"“”\n]*\n[^"“”]*["”]/gm
const OPENING_TAG = /<([a-z][\w-]{0,40})(?: [^<>\n]{0,200})?>/gi

/** The filler for blanked-out text: an em space, so that it differs from the author's own spaces. */
export const BLANK = '\u2003'

const blankOut = (text: string): string => text.replace(/[^\n]/g, BLANK)

/** Blanks out what a text marks off as code, a quotation, an example or a document. Offsets are kept. */
export function withoutQuoted(text: string, wording: Wording): string {
  const unfenced = blankFences(text, fencesIn(text), BLANK)
    .replace(TRIPLE_QUOTED, blankOut)
    .replace(BLOCK_QUOTE, blankOut)
    .replace(QUOTED_LINES, blankOut)
  let kept = ''
  for (const { 1: name = '', index } of unfenced.matchAll(OPENING_TAG)) {
    const words = lexemesOf(name.replaceAll('_', ' '), wording)
    if (
      index < kept.length ||
      !has(words, 'example', 'source', 'work') ||
      has(words, 'general') > has(words, 'example')
    )
      continue
    const closing = unfenced.indexOf(`</${name}>`, index)
    const end = closing < 0 ? unfenced.length : closing + name.length + 3
    kept += unfenced.slice(kept.length, index) + blankOut(unfenced.slice(index, end))
  }
  return kept + unfenced.slice(kept.length)
}
