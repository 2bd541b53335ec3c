import { existsSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, parse } from 'node:path'
import type { TestModule, Vitest } from 'vitest/node'
import type { RunRecord } from '../../report/run/record.ts'
import { snapshotFolder } from '../../snapshot/names.ts'
import { displayPath, namesIn, removeAbandoned } from '../../util/files.ts'
import { plural } from '../../util/text.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { findEvalFiles } from './exclude.ts'
import {
  findUnrecorded,
  mayNeed,
  obsoleteIn,
  orphansBeside,
  snapshotsIn,
  type Unrecorded,
} from './obsolete.ts'
import { say } from './output.ts'

/** Lists the obsolete snapshots. With `mayRemove`, a run of every eval file removes those that no test may need. */
export async function tidy(
  vitest: Vitest,
  modules: TestModule[],
  mayRemove: boolean,
): Promise<RunRecord['obsolete']> {
  const shown = (file: string): string => displayPath(file, vitest.config.root)
  for (const { moduleId } of modules) removeAbandoned(snapshotFolder(moduleId))
  const orphans = orphansBeside(modules)
  const obsolete = [...modules.flatMap(obsoleteIn), ...orphans.flatMap(snapshotsIn)]
  if (!mayRemove || !(await evalProjectsOf(vitest).hasEveryFile(modules)))
    return { files: obsolete.map(shown), removed: false }

  const unrecorded = obsolete.length
    ? [...modules.flatMap(findUnrecorded), ...(await findExcluded(vitest, modules))]
    : []
  const files = obsolete.filter((file) => !unrecorded.some((own) => mayNeed(own, file)))
  for (const file of files) rmSync(file, { force: true })
  for (const folder of new Set([...files.map(dirname), ...orphans]))
    if (!namesIn(folder).length) rmdirSync(folder)
  const cause = unrecorded.find((own) => obsolete.some((file) => mayNeed(own, file)))
  if (cause) {
    const name = [shown(cause.file), cause.test].filter(Boolean).join(' > ')
    say(
      vitest,
      `tracegate  kept ${plural(obsolete.length - files.length, 'obsolete snapshot')}, which a renamed test may need: ${name} did not finish. Run -u again once it does, or delete the snapshots yourself.`,
    )
  }
  return { files: files.map(shown), removed: files.length > 0 }
}

/** The excluded eval files that have no snapshots. Built copies of the files that ran do not count. */
async function findExcluded(vitest: Vitest, modules: TestModule[]): Promise<Unrecorded[]> {
  const ran = new Set(modules.map(({ moduleId }) => parse(moduleId).name))
  return (await evalProjectsOf(vitest).collect(findEvalFiles))
    .filter((file) => !ran.has(parse(file).name) && !existsSync(snapshotFolder(file)))
    .map((file) => ({ file, isBroken: false }))
}
