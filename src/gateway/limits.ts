import type { Semaphore } from 'async-mutex'
import type { Unpriced } from '../providers/prices.ts'
import { TracegateError } from '../util/errors.ts'
import { is, type Rule } from '../util/options.ts'
import { plural } from '../util/text.ts'

/** The most that one run may spend. Calls in flight may take `usd` and `tokens` past their cap, never `calls`. */
export interface Budget {
  usd?: number
  tokens?: number
  /** Requests to a model, retries included. Defaults to 500. */
  calls?: number
}

export interface Spend {
  calls: number
  tokens: number
  /** Undefined once a model of unknown price was called. */
  usd: number | undefined
  /** Calls whose reply was cut off before it reported its cost. */
  brokenOff?: number
}

/** Undefined for a reply that broke off. */
export type Cost = { tokens: number; usd?: number; unpriced?: Unpriced } | undefined

/** The budget and the concurrency limit, whether they are kept in this process or reached from a worker. */
export interface Limits {
  /** Waits for a free `concurrency` slot, and returns the function that frees it. */
  enter(): Promise<() => void>
  /** Counts one request before it is sent, or throws if the budget is spent. */
  admit(model: string, priced: boolean): Promise<void>
  /** Counts what a reply cost. Await it, or the worker may exit before the main process gets the count. */
  settle(cost: Cost): Promise<void>
  /** Refuses all later requests. Call it when recordings cannot be saved. */
  halt(reason: string): Promise<void>
}

export const DEFAULT_CONCURRENCY = 8
export const DEFAULT_CALLS = 500

/** Caps `concurrency`, since the semaphore loops over all free slots on each release. */
const MOST_PLACES = 10_000

export const BUDGET_RULES: Record<keyof Budget, Rule> = {
  usd: is.nonNegative,
  tokens: is.nonNegative,
  calls: is.nonNegative,
}

/** The one place where a run's spending is counted. */
export class Ledger implements Limits {
  readonly spent: Spend = { calls: 0, tokens: 0, usd: 0 }
  readonly budget: Budget & { calls: number }
  readonly #concurrency: number
  #places: Promise<Semaphore> | undefined
  #lacksUsage = false
  #haltedBy: string | undefined
  #unpriced: Unpriced | undefined

  constructor(budget: Budget = {}, concurrency: number = DEFAULT_CONCURRENCY) {
    this.budget = { ...budget, calls: budget.calls ?? DEFAULT_CALLS }
    this.#concurrency = Math.min(concurrency, MOST_PLACES)
  }

  async enter(): Promise<() => void> {
    // Imported on demand, since a run that only replays never needs the semaphore.
    this.#places ??= import('async-mutex').then(({ Semaphore }) => new Semaphore(this.#concurrency))
    const [, leave] = await (await this.#places).acquire()
    return leave
  }

  async admit(model: string, priced: boolean): Promise<void> {
    const { usd, tokens, calls } = this.budget
    const { spent } = this
    if (this.#haltedBy)
      throw new TracegateError(
        'disk',
        `Model calls are stopped because an earlier recording could not be saved. ${this.#haltedBy}`,
      )
    const unpriced = priced ? this.#unpriced : { model }
    if (usd !== undefined && unpriced) throw unknownPrice(unpriced)
    if (this.#lacksUsage && (usd ?? tokens) !== undefined) {
      throw new TracegateError(
        'config',
        'A budget in dollars or tokens cannot be enforced: the endpoint does not report usage. Use budget.calls.',
      )
    }
    if (spent.calls >= calls) throw exhausted('calls', plural(calls, 'model call'))
    if (tokens !== undefined && spent.tokens >= tokens) throw exhausted('tokens', plural(tokens, 'token'))
    if (usd !== undefined && (spent.usd ?? 0) >= usd) throw exhausted('usd', `$${usd}`)
    spent.calls++
  }

  async halt(reason: string): Promise<void> {
    this.#haltedBy ??= reason
  }

  async settle(cost: Cost): Promise<void> {
    if (!cost) {
      this.spent.brokenOff = (this.spent.brokenOff ?? 0) + 1
      return
    }
    const { tokens, usd, unpriced } = cost
    this.#unpriced ??= unpriced
    this.#lacksUsage ||= tokens === 0
    this.spent.tokens += tokens
    this.spent.usd = usd === undefined || this.spent.usd === undefined ? undefined : this.spent.usd + usd
  }
}

function unknownPrice({ model, field }: Unpriced): TracegateError {
  if (!model) {
    return new TracegateError(
      'config',
      'budget.usd cannot be enforced: tracegate cannot price calls such as speech, video and batches. Use budget.calls.',
    )
  }
  const isTool = /Search|Tool/.test(field ?? '')
  const unit = `dollars for a million tokens${isTool ? `; ${field} is for a thousand calls` : ''}`
  return new TracegateError(
    'config',
    `budget.usd cannot be enforced: the ${field ? `${field} ` : ''}price of "${model}" is unknown. Give it with prices: { '${model}': { input, output, cacheRead${field ? `, ${field}` : ''} } } (${unit}), or use budget.tokens or budget.calls.`,
  )
}

function exhausted(option: keyof Budget, amount: string): TracegateError {
  return new TracegateError(
    'budget',
    `The run's budget of ${amount} is spent. Finished recordings are kept: run again to continue, or raise budget.${option}.`,
  )
}
