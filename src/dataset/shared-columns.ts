// A `history` or `fails` column may be a dataset's own data, so it is always a variable. It is the task option too if
// its cell reads as one and the prompt has no mark for it.
import { createRequire } from 'node:module'
import { fieldOf, type PromptFile, VARIABLE } from '../agent/prompt.ts'
import type { AnyTask } from '../agent/task.ts'
import { asObject, isObject, type Json, tryParseJson } from '../util/json.ts'
import { looseKey } from '../util/text.ts'
import { readYesNo } from './rows.ts'

/** Each gives undefined for a cell that is not meant as the option. */
const READERS = {
  history: readHistory,
  fails: (cell: unknown) => (typeof cell === 'object' ? undefined : readYesNo(String(cell).trim())),
}

export type SharedColumn = keyof typeof READERS

const LIKE_MESSAGES = /^\s*[[{][\s\S]*?\brole\W{0,2}\s*:/i
/** A list as Python prints it, and so as pandas saves it, unless it has an escape that JSON lacks. */
const PYTHON_LIST = /^\[\{'(?![\s\S]*\\[xU])[\s\S]*['"\]]\}\]$/

export const isShared = (column: string): column is SharedColumn => Object.hasOwn(READERS, column)

/** Reads a cell as messages. Malformed messages are returned as they are, for the option check to refuse. */
function readHistory(cell: unknown): unknown {
  if (typeof cell === 'string') {
    if (!LIKE_MESSAGES.test(cell)) return undefined
    const value = tryParseJson(cell) ?? readPythonList(cell)
    return value === undefined ? cell : readHistory(value)
  }
  const messages = [cell].flat()
  return messages.some((message) => fieldOf(asObject(message), 'role') !== undefined)
    ? messages.map(tidied)
    : undefined
}

/** Normalizes the case and spacing of a message's keys and role, which people and spreadsheets vary. */
function tidied(message: unknown): unknown {
  if (!isObject(message)) return message
  const fields = Object.fromEntries(
    Object.entries(message).map(([key, value]) => [key.trim().toLowerCase(), value]),
  )
  return typeof fields.role === 'string' ? { ...fields, role: looseKey(fields.role) } : fields
}

function readPythonList(cell: string): Json | undefined {
  if (!PYTHON_LIST.test(cell)) return undefined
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

/** A task without the options that came from a column for which one of `prompts` has a mark. */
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
