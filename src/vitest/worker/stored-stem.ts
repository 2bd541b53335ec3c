import { renameSync } from 'node:fs'
import { join } from 'node:path'
import type { RunnerTestFile } from 'vitest'
import { snapshotFolder, stemOf } from '../../run/paths.ts'
import type { Redactor } from '../../trace/redact.ts'
import { namesIn } from '../../util/files.ts'
import { groupBy } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'
import { workerSettings } from './settings.ts'

interface Names {
  inFormat1?: string
  /** The test's name holds a secret that was recognized, and not listed. */
  holdsSecret: boolean
}

export const holdsRecognized = (names: string[], { recognizer }: Redactor): boolean =>
  names.some((name) => recognizer.spans(name).length > 0)

/** The one or two digests that end a stem. A variant's has two. */
const digestsOf = (stem: string): string =>
  /(?:--.*(-[\da-f]{8}))?(-[\da-f]{8})$/.exec(stem)?.slice(1).join('') ?? ''

const stemsByDigest = once(({ filepath }: RunnerTestFile) =>
  groupBy(
    namesIn(snapshotFolder(filepath)).flatMap((name) => stemOf(name) ?? []),
    (stem) => stem.slice(-8),
  ),
)

/** Whether the first words in which two stems differ are a secret and its placeholder, which may be cut short. */
function differByASecret(first: string, second: string): boolean {
  const [a, b] = [first.split('-'), second.split('-')]
  const index = a.findIndex((word, at) => word !== b[at])
  return [a[index], b[index]].some((word) => word && 'redacted'.startsWith(word))
}

/**
 * The stem that a test's snapshots have on disk. What is hidden in a name depends on the machine's variables, and
 * format 1 hid less, so it may not be `stem`. With `holdsSecret`, `-u` renames the files that show it.
 */
export function storedStem(
  file: RunnerTestFile,
  stem: string,
  { inFormat1 = stem, holdsSecret }: Names,
): string {
  const stored = (wanted: string): string[] => stemsByDigest(file).get(wanted.slice(-8)) ?? []
  const found = stored(stem).includes(stem)
    ? stem
    : (stored(inFormat1).find((other) => other === inFormat1) ??
      stored(stem).find((other) => digestsOf(other) === digestsOf(stem) && differByASecret(stem, other)) ??
      stem)
  const { mode, experiment } = workerSettings()
  if (found === stem || !holdsSecret || mode !== 'update' || experiment) return found
  const folder = snapshotFolder(file.filepath)
  for (const name of namesIn(folder))
    if (stemOf(name) === found) renameSync(join(folder, name), join(folder, stem + name.slice(found.length)))
  return stem
}
