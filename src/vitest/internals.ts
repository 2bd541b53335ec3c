import type { ExpectStatic, RunnerTask, TestContext, TestError } from 'vitest'
import type { TestCase, TestModule, Vitest } from 'vitest/node'

// Every use of the parts of Vitest that it does not document, so check this file against each new version.
// Both the main process and the workers load it, so it imports only types.

type Test = TestContext['task']

// The main process

/** `all` under `-u` and the `u` key, `none` in CI, and otherwise `new`. */
export const snapshotUpdate = ({ snapshot }: Vitest): 'all' | 'new' | 'none' =>
  snapshot.options.updateSnapshot

/** Whether this run comes from the `u` key or an editor's button, as opposed to a `-u` that lasts all session. */
export function isUpdateRequested(vitest: Vitest): boolean {
  const { configOverride } = vitest as Vitest & { configOverride: { snapshotOptions?: object } }
  return configOverride.snapshotOptions !== undefined
}

/** The files that `--changed` or `related` selects tests by. Vitest also uses those that are added to this list. */
export async function changedFiles(vitest: Vitest): Promise<string[] | undefined> {
  const { config, vcs } = vitest as Vitest & {
    vcs: { findChangedFiles(options: { root: string; changedSince: string | boolean }): Promise<string[]> }
  }
  if (config.changed)
    config.related ??= await vcs.findChangedFiles({ root: config.root, changedSince: config.changed })
  return config.related
}

export function addToRerun({ watcher }: Vitest, file: string): void {
  watcher.changedTests.add(file)
}

/** In watch mode, this includes the files that the last run left out. */
export const allModules = ({ state }: Vitest): TestModule[] => state.getTestModules()

function taskOf({ id, project }: TestCase): RunnerTask | undefined {
  return project.vitest.state.idMap.get(id)
}

/** Annotates a test that has ended, unless it has an annotation of that type. */
export function annotateEnded(test: TestCase, type: string, message: string): void {
  const task = taskOf(test)
  if (task?.type === 'test' && !task.annotations.some((other) => other.type === type))
    task.annotations.push({ type, message })
}

/** Turns a skipped test into a failed one, before the run is reported. */
export function failSkipped(test: TestCase, errors: TestError[] | undefined): void {
  const task = taskOf(test)
  if (!task) return
  task.mode = 'run'
  task.result = { state: 'fail', duration: task.result?.duration, errors }
}

// Workers

/** Turns a test that has just failed into a skipped one. Call it in `aroundEach`. */
export function skipFailed({ result }: Test, note: string): void {
  if (result) Object.assign(result, { state: 'skip', note, errors: undefined })
}

/** Undoes `test.fails`, so that the test's failure counts. */
export function expectToPass(test: Test): void {
  Object.assign(test, { fails: false })
}

/** Forgets the soft failures of a running test. */
export function forgetFailures({ result }: RunnerTask): void {
  if (result) Object.assign(result, { state: 'run', errors: undefined })
}

/** Vitest numbers a test's snapshots in the order of the calls. This starts again from 1. */
export function restartSnapshots(expect: ExpectStatic, { id }: RunnerTask): void {
  expect.getState().snapshotState.clearTest(id)
}

/** A copy of a test for `createExpect`. Soft failures are written to the copy's `result`, and fail no test. */
export const detachedCopy = (test: Test): Test => ({ ...test, result: { state: 'run' } })

/** Whether a suite that is being collected asked to be sequential. Vitest 4 also accepts `sequential: true`. */
export function isSequential({ options = {} }: { options?: { concurrent?: boolean } }): boolean {
  return options.concurrent === false || ('sequential' in options && options.sequential === true)
}
