import type { Trace } from '../analysis/types.ts'
import { TracegateError } from '../util/errors.ts'
import { is } from '../util/options.ts'
import { analyzed } from './standalone.ts'

/** Await it for an array, or use `for await` to hold one trace at a time. */
export type Traces = AsyncIterable<Trace> & Pick<Promise<Trace[]>, 'then' | 'catch'>

/** Reads and analyzes the traces in files, folders and globs (or `-` for standard input), whatever their format. */
export function readTraces(source: string | string[]): Traces {
  async function* each(): AsyncGenerator<Trace> {
    if (!is.listOf(is.text).accepts([source].flat()))
      throw new TracegateError('config', 'readTraces takes a path, or an array of paths.')
    const { readRuns } = await import('../import/read-traces.ts')
    for await (const run of readRuns(source)) yield analyzed(run)
  }
  async function all(): Promise<Trace[]> {
    const traces: Trace[] = []
    for await (const trace of each()) traces.push(trace)
    return traces
  }
  return {
    [Symbol.asyncIterator]: each,
    // biome-ignore lint/suspicious/noThenProperty: nothing is read until the caller chooses between the two ways
    then: (resolved, rejected) => all().then(resolved, rejected),
    catch: (rejected) => all().catch(rejected),
  }
}
