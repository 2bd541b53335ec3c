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
import { type LabelRow, readLabelsFile } from './labels-file.ts'

export interface LabelledRun extends Omit<ImportedRun, 'labels'> {
  labels: Labels | undefined
}

type FileEntry = ImportedRun & {
  file: string
  /** The id before it was redacted. */
  ownId: string
}

/** Streams every run with its labels: those of `labelsFile` if there is one, or else its own. */
export async function* labelledRuns(
  sources: string[],
  labelsFile: string | undefined,
  hideIn: (run: Run) => Run,
): AsyncGenerator<LabelledRun> {
  const entries = entriesIn(sources, labelsFile, hideIn)
  if (labelsFile !== undefined) return yield* joined(entries, readLabelsFile(labelsFile))
  for await (const { run, where, labels } of entries) yield { run, where, labels: readLabels(labels, where) }
}

async function* entriesIn(
  sources: string[],
  labelsFile: string | undefined,
  hideIn: (run: Run) => Run,
): AsyncGenerator<FileEntry> {
  // Read each file once, as a duplicate would narrow the intervals.
  // Skip the labels file, which may be among the traces.
  const seen = new Set(labelsFile === undefined ? [] : [resolve(labelsFile)])
  const files = (await filesOf(sources)).filter(({ path }) => seen.size < seen.add(resolve(path)).size)
  yield* readEach(files, async function* (file) {
    const name = displayPath(file).startsWith('..') ? file : nameOf(displayPath(file))
    for await (const entry of entriesOf(chunksOf(file), name))
      yield { ...entry, run: hideIn(entry.run) as ImportedRun['run'], file: name, ownId: entry.run.id }
  })
}

async function* joined(
  entries: AsyncIterable<FileEntry>,
  rows: Map<string, LabelRow>,
): AsyncGenerator<LabelledRun> {
  const owners = new Map<string, string>()
  const ids: string[] = []
  for await (const { run, where, file, ownId } of entries) {
    ids.push(run.id)
    const [name, second] = [...new Set([ownId.trim(), run.id.trim(), where, file])].filter((key) =>
      rows.has(key),
    )
    if (name === undefined) {
      yield { run, where, labels: undefined }
      continue
    }
    const row = rows.get(name) as LabelRow
    if (second !== undefined)
      throw new TracegateError(
        'input',
        `${row.where} and ${rows.get(second)?.where} both label the trace at ${where}. Keep one row.`,
      )
    if (owners.has(name))
      throw new TracegateError(
        'input',
        `${row.where}: "${oneLine(name, 200)}" fits two traces, at ${owners.get(name)} and ${where}. Write one of those places as the id.`,
      )
    owners.set(name, where)
    yield { run, where, labels: row.labels }
  }

  const [stray, ...others] = [...rows].filter(([name]) => !owners.has(name))
  if (!stray) return
  const [name, { where }] = stray
  const unclaimed = ids.filter((id) => !owners.has(id))
  const sentences = [
    `${where}: no trace has the id "${oneLine(name, 200)}".`,
    oneLine(didYouMean(name, unclaimed), 300),
    others.length > 0 && `The same goes for ${plural(others.length, 'more row')}.`,
    'Correct the id, add its file to the command, or remove the row. "tracegate analyze FILE" prints the ids.',
  ]
  throw new TracegateError('input', sentences.filter(Boolean).join(' '))
}
