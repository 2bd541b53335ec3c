import type { TestError } from 'vitest'
import type { TestCase, TestSpecification, Vitest } from 'vitest/node'
import { plural } from '../../util/text.ts'
import { setField } from '../../util/thrown.ts'
import { failEnded } from '../internals.ts'
import { ONLY_REPLAYS } from '../protocol.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { say } from './output.ts'
import { borrowGlobalSetup, runQuietly, sameSelection, secondVitest } from './second-vitest.ts'
import { suiteErrors } from './suite-errors.ts'

const FAILS_ON_REPLAY = 'The new recording fails when it is replayed, as it would in CI.'

/** The snapshots that a test has just recorded. */
export const recordedBy = (test: TestCase): string[] =>
  (test.meta().tracegate?.trials ?? []).flatMap(({ source, file }) => (source === 'recorded' ? file : []))

const testsOf = (specifications: TestSpecification[]): TestCase[] =>
  specifications.flatMap(({ testModule }) => [...(testModule?.children.allTests() ?? [])])

/**
 * Replays the files that have new recordings as CI will, in fresh workers and with no model call. That notes their
 * volatile values. A test fails if its replay does not come to the verdict that its recording did.
 */
export async function checkNewRecordings(vitest: Vitest, specifications: TestSpecification[]): Promise<void> {
  const files = specifications.filter((own) => testsOf([own]).some((test) => recordedBy(test).length))
  if (!files.length) return
  const tests = testsOf(files).filter((test) => recordedBy(test).length)
  const newSnapshots = tests.flatMap(recordedBy)
  const inner = await secondVitest(vitest)
  if (!inner)
    return say(vitest, 'tracegate  the new recordings were not replayed, as that needs a config file.')
  try {
    say(vitest, `tracegate  replaying ${plural(newSnapshots.length, 'new recording')}, as CI will`)
    const replays = sameSelection(inner, vitest, files)
    borrowGlobalSetup(vitest, inner)
    evalProjectsOf(inner).send({
      mode: 'replay',
      isRerun: false,
      onlyReplays: true,
      address: '',
      newSnapshots,
    })
    await runQuietly(inner, replays)
    const byId = new Map(testsOf(replays).map((test) => [test.id, test]))
    for (const test of tests) {
      const replay = byId.get(test.id)
      const file = replays[files.findIndex(({ testModule }) => testModule === test.module)]
      const errors = replay?.meta().tracegate ? newErrors(test, replay) : whyNotRun(replay, file)
      if (errors.some(({ message }) => message === ONLY_REPLAYS))
        addNote(test, 'The new recording was not replayed, as its file calls a model outside any run')
      else if (errors.length) fail(test, errors)
    }
  } finally {
    await inner.close()
  }
}

/** The replay's errors, if it could not be checked or failed where the recording passed. */
function newErrors(test: TestCase, replay: TestCase): readonly TestError[] {
  const [before, after] = [test.meta().tracegate, replay.meta().tracegate]
  if (before?.error) return []
  const broke = after?.trials.find(({ passed }, index) => !passed && before?.trials[index]?.passed)
  const failsOnlyNow = replay.result().state === 'failed' && test.result().state !== 'failed'
  if (!after?.error && !broke && !failsOnlyNow) return []
  return replay.result().errors ?? replay.meta().tracegateErrors ?? [{ message: broke?.failure ?? '' }]
}

/** The errors that kept a test from its replay, as when a hook threw. */
function whyNotRun(replay: TestCase | undefined, file: TestSpecification | undefined): TestError[] {
  const module = file?.testModule
  const errors = [...(replay?.result().errors ?? []), ...(module ? suiteErrors(module) : [])]
  return errors.length ? errors : [{ message: 'The test did not run.' }]
}

function addNote(test: TestCase, note: string): void {
  const [trial] = test.meta().tracegate?.trials ?? []
  if (trial) trial.notes = [...(trial.notes ?? []), note]
}

function fail(test: TestCase, found: readonly TestError[]): void {
  const errors = found.map((error) => {
    const own = { ...error }
    if (!own.message.startsWith('The new recording'))
      setField(own, 'message', `${FAILS_ON_REPLAY}\n\n${own.message}`)
    return own
  })
  const meta = test.meta()
  failEnded(test, [...errors, ...(test.result().errors ?? [])])
  delete meta.tracegateErrors
  if (meta.tracegate)
    Object.assign(meta.tracegate, {
      tolerated: undefined,
      error: { code: 'stale', message: errors[0]?.message },
    })
}
