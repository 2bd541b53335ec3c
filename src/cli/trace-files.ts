import { filesOf, type TraceFile } from '../import/sources.ts'
import { isSameFile, type OutputFile, type OutputRules, outputFile } from '../run/output-file.ts'
import { TracegateError } from '../util/errors.ts'

export const FILES_USAGE = `FILE... [flags]

FILE is a snapshot or an agent's log, a folder or a glob of them, or - for standard input.`

/** The sources that a command was given, or standard input if something is piped in. */
export function sourcesFor(command: string, sources: string[]): string[] {
  if (sources.length) return sources
  if (!process.stdin.isTTY) return ['-']
  throw new TracegateError('config', `Name a file of traces: tracegate ${command} FILE`)
}

/** The files that `sources` stand for, and the checked output of a command that reads them. */
export async function filesAndOutput<Path extends string | undefined>(
  sources: string[],
  path: Path,
  rules?: OutputRules,
): Promise<{ files: TraceFile[]; output: OutputFile | Exclude<Path, string> }>
export async function filesAndOutput(
  sources: string[],
  path: string | undefined,
  rules: OutputRules = {},
): Promise<{ files: TraceFile[]; output?: OutputFile }> {
  const files = sources.length ? await filesOf(sources) : []
  if (path === undefined) return { files }
  const named = files.flatMap(({ path, foundIn }) => (foundIn ? [] : path))
  const output = await outputFile(path, { ...rules, inputs: [...named, ...(rules.inputs ?? [])] })
  // A folder or a glob may hold the command's earlier output, which must not be read as input.
  return { files: files.filter((file) => !file.foundIn || !isSameFile(file.path, path)), output }
}
