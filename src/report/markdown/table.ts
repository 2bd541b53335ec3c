import { escapeMarkdown, oneLine } from '../../util/text.ts'
import { MAX_NOTE_LENGTH, type Table } from '../table.ts'

const EMOJI = { good: '✅', bad: '❌', warning: '⚠️', neutral: '➖' }

/** One line of someone's text, safe anywhere in a Markdown document but at the start of a line. */
export const markdownLine = (text: string): string => escapeMarkdown(oneLine(text, MAX_NOTE_LENGTH))

export const markdownList = (items: string[]): string =>
  items.map((item) => `- ${markdownLine(item)}`).join('\n')

/** The table, and then the notes of each row that has some. */
export function markdownTable({ header, rows }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`
  const table = [
    line(header.map(markdownLine)),
    line(header.map((_, column) => (column ? '--:' : ':--'))),
    ...rows.map(({ cells: [name = '', ...values], tone }) =>
      line([`${tone ? `${EMOJI[tone]} ` : ''}${markdownLine(name)}`, ...values.map(markdownLine)]),
    ),
  ]
  const notes = rows.flatMap(({ cells: [name = ''], notes = [] }) =>
    notes.length ? ['', `**${markdownLine(name)}**`, markdownList(notes)] : [],
  )
  return [...table, ...notes].join('\n')
}
