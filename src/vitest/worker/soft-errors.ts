import type { TestContext, TestError } from 'vitest'

/** `expect.soft` writes its failures straight to the test, which all of a task's trials share. This tells whose they are. */
export class SoftErrors {
  readonly #test: TestContext['task']
  #turn: Promise<unknown> | undefined

  constructor(test: TestContext['task']) {
    this.#test = test
  }

  /** Runs `assert`, and adds its soft failures to `errors`. Those that wait take turns, to be told apart. */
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
