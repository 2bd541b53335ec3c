// Bound at import, so that a test's fake timers cannot stop a deadline.
import { clearTimeout, setTimeout } from 'node:timers'

const LONGEST_TIMER = 2 ** 31 - 1

/** Like an `AbortController`, but makes its signal on first use: signals are costly, and most replays need none. */
export class Cancellation {
  #controller: AbortController | undefined
  #listeners: Set<(reason: unknown) => void> | undefined
  #reason: { value: unknown } | undefined

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.#reason) this.#controller.abort(this.#reason.value)
    return this.#controller.signal
  }

  cancel(reason: unknown): void {
    if (this.#reason) return
    this.#reason = { value: reason }
    for (const listener of this.#listeners ?? []) listener(reason)
    this.#controller?.abort(reason)
  }

  throwIfCancelled(): void {
    if (this.#reason) throw this.#reason.value
  }

  /** Returns the function that stops listening. */
  onCancel(listener: (reason: unknown) => void): () => void {
    if (this.#reason) listener(this.#reason.value)
    this.#listeners ??= new Set()
    this.#listeners.add(listener)
    return () => this.#listeners?.delete(listener)
  }

  /** Cancels when `signal` aborts. Returns the function that stops listening to it. */
  follow(signal: AbortSignal | undefined): () => void {
    const cancel = (): void => this.cancel(signal?.reason)
    if (signal?.aborted) cancel()
    signal?.addEventListener('abort', cancel, { once: true })
    return () => signal?.removeEventListener('abort', cancel)
  }

  static following(signal: AbortSignal | undefined): Cancellation {
    const cancellation = new Cancellation()
    cancellation.follow(signal)
    return cancellation
  }
}

export interface Deadline {
  ms: number
  error: () => Error
  parent: Cancellation
}

/** Runs `work`. Rejects as soon as the time is up or `parent` is cancelled, even if `work` ignores the cancellation. */
export function within<T>(
  { ms, error, parent }: Deadline,
  work: (own: Cancellation) => T | Promise<T>,
): Promise<T> {
  parent.throwIfCancelled()
  const own = new Cancellation()
  const timer = setTimeout(() => own.cancel(error()), Math.min(ms, LONGEST_TIMER))
  const unfollow = parent.onCancel((reason) => own.cancel(reason))
  return new Promise<T>((resolve, reject) => {
    own.onCancel(reject)
    Promise.resolve(work(own)).then(resolve, reject)
  }).finally(() => {
    clearTimeout(timer)
    unfollow()
  })
}

const { hrtime } = process

/** Returns a function that gives the whole milliseconds since this call. */
export function stopwatch(): () => number {
  const start = hrtime.bigint()
  return () => Math.round(Number(hrtime.bigint() - start) / 1e6)
}
