import type { TestContext, TestError } from 'vitest'
import type { PassedTask } from '../../mutate/recheck.ts'
import { type Gate, passesNeeded } from '../../report/gate.ts'
import { withExpectedInScorers } from '../../run/default-judge.ts'
import { optionsOfTask } from '../../run/options.ts'
import { type Checks, EvalFailure } from '../../run/verdict.ts'
import { redactError } from '../../trace/redact-error.ts'
import { isTracegateError, messageOf } from '../../util/errors.ts'
import { plural } from '../../util/text.ts'
import { setField } from '../../util/thrown.ts'
import { addFailures } from '../internals.ts'
import { asReported } from './as-reported.ts'
import { isAbout, noteFailures } from './blame.ts'
import type { CheckedEval, ResolvedTask } from './eval-options.ts'
import { adviseConfirm } from './flaky.ts'
import { scoreMessage } from './matchers/score.ts'
import { workerSettings } from './settings.ts'
import { TestScope } from './test-scope.ts'
import { checkedFailures } from './tolerance.ts'
import { TrialScope } from './trial-scope.ts'
import { inheritedStem, type VariantsOfTask } from './variant-stems.ts'

export interface TaskTest {
  options: CheckedEval
  task: ResolvedTask
  gate: Gate | undefined
  concurrent: boolean
  group: VariantsOfTask
  /** Points an error at the eval's definition. */
  atCallSite(error: Error): Error
}

export type PassedTrial = PassedTask & { trial: number }

interface Trial {
  /** Counted from 1. */
  trial: number
  soft: TestError[]
  failure?: Error
  run?: PassedTrial
}

/** The body of one task's test: all its trials, and the verdict on them together. Returns those that passed. */
export async function runTrials(
  { options, task, gate, concurrent, group, atCallSite }: TaskTest,
  context: TestContext,
): Promise<PassedTrial[]> {
  const { trials: count = 1, passRate = 1, variant } = options
  const scope = new TestScope(context)
  Object.assign(scope.meta, {
    threshold: task.threshold,
    trialCount: count > 1 ? count : undefined,
    passRate: options.passRate,
    fails: task.fails || undefined,
    gate,
    variant: variant && { name: variant.shown, isBaseline: variant.isBaseline },
  })
  const trials = Array.from({ length: count }, (_, index): Trial => ({ trial: index + 1, soft: [] }))
  function run(own: Trial): Promise<void> {
    const trial = new TrialScope(context, own.trial, own.soft)
    return trial
      .run(() => runTrial(options, task, own, scope))
      .catch((error) => {
        const message = scope.redactor.text(messageOf(error))
        if (count > 1) scope.meta.errorsByTrial = { ...scope.meta.errorsByTrial, [own.trial]: message }
        throw error
      })
      .finally(() => addFailures(context.task, own.soft))
  }
  const results: PromiseSettledResult<void>[] = []
  try {
    scope.stem = await inheritedStem(group, options, context.task, scope)
    for (const batch of concurrent ? [trials] : trials.map((trial) => [trial]))
      results.push(...(await Promise.allSettled(batch.map(run))))
  } finally {
    scope.close()
  }
  scope.meta.trials.sort((a, b) => (a.trial ?? 0) - (b.trial ?? 0))
  const description = context.task.meta.tracegateDescription
  if (description) Object.assign(description, { holdout: task.holdout, trials: count })

  const rejected = results.find((result) => result.status === 'rejected')
  const failed = trials.filter(({ failure, soft }) => failure || soft.length)
  const soft = failed.flatMap((trial) => trial.soft)
  const passes = count - failed.length
  const isEnough = passes >= passesNeeded(passRate, count)
  const { failure, trial } = (!isEnough && !rejected && failed.find((own) => own.failure)) || {}
  if (count > 1 && failed.length)
    context.task.meta.tracegateTrialErrors = Object.fromEntries(
      failed.map((own) => {
        const unthrown =
          own.failure && own.failure !== failure ? asReported(atCallSite(own.failure), context.task) : []
        return [own.trial, [...unthrown, ...own.soft]]
      }),
    )
  // An outage or a stale recording fails the test, whatever the pass rate.
  if (rejected) throw rejected.reason
  // A soft failure has already failed the test, whatever the pass rate.
  if (isEnough && !soft.length) {
    // A `fails: true` task may pass under a variant other than the baseline, or under the optimizer.
    if (task.fails && variant?.isBaseline !== false && !workerSettings().experiment)
      throw new EvalFailure('This task has "fails: true", but now passes. Remove "fails".')
    return trials.flatMap(({ run, failure }) => (run && !failure ? run : []))
  }

  if (failure && count > 1) {
    const tally = `${passes} of ${plural(count, 'trial')} passed, and passRate is ${passRate}. Trial ${trial}:`
    setField(failure, 'message', `${tally}\n\n${failure.message}`)
  }
  adviseConfirm(scope.meta, failure ?? soft[0])
  const thrown = failure instanceof AggregateError ? failure.errors.length : Number(Boolean(failure))
  if (!scope.meta.error) checkedFailures.set(context.task, soft.length + thrown)
  if (failure) throw failure
  return []
}

/** Notes in `own` why the trial failed, if it did. Throws if it could not be judged. */
async function runTrial(
  options: CheckedEval,
  task: ResolvedTask,
  own: Trial,
  scope: TestScope,
): Promise<void> {
  const { assert } = options
  const { trial, soft } = own
  const checks: Checks = {
    threshold: task.threshold,
    passRate: options.passRate,
    describeScore: scoreMessage,
    assert: (trace, state) => TrialScope.check((expect) => assert?.({ trace, task, state, trial, expect })),
    softFailures: () => soft,
    ignoresTask: ignoresTask(assert),
    isAbout,
  }
  const ofTask = { ...optionsOfTask(options, task), checks, needsJudge: options.needsOfJudge.get(task.name) }
  const captured = await scope.capture(ofTask, trial, options.ignore)
  const { failure, record, trace, state, options: settled } = captured
  const expected = scope.redactor.value(task.expected)
  const forMutants = settled.hidesExpected ? withExpectedInScorers({ ...settled, expected }) : settled
  own.failure = failure
  own.run = {
    trial,
    trace: workerSettings().mutation ? captured.withCurrentValues() : trace,
    state,
    options: forMutants,
    redactor: scope.redactor,
  }
  noteFailures(record, trace, [
    ...(failure ? [failure] : []),
    ...soft.map((error) => redactError(error, scope.redactor)),
  ])
  for (const error of [failure, ...soft])
    if (isTracegateError(error))
      scope.meta.error ??= { code: error.code, message: scope.redactor.text(error.message) }
  if (isTracegateError(failure)) throw failure
}

/** True if `assert` takes its context apart and leaves the task out, as `({ trace }) => …` does. */
function ignoresTask(assert: CheckedEval['assert']): boolean {
  const [, fields] = /^[\w\s$]*\(\s*\{([\w\s$,:]*)\}\s*\)/.exec(String(assert)) ?? []
  return fields !== undefined && !/\btask\b/.test(fields)
}
