import { type Snapshot, SnapshotFile } from '../snapshot/file.ts'
import { Attempt } from './attempt.ts'
import { check } from './check.ts'
import { commit, commitUnfinished } from './commit.ts'
import type { RunEnvironment } from './environment.ts'
import { execute } from './execute.ts'
import { load } from './load.ts'
import type { TaskOptions, TaskRun } from './task.ts'

/** Runs and checks one task, trying each plan from `load` until one works. */
export async function runTask(
  options: TaskOptions,
  environment: RunEnvironment,
  snapshot?: Snapshot,
): Promise<TaskRun> {
  const file = new SnapshotFile(snapshot, ({ message }) => environment.limits.halt(message).catch(() => {}))
  const plans = load(file, options)
  for (let { value: plan } = plans.next(); ; ) {
    const attempt = await Attempt.open(options, environment, file, plan ?? {})
    try {
      return commit(attempt, await check(attempt, await execute(attempt)))
    } catch (error) {
      // Abort any requests that are still in flight.
      attempt.cancellation.cancel(error)
      plan = plans.next({ error, attempt }).value
      if (plan) continue
      commitUnfinished(attempt, error)
      throw await attempt.explained(error)
    } finally {
      attempt.close()
    }
  }
}
