import { createRequire } from 'node:module'
import { isObject, type Json, type JsonObject, parseJson, tryParseJson } from '../../../util/json.ts'

/** How many lines are read to detect a table. */
const HEAD_LINES = 12
const MAX_KEY_LENGTH = 40
const KEYED_LINE = /^\s*([-*#] +)?\**([^\s:=*<][^:=*\n]{0,39}?)\**(?::(?=\s|$)|：| ?= ?)\**\s*(.*)$/
const PAIR = /([\w.-]{1,40})=("[^"]*"|'[^']*'|[^\s,;)>]+)|<([\w:-]{1,40})>([^<>]*)<\//g

// Most results are JSON, and loading a parser for the rest would slow every test file down.
const load = createRequire(import.meta.url)

/** A result as data, whether it is JSON, a Python literal, a table, YAML or `key=value`. Prose stays text. */
export function dataOf(text: string): Json {
  const trimmed = text.trim()
  if (/^(?:\{\s*["']|\[\s*[[{("'\d])/.test(trimmed)) {
    const data = tryParseJson(trimmed) ?? pythonLiteral(trimmed)
    if (data !== undefined) return data
  }
  const lines = trimmed.split(/\r?\n|(?<=\/>)(?=<)/)
  return table(lines) ?? keyedLines(lines)
}

function pythonLiteral(text: string): Json | undefined {
  const { jsonrepair }: typeof import('jsonrepair') = load('jsonrepair')
  try {
    return parseJson(jsonrepair(text.replace(/(?<=[[,] ?)\(([^()]*)\)/g, '[$1]')))
  } catch {
    return undefined
  }
}

const rowsOf = (lines: string[]): string[] =>
  lines
    .filter((line) => !/^[\s|:+=-]*$/.test(line))
    .map((line) =>
      line.includes('|') ? line.replace(/^\s*\||\|\s*$/g, '').trim() : line.trim().replace(/ {2,}/g, '\t'),
    )

/** CSV, TSV, a Markdown table or columns lined up with spaces, with the lines around it. */
function table(lines: string[]): Json[] | undefined {
  const rows = rowsOf(lines.slice(0, HEAD_LINES))
  const widths = new Set(rows.map((row) => row.split(' ').length))
  // Single spaces count as column separators only if every row has the same number of them.
  const isSpaced =
    rows.length > 2 && widths.size === 1 && !widths.has(1) && !rows.some((row) => /^[-*] |[.:]$|: /.test(row))
  for (const delimiter of ['|', '\t', ',', ';', ...(isSpaced ? ' ' : '')]) {
    const start = rows.findIndex((row) => row.includes(delimiter) && !row.startsWith('#'))
    const header = rows[start]?.split(delimiter) ?? []
    const isHeader =
      header.every((cell) => cell.length <= MAX_KEY_LENGTH && !/[:=]|\.$/.test(cell)) &&
      !(delimiter === ',' && rows[start]?.includes(', '))
    if (
      start < 0 ||
      start > 5 ||
      !isHeader ||
      (rows[start + 1]?.split(delimiter).length ?? 0) < header.length
    )
      continue
    const { parse }: typeof import('csv-parse/sync') = load('csv-parse/sync')
    const hasNames = !header.some((cell) => /^[\d.]+$/.test(cell.trim()))
    const options = {
      delimiter,
      columns: hasNames,
      trim: delimiter !== ' ',
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_error: true,
    }
    const records = parse(rowsOf(lines).slice(start).join('\n'), options) as Json[]
    return start ? [...keyedLines(rows.slice(0, start)), ...records] : records
  }
  return undefined
}

/**
 * Reads `key: value`, `key=value` and `<key>value` a line at a time, as tools mix YAML, log lines and prose,
 * which a strict parser would refuse. A list item, a heading or a line of several pairs starts a new record.
 */
function keyedLines(lines: string[]): Json[] {
  let record: JsonObject = {}
  const records: Json[] = [record]
  for (const line of lines) {
    const pairs = [...(/[=<]/.test(line) ? line.matchAll(PAIR) : [])].map(([, key, value, tag, text]) => [
      key ?? tag,
      unquoted(value ?? text ?? ''),
    ])
    const [, bullet, key = '', value = ''] = KEYED_LINE.exec(line) ?? []
    if (pairs.length > 1 || (pairs[0] && !key))
      records.push({
        '': line
          .replace(PAIR, '')
          .replace(/<[^<>]*>|\w+>/g, '')
          .trim(),
        ...Object.fromEntries(pairs),
      })
    else if (!key || key.split(' ').length > 4) records.push(line)
    else {
      if (bullet || !value || key in record) {
        record = {}
        records.push(record)
      }
      Object.assign(record, value ? { [key.trim()]: unquoted(value) } : { '': key })
    }
  }
  return records.filter((item) => (isObject(item) ? Object.keys(item).length : item))
}

const unquoted = (value: string): string => value.trim().replace(/^(["'])(.*)\1$/, '$2')
