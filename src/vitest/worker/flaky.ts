import type { TestError } from 'vitest'
import { CONFIRM_ADVICE, markOf } from '../../report/flaky.ts'
import type { TaskMeta } from '../../report/run/record.ts'
import type { Flakiness } from '../../trace/events.ts'
import { setField } from '../../util/thrown.ts'
import { workerSettings } from './settings.ts'

/** The flakiness that `tracegate confirm` stored, if the test fails the same way as it did then. */
export function flakinessOf({ trials, error }: TaskMeta): Flakiness | undefined {
  const { experiment, mutation } = workerSettings()
  const hasFailed = trials.some(({ passed }) => !passed)
  return hasFailed && !error && !experiment && !mutation ? markOf(trials) : undefined
}

/** Suggests `tracegate confirm` when a task that used to pass fails. */
export function adviseConfirm(meta: TaskMeta, failure: Error | TestError | undefined): void {
  const hasBroken = meta.trials.some(({ passed, followsPass, flaky }) => !passed && followsPass && !flaky)
  if (failure && hasBroken && !meta.error && !meta.fails && !workerSettings().experiment)
    setField(failure, 'message', `${failure.message}\n\n${CONFIRM_ADVICE}`)
}
