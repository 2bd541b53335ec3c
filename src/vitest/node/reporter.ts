import { resolve } from 'node:path'
import type { TestError } from 'vitest'
import type { Reporter, TestCase, TestModule, TestSpecification, TestSuite, Vitest } from 'vitest/node'
import { undoInterruptedChanges } from '../../optimize/change-set.ts'
import type { OptimizeRequest } from '../../optimize/flags.ts'
import type { RunRecord } from '../../report/run/record.ts'
import { type Mode, parseMode } from '../../snapshot/mode.ts'
import { displayPath } from '../../util/files.ts'
import { beforeEachResult, excludedByFlag, snapshotUpdate } from '../internals.ts'
import { Coordinator } from './coordinator.ts'
import { type EvalProjects, evalProjectsOf } from './eval-projects.ts'
import { forgetModules } from './experiment.ts'
import { optimizeRequest } from './optimize/request.ts'
import type { PluginOptions } from './options.ts'
import { announceRun, say, sayExcluded, showProgress } from './output.ts'
import { redactForAll, redactSuiteErrors } from './redact-suite-errors.ts'
import { checkNewRecordings } from './replay-check.ts'
import { modeOfRun, type RunMode } from './run-mode.ts'
import { adviseOnSetupFiles } from './setup-advice.ts'
import { failureReader, otherFailures, taskRecords, unfinishedEvals } from './task-records.ts'
import { tidy } from './tidy.ts'
import { settleTolerated } from './tolerated.ts'
import { watchInputs } from './watch.ts'

const AFTER_OPTIMIZE: RunMode = { mode: 'replay', isRerun: false, onlyReplays: false }

/** Runs in the main process. It configures the workers, keeps the budget and prints the summary. */
export class TracegateReporter implements Reporter {
  readonly #evals: EvalProjects
  readonly #vitest: Vitest
  readonly #options: PluginOptions
  readonly #coordinator: Coordinator
  readonly #optimize: OptimizeRequest | undefined
  readonly #noteInputs: ((modules: TestModule[]) => void) | undefined
  readonly #userMode: Mode | undefined = parseMode(process.env.TRACEGATE_MODE)
  #mode: Mode = 'replay'
  #redact: ((text: string) => string) | undefined
  #isFiltered = false
  #isCancelled = false
  /** Cancelled by the user, not by `--bail`. */
  #isInterrupted = false
  #stopProgress: (() => void) | undefined

  constructor(vitest: Vitest, options: PluginOptions) {
    this.#vitest = vitest
    this.#options = options
    this.#evals = evalProjectsOf(vitest)
    this.#optimize = optimizeRequest(vitest, this.#userMode, options.optimize)
    this.#noteInputs = vitest.config.watch ? watchInputs(vitest) : undefined
    this.#coordinator = new Coordinator(this.#evals.newLedger(this.#optimize?.budget))
    vitest.onClose(() => this.#coordinator.close())
  }

  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    const vitest = this.#vitest
    this.#isCancelled = false
    this.#isInterrupted = false
    if (vitest.config.mergeReports) return
    for (const file of undoInterruptedChanges(vitest.config.root)) {
      forgetModules(vitest, [resolve(vitest.config.root, file)])
      say(
        vitest,
        `Undid an interrupted --optimize of ${file}. Run --optimize again to continue. Finished model calls are reused.`,
      )
    }
    this.#coordinator.ledger = this.#evals.newLedger(this.#optimize?.budget)
    this.#stopProgress = showProgress(vitest, this.#coordinator.ledger)
    this.#isFiltered =
      Boolean(vitest.config.shard || excludedByFlag(vitest).length) ||
      Boolean(vitest.getGlobalTestNamePattern() ?? vitest.config.tagsFilter?.length) ||
      specifications.some(({ testLines, testIds }) => testLines?.length || testIds?.length)
    beforeEachResult(vitest, (ended) => {
      this.#stopProgress?.()
      return checkNewRecordings(vitest, this.#isInterrupted ? [] : ended)
    })
    let newSnapshots: string[] | undefined
    if (this.#optimize) {
      const { optimizeEvals } = await import('./optimize/session.ts')
      const selected = specifications.filter(({ project }) => this.#evals.projects.has(project))
      newSnapshots = await optimizeEvals({
        vitest,
        selected,
        options: this.#options,
        request: this.#optimize,
        coordinator: this.#coordinator,
      })
    }
    // After --optimize, the run shows what CI will see, and decides the exit code.
    const run = this.#optimize ? AFTER_OPTIMIZE : modeOfRun(vitest, this.#userMode)
    this.#mode = run.mode
    if (!run.isRerun) sayExcluded(vitest)
    this.#evals.send({ ...run, newSnapshots, address: this.#coordinator.address })
  }

  /**
   * Settles tolerated failures on cancellation, since `--bail` may kill a worker before its suites end.
   * Registered here because Vitest clears cancel listeners as a run starts.
   */
  onTestModuleStart(module: TestModule): void {
    if (!this.#evals.projects.has(module.project)) return
    this.#vitest.onCancel((reason) => {
      this.#isInterrupted ||= reason !== 'test-failure'
      this.#isCancelled = true
      for (const suite of module.children.allSuites()) settleTolerated(suite)
    })
  }

  onTestCaseResult(test: TestCase): void {
    if (this.#isCancelled && test.meta().tracegate?.tolerated) settleTolerated(test.parent)
  }

  onTestSuiteResult(suite: TestSuite): void {
    if (this.#evals.projects.has(suite.project)) settleTolerated(suite)
  }

  onTestModuleEnd(module: TestModule): void {
    const options = this.#evals.projects.get(module.project)
    if (!options) return
    settleTolerated(module)
    redactSuiteErrors(module, options)
    adviseOnSetupFiles(module, options)
  }

  async onTestRunEnd(
    all: readonly TestModule[],
    errors: readonly TestError[],
    reason: string,
  ): Promise<void> {
    const vitest = this.#vitest
    const modules = all.filter(({ project }) => this.#evals.projects.has(project))
    if (!modules.length) return
    this.#noteInputs?.(modules)

    const { root, mergeReports } = vitest.config
    const isOwnRun = !mergeReports && reason !== 'interrupted'
    const mayWrite = snapshotUpdate(vitest) === 'all' && (this.#mode === 'update' || this.#mode === 'record')
    const mayRemove = mayWrite && !this.#isFiltered && !this.#isCancelled && !errors.length
    const read = failureReader(root, (code) => this.#redacted(code))
    const tasks = taskRecords(modules, root, read)
    const mayList = reason !== 'interrupted' && !this.#isFiltered && !this.#isCancelled
    const hasIgnore = tasks.some(({ trials }) => trials.some(({ ignore }) => ignore))
    const run: RunRecord = {
      finishedAt: Date.now(),
      tasks,
      coverage:
        mayList && hasIgnore
          ? { hasEveryFile: await this.#evals.hasEveryFile(modules), left: unfinishedEvals(modules, root) }
          : undefined,
      otherFailures: otherFailures(modules, errors, root, read),
      unrecorded: modules.flatMap((module) =>
        (module.meta().tracegateUnrecorded ?? []).map((entry) => ({
          ...entry,
          file: displayPath(module.moduleId, root),
        })),
      ),
      spent: mergeReports ? undefined : this.#coordinator.ledger.spent,
      obsolete: isOwnRun ? await tidy(vitest, modules, mayRemove) : { files: [], removed: false },
    }
    await announceRun(vitest, run)
  }

  #redacted(text: string): string {
    this.#redact ??= redactForAll(this.#evals)
    return this.#redact(text)
  }
}
