import { createRequire } from 'node:module'
import { messageOf, TracegateError } from '../util/errors.ts'
import {
  checkDepth,
  faultyLineOf,
  isObject,
  type Json,
  type JsonObject,
  parseJson,
  tryParseJson,
} from '../util/json.ts'
import { looseKey, oneLine } from '../util/text.ts'

/** One record of a dataset. `where` is its file and line. */
export interface DatasetRow {
  where: string
  cells: JsonObject
}

/** Describes a file's rows, for finding its header and for error messages. */
export interface RowKind {
  /** The column that every row has, and what it holds. */
  key: string
  holds: string
  /** What to call the file, and its rows. */
  file: string
  rows: string
}

const DELIMITERS = [',', '\t', ';', '|']
const MAX_TITLE_ROWS = 10
const FENCED = /^(\s*)(`{3,}|~{3,})\w* *(\n[\s\S]*\n)\2\s*$/
const FENCE = /^(?:`{3,}|~{3,})\w*$/
const YES = /^(?:true|yes|y|1|x)$/i
const NO = /^(?:false|no|n|0)$/i

export function readRows(raw: string, file: string, kind: RowKind): DatasetRow[] {
  // A code fence around the whole file is blanked, so that lines keep their numbers.
  const text = raw.replace(/\r\n?/g, '\n').replace(FENCED, '$1$3')
  if (/\.(?:jsonl|ndjson)$/i.test(file)) return readJsonLines(text, file, kind)
  if (/\.json$/i.test(file)) return readJson(text, file, kind)
  if (/\.(?:csv|tsv|txt)$/i.test(file)) return readTable(text, file, kind)
  throw new TracegateError('input', `The ${kind.file} ${file} must be a .csv, .tsv, .json or .jsonl file.`)
}

/** Undefined for a cell that says neither. */
export function readYesNo(cell: Json | undefined): boolean | undefined {
  return YES.test(String(cell)) || (NO.test(String(cell)) ? false : undefined)
}

function toRow(value: Json, where: string, { key }: RowKind): DatasetRow {
  checkDepth(value, where)
  if (typeof value === 'string') return { where, cells: { [key]: value } }
  if (isObject(value)) return { where, cells: value }
  throw new TracegateError('input', `${where} must be an object with an "${key}", or a string.`)
}

function parseOrRefuse(text: string, file: string, firstLine = 1): Json {
  try {
    return parseJson(text)
  } catch (error) {
    const where = `${file}:${firstLine + faultyLineOf(text)}`
    throw new TracegateError('input', `${where} is not valid JSON: ${oneLine(messageOf(error), 200)}`)
  }
}

function readJsonLines(text: string, file: string, kind: RowKind): DatasetRow[] {
  if (text.trimStart().startsWith('[') && Array.isArray(tryParseJson(text)))
    throw new TracegateError(
      'input',
      `${file} holds one JSON array, but JSONL has a row on each line. Rename it to .json.`,
    )
  return text.split('\n').flatMap((line, index) => {
    if (!line.trim()) return []
    return toRow(parseOrRefuse(line, file, index + 1), `${file}:${index + 1}`, kind)
  })
}

/** Whether a .json file is really JSONL. */
export const holdsLines = (text: string): boolean =>
  isObject(tryParseJson(text.trimStart().split('\n', 1)[0] ?? '')) && text.trim().includes('\n')

function readJson(text: string, file: string, kind: RowKind): DatasetRow[] {
  if (!text.trim()) return []
  if (holdsLines(text)) return readJsonLines(text, file, kind)
  const value = parseOrRefuse(text, file)
  const lists = isObject(value) ? Object.values(value).filter(Array.isArray) : []
  const items = isObject(value) && kind.key in value ? [value] : lists.length === 1 ? lists[0] : value
  if (!Array.isArray(items)) throw new TracegateError('input', `${file} must hold an array of ${kind.rows}.`)
  return items.map((item, index) => toRow(item, `${file}, item ${index + 1}`, kind))
}

type Line = { record: string[]; info: { lines: number } }

function parseTable(text: string, options: object): Line[] {
  // Required on demand: `dataset` is synchronous, and most eval files never read a table.
  const require = createRequire(import.meta.url)
  const { parse } = require('csv-parse/sync')
  return parse(text, {
    relax_column_count: true,
    relax_quotes: true,
    info: true,
    record_delimiter: '\n',
    ...options,
  })
}

/** The header is the first line with the key column. Searching for it also finds the delimiter, and skips title rows. */
function findHeader(
  text: string,
  file: string,
  { key, holds }: RowKind,
): { line: number; delimiter: string; names: string[] } {
  for (const [index, line] of text.split('\n', MAX_TITLE_ROWS).entries()) {
    const candidates = DELIMITERS.map((delimiter) => ({
      line: index + 1,
      delimiter,
      names: parseTable(line, { delimiter, trim: true, skip_records_with_error: true })[0]?.record ?? [],
    })).filter(({ names }) => names.some((name) => looseKey(name) === key))
    // A single column has no delimiter, so the file's extension decides.
    const header = candidates.find(
      ({ names, delimiter }) => names.length > 1 || delimiter === (/\.tsv$/i.test(file) ? '\t' : ','),
    )
    if (header) return header
  }
  throw new TracegateError(
    'input',
    `${file}:1 has no column named "${key}". Give that name to the column that holds ${holds}.`,
  )
}

/** Turns "Customer Name" and "CUSTOMER_NAME" into customer_name. A name in camel case is kept. */
function columnName(header: string): string {
  return /^\p{Ll}\S*$/u.test(header) ? header : header.toLowerCase().replace(/\s+/g, '_')
}

/**
 * Whether a TSV's quoted cell of several lines may really be several rows. Spreadsheets quote such cells, but other
 * programs never quote, and there a quote is an ordinary character.
 */
function maySwallowRows(record: string[], lines: string[], columns: number): boolean {
  const cell = record.find((text) => text.includes('\n'))
  if (cell === undefined) return false
  const widths = lines.filter((line) => line.trim()).map((line) => line.split('\t').length)
  const endsInInches = /\d$/.test(cell)
  if (columns === 1) return endsInInches
  return (
    cell.includes('\t') && widths.every((width) => width === columns || (endsInInches && width < columns))
  )
}

/** A table's header, and the records below it. `text` has line feeds. */
export function layoutOf(
  text: string,
  file: string,
  kind: RowKind,
): { headerLine: number; delimiter: string; names: string[]; lines: Line[] } {
  const { line: headerLine, delimiter, names } = findHeader(text, file, kind)
  const twice = names.find(
    (name, index) => name && names.findIndex((other) => looseKey(other) === looseKey(name)) < index,
  )
  if (twice)
    throw new TracegateError('input', `${file}:${headerLine} has two columns named "${twice}". Rename one.`)

  let lines: Line[]
  try {
    const body = '\n'.repeat(headerLine) + text.split('\n').slice(headerLine).join('\n')
    lines = parseTable(body, { delimiter, ltrim: delimiter !== '\t' })
  } catch (error) {
    throw new TracegateError(
      'input',
      `${file}:${(error as { lines?: number }).lines} cannot be read: ${messageOf(error)}. Check its quotes.`,
    )
  }
  return { headerLine, delimiter, names, lines: lines.slice(headerLine) }
}

function readTable(text: string, file: string, kind: RowKind): DatasetRow[] {
  if (!text.trim()) return []
  const { delimiter, names, lines } = layoutOf(text, file, kind)
  const physical = text.split('\n')
  return lines.flatMap(({ record, info }) => {
    const cells = record.map((cell) => cell.trim())
    if (!cells.some(Boolean) || cells.join() === names.join()) return []
    const first = info.lines - record.join('').split('\n').length + 1
    const where = `${file}:${first}`
    if (FENCE.test(cells.join('')))
      throw new TracegateError(
        'input',
        `${where} is a code fence. Remove it, and any text outside the table.`,
      )
    if (delimiter === '\t' && maySwallowRows(record, physical.slice(first - 1, info.lines), names.length)) {
      throw new TracegateError(
        'input',
        `${where} has a cell that starts with a quote, which closes on line ${info.lines}. These lines could be one row or several. For several rows, put quotes around that cell and double the quote inside it. For one row, save the file as CSV or JSONL.`,
      )
    }
    if (cells.slice(names.length).some(Boolean)) {
      throw new TracegateError(
        'input',
        `${where} has more cells than the header. Put quotes around a cell that holds ${JSON.stringify(delimiter)}.`,
      )
    }
    return {
      where,
      cells: Object.fromEntries(
        names.flatMap((name, index) => (name ? [[columnName(name), cells[index] ?? '']] : [])),
      ),
    }
  })
}

export const columnsOf = (rows: DatasetRow[]): string[] => [
  ...new Set(rows.flatMap(({ cells }) => Object.keys(cells))),
]
