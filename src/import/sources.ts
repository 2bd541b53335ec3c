import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf, TracegateError } from '../util/errors.ts'

const STANDARD_INPUT = '-'
const TRACE_EXTENSIONS = ['.json', '.jsonl', '.ndjson', '.har']
const CHUNK_BYTES = 2 ** 18

export interface TraceFile {
  path: string
  /** The folder or glob that matched the file. Absent if the file was named directly. */
  foundIn?: string
}

/** Expands paths, directories and globs to files. Throws if one matches no file. */
export async function filesOf(sources: string[]): Promise<TraceFile[]> {
  if (!sources.length) throw new TracegateError('config', 'Name at least one file of traces.')
  const filesIn = async (source: string): Promise<TraceFile[]> =>
    (await expand(source)).map((path) => ({ path, foundIn: path === source ? undefined : source }))
  return (await Promise.all(sources.map(filesIn))).flat()
}

async function expand(source: string): Promise<string[]> {
  if (typeof source !== 'string' || !source)
    throw new TracegateError('config', 'A trace source must be a path, a glob or "-".')
  if (source === STANDARD_INPUT) return [source]
  const entry = await stat(source).catch(() => undefined)
  if (entry && !entry.isDirectory()) return [source]

  const { default: glob } = await import('fast-glob')
  const find = (pattern: string, cwd?: string): Promise<string[]> =>
    glob(pattern, { cwd, ignore: cwd ? ['**/node_modules/**'] : [] }).catch((error) => {
      throw unreadable(source, error)
    })
  if (entry) {
    const names = await find(`**/*{${TRACE_EXTENSIONS}}`, source)
    if (!names.length)
      throw new TracegateError('input', `${source} has no file that ends in ${TRACE_EXTENSIONS.join(', ')}.`)
    return names.sort().map((name) => join(source, name))
  }
  if (!glob.isDynamicPattern(source)) throw new TracegateError('input', `There is no file ${source}.`)
  const files = await find(process.platform === 'win32' ? source.replaceAll('\\', '/') : source)
  if (!files.length) throw new TracegateError('input', `No file matches ${source}.`)
  return files.sort()
}

export const hasTraceExtension = (path: string): boolean =>
  TRACE_EXTENSIONS.some((extension) => path.toLowerCase().endsWith(extension))

export const nameOf = (file: string): string => (file === STANDARD_INPUT ? 'stdin' : file)

export async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* file === STANDARD_INPUT ? process.stdin : createReadStream(file, { highWaterMark: CHUNK_BYTES })
  } catch (error) {
    throw unreadable(nameOf(file), error)
  }
}

function unreadable(name: string, error: unknown): TracegateError {
  return new TracegateError('input', `${name} cannot be read: ${messageOf(error)}`)
}
