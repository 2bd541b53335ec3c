import { dirname } from 'node:path'
import { distance } from 'fastest-levenshtein'
import { defaultName, HISTORY_RULE, partsOf, withFilesIn } from '../agent/input.ts'
import { describeIssue, type Issue, type StandardSchema } from '../agent/tool-schema.ts'
import { type AnyTask, TASK_RULES, type Task } from '../analysis/task.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, readTextFile } from '../util/files.ts'
import { asObject, isLongInteger, isObject, type Json, tryParseJson } from '../util/json.ts'
import { checkOptions } from '../util/options.ts'
import { looseKey } from '../util/text.ts'
import { parseCell, splitMessages } from './cells.ts'
import { columnsOf, type DatasetRow, type RowKind, readRows, readYesNo } from './rows.ts'
import { isShared, optionsInColumns, type SharedColumn } from './shared-columns.ts'

/** The task that a row becomes: columns that are not task options are its `vars`. */
export type TaskOfRow<Columns> = Omit<Task, 'input' | 'expected' | 'vars'> & {
  input: Columns extends { input: infer Said } ? (Said extends string ? string : Said) : string
  expected: Columns extends { expected?: unknown } ? Columns['expected'] : undefined
  vars: Omit<Columns, Exclude<keyof Task, SharedColumn>>
}

/** A row of a dataset that has no schema. */
export type AnyRow = { expected?: Json; [column: string]: Json | undefined }

const EASILY_MISSPELT = ['threshold', 'expected', 'holdout']
export const TASKS: RowKind = { key: 'input', holds: "the user's message", file: 'dataset', rows: 'tasks' }

export function readDataset(file: string, schema?: StandardSchema): AnyTask[] {
  const shown = displayPath(file)
  const rows = readRows(readTextFile(file, TASKS.file), shown, TASKS)
  if (!rows.length) throw new TracegateError('input', `The dataset ${shown} has no tasks. Add a row.`)

  const seen = new Map<string, string>()
  return rows.map((row) => {
    const task = withFilesBeside(file, toTask(row, schema))
    const name = task.name ?? defaultName(task.input)
    const first = seen.get(name)
    if (first) {
      throw new TracegateError(
        'input',
        `${row.where} repeats the task at ${first}. Remove one, or tell them apart in a "name" column.`,
      )
    }
    seen.set(name, row.where)
    return task
  })
}

function withFilesBeside(file: string, task: AnyTask): AnyTask {
  const located = <Content>(content: Content): Content => withFilesIn(dirname(file), content)
  const input = located(task.input)
  if (!HISTORY_RULE.accepts(task.history)) return { ...task, input }
  return {
    ...task,
    input,
    history: task.history?.map((message) => ({ ...message, content: located(message.content) })),
  }
}

/** The variables that a new row must fill in. The columns that `add --generate` uses for notes are left out. */
export function variablesOf(rows: DatasetRow[]): string[] {
  return columnsOf(rows).filter((column) => {
    const key = looseKey(column)
    return key === 'vars' || !(Object.hasOwn(TASK_RULES, key) || key === 'tests' || key === 'writtenby')
  })
}

const isOptionOnly = (column: string): boolean => Object.hasOwn(TASK_RULES, column) && !isShared(column)

function toTask({ where, cells }: DatasetRow, schema: StandardSchema | undefined): AnyTask {
  const known = [
    ...Object.keys(TASK_RULES).filter(isOptionOnly),
    ...Object.keys((schema as { shape?: object } | undefined)?.shape ?? {}),
  ]
  const entries = Object.entries(cells).flatMap(([header, cell]) => {
    const column = known.find((name) => looseKey(name) === looseKey(header)) ?? header.trim()
    const meant = EASILY_MISSPELT.find(
      (name) => !known.includes(column) && distance(name, looseKey(column)) === 1,
    )
    if (meant)
      throw new TracegateError(
        'input',
        `${where}: the column "${header}" looks misspelt. Did you mean "${meant}"? If it is a variable, give it a less similar name.`,
      )
    if (!isOptionOnly(column)) return [[column, cell]]
    return cell === '' || cell === null ? [] : [[column, readCell(column, cell)]]
  })
  const columns = schema ? validated(schema, Object.fromEntries(entries), where) : Object.fromEntries(entries)

  const isOption = ([column]: [string, unknown]): boolean => isOptionOnly(column)
  const task = Object.fromEntries(Object.entries(columns).filter(isOption))
  checkOptions(where, task, TASK_RULES, ['input'])
  const vars = {
    ...Object.fromEntries(Object.entries(columns).filter((entry) => !isOption(entry))),
    ...(task.vars as object),
  }
  const options = optionsInColumns(columns)
  return { ...task, ...options, ...splitMessages(task.input, options.history, where), vars } as AnyTask
}

/** Converts a cell to its option's type. One that does not convert is left for the option check to refuse. */
function readCell(column: string, cell: Json | undefined): Json | undefined {
  if (column === 'input' && typeof cell === 'string') return readImageParts(cell) ?? cell
  if (column === 'name' || column === 'input') return typeof cell === 'number' ? String(cell) : cell
  if (column === 'holdout') return readYesNo(cell) ?? cell
  if (typeof cell !== 'string' || column === 'expected') return cell
  if (column === 'threshold') return tryParseJson(cell.replace(/^(\d+),(\d{1,2})$/, '$1.$2')) ?? cell
  return parseCell(cell) ?? cell
}

/** Parses a cell that holds content parts with an image. Any other JSON is the user's message, and stays text. */
function readImageParts(cell: string): Json | undefined {
  const value = parseCell(cell)
  return partsOf(value)?.some(isObject) ? value : undefined
}

function validated(
  schema: StandardSchema,
  row: Record<string, unknown>,
  where: string,
): Record<string, unknown> {
  const result = schema['~standard'].validate(row)
  if (result instanceof Promise) throw new TracegateError('config', "A dataset's schema must be synchronous.")
  refuseLongIntegers(row, result, where)
  if (result.issues) {
    throw new TracegateError(
      'input',
      `${where} does not fit the schema. ${result.issues.map(describeIssue).join('; ')}`,
    )
  }
  // A schema may check only some of the columns.
  return { ...row, ...(isObject(result.value) && result.value) }
}

/** Throws for a long integer in a number column, which the schema would round, or misreport as a string. */
function refuseLongIntegers(
  row: Record<string, unknown>,
  { value, issues = [] }: { value?: unknown; issues?: readonly Issue[] },
  where: string,
): void {
  for (const [column, cell] of Object.entries(row)) {
    if (!isLongInteger(cell)) continue
    const wantsNumber = issues
      .map(describeIssue)
      .some((issue) => issue.startsWith(`${column}: `) && /\b(?:number|int)\b/.test(issue))
    if (!wantsNumber && typeof asObject(value)[column] !== 'number') continue
    throw new TracegateError(
      'input',
      `${where}: "${column}" is ${cell}, and a number would round it to ${Number(cell)}. Declare that column as a string in the schema.`,
    )
  }
}
