import { realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { TestSpecification } from 'vitest/node'
import type { RunResult } from '../../../confirm/types.ts'
import type { TaskMeta } from '../../../report/run/record.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import { type EvalProjects, evalProjectsOf } from '../eval-projects.ts'
import { evalFiles, onlyTests, runExperiment, throwIfOutsideError } from '../experiment.ts'
import { inVitest } from '../second-vitest.ts'
import { evalNameOf, failureReader } from '../task-records.ts'
import { suiteErrors, testsIn } from '../tests.ts'

/** The project before or after a change. Each run gets a new Vitest, so that the sides share no state. */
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
  { folder, config, address }: Side,
  isWanted: (file: string) => boolean,
  onOpen?: (evals: EvalProjects) => void,
): Promise<Survey> {
  return inVitest({ folder, config, allowOnly: true }, async (vitest) => {
    onOpen?.(evalProjectsOf(vitest))
    const shown = (file: string): string => displayPath(file, vitest.config.root)
    const specifications = (await evalFiles(vitest)).filter(({ moduleId }) => isWanted(shown(moduleId)))
    await runExperiment(vitest, specifications, { mode: 'replay', address })
    const broken = specifications.flatMap(({ moduleId, testModule }) => {
      const [error] = suiteErrors(testModule)
      return error ? [[shown(moduleId), messageOf(error)] as const] : []
    })
    return { tests: sideTests(specifications, vitest.config.root), broken: new Map(broken) }
  })
}

/** Runs each test once against the model. `texts` are read in place of the files on disk. */
export async function runLive(
  { folder, config, address }: Side,
  tests: SideTest[],
  texts?: Record<string, string>,
): Promise<RunResult[]> {
  const files = Object.fromEntries(
    Object.entries(texts ?? {}).map(([file, text]) => [
      realpathSync.native(file),
      Buffer.from(text).toString('base64'),
    ]),
  )
  const results = await inVitest({ folder, config, allowOnly: true }, async (vitest) => {
    const specifications = onlyTests(vitest, tests)
    await runExperiment(vitest, specifications, { mode: 'record', address, files })
    return sideTests(specifications, vitest.config.root)
  })
  return tests.map(({ key, task }) => {
    const result = results.find((own) => own.key === key)
    // Reverting one part of an edit may leave code that does not load.
    if (!result && !texts)
      throw new TracegateError(
        'config',
        `"${task}" did not run. Check that its hooks can run more than once.`,
      )
    throwIfOutsideError(result ?? {})
    return result ?? { passed: false, failedChecks: [] }
  })
}

/** One run of a test that captured a trace. The files of its `trials` are absolute paths. */
export interface SideTest extends RunResult, Pick<TaskMeta, 'trials' | 'error' | 'fails'> {
  /** The same for one test on both sides. */
  key: string
  id: string
  project: { name: string }
  module: { moduleId: string }
  /** Its eval file, from the root. */
  file: string
  eval: string
  task: string
  variant?: string
  promptFiles: string[]
}

function sideTests(specifications: TestSpecification[], root: string): SideTest[] {
  const read = failureReader(root, (code) => code)
  return specifications.flatMap(({ project, moduleId, testModule }) =>
    testsIn(testModule).flatMap((test) => {
      const { tracegate: meta, tracegateDescription } = test.meta()
      if (!meta) return []
      const file = displayPath(moduleId, root)
      return {
        key: JSON.stringify([project.name, file, test.fullName]),
        id: test.id,
        project: { name: project.name },
        module: { moduleId },
        file,
        eval: evalNameOf(test) || file,
        task: test.name,
        variant: meta.variant?.name,
        passed: test.result().state === 'passed',
        failedChecks: [
          // An assertion is known by its line of code, since its message quotes the run.
          ...read(test.result().errors).map(({ at }) => at?.code ?? ''),
          ...meta.trials.flatMap(({ failedCheck }) => failedCheck ?? []),
        ],
        promptFiles: [...new Set(tracegateDescription?.prompts.map((prompt) => prompt.file))],
        trials: meta.trials.map((trial) => ({ ...trial, file: resolve(root, trial.file) })),
        error: meta.error,
        fails: meta.fails,
      }
    }),
  )
}
