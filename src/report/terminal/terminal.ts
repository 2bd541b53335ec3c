import picocolors from 'picocolors'
import type { Colors } from 'picocolors/types.js'
import { wrap } from './width.ts'

const COLUMNS_OF_A_PIPE = 100
const MIN_COLUMNS = 30

/** Where text is going to be shown. */
export interface Terminal {
  columns: number
  colors: Colors
}

export function terminalOf({ isTTY, columns }: NodeJS.WriteStream): Terminal {
  const { NO_COLOR, FORCE_COLOR, TERM, COLUMNS } = process.env
  // picocolors would colour a pipe whenever CI is set.
  const hasColor = FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : Boolean(isTTY) && TERM !== 'dumb'
  return {
    columns: Math.max(MIN_COLUMNS, columns || Number(COLUMNS) || COLUMNS_OF_A_PIPE),
    colors: picocolors.createColors(hasColor && !NO_COLOR),
  }
}

/** Text wrapped to the terminal behind a margin. Lines after the first get `hang` more. */
export function paragraph(text: string, { columns }: Terminal, margin = 0, hang = 0): string {
  return wrap(text, columns - margin - hang)
    .map((line, index) => ' '.repeat(margin + (index ? hang : 0)) + line.text)
    .join('\n')
}
