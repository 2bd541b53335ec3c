import { createRequire } from 'node:module'
import type { RunnerTask } from 'vitest'
import { isOrphan, UnownedSnapshots } from '../../run/unowned.ts'
import { TRACES_FOLDER } from '../../snapshot/names.ts'
import type { Redactor } from '../../trace/redact.ts'
import { fileIndex } from './own-stem.ts'
import { workerSettings } from './settings.ts'

const byFile = new WeakMap<object, UnownedSnapshots>()

/**
 * The snapshots that no test owns, as after a rename: those of this test's file, and of eval files that are gone.
 * A skipped or filtered test still owns its own.
 */
export function unownedBeside(test: RunnerTask, redactor: Redactor): UnownedSnapshots {
  let unowned = byFile.get(test.file)
  if (!unowned) {
    const { folder, tests } = fileIndex(test, redactor)
    // Every stem of a test ends with one digest, whatever its variant and whatever is redacted.
    const digests = new Set([...tests.keys()].map((stem) => stem.slice(-8)))
    unowned = new UnownedSnapshots(folder, (stem) => digests.has(stem.slice(-8)), findOrphans())
    byFile.set(test.file, unowned)
  }
  return unowned
}

function findOrphans(): string[] {
  // Loaded only when a snapshot is missing, and synchronously, as a test may have faked the timers.
  const glob: typeof import('fast-glob') = createRequire(import.meta.url)('fast-glob')
  const options = { absolute: true, onlyDirectories: true, followSymbolicLinks: false, suppressErrors: true }
  return glob
    .sync(`**/${TRACES_FOLDER}/*`, {
      ...options,
      cwd: workerSettings().root,
      ignore: ['**/node_modules/**', '**/.*/**'],
    })
    .filter(isOrphan)
    .sort()
}
