import { resolve } from 'node:path'
import { entriesOf, type ImportedRun } from '../import/read-traces.ts'
import { chunksOf, filesOf, nameOf } from '../import/sources.ts'
import { readEach } from '../import/trace-files.ts'
import type { Run } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { didYouMean } from '../util/options.ts'
import { oneLine, plural } from '../util/text.ts'
import { type Labels, readLabels } from './labels.ts'
import { readLabelsFile } from './labels-file.ts'

/** Streams every run with its labels. They come from `labelsFile` if it is given, and otherwise from the trace. */
export async function* labelledRuns(
  sources: string[],
  labelsFile: string | undefined,
  hideIn: (run: Run) => Run,
): AsyncGenerator<Omit<ImportedRun, 'labels'> & { labels?: Labels }> {
  const rows = labelsFile === undefined ? undefined : readLabelsFile(labelsFile)
  // Read each file once, as a duplicate would narrow the intervals.
  // Skip the labels file, which may be among the traces.
  const seen = new Set(labelsFile === undefined ? [] : [resolve(labelsFile)])
  const files = (await filesOf(sources)).filter(({ path }) => seen.size < seen.add(resolve(path)).size)
  const entries = readEach(files, async function* (path) {
    const file = displayPath(path).startsWith('..') ? path : nameOf(displayPath(path))
    for await (const entry of entriesOf(chunksOf(path), file)) yield { ...entry, file }
  })
  const owners = new Map<string, string>()
  const ids: string[] = []
  for await (const { run: unredacted, where, file, labels } of entries) {
    const run = hideIn(unredacted) as ImportedRun['run']
    ids.push(run.id)
    const keys = new Set([unredacted.id.trim(), run.id.trim(), where, file])
    const [name = '', second] = [...keys].filter((key) => rows?.has(key))
    const row = rows?.get(name)
    if (!rows || !row) {
      yield { run, where, labels: rows ? undefined : readLabels(labels, where) }
      continue
    }
    if (second !== undefined)
      throw new TracegateError(
        'input',
        `${row.where} and ${rows.get(second)?.where} both label the trace at ${where}. Keep one row.`,
      )
    if (owners.has(name))
      throw new TracegateError(
        'input',
        `${row.where}: "${oneLine(name, 200)}" matches two traces, at ${owners.get(name)} and ${where}. Use one of those locations as the id.`,
      )
    owners.set(name, where)
    yield { run, where, labels: row.labels }
  }

  const [stray, ...others] = [...(rows ?? [])].filter(([name]) => !owners.has(name))
  if (!stray) return
  const [name, { where }] = stray
  const unclaimed = ids.filter((id) => !owners.has(id))
  const sentences = [
    `${where}: no trace has the id "${oneLine(name, 200)}".`,
    oneLine(didYouMean(name, unclaimed), 300),
    others.length > 0 && `No trace matches ${plural(others.length, 'other row')} either.`,
    'Correct the id, add its file to the command, or remove the row. "tracegate analyze FILE" prints the ids.',
  ]
  throw new TracegateError('input', sentences.filter(Boolean).join(' '))
}
