import { afterAll, aroundEach, type RunnerTask, type TestContext } from 'vitest'
import { describeGate, type Gate, isMet } from '../../report/gate.ts'
import { EvalFailure } from '../../run/verdict.ts'
import { oneLine } from '../../util/text.ts'
import { skipFailed } from '../internals.ts'
import { redactErrors } from './redact-errors.ts'

const MAX_NOTE_LENGTH = 300

/** The tests whose task was checked and failed, each with how many of its errors say so. */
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
    failed.add(test)
    // Once the gate is out of reach a failure is a plain one, which `--bail` stops at.
    if (gate && isMet(gate, counted().filter(mayPass).length)) tolerate(context, 'minPassRate')
  })

  if (!gate) return
  afterAll(() => {
    const tests = counted()
    const passed = tests.filter(({ result }) => result?.state === 'pass').length
    if (!failed.size || isMet(gate, passed)) return
    const ran = tests.filter((test) => test.mode !== 'skip' || failed.has(test)).length
    const advice =
      ran < gate.tasks ? ' No failure is tolerated until enough tasks pass: run the whole eval.' : ''
    rethrow(new EvalFailure(`${describeGate(gate, passed, ran)}.${advice}`))
  })
}

function tolerate(context: TestContext, reason: 'fails' | 'minPassRate'): void {
  const { result, meta } = context.task
  if (!result?.errors || !meta.tracegate) return
  redactErrors(context.task)
  const { errors } = result
  const note = `Failed, and tolerated by "${reason}": ${oneLine(errors[0]?.message ?? '', MAX_NOTE_LENGTH)}`
  meta.tracegate.tolerated = reason
  meta.tracegateErrors = errors
  skipFailed(context.task, note)
}
