import { createExpect, type ExpectStatic, type TestContext, type TestError } from 'vitest'
import { addToCount, awaitAssertions, checkCount, detachedCopy, restartCount } from '../internals.ts'
import { boundExpect, currentScope, inScope, type Scope } from './current-test.ts'

/** The assertions of one trial. A task's trials share one test, so each asserts on a copy of it. */
export class TrialScope implements Scope {
  static running = 0
  readonly context: TestContext
  readonly #copy: TestContext['task']
  readonly #outer = currentScope()
  #expect: ExpectStatic | undefined

  /** The failures of `expect.soft` are added to `soft`, and do not fail the test. */
  constructor(context: TestContext, trial: number, soft: TestError[]) {
    const { task } = context
    this.context = context
    // Vitest numbers the snapshots of one name in the order of the calls, and trials end in any order.
    this.#copy = detachedCopy(task, soft, trial > 1 ? `${task.name} > trial ${trial}` : task.name)
  }

  expect(): ExpectStatic {
    this.#expect ??= createExpect(this.#copy)
    return this.#expect
  }

  run<T>(work: () => T): Promise<Awaited<T>> {
    TrialScope.running++
    return inScope(this, work).finally(() => TrialScope.running--)
  }

  /** Calls `assert` in the trial that is running, then makes the checks that Vitest makes when a test ends. */
  static check(assert: (expect: ExpectStatic) => unknown): unknown {
    const trial = currentScope() as TrialScope
    const returned = assert(boundExpect())
    // `expect(...).resolves` returns a thenable that is not a Promise.
    const waits = typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function'
    return waits ? Promise.resolve(returned).then((value) => trial.#end(value)) : trial.#end(returned)
  }

  #end(returned: unknown): unknown {
    const expect = this.#expect
    if (!expect) return returned
    const count = (): unknown => {
      checkCount(expect)
      if (this.#outer) addToCount(this.context, this.#outer.expect(), expect)
      restartCount(expect)
      return returned
    }
    return awaitAssertions(this.#copy)?.then(count) ?? count()
  }
}
