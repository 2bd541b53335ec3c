import type { RunnerTestFile } from 'vitest'
import { snapshotFolder, stemOf } from '../../run/paths.ts'
import { namesIn } from '../../util/files.ts'
import { groupBy } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'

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
 * format 1 hid less, so it may not be `stem`.
 */
export function storedStem(file: RunnerTestFile, stem: string, inFormat1 = stem): string {
  const stored = (wanted: string): string[] => stemsByDigest(file).get(wanted.slice(-8)) ?? []
  if (stored(inFormat1).includes(inFormat1)) return inFormat1
  const found = stored(stem)
  if (found.includes(stem)) return stem
  return found.find((other) => digestsOf(other) === digestsOf(stem) && differByASecret(stem, other)) ?? stem
}
