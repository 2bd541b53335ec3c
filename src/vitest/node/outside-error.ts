import type { TaskMeta } from '../../report/run/record.ts'
import { TracegateError } from '../../util/errors.ts'

/**
 * Throws a test's error if it says nothing of the agent, as with an outage or a spent budget. A prompt can make the
 * agent throw, or leave a matcher with nothing to check, so those count as failures.
 */
export function throwIfOutsideError({
  error,
  trials = [],
}: Partial<Pick<TaskMeta, 'error' | 'trials'>>): void {
  if (!error || error.code === 'agent' || (error.code === 'config' && trials.length)) return
  throw new TracegateError(error.code, error.message)
}
