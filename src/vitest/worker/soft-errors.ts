import type { TestContext, TestError } from 'vitest'

/**
 * `expect.soft` writes its failures straight to the test, which all of a task's trials share. This takes each
 * trial's away, so that the verdict on the trials together decides whether the test gets them.
 */
export class SoftErrors {
  readonly #test: TestContext['task']
  #turn: Promise<unknown> | undefined

  constructor(test: TestContext['task']) {
    this.#test = test
  }

  /** Runs `assert`, and moves its soft failures to `errors`. Those that wait take turns, to be told apart. */
  collect(errors: TestError[], assert: () => unknown): unknown {
    const run = (): unknown => this.#run(errors, assert)
    const returned = this.#turn ? this.#turn.then(run) : run()
    if (returned instanceof Promise) this.#turn = returned.catch(() => {})
    return returned
  }

  restore(errors: TestError[]): void {
    const { result } = this.#test
    if (result && errors.length)
      Object.assign(result, { state: 'fail', errors: [...(result.errors ?? []), ...errors] })
  }

  #run(errors: TestError[], assert: () => unknown): unknown {
    const { result } = this.#test
    const { state, errors: { length: start } = [] } = result ?? {}
    const take = (): void => {
      if (!result?.errors || result.errors.length <= start) return
      errors.push(...result.errors.splice(start))
      Object.assign(result, { state, errors: start ? result.errors : undefined })
    }
    try {
      const returned = assert()
      // What `expect(...).resolves` returns has a `then`, and is no Promise.
      const waits = typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function'
      return waits ? Promise.resolve(returned).finally(take) : returned
    } finally {
      take()
    }
  }
}
