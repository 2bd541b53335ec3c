import { type Snapshot, SnapshotFile } from '../snapshot/file.ts'
import { Attempt } from './attempt.ts'
import { check } from './check.ts'
import { commit, commitUnfinished } from './commit.ts'
import type { RunEnvironment } from './environment.ts'
import { execute } from './execute.ts'
import { load } from './load.ts'
import type { TaskOptions, TaskRun } from './task.ts'

/** Takes one task to its verdict, by the first of its plans that holds. */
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
      // Whatever is still in flight when a run fails stops with it.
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
