// Adds rows to a dataset by inserting text, so that the existing rows keep their formatting.
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { fieldOf } from '../agent/prompt.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, encodingOf, readTextFile, writeAtomically } from '../util/files.ts'
import { isObject, type JsonObject, textOf, tryParseJson } from '../util/json.ts'
import { looseKey } from '../util/text.ts'
import { TASKS } from './dataset.ts'
import { type DatasetRow, holdsLines, layoutOf, readRows } from './rows.ts'

const BYTE_ORDER_MARK = '\uFEFF'
const LINE_END = /(\r\n?|\n)/
const STRINGS_AND_BRACKETS = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/g

/** A dataset's rows as they are written. One that does not exist yet has none. */
export function rowsIn(file: string): DatasetRow[] {
  return readRows(existsSync(file) ? readTextFile(file, TASKS.file) : '', displayPath(file), TASKS)
}

/** Returns the rows as the file now has them. A table gains the columns that it lacks, at its right. */
export function appendRows(file: string, rows: JsonObject[]): DatasetRow[] {
  const shown = displayPath(file)
  const target = existsSync(file) ? realpathSync(file) : undefined
  const bytes = target ? readFileSync(target) : Buffer.alloc(0)
  const text = target ? readTextFile(target, TASKS.file) : ''
  const lineEnd = LINE_END.exec(text)?.[0] ?? '\n'
  const extend = /\.(?:csv|tsv|txt)$/i.test(file)
    ? extendTable
    : /\.json$/i.test(file)
      ? extendJson
      : extendLines
  const extended = extend(text, rows, lineEnd, shown)

  const [before, after] = [readRows(text, shown, TASKS), readRows(extended, shown, TASKS)]
  const meant = [...before.map(({ cells }) => cells), ...rows]
  const holds = (cells: JsonObject, index: number): boolean =>
    Object.entries(cells).every(([column, cell]) => {
      const read = fieldOf(after[index]?.cells, column)
      return isDeepStrictEqual(read, cell) || read === textOf(cell)
    })
  if (after.length !== meant.length || !meant.every(holds)) {
    throw new TracegateError(
      'input',
      `${shown} could not be read back correctly with the new rows, so it was not changed. Add the rows to a .jsonl file.`,
    )
  }

  const encoding = encodingOf(bytes)
  const hasMark = encoding !== 'utf-8' || bytes.subarray(0, 3).toString() === BYTE_ORDER_MARK
  const encoded = Buffer.from(
    (hasMark ? BYTE_ORDER_MARK : '') + extended,
    encoding === 'utf-8' ? 'utf8' : 'utf16le',
  )
  writeAtomically(target ?? file, encoding === 'utf-16be' ? encoded.swap16() : encoded)
  return after.slice(before.length)
}

function withLines(text: string, lines: string[], lineEnd: string): string {
  const added = `${lines.join('\n')}\n`.replaceAll('\n', lineEnd)
  return text + (/[^\r\n]$/.test(text) ? lineEnd : '') + added
}

function extendLines(text: string, rows: JsonObject[], lineEnd: string): string {
  return withLines(text, rows.map(textOf), lineEnd)
}

function extendJson(given: string, rows: JsonObject[], lineEnd: string): string {
  if (holdsLines(given)) return extendLines(given, rows, lineEnd)
  const value = tryParseJson(given)
  const isOneRow = isObject(value) && TASKS.key in value
  const text = isOneRow || !given.trim() ? `[${given.trim()}]${lineEnd}` : given
  const [start, end] = listIn(text)
  const items = text.slice(start + 1, end).trimEnd()
  const margin = /^\s*\n([ \t]*)/.exec(items)?.[1] ?? '  '
  const added = rows
    .map((row) => `\n${JSON.stringify(row, null, margin.startsWith('\t') ? '\t' : 2)}`)
    .join(',')
    .replaceAll('\n', lineEnd + margin)
  const rest = text.slice(start + 1 + items.length)
  return (
    text.slice(0, start + 1) + (items && `${items},`) + added + (rest.startsWith(']') ? lineEnd : '') + rest
  )
}

/** Where the list of rows opens and closes. It is the whole file, or the one list among an object's fields. */
function listIn(text: string): [number, number] {
  let depth = 0
  let opened: { index: number; depth: number } | undefined
  for (const { 0: token, index } of text.matchAll(STRINGS_AND_BRACKETS)) {
    if (token === '[' && depth <= 1) opened ??= { index, depth }
    if (token === '[' || token === '{') depth++
    if ((token === ']' || token === '}') && --depth === opened?.depth) return [opened.index, index]
  }
  return [text.length, text.length]
}

function extendTable(given: string, rows: JsonObject[], lineEnd: string, file: string): string {
  const isNew = !given.trim()
  const text = isNew ? `name${/\.tsv$/i.test(file) ? '\t' : ','}input${lineEnd}` : given
  const { headerLine, delimiter, names, lines } = layoutOf(text.replace(/\r\n?/g, '\n'), file, TASKS)
  const lacking = [...new Set(rows.flatMap(Object.keys))].filter(
    (column) => !names.map(looseKey).includes(looseKey(column)),
  )
  const columns = [...names, ...lacking]

  // The pieces alternate: a line, its line ending, the next line.
  const pieces = text.split(LINE_END)
  const header = { record: names, info: { lines: headerLine } }
  for (const { record, info } of lacking.length ? [header, ...lines] : []) {
    const at = 2 * (info.lines - 1)
    const isHeader = record.map((cell) => cell.trim()).join() === names.join()
    const cells = isHeader ? lacking : columns.slice(record.length).map(() => '')
    if (pieces[at]?.trim()) pieces[at] += cells.map((cell) => delimiter + cell).join('')
  }
  const quoted = (cell: string): string =>
    /["\n]/.test(cell) || cell.includes(delimiter) ? `"${cell.replaceAll('"', '""')}"` : cell
  const added = rows.map((row) =>
    columns.map((column) => quoted(textOf(fieldOf(row, column)))).join(delimiter),
  )
  return withLines(pieces.join(''), added, lineEnd)
}
