import { afterAll, aroundEach, type RunnerTask, type TestContext } from 'vitest'
import { formatFlakiness } from '../../report/flaky.ts'
import { describeGate, type Gate, isMet, withoutFlaky } from '../../report/gate.ts'
import type { TaskMeta } from '../../report/run/record.ts'
import { EvalFailure } from '../../run/verdict.ts'
import { oneLine } from '../../util/text.ts'
import { skipFailed } from '../internals.ts'
import { flakinessOf } from './flaky.ts'
import { redactErrors } from './redact-errors.ts'

const MAX_NOTE_LENGTH = 300

/** The tests whose task failed its checks, with the number of errors that those checks produced. */
export const checkedFailures = new WeakMap<RunnerTask, number>()

/**
 * Marks tolerated failures as skipped, with a note: Vitest has no such state, and a pass would hide them.
 * Call it in an eval's suite. `node/tolerated.ts` fails them again if the gate is not met.
 */
export function tolerateFailures(
  testsOf: () => RunnerTask[],
  gate: Gate | undefined,
  rethrow: (error: unknown) => never,
): void {
  const failed = new Set<RunnerTask>()
  const counted = (): RunnerTask[] => testsOf().filter(({ meta }) => !meta.tracegateFails)
  const mayPass = (test: RunnerTask): boolean => test.mode !== 'skip' && !failed.has(test)

  aroundEach(async (runTest, context) => {
    const { task: test } = context
    checkedFailures.delete(test)
    failed.delete(test)
    await runTest()
    // Any further error is a hook's, or another test's.
    if (checkedFailures.get(test) !== (test.result?.errors?.length ?? 0)) return
    if (test.meta.tracegateFails) return tolerate(context, 'fails')
    if (tolerateIfFlaky(context)) return
    failed.add(test)
    // Once the gate cannot be met, leave the test failed, so that `--bail` stops at it.
    if (gate && isMet(gate, counted().filter(mayPass).length)) tolerate(context, 'minPassRate')
  })

  if (!gate) return
  afterAll(() => {
    const tests = counted().filter(({ meta }) => meta.tracegate?.tolerated !== 'flaky')
    const left = withoutFlaky(gate, counted().length - tests.length)
    const passed = tests.filter(({ result }) => result?.state === 'pass').length
    if (!failed.size || isMet(left, passed)) return
    const ran = tests.filter((test) => test.mode !== 'skip' || failed.has(test)).length
    const advice =
      ran < left.tasks ? ' No failure is tolerated until enough tasks pass: run the whole eval.' : ''
    rethrow(new EvalFailure(`${describeGate(left, passed, ran)}.${advice}`))
  })
}

export function tolerateIfFlaky(context: TestContext): boolean {
  const { tracegate: meta } = context.task.meta
  const flakiness = meta && flakinessOf(meta)
  if (flakiness) tolerate(context, 'flaky', `Flaky (${formatFlakiness(flakiness)}), and failed when recorded`)
  return Boolean(flakiness)
}

function tolerate(
  context: TestContext,
  reason: NonNullable<TaskMeta['tolerated']>,
  lead = `Failed, and tolerated by "${reason}"`,
): void {
  const { result, meta } = context.task
  if (!result?.errors || !meta.tracegate) return
  redactErrors(context.task)
  const { errors } = result
  const note = `${lead}: ${oneLine(errors[0]?.message ?? '', MAX_NOTE_LENGTH)}`
  meta.tracegate.tolerated = reason
  meta.tracegateErrors = errors
  skipFailed(context.task, note)
}
