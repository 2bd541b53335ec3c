// These columns may hold a dataset's own data, so each is always a variable. It is also the task's option
// if the cell fits the option and the prompt has no placeholder for the column.
import { createRequire } from 'node:module'
import { fieldOf, type PromptFile, VARIABLE } from '../agent/prompt.ts'
import { PATTERN_NAMES } from '../analysis/patterns.ts'
import type { AnyTask } from '../analysis/task.ts'
import { isObject, type Json, tryParseJson } from '../util/json.ts'
import { looseKey } from '../util/text.ts'
import { readHistory } from './cells.ts'
import { readYesNo } from './rows.ts'

/** Each gives undefined for a cell that is not meant as the option. */
const READERS = {
  history: readHistory,
  ignore: readIgnore,
  fails: readFlag,
  approve: readFlag,
  should: (cell: unknown) => (typeof cell === 'string' && cell.trim()) || undefined,
}

export type SharedColumn = keyof typeof READERS

const LIKE_IGNORE = /^\s*(?:ignore:\s*)?\[?\s*\{[\s\S]*?\bpattern\W{0,2}\s*:/

export const isShared = (column: string): column is SharedColumn => Object.hasOwn(READERS, column)

function readFlag(cell: unknown): boolean | undefined {
  return typeof cell === 'object' ? undefined : readYesNo(String(cell).trim())
}

/** Reads entries as JSON or as a failure prints them, or the names of built-in patterns. */
function readIgnore(cell: unknown): unknown {
  if (typeof cell === 'string' && LIKE_IGNORE.test(cell)) {
    const code = cell.replace(/^\s*ignore:/, '')
    return [tryParseJson(code) ?? readLoosely(code) ?? cell].flat()
  }
  const items = typeof cell === 'string' ? cell.trim().split(/[\s,;]+/) : [cell].flat()
  const isEntry = (item: unknown): boolean =>
    isObject(item) ? 'pattern' in item : PATTERN_NAMES.some((name) => name === item)
  return items.some(isEntry) ? items.map((item) => (isObject(item) ? item : { pattern: item })) : undefined
}

function readLoosely(cell: string): Json | undefined {
  try {
    return tryParseJson(createRequire(import.meta.url)('jsonrepair').jsonrepair(cell))
  } catch {
    return undefined
  }
}

export function optionsInColumns(columns: Record<string, unknown>): Partial<AnyTask> {
  return Object.fromEntries(
    Object.entries(READERS).flatMap(([name, read]) => {
      const value = read(fieldOf(columns, name))
      return value === undefined ? [] : [[name, value]]
    }),
  )
}

/** Removes the options that came from a column, if one of `prompts` has a placeholder for that column. */
export function withoutMarkedColumns<Given extends AnyTask>(
  task: Given,
  prompts: (string | PromptFile | undefined)[],
): Given {
  if (!isObject(task) || !isObject(task.vars)) return task
  const fromColumns = Object.keys(optionsInColumns(task.vars))
  if (!fromColumns.length) return task
  const marks = prompts.flatMap((prompt) =>
    [...(typeof prompt === 'object' ? prompt.text : (prompt ?? '')).matchAll(VARIABLE)].map(([, name = '']) =>
      looseKey(name.split('.', 1)[0] ?? ''),
    ),
  )
  const isMarked = (name: string): boolean => fromColumns.includes(name) && marks.includes(name)
  return Object.fromEntries(Object.entries(task).filter(([name]) => !isMarked(name))) as unknown as Given
}
