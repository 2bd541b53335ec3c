import { AsyncLocalStorage } from 'node:async_hooks'
import type { TestContext } from 'vitest'
import type { Input } from '../../agent/input.ts'
import type { TrialRecord } from '../../report/run/record.ts'
import { type AnyCapture, type CaptureOptions, checkedCaptureOptions } from '../../run/options.ts'
import { missedCheck, THRESHOLD_RULES, type Threshold, type TraceWithState } from '../../run/standalone.ts'
import type { TaskRun } from '../../run/task.ts'
import { isTracegateError, TracegateError } from '../../util/errors.ts'
import { thrownText } from '../../util/thrown.ts'
import { expectToPass } from '../internals.ts'
import { isAbout, noteFailures, type Thrown } from './blame.ts'
import { callSite } from './failure.ts'
import { adviseConfirm } from './flaky.ts'
import { scoreMessage } from './matchers/score.ts'
import { redactErrors } from './redact-errors.ts'
import { workerSettings } from './settings.ts'
import { TestScope } from './test-scope.ts'
import { tolerateIfFlaky } from './tolerance.ts'

interface PlainTest {
  context: TestContext
  scope?: TestScope
  captures: Promise<unknown>[]
  captured: (TaskRun & { record: TrialRecord; number: number })[]
  /** These fail the test even if its code catches them. */
  failures: Error[]
}

const plainTests = new AsyncLocalStorage<PlainTest>()

/** Wraps a test that `defineEval` did not make, so that `captureTrace` knows which test it is in. */
export async function aroundPlainTest(runTest: () => Promise<void>, context: TestContext): Promise<void> {
  const test: PlainTest = { context, captures: [], captured: [], failures: [] }
  await plainTests.run(test, runTest)
  const { result } = context.task
  if (result?.state === 'fail') test.scope?.environment.cancellation.cancel(new Error('The test has ended.'))
  await Promise.allSettled(test.captures)
  test.scope?.close()

  // The report tells a test's errors apart by their messages, and a thrown object may have none.
  for (const error of result?.errors ?? []) error.message ??= thrownText({ ...error })
  redactErrors(context.task)
  // `test.fails` expects the agent to fail. A stale recording or an outage must not count as that.
  if (test.failures.some((error) => isTracegateError(error))) expectToPass(context.task)
  let failure = result?.state === 'fail' ? result.errors?.at(-1) : test.failures[0]
  if (!isTracegateError(failure)) {
    const failures = failure ? [failure, ...(result?.errors ?? [])] : []
    const lost = test.captured.map(({ conclude }) =>
      conclude(
        failures.map((error) => ({
          message: thrownText(error),
          actual: Reflect.get(error, 'actual'),
          isAboutTrace:
            test.failures.map(thrownText).includes(thrownText(error)) ||
            test.captured.some((other) => isAbout(other.trace, error)),
        })),
      ),
    )
    failure ??= lost.find(Boolean)
  }
  shareOut(failure ? (result?.state === 'fail' && result.errors) || [failure] : [], test.captured)
  if (test.scope) adviseConfirm(test.scope.meta, failure)
  // With several errors, some may be a hook's.
  if (result?.state === 'fail' && result.errors?.length === 1) tolerateIfFlaky(context)
  else if (failure && result?.state !== 'fail') throw failure
}

/** Gives each capture its own failures, plus those that cannot be traced to one capture. */
function shareOut(failures: Thrown[], captured: PlainTest['captured']): void {
  const isOwn = ({ trace, failure }: PlainTest['captured'][number], error: Thrown): boolean =>
    isAbout(trace, error) || error.message === failure?.message
  for (const capture of captured) {
    const own = failures.filter(
      (error) => isOwn(capture, error) || !captured.some((other) => isOwn(other, error)),
    )
    // A test throws only its first failure.
    noteFailures(capture.record, capture.trace, own.length || !capture.failure ? own : [capture.failure])
    if (captured.length > 1) capture.record.capture = capture.number
  }
}

/** Runs an agent on one task and returns its analyzed trace. The run is recorded once, and replayed after that. */
export async function captureTrace<State = undefined, Said extends Input = string, Value = unknown>(
  options: CaptureOptions<State, Said, Value> & Threshold,
): Promise<TraceWithState<State, Value>> {
  const atCallSite = callSite(captureTrace)
  const settings = workerSettings()
  const checked = checkedCaptureOptions(options as AnyCapture, settings, THRESHOLD_RULES)
  const checks = { threshold: options.threshold ?? settings.threshold, describeScore: scoreMessage }
  const test = plainTests.getStore()
  if (!test) {
    const advice = 'Call it in a plain test(), not in beforeAll, defineEval or at the top of the file.'
    throw atCallSite(new TracegateError('config', `captureTrace was called outside a test. ${advice}`))
  }
  test.scope ??= new TestScope(test.context)
  const { redactor, meta } = test.scope
  meta.threshold ??= checks.threshold

  const number = test.captures.length + 1
  const capturing = test.scope.capture(checked).then(
    async (captured) => {
      const { trace, state, thrown } = captured
      const failure = captured.failure ?? (await missedCheck(trace, checked, checks, redactor))
      test.captured.push({ ...captured, failure, number })
      if (failure) test.failures.push(atCallSite(failure))
      if (thrown) throw captured.failure ? thrown : atCallSite(thrown)
      return { ...captured.revealed(), state } as TraceWithState<State, Value>
    },
    (error) => {
      if (isTracegateError(error)) test.failures.push(error)
      throw atCallSite(error)
    },
  )
  test.captures.push(capturing)
  return capturing
}
