import type { RunnerTask } from 'vitest'
import { UnownedSnapshots } from '../../run/unowned.ts'
import type { Redactor } from '../../trace/redact.ts'
import { fileIndex } from './own-stem.ts'

const byFile = new WeakMap<object, UnownedSnapshots>()

/**
 * The snapshots of this test's file that no test owns, as after a rename.
 * A skipped or filtered test still owns its own.
 */
export function unownedBeside(test: RunnerTask, redactor: Redactor): UnownedSnapshots {
  let unowned = byFile.get(test.file)
  if (!unowned) {
    const { folder, tests } = fileIndex(test, redactor)
    // Every stem of a test ends with one digest, whatever its variant and whatever is redacted.
    const digests = new Set([...tests.keys()].map((stem) => stem.slice(-8)))
    unowned = new UnownedSnapshots(folder, (stem) => digests.has(stem.slice(-8)))
    byFile.set(test.file, unowned)
  }
  return unowned
}
