import type { TestContext, TestError } from 'vitest'

/**
 * Assigns soft failures to trials. `expect.soft` writes them straight to the test,
 * which all of a task's trials share.
 */
export class SoftErrors {
  readonly #test: TestContext['task']
  #turn: Promise<unknown> | undefined

  constructor(test: TestContext['task']) {
    this.#test = test
  }

  /**
   * Runs `assert`, and adds its soft failures to `errors`.
   * Async calls run one at a time, so their failures do not mix.
   */
  collect(errors: TestError[], assert: () => unknown): unknown {
    const run = (): unknown => this.#run(errors, assert)
    const returned = this.#turn ? this.#turn.then(run) : run()
    if (returned instanceof Promise) this.#turn = returned.catch(() => {})
    return returned
  }

  #run(errors: TestError[], assert: () => unknown): unknown {
    const all = (): TestError[] => this.#test.result?.errors ?? []
    const start = all().length
    const take = (): void => void errors.push(...all().slice(start + errors.length))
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
