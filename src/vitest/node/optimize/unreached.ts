import type { TestCase, TestModule } from 'vitest/node'
import { literalsIn } from '../../../optimize/placeholders.ts'
import { describePlace, PromptFiles, type PromptGroup } from '../../../optimize/prompt-file.ts'
import { snapshotFolder } from '../../../snapshot/names.ts'
import { type Redactor, withoutNumbering } from '../../../trace/redact.ts'
import { TracegateError } from '../../../util/errors.ts'
import { displayPath, readIfExists } from '../../../util/files.ts'
import { ONLY_ERROR } from '../../internals.ts'
import { idOfFile, idOfTest, snapshotsIn } from '../obsolete.ts'
import { allErrors, testsIn } from '../tests.ts'

export const hasRun = (test: TestCase): boolean =>
  Boolean(test.meta().tracegateDescription) && test.result().state !== 'skipped'

/** Refuses an `.only`, because it skips the other tests of its file. */
export function checkNoOnly(module: TestModule, root: string): void {
  if (allErrors(module).some(({ message }) => message?.includes(ONLY_ERROR)))
    throw new TracegateError(
      'config',
      `${displayPath(module.moduleId, root)} has an .only, and the tests that it skips would keep snapshots of the old prompt. Remove the .only. To optimize for some tests, filter with -t.`,
    )
}

/** Throws if a rewrite would make the snapshot of a skipped or excluded test stale. */
export function checkUnreached(
  modules: TestModule[],
  excluded: string[],
  groups: PromptGroup[],
  redactor: Redactor,
  root: string,
): void {
  const prompts = groups.flatMap((group) => {
    const { texts } = new PromptFiles(group)
    return Object.entries(group).map(([name, place]) => ({ place, text: redactor.text(texts[name] ?? '') }))
  })
  function check(files: string[], what: string): void {
    for (const file of files) {
      const snapshot = readIfExists(file) ?? ''
      const used = prompts.find(({ place, text }) => holds(snapshot, text, displayPath(place.file, root)))
      if (!used) continue
      throw new TracegateError(
        'config',
        `${what}, so a rewrite of ${describePlace(used.place, root)} would leave its snapshot stale. Let the test run, or delete ${displayPath(file, root)}.`,
      )
    }
  }
  for (const test of modules.flatMap(testsIn)) {
    const why = test.result().state === 'skipped' ? 'is skipped' : 'does not reach its agent'
    if (!hasRun(test)) check(snapshotsOf(test), `"${test.fullName}" ${why}`)
  }
  for (const file of excluded)
    check(snapshotsIn(snapshotFolder(file)), `${displayPath(file, root)} is excluded`)
}

const snapshotsOf = (test: TestCase): string[] =>
  snapshotsIn(snapshotFolder(test.module.moduleId)).filter((file) => idOfFile(file) === idOfTest(test))

/** Whether a snapshot was recorded with a prompt. Its test did not run, so this compares the words. */
function holds(snapshot: string, prompt: string, file: string): boolean {
  const letters = (text: string): string => withoutNumbering(text).replace(/[^\p{L}\p{N}]+/gu, '')
  const stored = letters(snapshot)
  const lines = literalsIn(prompt)
    .flatMap((part) => part.split('\n'))
    .map((line) => letters(JSON.stringify(line.trim())))
  const share = lines.filter((line) => stored.includes(line)).join('').length / lines.join('').length
  // A template may leave lines out, but the prompts of two files may also have lines in common.
  const source = /^\{"name":"prompt".*"file":(".*")\}\}\r?$/m.exec(snapshot)?.[1]
  return share === 1 || (share >= 0.5 && (source === undefined || source === JSON.stringify(file)))
}
