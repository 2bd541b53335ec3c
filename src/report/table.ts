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

export const MAX_NOTE_LENGTH = 400
