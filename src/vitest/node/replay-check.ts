import type { TestError } from 'vitest'
import type { TestCase, TestSpecification, Vitest } from 'vitest/node'
import { plural } from '../../util/text.ts'
import { setField } from '../../util/thrown.ts'
import { failEnded } from '../internals.ts'
import { ONLY_REPLAYS } from '../protocol.ts'
import { evalProjectsOf, REPLAY } from './eval-projects.ts'
import { say } from './output.ts'
import { borrowGlobalSetup, runQuietly, sameSelection, secondVitest } from './second-vitest.ts'
import { recordedBy, suiteErrors, testsIn } from './tests.ts'

const FAILS_ON_REPLAY = 'The new recording fails when it is replayed, as it would in CI.'

const testsOf = (specifications: TestSpecification[]): TestCase[] =>
  specifications.flatMap(({ testModule }) => testsIn(testModule))

/**
 * Replays new recordings as CI will, in fresh workers and with no model call. The replay also notes volatile values.
 * A test fails if its replay has a new error, or fails where its recording passed.
 */
export async function checkNewRecordings(vitest: Vitest, specifications: TestSpecification[]): Promise<void> {
  const files = specifications.filter((own) => testsOf([own]).some((test) => recordedBy(test).length))
  if (!files.length) return
  const tests = testsOf(files).filter((test) => recordedBy(test).length)
  const newSnapshots = tests.flatMap(recordedBy)
  const inner = await secondVitest(vitest)
  if (!inner)
    return say(vitest, 'tracegate  the new recordings were not replayed, because Vitest has no config file.')
  try {
    say(vitest, `tracegate  replaying ${plural(newSnapshots.length, 'new recording')}, as CI will`)
    const replays = sameSelection(inner, vitest, files)
    borrowGlobalSetup(vitest, inner)
    evalProjectsOf(inner).send({ ...REPLAY, newSnapshots })
    await runQuietly(inner, replays)
    const byId = new Map(testsOf(replays).map((test) => [test.id, test]))
    for (const test of tests) {
      const replay = byId.get(test.id)
      const file = replays[files.findIndex(({ testModule }) => testModule === test.module)]
      const errors = replay?.meta().tracegate ? newErrors(test, replay) : whyNotRun(replay, file)
      if (errors.some(({ message }) => message === ONLY_REPLAYS))
        addNote(test, 'The new recording was not replayed, because its file calls a model outside any run')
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

/** The errors that stopped a test from replaying, such as a hook's. */
function whyNotRun(replay: TestCase | undefined, file: TestSpecification | undefined): TestError[] {
  const errors = [...(replay?.result().errors ?? []), ...suiteErrors(file?.testModule)]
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
