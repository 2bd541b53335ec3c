import type { Trace } from '../analysis/types.ts'
import { type PassedTask, type Recheck, recheck } from './recheck.ts'
import type { Mutant, Mutator, Needs } from './types.ts'

export type MutantVerdict = 'caught' | { needs: Needs } | { survivor: Trace }

/** Tells what a task's checks make of its mutants. */
export class MutantChecker {
  readonly #task: PassedTask
  readonly #real: Recheck
  readonly #readsState: boolean

  private constructor(task: PassedTask, real: Recheck, readsState: boolean) {
    this.#task = task
    this.#real = real
    this.#readsState = readsState
  }

  /** Gives the failure if the real run does not pass a second time, since every mutant would then seem caught. */
  static async of(task: PassedTask): Promise<MutantChecker | Error> {
    const real = await recheck(task, task.trace, task.state)
    return real.failure ?? new MutantChecker(task, real, await comesToState(task, task.trace))
  }

  /** `isAboutTrace` says whether one of the matchers for traces made a failure. */
  async verdictOn(
    { run, changes }: Mutant & Pick<Mutator, 'changes'>,
    isAboutTrace: (trace: Trace, failure: Error) => boolean,
  ): Promise<MutantVerdict> {
    const { trace, failure, needsJudge } = await recheck(this.#task, run, this.#task.state, this.#real)
    // No tool has run, so `state` is that of the real calls: a failure may only show that the two disagree.
    const hasWrongState = changes === 'calls' && this.#readsState
    if (!trace) return 'caught'
    if (failure) {
      const isInDoubt =
        hasWrongState && !isAboutTrace(trace, failure) && (await comesToState(this.#task, run))
      return isInDoubt ? { needs: 'state' } : 'caught'
    }
    if (hasWrongState) return { needs: 'state' }
    return needsJudge ? { needs: 'judge' } : { survivor: trace }
  }
}

/** Whether `assert` looks into `state` before it ends or fails. To name it in its parameters is not to look. */
async function comesToState(task: PassedTask, run: Mutant['run']): Promise<boolean> {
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
