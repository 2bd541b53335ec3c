import { nextTurn } from '../util/timers.ts'

/** Requests that have begun and not ended. */
export class PendingRequests {
  readonly #all = new Set<Promise<unknown>>()

  get isEmpty(): boolean {
    return !this.#all.size
  }

  add<T>(request: Promise<T>): Promise<T> {
    const ended: Promise<unknown> = request.catch(() => {}).then(() => this.#all.delete(ended))
    this.#all.add(ended)
    return request
  }

  current(): Promise<unknown> {
    return Promise.all(this.#all)
  }

  /** Waits for all pending requests, and for any that start as soon as those end. */
  async drain(): Promise<void> {
    while (this.#all.size) {
      await Promise.all(this.#all)
      await nextTurn()
    }
  }
}
