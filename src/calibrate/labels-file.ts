import { type DatasetRow, type RowKind, readRows } from '../dataset/rows.ts'
import { TracegateError } from '../util/errors.ts'
import { readTextFile } from '../util/files.ts'
import { asObjects, isObject, type JsonObject, textOf, tryParseJson } from '../util/json.ts'
import { looseKey, oneLine } from '../util/text.ts'
import { fieldNamed, isBlank, LABEL_FIELDS, type Labels, readLabels } from './labels.ts'

const KIND: RowKind = { key: 'id', holds: "the trace's id", file: 'labels file', rows: 'labels' }

export interface LabelRow {
  where: string
  /** Undefined for a row that is not filled in yet. */
  labels: Labels | undefined
}

/** The rows of a labels file, by the id that each names. */
export function readLabelsFile(file: string): Map<string, LabelRow> {
  const rows = new Map<string, LabelRow>()
  for (const { where, cells } of rowsOf(file)) {
    const { id, labels, ...fields } = knownColumns(cells, where)
    if (isBlank(id))
      throw new TracegateError('input', `${where} has no "id". Add the id of the trace that this row labels.`)
    const name = textOf(id).trim()
    const first = rows.get(name)
    if (first)
      throw new TracegateError(
        'input',
        `${where} labels "${oneLine(name, 200)}" again, after ${first.where}. Keep one row.`,
      )
    const own = isObject(labels) ? labels : isBlank(labels) ? {} : { patterns: labels }
    rows.set(name, { where, labels: readLabels({ ...fields, ...own }, where) })
  }
  if ([...rows.values()].some(({ labels }) => labels)) return rows
  throw new TracegateError(
    'input',
    `${file} has no labels. Each row needs an "id" and one of: "labels" (pattern names, or "none"), a column for each pattern, or "outcome".`,
  )
}

function rowsOf(file: string): DatasetRow[] {
  const text = readTextFile(file, KIND.file)
  const whole = tryParseJson(text)
  const isRow = (value: JsonObject): boolean => Object.keys(value).some((key) => looseKey(key) === KIND.key)
  const isById = isObject(whole) && !isRow(whole) && !Object.values(whole).flatMap(asObjects).some(isRow)
  if (!isById) return readRows(text, file, KIND)
  return Object.entries(whole).map(([id, labels]) => ({
    where: `${file}, "${oneLine(id, 200)}"`,
    cells: { id, labels },
  }))
}

/** The known columns of a row, under their standard names. Others are the labeller's notes, and are dropped. */
function knownColumns(cells: JsonObject, where: string): JsonObject {
  const entries = Object.entries(cells).flatMap(([header, cell]) => {
    const key = looseKey(header) === 'label' ? 'labels' : header
    const name = fieldNamed(key, [KIND.key, 'labels', ...LABEL_FIELDS], where)
    return name ? [[name, cell]] : []
  })
  return Object.fromEntries(entries)
}
