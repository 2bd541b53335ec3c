import type { TestCase, TestModule, TestSpecification, Vitest } from 'vitest/node'
import type { PromptFiles } from '../../../optimize/prompt-file.ts'
import type { Prompts } from '../../../optimize/types.ts'
import type { Mode } from '../../../snapshot/mode.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import { mapValues } from '../../../util/json.ts'
import { overlayFiles } from '../../file-overlay.ts'
import type { Experiment } from '../../protocol.ts'
import { type EvalProjects, evalProjectsOf } from '../eval-projects.ts'
import { recordedBy } from '../replay-check.ts'
import { runQuietly, sameSelection, secondVitest } from '../second-vitest.ts'
import { checkNoOnly, hasRun } from './unreached.ts'

const AS_ON_DISK: Experiment = { files: {}, prompts: {}, stages: {}, readOnly: true }

/** A run that writes nothing, with `texts` for the prompts. */
export function experimentWith(files: PromptFiles, texts: Prompts): Experiment {
  return {
    ...AS_ON_DISK,
    files: Object.fromEntries(
      files.changesFor(texts).map(({ file, content }) => [file, content.toString('base64')]),
    ),
    prompts: mapValues(files.texts, (original, name) => ({ original, candidate: texts[name] ?? original })),
  }
}

/** Makes Vite read a file again. */
export function forgetModules(vitest: Vitest, files: string[]): void {
  for (const file of files) vitest.invalidateFile(file.replaceAll('\\', '/'))
}

/** A second, silent Vitest on the same config, in which the optimizer runs the user's tests. */
export class InnerVitest {
  /** The snapshots of the tests that it has recorded, wherever it kept those recordings. */
  readonly recorded = new Set<string>()
  readonly #vitest: Vitest
  readonly #evals: EvalProjects
  readonly #address: string

  private constructor(vitest: Vitest, address: string) {
    this.#vitest = vitest
    this.#evals = evalProjectsOf(vitest)
    this.#address = address
  }

  /** `address` is the coordinator of the user's own run, so that there is one budget. */
  static async open(outer: Vitest, address: string): Promise<InnerVitest> {
    const vitest = await secondVitest(outer, { allowOnly: false, project: undefined })
    if (!vitest) throw new TracegateError('config', '--optimize needs tracegate() to be in a config file.')
    return new InnerVitest(vitest, address)
  }

  /** Every eval, replayed. It costs nothing, and tells which prompts each test uses. */
  async survey(experiment?: Experiment): Promise<{ tests: TestCase[]; modules: TestModule[] }> {
    const all = await this.#vitest.globTestSpecifications()
    const specifications = all.filter(({ project }) => this.#evals.projects.has(project))
    const tests = await this.#run(specifications, 'replay', experiment)
    return { tests, modules: specifications.flatMap(({ testModule }) => testModule ?? []) }
  }

  /** The ids of the tests that the user's filters select. */
  async select(
    selected: readonly TestSpecification[],
    outer: Vitest,
    surveyed: TestCase[],
  ): Promise<Set<string>> {
    const testNamePattern = outer.getGlobalTestNamePattern()
    const testTagsFilter = outer.config.tagsFilter
    const files = new Set(selected.map(({ moduleId }) => moduleId))
    let tests = surveyed.filter(({ module }) => files.has(module.moduleId))
    if (testNamePattern || testTagsFilter?.length || selected.some(({ testLines }) => testLines?.length)) {
      tests = await this.#run(sameSelection(this.#vitest, outer, selected), 'replay')
    }
    return new Set(tests.map(({ id }) => id))
  }

  /** Runs each test once, recording what is missing or stale. `loadErrors` has the files that a candidate broke. */
  async run(
    tests: TestCase[],
    experiment: Experiment,
  ): Promise<{ results: TestCase[]; loadErrors: Map<string, string> }> {
    const modules = new Map(tests.map(({ module }) => [module.moduleId, module]))
    const specifications = [...modules.values()].map(({ project, moduleId }) => {
      const testIds = tests.filter(({ module }) => module.moduleId === moduleId).map(({ id }) => id)
      return project.createSpecification(moduleId, { testIds })
    })
    const loadErrors = new Map<string, string>()
    const results = await this.#run(specifications, 'update', experiment, loadErrors)
    for (const file of results.flatMap(recordedBy)) this.recorded.add(file)
    return { results, loadErrors }
  }

  close(): Promise<void> {
    return this.#vitest.close()
  }

  async #run(
    specifications: TestSpecification[],
    mode: Mode,
    experiment: Experiment = AS_ON_DISK,
    loadErrors?: Map<string, string>,
  ): Promise<TestCase[]> {
    if (!specifications.length) return []
    this.#evals.send({ mode, experiment, address: this.#address, isRerun: false, onlyReplays: false })
    const overlaid = Object.keys(experiment.files)
    overlayFiles(experiment.files)
    forgetModules(this.#vitest, overlaid)
    await runQuietly(this.#vitest, specifications).finally(() => {
      overlayFiles({})
      forgetModules(this.#vitest, overlaid)
    })
    return specifications.flatMap(({ testModule, moduleId }) => {
      const [error] = testModule?.errors() ?? []
      if (testModule) checkNoOnly(testModule, this.#vitest.config.root)
      if (testModule && !error) return [...testModule.children.allTests()].filter(hasRun)
      if (loadErrors && overlaid.length) {
        loadErrors.set(moduleId, messageOf(error))
        return []
      }
      const file = displayPath(moduleId, this.#vitest.config.root)
      const problem = overlaid.length
        ? `${file} fails to load once its prompt is changed`
        : `--optimize cannot tell which prompts ${file} uses, as it fails to load`
      throw new TracegateError('config', `${problem}: ${messageOf(error)}`)
    })
  }
}
