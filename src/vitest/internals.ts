import type {
  ExpectStatic,
  MockInstance,
  RunnerTask,
  SuiteCollector,
  TestAttachment,
  TestContext,
  TestError,
  TestRunner,
  VitestUtils,
} from 'vitest'
import type { CliOptions, TestCase, TestModule, TestProject, TestSpecification, Vitest } from 'vitest/node'

// Every use of the parts of Vitest that it does not document, so check this file against each new version.
// Both the main process and the workers load it, so it imports only types.

type Test = TestContext['task'] & { onFinished?: ((context: TestContext) => unknown)[] }

// The main process

/** `all` under `-u` and the `u` key, `none` in CI, and otherwise `new`. */
export const snapshotUpdate = ({ snapshot }: Vitest): 'all' | 'new' | 'none' =>
  snapshot.options.updateSnapshot

/** Whether this run comes from the `u` key or an editor's button, as opposed to a `-u` that lasts all session. */
export function isUpdateRequested(vitest: Vitest): boolean {
  const { configOverride } = vitest as Vitest & { configOverride: { snapshotOptions?: object } }
  return configOverride.snapshotOptions !== undefined
}

/** The patterns of `--exclude`, which Vitest does not pass on to projects. */
export const excludedByFlag = ({ config }: Vitest): string[] => config.cliExclude ?? []

/** The options of the command line. Vitest keeps them elsewhere from version 5. */
export const flagsOf = (vitest: Vitest): CliOptions =>
  Reflect.get(vitest.config, 'cliOptions') ?? Reflect.get(vitest, '_cliOptions') ?? {}

/** The option that gives a second Vitest the `--exclude` of this one. */
export const sameExcludeFlag = (vitest: Vitest): object => ({ cliExclude: excludedByFlag(vitest) })

/** The files that `--changed` or `related` selects tests by. Files pushed to this list select tests too. */
export async function changedFiles(vitest: Vitest): Promise<string[] | undefined> {
  const { config, vcs } = vitest as Vitest & {
    vcs: { findChangedFiles(options: { root: string; changedSince: string | boolean }): Promise<string[]> }
  }
  if (config.changed)
    config.related ??= await vcs.findChangedFiles({ root: config.root, changedSince: config.changed })
  return config.related
}

/** Vitest's error where `allowOnly` is off. It leaves no other sign of which test or suite was marked. */
export const ONLY_ERROR = 'Unexpected .only modifier'

export function addToRerun({ watcher }: Vitest, file: string): void {
  watcher.changedTests.add(file)
}

/** In watch mode, this includes the files that the last run left out. */
export const allModules = ({ state }: Vitest): TestModule[] => state.getTestModules()

/** The errors that were thrown outside any test. Editing one changes what the reporters print. */
export const unhandledErrors = ({ state }: Vitest): unknown[] => state.getUnhandledErrors()

function taskOf({ id, project }: TestCase): RunnerTask | undefined {
  return project.vitest.state.idMap.get(id)
}

/** Annotates a test that has ended, unless it has an annotation of that type. */
export function annotateEnded(test: TestCase, type: string, message: string): void {
  const task = taskOf(test)
  if (task?.type === 'test' && !task.annotations.some((other) => other.type === type))
    task.annotations.push({ type, message })
}

/** Fails a test that has ended, and its suites, before the run is reported. */
export function failEnded(test: TestCase, errors: readonly TestError[] | undefined): void {
  const task = taskOf(test)
  if (!task) return
  task.mode = 'run'
  task.result = { state: 'fail', duration: task.result?.duration, errors: errors && [...errors] }
  for (let suite = task.suite; suite; suite = suite.suite) suite.result = { ...suite.result, state: 'fail' }
  task.file.result = { ...task.file.result, state: 'fail' }
}

type RunEnd = (specifications: TestSpecification[], ...rest: unknown[]) => Promise<void>
const wrappedRuns = new WeakSet<object>()

/**
 * Calls `work` when a run's workers have ended, and before its result and exit code are settled.
 * A reporter's `onTestRunEnd` would not do, as all reporters get that at once.
 */
export function beforeEachResult(
  vitest: Vitest,
  work: (specifications: TestSpecification[]) => Promise<void>,
): void {
  const run = Reflect.get(vitest, '_testRun') as { end: RunEnd }
  if (wrappedRuns.has(run)) return
  wrappedRuns.add(run)
  const end = run.end.bind(run)
  run.end = (specifications, ...rest) => work(specifications).then(() => end(specifications, ...rest))
}

export function copyProvided(from: TestProject, to: TestProject): void {
  for (const entry of Object.entries(from.getProvidedContext())) to.provide(...(entry as [never, never]))
}

/** Makes `project` use the global setup of `owner`, which Vitest runs once, in place of its own. */
export function shareGlobalSetup(owner: TestProject, project: TestProject): void {
  Reflect.set(project, '_initializeGlobalSetup', async () => {
    await Reflect.get(owner, '_initializeGlobalSetup').call(owner)
    copyProvided(owner, project)
  })
}

export const nameSeparator = ({ version }: Vitest): string => (version.startsWith('4.') ? ' ' : ' > ')

type Parse = (specifications: TestSpecification[], ...rest: unknown[]) => Promise<TestModule[]>

/**
 * Editors, and `vitest list` from version 5, find tests by parsing a file for calls of `test`, which misses every
 * task. This loads the files of the projects that `isWanted` picks instead, after a call of `prepare`.
 */
export function collectByRunning(
  vitest: Vitest,
  isWanted: (project: TestProject) => boolean,
  prepare: () => void,
): void {
  const method = 'parseSpecifications' in vitest ? 'parseSpecifications' : 'experimental_parseSpecifications'
  if (Object.hasOwn(vitest, method)) return
  const parse: Parse = Reflect.get(vitest, method).bind(vitest)
  const collect: Parse = async (specifications, ...rest) => {
    const wanted = specifications.filter(({ project }) => isWanted(project))
    if (wanted.length) {
      await vitest.waitForTestRunEnd()
      prepare()
      await vitest.collectTests(wanted)
    }
    await parse(
      specifications.filter((own) => !wanted.includes(own)),
      ...rest,
    )
    return specifications.flatMap(({ testModule }) => testModule ?? [])
  }
  Reflect.set(vitest, method, collect)
}

// Workers

/** Sets the location of the last declared test or suite. Vitest cannot find it when tracegate calls `test`. */
export function locateLast({ tasks }: SuiteCollector, location: RunnerTask['location']): void {
  const last = tasks.at(-1)
  Object.assign((last?.type === 'collector' ? last.suite : last) ?? {}, { location })
}

/** `context.annotate` for `aroundEach`. Vitest refuses it once the test has a result. */
export function annotateAfterBody(
  { task, annotate }: TestContext,
  message: string,
  type: string,
  attachment: TestAttachment,
): Promise<unknown> {
  const { result } = task
  Object.assign(task, { result: undefined })
  const annotating = annotate(message, type, attachment)
  Object.assign(task, { result })
  return annotating
}

/** Turns a test that has just failed into a skipped one. Call it in `aroundEach`. */
export function skipFailed({ result }: Test, note: string): void {
  if (result) Object.assign(result, { state: 'skip', note, errors: undefined })
}

/** Undoes `test.fails`, so that the test's failure counts. */
export function expectToPass(test: Test): void {
  Object.assign(test, { fails: false })
}

/** Fails a running test, and lets it go on, as `expect.soft` does. */
export function addFailures({ result }: Test, errors: TestError[]): void {
  if (result && errors.length)
    Object.assign(result, { state: 'fail', errors: [...(result.errors ?? []), ...errors] })
}

/** Vitest numbers a test's snapshots in the order of the calls. This starts again from 1. */
export function restartSnapshots(expect: ExpectStatic, { id }: RunnerTask): void {
  expect.getState().snapshotState.clearTest(id)
}

/** A copy of a test for `createExpect`. Its soft failures are added to `errors`, and fail no test. */
export function detachedCopy(test: Test, errors: TestError[], name = test.name): Test {
  return { ...test, name, result: { state: 'run', errors }, promises: undefined, onFinished: undefined }
}

/** Awaits a `detachedCopy`'s pending async assertions, as Vitest does when a test ends. */
export function awaitAssertions(copy: Test): Promise<void> | undefined {
  const checks = copy.onFinished?.splice(0)
  if (!checks?.length) return undefined
  return Promise.all(copy.promises ?? []).then(async () => {
    for (const check of checks) await check(copy.context)
  })
}

/** Throws if `expect.assertions` or `expect.hasAssertions` is not met. */
export function checkCount(expect: ExpectStatic): void {
  const { assertionCalls, expectedAssertionsNumber: wanted, ...state } = expect.getState()
  if (typeof wanted === 'number' && assertionCalls !== wanted)
    throw state.expectedAssertionsNumberErrorGen?.()
  if (state.isExpectingAssertions && !assertionCalls) throw state.isExpectingAssertionsError
}

// These two write to the state itself, since `setState` copies all of it, and they run for every trial.
export function restartCount(expect: ExpectStatic): void {
  Object.assign(expect.getState(), {
    assertionCalls: 0,
    expectedAssertionsNumber: null,
    isExpectingAssertions: false,
  })
}

/** Counts the assertions of `from` as a test's. Vitest reads the count of `context.expect` once that has been used. */
export function addToCount(context: TestContext, usual: ExpectStatic, from: ExpectStatic): void {
  const to = Reflect.get(context, '_local') ? context.expect : usual
  to.getState().assertionCalls += from.getState().assertionCalls
}

const RESETS = [
  'clearAllMocks',
  'resetAllMocks',
  'restoreAllMocks',
  'unstubAllEnvs',
  'unstubAllGlobals',
] as const

/** Hands each call of these methods to `request`. Vitest calls them too, for `clearMocks` and the like. */
export function interceptResets(vi: VitestUtils, request: (name: string, reset: () => void) => void): void {
  for (const name of RESETS) {
    const reset = vi[name]
    vi[name] = () => {
      request(name, reset)
      return vi
    }
  }
}

interface SpyListener {
  /** Called each time that `vi.fn` or `vi.spyOn` gives a spy. A method that is spied on twice has one spy. */
  onSpy(spy: object): void
  onReset(spy: object, name: string, reset: () => void): void
}

export function interceptSpies(vi: VitestUtils, { onSpy, onReset }: SpyListener): void {
  const wrapped = new WeakSet<object>()
  function watch(spy: MockInstance): MockInstance {
    onSpy(spy)
    for (const name of wrapped.has(spy) ? [] : (['mockClear', 'mockReset', 'mockRestore'] as const)) {
      const reset = spy[name].bind(spy)
      spy[name] = () => {
        onReset(spy, name, reset)
        return spy
      }
    }
    wrapped.add(spy)
    return spy
  }
  for (const name of ['fn', 'spyOn'] as const)
    Reflect.set(vi, name, new Proxy(vi[name], { apply: (...call) => watch(Reflect.apply(...call)) }))
}

/** Wraps the function of each test, without its hooks. */
export function aroundBodies(
  Runner: typeof TestRunner,
  around: (test: Test, body: () => unknown) => Promise<void>,
): void {
  Object.assign(Runner.prototype, { runTask: (test: Test) => around(test, Runner.getTestFn(test)) })
}

/** Before each later file of this worker, calls `reset` and forgets the project's modules and their mocks. */
export function betweenFiles(Runner: typeof TestRunner, reset: () => void): void {
  Object.assign(Runner.prototype, {
    onBeforeCollect() {
      reset()
      Reflect.get(globalThis, '__vitest_mocker__')?.reset()
      // `vi.resetModules` would keep the mocked ones.
      const { evaluatedModules } = Reflect.get(globalThis, '__vitest_worker__')
      for (const node of evaluatedModules.idToModuleMap.values()) {
        Object.assign(node, { promise: undefined, exports: undefined, evaluated: false })
        if (node.meta?.mockedModule) node.meta = undefined
      }
    },
  })
}

/** Whether a suite that is being collected asked to be sequential. Vitest 4 also accepts `sequential: true`. */
export function isSequential({ options = {} }: { options?: { concurrent?: boolean } }): boolean {
  return options.concurrent === false || ('sequential' in options && options.sequential === true)
}
