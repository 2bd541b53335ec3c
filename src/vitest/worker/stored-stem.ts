import { renameSync } from 'node:fs'
import { join } from 'node:path'
import type { RunnerTestFile } from 'vitest'
import { snapshotFolder, stemOf } from '../../snapshot/names.ts'
import { findStem, type StemWith } from '../../snapshot/stems.ts'
import type { Redactor } from '../../trace/redact.ts'
import { namesIn } from '../../util/files.ts'
import { groupBy } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'
import { workerSettings } from './settings.ts'

const stemsByDigest = once(({ filepath }: RunnerTestFile) =>
  groupBy(
    namesIn(snapshotFolder(filepath)).flatMap((name) => stemOf(name) ?? []),
    (stem) => stem.slice(-8),
  ),
)

/** The stem that a test's snapshots have on disk. `-u` renames files whose names contain a recognized secret. */
export function storedStem(
  file: RunnerTestFile,
  stem: string,
  { names, redactor, stemWith }: { names: string[]; redactor: Redactor; stemWith?: StemWith },
): string {
  const found = findStem(stemsByDigest(file), stem, redactor, stemWith)
  const { mode, experiment } = workerSettings()
  if (found === stem || mode !== 'update' || experiment) return found
  if (!names.some((name) => redactor.recognizer.spans(name).length)) return found
  const folder = snapshotFolder(file.filepath)
  for (const name of namesIn(folder))
    if (stemOf(name) === found) renameSync(join(folder, name), join(folder, stem + name.slice(found.length)))
  return stem
}
