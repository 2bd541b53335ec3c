import type { TestContext } from 'vitest'
import type { Trace } from '../../analysis/types.ts'
import { DEFAULT_TIMEOUT } from '../../run/capture.ts'
import type { CaptureOptions } from '../../run/options.ts'
import { within } from '../../util/deadline.ts'
import { isTracegateError, messageOf, TracegateError } from '../../util/errors.ts'
import { plural } from '../../util/text.ts'
import type { CheckedEval, ResolvedTask } from './eval-options.ts'
import { EvalFailure, endingFailure } from './failure.ts'
import { scoreMessage } from './matchers/score.ts'
import { TestScope } from './test-scope.ts'

/** The body of one task's test: all its trials, and the verdict on them together. */
export async function runTask(options: CheckedEval, task: ResolvedTask, context: TestContext): Promise<void> {
  const { trials = 1, passRate = 1 } = options
  const scope = new TestScope(context)
  scope.meta.threshold = task.threshold
  const results = await Promise.allSettled(
    Array.from({ length: trials }, (_, index) => runTrial(options, task, index + 1, scope, context)),
  )
  scope.close()
  scope.meta.trials.sort((a, b) => (a.trial ?? 0) - (b.trial ?? 0))
  const subject = context.task.meta.tracegateSubject
  if (subject) Object.assign(subject, { holdout: task.holdout, trials })

  const failures = results.flatMap((result, index) => {
    // An outage or a stale recording is no failed trial: no pass rate may excuse it.
    if (result.status === 'rejected') throw result.reason
    return result.value ? [{ trial: index + 1, error: result.value }] : []
  })
  const passes = trials - failures.length
  const [first] = failures
  if (!first || passes >= passRate * trials - 1e-9) return
  if (trials > 1) {
    const tally = `${passes} of ${plural(trials, 'trial')} passed, and passRate is ${passRate}. Trial ${first.trial}:`
    first.error.message = `${tally}\n\n${first.error.message}`
  }
  throw first.error
}

/** Returns why the trial failed, if it did. Throws if it could not be judged. */
async function runTrial(
  options: CheckedEval,
  task: ResolvedTask,
  trial: number,
  scope: TestScope,
  context: TestContext,
): Promise<Error | undefined> {
  const { trace, state, thrown, record } = await scope.capture(captureOptions(options, task), trial)
  try {
    const ending = thrown ?? endingFailure(trace, options.allowStatus)
    if (ending) throw ending
    const asserting = options.assert?.({
      trace,
      task,
      state,
      trial,
      // Vitest builds it on first use.
      get expect() {
        return context.expect
      },
    })
    const returned = await inTime(asserting, options, scope)
    if (returned === false || returned === null) throw new EvalFailure(`"assert" returned ${returned}.`)
    checkThresholds(trace, options, task)
    record.passed = true
    return undefined
  } catch (caught) {
    const error = scope.redactor.error(caught instanceof Error ? caught : new EvalFailure(messageOf(caught)))
    record.failure = error.message
    if (!isTracegateError(error)) return error
    scope.meta.error ??= { code: error.code, message: error.message }
    throw error
  }
}

function inTime(
  asserting: unknown,
  { timeout: ms = DEFAULT_TIMEOUT }: CheckedEval,
  scope: TestScope,
): unknown {
  if (!(asserting instanceof Promise)) return asserting
  const error = (): Error => new TracegateError('timeout', `"assert" timed out after ${ms} ms.`)
  return within({ ms, error, parent: scope.context.cancellation }, () => asserting)
}

function captureOptions(options: CheckedEval, task: ResolvedTask): CaptureOptions<unknown> {
  const { vars } = options
  const { input, expected, user = options.user, faults = options.faults } = task
  return {
    ...options,
    input,
    expected,
    user,
    faults,
    vars: (volatile) => ({ ...(typeof vars === 'function' ? vars(volatile) : vars), ...task.vars }),
  }
}

function checkThresholds(trace: Trace, { scorers = [] }: CheckedEval, { threshold }: ResolvedTask): void {
  const { score, scores } = trace.analysis
  if (threshold !== undefined && score < threshold)
    throw new EvalFailure(scoreMessage(trace, `of at least ${threshold}`))
  for (const { name, threshold: lowest } of scorers) {
    if (lowest === undefined || (scores[name] ?? 0) >= lowest) continue
    throw new EvalFailure(
      `Expected the scorer "${name}" to give at least ${lowest}, and it gave ${scores[name]}.`,
    )
  }
}
