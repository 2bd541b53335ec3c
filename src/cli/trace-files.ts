import { TracegateError } from '../util/errors.ts'

/** The sources that a command was given, or standard input if something is piped in. */
export function sourcesFor(command: string, sources: string[]): string[] {
  if (sources.length) return sources
  if (!process.stdin.isTTY) return ['-']
  throw new TracegateError('config', `Name a file of traces: tracegate ${command} FILE`)
}
