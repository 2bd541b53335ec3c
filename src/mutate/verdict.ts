import type { Trace } from '../analysis/types.ts'
import { type PassedTask, type Recheck, recheck } from './recheck.ts'
import type { Mutant, Mutator, Needs } from './types.ts'

export type MutantVerdict = 'caught' | { needs: Needs } | { survivor: Trace }

/** Runs a task's checks on its mutants. */
export class MutantChecker {
  readonly #task: PassedTask
  readonly #real: Recheck
  readonly #readsState: boolean

  private constructor(task: PassedTask, real: Recheck, readsState: boolean) {
    this.#task = task
    this.#real = real
    this.#readsState = readsState
  }

  /**
   * Returns the failure instead if the real run fails when checked again,
   * since every mutant would then seem caught.
   */
  static async of(task: PassedTask): Promise<MutantChecker | Error> {
    const real = await recheck(task, task.trace, task.state)
    return real.failure ?? new MutantChecker(task, real, await accessesState(task, task.trace))
  }

  /** `isAboutTrace` says whether a failure is known to be about the trace, as when a trace matcher threw it. */
  async verdictOn(
    { run, changes }: Mutant & Pick<Mutator, 'changes'>,
    isAboutTrace: (trace: Trace, failure: Error) => boolean,
  ): Promise<MutantVerdict> {
    const { trace, failure, needsJudge } = await recheck(this.#task, run, this.#task.state, this.#real)
    // No tool was run for the mutant, so `state` is what the real calls left.
    // A failure may only reflect that mismatch.
    const hasWrongState = changes === 'calls' && this.#readsState
    if (!trace) return 'caught'
    if (failure) {
      const isInDoubt =
        hasWrongState && !isAboutTrace(trace, failure) && (await accessesState(this.#task, run))
      return isInDoubt ? { needs: 'state' } : 'caught'
    }
    if (hasWrongState) return { needs: 'state' }
    return needsJudge ? { needs: 'judge' } : { survivor: trace }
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
