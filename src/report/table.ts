import { escapeMarkdown, oneLine } from '../util/text.ts'
import { paragraph, type Terminal } from './terminal.ts'
import { fit, widthOf } from './width.ts'

export type Tone = 'good' | 'bad' | 'warning' | 'neutral'

export interface TableRow {
  /** The first cell names the row. */
  cells: string[]
  tone?: Tone
  /** Lines that go under the row. */
  notes?: string[]
}

/** Plain text in rows, for the terminal, Markdown and the HTML report to lay out each in its own way. */
export interface Table {
  header: string[]
  rows: TableRow[]
}

const MARKS = {
  good: { sign: '✓', color: 'green', emoji: '✅' },
  bad: { sign: '×', color: 'red', emoji: '❌' },
  warning: { sign: '!', color: 'yellow', emoji: '⚠️' },
  neutral: { sign: '·', color: 'dim', emoji: '➖' },
} as const

const GAP = '  '
const MIN_NAME_WIDTH = 16
const MAX_CELL_LENGTH = 200
const MAX_NOTE_LENGTH = 400

/** Names are cut to fit. Where even that is not enough, each row becomes a short paragraph. */
export function formatTable({ header, rows }: Table, terminal: Terminal): string {
  const { columns, colors } = terminal
  const texts = rows.map(({ cells }) => cells.map((cell) => oneLine(cell, MAX_CELL_LENGTH)))
  const [longestName = 0, ...widths] = header.map((title, column) =>
    texts.reduce((widest, cells) => Math.max(widest, widthOf(cells[column] ?? '')), widthOf(title)),
  )
  const room = widths.reduce((left, width) => left - width - GAP.length, columns - 2)
  const nameWidth = Math.min(longestName, room)
  const fits = nameWidth >= Math.min(longestName, MIN_NAME_WIDTH)

  const padding = (text: string, width = 0): string => ' '.repeat(width - widthOf(text))
  const aligned = ([name = '', ...values]: string[]): string => {
    const shown = fit(name, nameWidth)
    const padded = values.map((value, column) => padding(value, widths[column]) + value)
    return [shown + padding(shown, nameWidth), ...padded].join(GAP).trimEnd()
  }
  const stacked = ([name = '', ...values]: string[]): string => {
    const labelled = values.flatMap((value, column) =>
      value ? `${header[column + 1]?.toLowerCase()} ${value}`.trim() : [],
    )
    return `${fit(name, columns - 2)}\n${paragraph(labelled.join(', '), terminal, 4)}`
  }
  const lines = rows.flatMap(({ tone, notes = [] }, index) => [
    `${tone ? colors[MARKS[tone].color](MARKS[tone].sign) : ' '} ${(fits ? aligned : stacked)(texts[index] ?? [])}`,
    ...notes.map((note) => colors.dim(paragraph(oneLine(note, MAX_NOTE_LENGTH), terminal, 4, 2))),
  ])
  return [...(fits ? [colors.dim(`  ${aligned(header)}`)] : []), ...lines].join('\n')
}

/** One line of someone's text, safe anywhere in a Markdown document but at the start of a line. */
export const markdownLine = (text: string): string => escapeMarkdown(oneLine(text, MAX_NOTE_LENGTH))

/** The table, and then the notes of each row that has some. */
export function markdownTable({ header, rows }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`
  const table = [
    line(header.map(markdownLine)),
    line(header.map((_, column) => (column ? '--:' : ':--'))),
    ...rows.map(({ cells: [name = '', ...values], tone }) =>
      line([`${tone ? `${MARKS[tone].emoji} ` : ''}${markdownLine(name)}`, ...values.map(markdownLine)]),
    ),
  ]
  const notes = rows.flatMap(({ cells: [name = ''], notes = [] }) =>
    notes.length ? ['', `**${markdownLine(name)}**`, ...notes.map((note) => `- ${markdownLine(note)}`)] : [],
  )
  return [...table, ...notes].join('\n')
}
