import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { type PromptFile, readPrompt } from '../../agent/prompt.ts'
import type { StandardSchema } from '../../agent/tool-schema.ts'
import type { AnyTask } from '../../analysis/task.ts'
import { type AnyRow, readDataset, type TaskOfRow } from '../../dataset/dataset.ts'
import { TracegateError } from '../../util/errors.ts'
import { checkOptions, is } from '../../util/options.ts'

/** The prompts and datasets that this worker has read. Watch mode reruns its evals when one is saved. */
export const inputFiles = new Set<string>()
export const promptsRead = new Map<string, PromptFile>()

export interface PromptOptions {
  /** A constant or a property in TypeScript or JavaScript, or a value in YAML or JSON, as in `triage.instructions`. */
  key?: string
}

/** Reads the prompt at `key` in a file, relative to the file that calls this. */
export function prompt(path: string | URL, options: PromptOptions): PromptFile
/** Reads a prompt from a file, relative to the file that calls this. */
export function prompt(path: string | URL): PromptFile
export function prompt(path: string | URL, given: PromptOptions = {}): PromptFile {
  // `paths.map(prompt)` passes an index.
  const options = typeof given === 'number' ? {} : given
  checkOptions('prompt()', options, { key: is.text })
  const read = readPrompt(locate(path, prompt), options.key)
  promptsRead.set(`${read.file}#${read.key}`, read)
  return read
}

/**
 * Reads tasks from a CSV, TSV, JSON or JSONL file, relative to the file that calls this.
 * Columns are named like a task's options, and any others become its `vars`. A zod schema checks each row.
 */
export function dataset<Columns = AnyRow>(
  path: string | URL,
  schema?: StandardSchema<Columns>,
): TaskOfRow<Columns>[] {
  const tasks: AnyTask[] = readDataset(locate(path, dataset), schema)
  return tasks as TaskOfRow<Columns>[]
}

function locate(path: string | URL, callee: (...args: never[]) => unknown): string {
  if (typeof path !== 'string' && !(path instanceof URL)) {
    throw new TracegateError('config', `${callee.name}() takes the path of a file.`)
  }
  const file = path instanceof URL ? fileURLToPath(path) : resolve(dirname(callerOf(callee)), path)
  inputFiles.add(file)
  return file
}

function callerOf(callee: (...args: never[]) => unknown): string {
  const { prepareStackTrace } = Error
  const holder: { stack?: (string | null)[] } = {}
  try {
    Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName())
    Error.captureStackTrace(holder, callee)
    const file = holder.stack?.find(Boolean) ?? expect.getState().testPath ?? ''
    return file.startsWith('file:') ? fileURLToPath(file) : file
  } finally {
    Error.prepareStackTrace = prepareStackTrace
  }
}
