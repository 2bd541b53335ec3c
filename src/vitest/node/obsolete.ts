import { existsSync, rmdirSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { TestCase, TestModule, TestSuite } from 'vitest/node'
import { evalFilesOf, snapshotFolder, snapshotStem, stemOf } from '../../run/paths.ts'
import { namesIn } from '../../util/files.ts'

export function namesOf(task: TestCase | TestSuite): string[] {
  return task.parent.type === 'module' ? [task.name] : [...namesOf(task.parent), task.name]
}

const filesIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name))

/** The snapshots beside these eval files that no test owns. */
export function findObsolete(modules: TestModule[]): string[] {
  const parents = new Set(modules.map(({ moduleId }) => dirname(snapshotFolder(moduleId))))
  const orphans = [...parents].flatMap(filesIn).filter((folder) => !evalFilesOf(folder).some(existsSync))
  return [
    ...modules.flatMap(obsoleteIn),
    ...orphans.flatMap(filesIn).filter((file) => stemOf(basename(file))),
  ]
}

function obsoleteIn(module: TestModule): string[] {
  const tests = [...module.children.allTests()]
  const hasErrors = [module, ...module.children.allSuites()].some((suite) => suite.errors().length)
  if (hasErrors || !tests.length) return []

  // Only the digest that ends a stem is compared, as the rest depends on what is redacted.
  const idOf = (stem: string): string => stem.slice(-8)
  const used = new Set(
    tests.flatMap((test) => test.meta().tracegate?.trials.map(({ file }) => basename(file)) ?? []),
  )
  // A test that was skipped or failed early may own snapshots that it did not reach.
  const unfinished = new Set(
    tests
      .filter(
        (test) =>
          (test.result().state !== 'passed' && !test.meta().tracegate?.tolerated) ||
          test.meta().tracegate?.trials.some(({ source }) => source === 'live'),
      )
      .map((test) => idOf(test.meta().snapshotStem ?? snapshotStem(namesOf(test), String))),
  )
  return filesIn(snapshotFolder(module.moduleId)).filter((file) => {
    const stem = stemOf(basename(file))
    return stem !== undefined && !used.has(basename(file)) && !unfinished.has(idOf(stem))
  })
}

export function removeSnapshots(files: string[]): void {
  for (const file of files) rmSync(file, { force: true })
  for (const folder of new Set(files.map(dirname))) if (!filesIn(folder).length) rmdirSync(folder)
}
