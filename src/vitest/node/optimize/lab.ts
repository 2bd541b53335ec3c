import { createVitest, type TestCase, type TestSpecification, type Vitest } from 'vitest/node'
import type { Mode } from '../../../gateway/mode.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import type { Experiment } from '../../protocol.ts'
import { type Briefing, briefingOf } from '../briefing.ts'
import { LAB_MARK } from './lab-mark.ts'

/** A second, silent Vitest on the same config, in which the optimizer runs the user's tests. */
export class Lab {
  readonly #vitest: Vitest
  readonly #briefing: Briefing
  readonly #address: string

  private constructor(vitest: Vitest, address: string) {
    this.#vitest = vitest
    this.#briefing = briefingOf(vitest)
    this.#address = address
  }

  /** `address` is the coordinator of the user's own run, so that there is one budget. */
  static async open({ config, vite }: Vitest, address: string): Promise<Lab> {
    const { configFile } = vite.config
    if (!configFile)
      throw new TracegateError('config', '--optimize needs tracegate() to be in a config file.')
    const options = {
      root: config.root,
      config: configFile,
      mode: config.mode,
      watch: false,
      bail: 0,
      reporters: [{}],
    }
    const quiet = {
      ...options,
      cache: false as const,
      coverage: { enabled: false },
      includeTaskLocation: config.includeTaskLocation,
    }
    return new Lab(await createVitest('test', quiet, { plugins: [{ name: LAB_MARK }] }), address)
  }

  /** Every eval, replayed. It costs nothing, and tells which prompts each test uses. */
  async survey(): Promise<TestCase[]> {
    const all = await this.#vitest.globTestSpecifications()
    return this.#run(
      all.filter(({ project }) => this.#briefing.projects.has(project)),
      'replay',
    )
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
      const specifications = selected.map(({ project, moduleId, testLines }) =>
        this.#vitest
          .getProjectByName(project.name)
          .createSpecification(moduleId, { testNamePattern, testTagsFilter, testLines }),
      )
      tests = await this.#run(specifications, 'replay')
    }
    return new Set(tests.map(({ id }) => id))
  }

  /** Runs each test once, recording what is missing or stale. */
  run(tests: TestCase[], experiment: Experiment): Promise<TestCase[]> {
    const modules = new Map(tests.map(({ module }) => [module.moduleId, module]))
    const specifications = [...modules.values()].map(({ project, moduleId }) => {
      const testIds = tests.filter(({ module }) => module.moduleId === moduleId).map(({ id }) => id)
      return project.createSpecification(moduleId, { testIds })
    })
    return this.#run(specifications, 'update', experiment)
  }

  close(): Promise<void> {
    return this.#vitest.close()
  }

  async #run(
    specifications: TestSpecification[],
    mode: Mode,
    experiment: Experiment = { prompts: {}, stages: {}, readOnly: true },
  ): Promise<TestCase[]> {
    if (!specifications.length) return []
    this.#briefing.send({ mode, experiment, address: this.#address, isRerun: false, onlyReplays: false })
    // Failing tests are the lab's daily work, and must not become the exit code.
    const { exitCode } = process
    await this.#vitest.runTestSpecifications(specifications).finally(() => {
      process.exitCode = exitCode
    })
    return specifications.flatMap(({ testModule, moduleId }) => {
      const [error] = testModule?.errors() ?? []
      if (testModule && !error)
        return [...testModule.children.allTests()].filter(
          (test) => test.meta().tracegateSubject && test.result().state !== 'skipped',
        )
      const file = displayPath(moduleId, this.#vitest.config.root)
      throw new TracegateError(
        'config',
        `--optimize cannot tell which prompts ${file} uses, as it fails to load: ${messageOf(error)}`,
      )
    })
  }
}
