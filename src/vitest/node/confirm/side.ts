import { realpathSync } from 'node:fs'
import type { CliOptions, TestCase, TestSpecification, Vitest } from 'vitest/node'
import type { Mode } from '../../../snapshot/mode.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import { overlayFiles } from '../../file-overlay.ts'
import { evalProjectsOf } from '../eval-projects.ts'
import { runQuietly, silentVitest } from '../second-vitest.ts'

/** The same for one test on both sides of a change. */
export const keyOf = ({ project, module, fullName }: TestCase): string =>
  JSON.stringify([project.name, displayPath(module.moduleId, project.vitest.config.root), fullName])

/** The project on one side of a change, in a Vitest of its own that writes no snapshot. */
export class Side {
  readonly vitest: Vitest
  /** The coordinator that keeps the budget of both sides. */
  address = ''
  readonly #folder: string

  private constructor(vitest: Vitest, folder: string) {
    this.vitest = vitest
    this.#folder = folder
  }

  static async open(folder: string, options: CliOptions): Promise<Side> {
    return new Side(await inFolder(folder, () => silentVitest({ ...options, allowOnly: true })), folder)
  }

  /** Replays the eval files that `isWanted` picks by their paths from the root. `broken` are those that do not load. */
  async survey(
    isWanted: (file: string) => boolean = () => true,
  ): Promise<{ tests: TestCase[]; broken: Map<string, string> }> {
    const { vitest } = this
    const shown = (file: string): string => displayPath(file, vitest.config.root)
    const specifications = (await vitest.globTestSpecifications()).filter(
      ({ project, moduleId }) => evalProjectsOf(vitest).projects.has(project) && isWanted(shown(moduleId)),
    )
    const tests = await this.#run(specifications, 'replay')
    const broken = specifications.flatMap(({ moduleId, testModule }) => {
      const [error] = [testModule, ...(testModule?.children.allSuites() ?? [])].flatMap(
        (suite) => suite?.errors() ?? [],
      )
      return error ? [[shown(moduleId), messageOf(error)] as const] : []
    })
    return { tests: tests.filter((test) => test.meta().tracegate), broken: new Map(broken) }
  }

  /** Runs each test once against the model, and says whether it passed. `files` are read in place of those on disk. */
  async runLive(tests: TestCase[], files: Record<string, string> = {}): Promise<boolean[]> {
    const specifications = [...new Set(tests.map(({ module }) => module))].map((module) =>
      module.project.createSpecification(module.moduleId, {
        testIds: tests.filter((test) => test.module === module).map(({ id }) => id),
      }),
    )
    const results = new Map((await this.#run(specifications, 'record', files)).map((test) => [test.id, test]))
    return tests.map(({ id, fullName }) => {
      const result = results.get(id)
      const { error, trials = [] } = result?.meta().tracegate ?? {}
      // A part of an edit that is taken back alone may leave code that does not load.
      if (!result?.meta().tracegate && !Object.keys(files).length)
        throw new TracegateError(
          'config',
          `"${fullName}" did not run: ${messageOf(result?.result().errors?.[0] ?? 'a hook failed')}`,
        )
      // The agent's own error is a failure. An outage or a spent budget says nothing of it.
      if (error && error.code !== 'agent' && !(error.code === 'config' && trials.length))
        throw new TracegateError(error.code, error.message)
      return result?.result().state === 'passed'
    })
  }

  async #run(
    specifications: TestSpecification[],
    mode: Mode,
    texts: Record<string, string> = {},
  ): Promise<TestCase[]> {
    if (!specifications.length) return []
    const { vitest, address } = this
    const files = Object.fromEntries(
      Object.entries(texts).map(([file, text]) => [
        realpathSync.native(file),
        Buffer.from(text).toString('base64'),
      ]),
    )
    const experiment = { files, prompts: {}, stages: {}, readOnly: true }
    evalProjectsOf(vitest).send({ mode, experiment, address, isRerun: false, onlyReplays: false })
    const use = (overlay: typeof files): void => {
      overlayFiles(overlay)
      for (const file of Object.keys(files)) vitest.invalidateFile(file.replaceAll('\\', '/'))
    }
    use(files)
    await inFolder(this.#folder, () => runQuietly(vitest, specifications)).finally(() => use({}))
    return specifications.flatMap(({ testModule }) => [...(testModule?.children.allTests() ?? [])])
  }
}

/** Configs and workers take their relative paths from the current folder. */
async function inFolder<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const before = process.cwd()
  process.chdir(folder)
  return work().finally(() => process.chdir(before))
}
