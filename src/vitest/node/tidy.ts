import { existsSync } from 'node:fs'
import { parse } from 'node:path'
import type { TestModule, Vitest } from 'vitest/node'
import type { RunRecord } from '../../report/run/record.ts'
import { snapshotFolder } from '../../snapshot/names.ts'
import { displayPath, removeAbandoned } from '../../util/files.ts'
import { plural } from '../../util/text.ts'
import { hasEveryFile } from './coverage.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { findEvalFiles } from './exclude.ts'
import {
  findObsolete,
  findUnrecorded,
  mayNeed,
  orphansBeside,
  removeSnapshots,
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
  const obsolete = findObsolete(modules)
  if (!mayRemove || !(await hasEveryFile(vitest, modules)))
    return { files: obsolete.map(shown), removed: false }

  const unrecorded = obsolete.length
    ? [...modules.flatMap(findUnrecorded), ...(await findExcluded(vitest, modules))]
    : []
  const files = obsolete.filter((file) => !unrecorded.some((own) => mayNeed(own, file)))
  removeSnapshots(files, orphansBeside(modules))
  const cause = unrecorded.find((own) => obsolete.some((file) => mayNeed(own, file)))
  if (cause) {
    const name = [shown(cause.file), cause.test].filter(Boolean).join(' > ')
    say(
      vitest,
      `tracegate  kept ${plural(obsolete.length - files.length, 'obsolete snapshot')}, which a renamed test may need: ${name} did not run to its end. Run -u again when it does, or delete them yourself.`,
    )
  }
  return { files: files.map(shown), removed: files.length > 0 }
}

/** The excluded eval files that have no snapshots, but for built copies of those that ran. */
async function findExcluded(vitest: Vitest, modules: TestModule[]): Promise<Unrecorded[]> {
  const ran = new Set(modules.map(({ moduleId }) => parse(moduleId).name))
  const found = await Promise.all(
    [...evalProjectsOf(vitest).projects.keys()].map((project) => findEvalFiles(project)),
  )
  return found
    .flat()
    .filter((file) => !ran.has(parse(file).name) && !existsSync(snapshotFolder(file)))
    .map((file) => ({ file, isBroken: false }))
}
