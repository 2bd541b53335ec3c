import { realpathSync } from 'node:fs'
import type { TestSpecification, Vitest } from 'vitest/node'
import type { RunResult } from '../../../confirm/types.ts'
import type { Mode } from '../../../snapshot/mode.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import { groupBy } from '../../../util/group-by.ts'
import { overlayFiles } from '../../file-overlay.ts'
import { type EvalProjects, evalProjectsOf } from '../eval-projects.ts'
import { throwIfOutsideError } from '../outside-error.ts'
import { runQuietly, silentVitest } from '../second-vitest.ts'
import { suiteErrors } from '../suite-errors.ts'
import { type SideTest, sideTests } from './side-test.ts'

export interface SideOptions {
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

/** The project on one side of a change. It writes no snapshot. */
export class Side {
  readonly #options: SideOptions

  constructor(options: SideOptions) {
    this.#options = options
  }

  /** Replays the eval files that `isWanted` picks by their paths from the root. */
  survey(isWanted: (file: string) => boolean, onOpen?: (evals: EvalProjects) => void): Promise<Survey> {
    return this.#open(async (vitest) => {
      const evals = evalProjectsOf(vitest)
      onOpen?.(evals)
      const shown = (file: string): string => displayPath(file, vitest.config.root)
      const specifications = (await vitest.globTestSpecifications()).filter(
        ({ project, moduleId }) => evals.projects.has(project) && isWanted(shown(moduleId)),
      )
      const tests = await this.#run(vitest, specifications, 'replay')
      const broken = specifications.flatMap(({ moduleId, testModule }) =>
        (testModule ? suiteErrors(testModule) : []).map(
          (error) => [shown(moduleId), messageOf(error)] as const,
        ),
      )
      return { tests, broken: new Map(broken.reverse()) }
    })
  }

  /** Runs each test once against the model. `texts` are read in place of the files on disk. */
  async runLive(tests: SideTest[], texts: Record<string, string> = {}): Promise<RunResult[]> {
    const files = Object.fromEntries(
      Object.entries(texts).map(([file, text]) => [
        realpathSync.native(file),
        Buffer.from(text).toString('base64'),
      ]),
    )
    const results = await this.#open((vitest) => {
      const specifications = [...groupBy(tests, ({ project, moduleId }) => project + moduleId).values()].map(
        (own) => {
          const [{ project, moduleId }] = own as [SideTest]
          return vitest
            .getProjectByName(project)
            .createSpecification(moduleId, { testIds: own.map(({ id }) => id) })
        },
      )
      return this.#run(vitest, specifications, 'record', files)
    })
    return tests.map(({ key, task }) => {
      const result = results.find((own) => own.key === key)
      // A part of an edit that is taken back alone may leave code that does not load.
      if (!result && !Object.keys(files).length)
        throw new TracegateError(
          'config',
          `"${task}" did not run. Check that its hooks can run more than once.`,
        )
      const { error, trials, passed = false, failedChecks = [] } = result ?? {}
      throwIfOutsideError({ error, trials })
      return { passed, failedChecks }
    })
  }

  /** Each run gets a new Vitest, so that no folder, variable or global setup of one side is there for the other. */
  async #open<T>(work: (vitest: Vitest) => Promise<T>): Promise<T> {
    const [folder, env] = [process.cwd(), { ...process.env }]
    process.chdir(this.#options.folder)
    let vitest: Vitest | undefined
    try {
      vitest = await silentVitest({ config: this.#options.config, allowOnly: true })
      return await work(vitest)
    } finally {
      await vitest?.close()
      process.chdir(folder)
      for (const name of Object.keys(process.env)) delete process.env[name]
      Object.assign(process.env, env)
    }
  }

  async #run(
    vitest: Vitest,
    specifications: TestSpecification[],
    mode: Mode,
    files: Record<string, string> = {},
  ): Promise<SideTest[]> {
    if (!specifications.length) return []
    const experiment = { files, prompts: {}, stages: {}, readOnly: true }
    evalProjectsOf(vitest).send({
      mode,
      experiment,
      address: this.#options.address,
      isRerun: false,
      onlyReplays: false,
    })
    overlayFiles(files)
    await runQuietly(vitest, specifications).finally(() => overlayFiles({}))
    return sideTests(specifications, vitest.config.root)
  }
}
