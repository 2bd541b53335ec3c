import type { TestContext } from 'vitest'
import { optionsOfTask } from '../../run/options.ts'
import type { Checks } from '../../run/verdict.ts'
import { digest } from '../../util/digest.ts'
import { isTracegateError } from '../../util/errors.ts'
import { toJson } from '../../util/json.ts'
import { plural } from '../../util/text.ts'
import type { CheckedEval, ResolvedTask } from './eval-options.ts'
import { scoreMessage } from './matchers/score.ts'
import { TestScope } from './test-scope.ts'

/** The body of one task's test: all its trials, and the verdict on them together. */
export async function runTrials(
  options: CheckedEval,
  task: ResolvedTask,
  context: TestContext,
): Promise<void> {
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
  const { assert, scorers = [] } = options
  let softErrors = 0
  const errors = (): { message: string }[] => context.task.result?.errors ?? []
  const checks: Checks = {
    threshold: task.threshold,
    passRate: options.passRate,
    describeScore: scoreMessage,
    assert(trace, state) {
      softErrors = errors().length
      return assert?.({
        trace,
        task,
        state,
        trial,
        // Vitest builds it on first use.
        get expect() {
          return context.expect
        },
      })
    },
    softFailure: () => errors()[softErrors],
    digest: () =>
      digest(JSON.stringify([String(assert), toJson(task), scorers.map(({ threshold }) => threshold)]), 8),
  }
  const { failure, record } = await scope.capture({ ...optionsOfTask(options, task), checks }, trial)
  Object.assign(record, { passed: !failure, failure: failure?.message })
  if (!isTracegateError(failure)) return failure
  scope.meta.error ??= { code: failure.code, message: failure.message }
  throw failure
}
