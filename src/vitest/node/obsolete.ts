import { lstatSync, rmdirSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { TestCase, TestModule, TestSuite } from 'vitest/node'
import { isOrphan } from '../../run/unowned.ts'
import { snapshotFolder, snapshotStem, stemOf } from '../../snapshot/names.ts'
import { namesIn } from '../../util/files.ts'
import { suiteErrors } from './suite-errors.ts'

export function namesOf(task: TestCase | TestSuite): string[] {
  return task.parent.type === 'module' ? [task.name] : [...namesOf(task.parent), task.name]
}

const filesIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name))
const isFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true
export const snapshotsIn = (folder: string): string[] =>
  filesIn(folder).filter((file) => stemOf(basename(file)))

// Only the digest that ends a stem is compared, as the rest depends on what is redacted.
export const idOfFile = (file: string): string | undefined => stemOf(basename(file))?.slice(-8)
export const idOfTest = (test: TestCase): string =>
  (test.meta().snapshotStem ?? snapshotStem(namesOf(test), String)).slice(-8)

const hasErrors = (module: TestModule): boolean => suiteErrors(module).length > 0

/** The snapshot folders beside these eval files whose own eval file is gone. */
export function orphansBeside(modules: TestModule[]): string[] {
  const parents = new Set(modules.map(({ moduleId }) => dirname(snapshotFolder(moduleId))))
  return [...parents].flatMap(filesIn).filter((path) => isFolder(path) && isOrphan(path))
}

/** The snapshots beside these eval files that no test owns. */
export function findObsolete(modules: TestModule[]): string[] {
  return [...modules.flatMap(obsoleteIn), ...orphansBeside(modules).flatMap(snapshotsIn)]
}

function obsoleteIn(module: TestModule): string[] {
  const tests = [...module.children.allTests()]
  if (hasErrors(module) || !tests.length) return []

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

/** A test or a file that lacks its recordings. If it was renamed or moved, obsolete snapshots may be those. */
export interface Unrecorded {
  file: string
  test?: string
  /** It went wrong, as opposed to not being asked to record. */
  isBroken: boolean
}

export function findUnrecorded(module: TestModule): Unrecorded[] {
  const file = module.moduleId
  const tests = [...module.children.allTests()]
  if (module.errors().length || !tests.length) return [{ file, isBroken: true }]
  const hookFailed = hasErrors(module)
  const stored = new Set(snapshotsIn(snapshotFolder(file)).map(idOfFile))
  return tests.flatMap((test) => {
    const { state } = test.result()
    const { tracegate: meta, snapshotStem: isTask } = test.meta()
    // An agent that throws may only lack a key.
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

/** Whether `snapshot` must stay for the sake of a test that lacks its recordings. */
export function mayNeed({ file, isBroken }: Unrecorded, snapshot: string): boolean {
  const folder = dirname(snapshot)
  return isBroken || folder === snapshotFolder(file) || isOrphan(folder)
}

export function removeSnapshots(files: string[], orphans: string[]): void {
  for (const file of files) rmSync(file, { force: true })
  for (const folder of new Set([...files.map(dirname), ...orphans]))
    if (!filesIn(folder).length) rmdirSync(folder)
}
