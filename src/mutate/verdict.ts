import type { Trace } from '../analysis/types.ts'
import { type PassedTask, recheck } from './recheck.ts'
import type { Mutant, Mutator, Needs } from './types.ts'

type Check = (
  mutant: Mutant & Pick<Mutator, 'changes'>,
) => Promise<'caught' | { needs: Needs } | { survivor: Trace }>

/**
 * Makes the function that runs a task's checks on a mutant.
 * If the real run fails when checked again, every mutant would seem caught, so that failure is returned instead.
 * `isAboutTrace` says whether a failure is known to be about the trace, as when a trace matcher threw it.
 */
export async function checkerOf(
  task: PassedTask,
  isAboutTrace: (trace: Trace, failure: Error) => boolean,
): Promise<Check | Error> {
  const real = await recheck(task, task.trace, task.state)
  if (real.failure) return real.failure
  const readsState = await accessesState(task, task.trace)
  return async ({ run, changes }) => {
    const { trace, failure, needsJudge } = await recheck(task, run, task.state, real)
    if (!trace) return 'caught'
    // No tool was run for the mutant, so `state` is what the real calls left.
    // A failure may only reflect that mismatch.
    const hasWrongState = changes === 'calls' && readsState
    if (hasWrongState && !failure) return { needs: 'state' }
    if (hasWrongState && failure && !isAboutTrace(trace, failure) && (await accessesState(task, run)))
      return { needs: 'state' }
    return failure ? 'caught' : needsJudge ? { needs: 'judge' } : { survivor: trace }
  }
}

/** Whether `assert` accesses `state` before it ends or fails. Naming it in the parameters does not count. */
async function accessesState(task: PassedTask, run: Mutant['run']): Promise<boolean> {
  if (Object(task.state) !== task.state) return false
  let isRead = false
  const everyTrap = new Proxy(
    {},
    {
      get() {
        isRead = true
        throw new Error('"state" was read.')
      },
    },
  )
  await recheck(task, run, new Proxy({}, everyTrap))
  return isRead
}
