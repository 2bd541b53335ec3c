import { oneLine } from '../../util/text.ts'
import { MAX_NOTE_LENGTH, type Table } from '../table.ts'
import { paragraph, type Terminal } from './terminal.ts'
import { fit, widthOf } from './width.ts'

const MARKS = {
  good: { sign: '✓', color: 'green' },
  bad: { sign: '×', color: 'red' },
  warning: { sign: '!', color: 'yellow' },
  neutral: { sign: '·', color: 'dim' },
} as const

const GAP = '  '
const MIN_NAME_WIDTH = 16
const MAX_CELL_LENGTH = 200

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
