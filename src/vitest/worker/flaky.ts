import type { TestError } from 'vitest'
import { CONFIRM_ADVICE, markOf } from '../../report/flaky.ts'
import type { TaskMeta } from '../../report/run/record.ts'
import type { Flakiness } from '../../trace/events.ts'
import { setField } from '../../util/thrown.ts'
import { workerSettings } from './settings.ts'

/** What `tracegate confirm` found, if the test fails as it did then. Any other failure is not excused. */
export function flakinessOf({ trials, error }: TaskMeta): Flakiness | undefined {
  const { experiment, mutation } = workerSettings()
  const hasFailed = trials.some(({ passed }) => !passed)
  return hasFailed && !error && !experiment && !mutation ? markOf(trials) : undefined
}

/** Points the failure of a task that used to pass to `tracegate confirm`. */
export function adviseConfirm(meta: TaskMeta, failure: Error | TestError | undefined): void {
  const hasBroken = meta.trials.some(({ passed, followsPass, flaky }) => !passed && followsPass && !flaky)
  if (failure && hasBroken && !meta.error && !meta.fails && !workerSettings().experiment)
    setField(failure, 'message', `${failure.message}\n\n${CONFIRM_ADVICE}`)
}
