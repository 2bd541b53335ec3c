import { lstatSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { TestCase, TestModule } from 'vitest/node'
import { isOrphan } from '../../run/unowned.ts'
import { snapshotFolder, snapshotStem, stemOf } from '../../snapshot/names.ts'
import { namesIn } from '../../util/files.ts'
import { namesOf, suiteErrors, testsIn } from './tests.ts'

const filesIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name))
const isFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true
export const snapshotsIn = (folder: string): string[] =>
  filesIn(folder).filter((file) => stemOf(basename(file)))

// Only the digest in a file name is compared, because redaction can change the rest.
export const idOfFile = (file: string): string | undefined => stemOf(basename(file))?.slice(-8)
export const idOfTest = (test: TestCase): string =>
  (test.meta().snapshotStem ?? snapshotStem(namesOf(test), String)).slice(-8)

/** The snapshot folders, beside these eval files, that have lost their eval file. */
export function orphansBeside(modules: TestModule[]): string[] {
  const parents = new Set(modules.map(({ moduleId }) => dirname(snapshotFolder(moduleId))))
  return [...parents].flatMap(filesIn).filter((path) => isFolder(path) && isOrphan(path))
}

/** The snapshots of an eval file that no test owns. */
export function obsoleteIn(module: TestModule): string[] {
  const tests = testsIn(module)
  if (suiteErrors(module).length || !tests.length) return []

  const used = new Set(
    tests.flatMap((test) => test.meta().tracegate?.trials.map(({ file }) => basename(file)) ?? []),
  )
  // A test that was skipped or failed early may own snapshots that it did not reach.
  const unfinished = new Set<string | undefined>(
    tests
      .filter(
        (test) =>
          (test.result().state !== 'passed' && !test.meta().tracegate?.tolerated) ||
          test.meta().tracegate?.trials.some(({ source }) => source === 'live'),
      )
      .map(idOfTest),
  )
  return snapshotsIn(snapshotFolder(module.moduleId)).filter(
    (file) => !used.has(basename(file)) && !unfinished.has(idOfFile(file)),
  )
}

/** A test or file with no recordings. If it was renamed or moved, the obsolete snapshots may belong to it. */
export interface Unrecorded {
  file: string
  test?: string
  /** True if it failed before it could record. False if it was skipped or excluded. */
  isBroken: boolean
}

export function findUnrecorded(module: TestModule): Unrecorded[] {
  const file = module.moduleId
  const tests = testsIn(module)
  if (module.errors().length || !tests.length) return [{ file, isBroken: true }]
  const hookFailed = suiteErrors(module).length > 0
  const stored = new Set(snapshotsIn(snapshotFolder(file)).map(idOfFile))
  return tests.flatMap((test) => {
    const { state } = test.result()
    const { tracegate: meta, snapshotStem: isTask } = test.meta()
    // An agent that throws may just lack a key.
    const hasNoRun = (isTask && !meta?.trials.length) || meta?.trials.some(({ status }) => status === 'threw')
    const wasSkipped = state === 'skipped' && test.options.mode !== 'todo' && !stored.has(idOfTest(test))
    const isBroken = Boolean(
      meta?.error ||
        meta?.trials.some(({ metOutage }) => metOutage) ||
        state === 'pending' ||
        (state === 'failed' && hasNoRun) ||
        (wasSkipped && hookFailed),
    )
    const isCutShort = state === 'failed' && !isTask
    return isBroken || isCutShort || wasSkipped ? { file, test: test.fullName, isBroken } : []
  })
}

/** Whether `snapshot` may belong to a test that has no recordings. */
export function mayNeed({ file, isBroken }: Unrecorded, snapshot: string): boolean {
  const folder = dirname(snapshot)
  return isBroken || folder === snapshotFolder(file) || isOrphan(folder)
}
