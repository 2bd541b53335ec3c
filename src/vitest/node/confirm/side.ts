import { realpathSync } from 'node:fs'
import type { Vitest } from 'vitest/node'
import type { RunResult } from '../../../confirm/types.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import { type EvalProjects, evalProjectsOf } from '../eval-projects.ts'
import { evalFiles, onlyTests, runExperiment } from '../experiment.ts'
import { throwIfOutsideError } from '../outside-error.ts'
import { silentVitest } from '../second-vitest.ts'
import { suiteErrors } from '../suite-errors.ts'
import { type SideTest, sideTests } from './side-test.ts'

/** The project on one side of a change. Running it writes no snapshot. */
export interface Side {
  folder: string
  config?: string
  /** The coordinator that keeps the budget of both sides. */
  address: string
}

export interface Survey {
  tests: SideTest[]
  /** Why a file failed outside its tests, by its path from the root. */
  broken: Map<string, string>
}

/** Replays the eval files that `isWanted` picks by their paths from the root. */
export function survey(
  side: Side,
  isWanted: (file: string) => boolean,
  onOpen?: (evals: EvalProjects) => void,
): Promise<Survey> {
  return inVitest(side, async (vitest) => {
    onOpen?.(evalProjectsOf(vitest))
    const shown = (file: string): string => displayPath(file, vitest.config.root)
    const specifications = (await evalFiles(vitest)).filter(({ moduleId }) => isWanted(shown(moduleId)))
    await runExperiment(vitest, specifications, { mode: 'replay', address: side.address })
    const broken = specifications.flatMap(({ moduleId, testModule }) => {
      const [error] = testModule ? suiteErrors(testModule) : []
      return error ? [[shown(moduleId), messageOf(error)] as const] : []
    })
    return { tests: sideTests(specifications, vitest.config.root), broken: new Map(broken) }
  })
}

/** Runs each test once against the model. `texts` are read in place of the files on disk. */
export async function runLive(
  side: Side,
  tests: SideTest[],
  texts?: Record<string, string>,
): Promise<RunResult[]> {
  const files = Object.fromEntries(
    Object.entries(texts ?? {}).map(([file, text]) => [
      realpathSync.native(file),
      Buffer.from(text).toString('base64'),
    ]),
  )
  const results = await inVitest(side, async (vitest) => {
    const specifications = onlyTests(vitest, tests)
    await runExperiment(vitest, specifications, { mode: 'record', address: side.address, files })
    return sideTests(specifications, vitest.config.root)
  })
  return tests.map(({ key, task }) => {
    const result = results.find((own) => own.key === key)
    // A part of an edit that is taken back alone may leave code that does not load.
    if (!result && !texts)
      throw new TracegateError(
        'config',
        `"${task}" did not run. Check that its hooks can run more than once.`,
      )
    throwIfOutsideError(result ?? {})
    return result ?? { passed: false, failedChecks: [] }
  })
}

/** Each run gets a new Vitest, so that no folder, variable or global setup of one side is there for the other. */
async function inVitest<T>({ folder, config }: Side, work: (vitest: Vitest) => Promise<T>): Promise<T> {
  const [cwd, env] = [process.cwd(), { ...process.env }]
  process.chdir(folder)
  let vitest: Vitest | undefined
  try {
    vitest = await silentVitest({ config, allowOnly: true })
    return await work(vitest)
  } finally {
    await vitest?.close()
    process.chdir(cwd)
    for (const name of Object.keys(process.env)) delete process.env[name]
    Object.assign(process.env, env)
  }
}
