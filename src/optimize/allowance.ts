import type { Budget, Ledger } from '../gateway/limits.ts'
import { totalSpend } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { type Plan, runsOf } from './plan.ts'
import type { Shortfall, TaskResult } from './types.ts'

const UNITS = ['calls', 'tokens', 'usd'] as const

/** Whether so many more runs leave enough for the longest confirmation, or with `least` for the shortest. */
export type CanSpend = (runs: number, end?: keyof Plan['confirmation']) => boolean

/**
 * Learns what a run costs, and checks a plan against the limits. `maxEvaluations` must allow the longest
 * confirmation (a close call). What `budget` buys is an estimate, so it need only allow the shortest (a plain gain).
 */
export class Allowance {
  evaluations = 0
  readonly #limit: Pick<Shortfall, 'setting' | 'limit'>
  readonly #ledger: Ledger | undefined
  // Two estimates: a replayed run spends nothing but its trace has the cost, and a paid run may have no trace.
  readonly #traced = { runs: 0, calls: 0, tokens: 0, usd: 0 }
  readonly #paid = { ...this.#traced }

  /** `limit` is the most evaluations, and comes from `setting`. Without a ledger, nothing else limits them. */
  constructor(limit: number, setting: Shortfall['setting'] = 'maxEvaluations', ledger?: Ledger) {
    this.#limit = { setting, limit }
    this.#ledger = ledger
  }

  get knowsCost(): boolean {
    return !this.#ledger || this.#traced.runs + this.#paid.runs > 0
  }

  get remaining(): number {
    return this.#limit.limit - this.evaluations
  }

  /** How many more runs both limits allow. */
  get runs(): number {
    return Math.min(this.remaining, this.#affordable)
  }

  get #affordable(): number {
    return this.#tightest()?.runs ?? Infinity
  }

  /** Calls `run` if `count` more evaluations are allowed, and notes what they cost. */
  async spend(count: number, run: () => Promise<TaskResult[]>): Promise<TaskResult[]> {
    if (count > this.remaining)
      throw new TracegateError('budget', `The limit of ${this.#limit.limit} evaluations is reached.`)
    if (!this.#ledger) return run()
    const { spent } = this.#ledger
    const before = { ...spent }
    const results = await run()
    if (spent.calls > before.calls) {
      this.#paid.runs += count
      for (const unit of UNITS) this.#paid[unit] += Math.max(0, (spent[unit] ?? 0) - (before[unit] ?? 0))
    }
    this.#traced.runs += results.filter(({ traces }) => traces?.length).length
    for (const { events } of results.flatMap(({ traces = [] }) => traces)) {
      const { calls, totalTokens, usd = 0 } = totalSpend(events)
      this.#traced.calls += calls
      this.#traced.tokens += totalTokens
      this.#traced.usd += usd
    }
    return results
  }

  /** The limit that is too low if, after `baseline` more runs, no plan could try and confirm one rewrite. */
  shortfall(plans: Plan[], baseline = 0): Shortfall | undefined {
    const fewest = (end: keyof Plan['confirmation']): number =>
      baseline + Math.min(...plans.map(({ searched, confirmation }) => searched.length + confirmation[end]))
    const runs = baseline + Math.max(...plans.map(runsOf))
    if (this.remaining < fewest('most')) return { ...this.#limit, needed: this.evaluations + runs, runs }
    return this.#affordable > fewest('least') ? undefined : this.#budgetFor(runs)
  }

  /** The budget that the plan needs, if the current budget cannot pay for the longest confirmation. */
  neededForCloseCall(plan: Plan): Shortfall | undefined {
    return this.#reserve(plan) < plan.confirmation.most ? this.#budgetFor(runsOf(plan)) : undefined
  }

  /** Sets aside what confirmation needs. The function that it returns says whether the search may take more runs. */
  reserveFor(plan: Plan): CanSpend {
    const reserves = { least: plan.confirmation.least, most: this.#reserve(plan) }
    // The rewriter's call is taken to cost as much as a run.
    return (runs, end = 'most') =>
      this.remaining - runs >= plan.confirmation[end] && this.#affordable - runs - 1 >= reserves[end]
  }

  /** The runs to keep for confirmation. On a short budget, the search loses half its runs first. */
  #reserve({ search, confirmation: { least, most } }: Plan): number {
    return Math.max(least, Math.min(most, this.#affordable - Math.ceil(search / 2) - 1))
  }

  #budgetFor(runs: number): Shortfall | undefined {
    const tightest = this.#tightest()
    if (!tightest || tightest.runs >= runs) return undefined
    const { unit, limit, spent, perRun } = tightest
    const steps = unit === 'usd' ? 100 : 1
    const needed = Math.ceil((spent + runs * perRun) * steps) / steps
    return { setting: `budget.${unit}`, limit, needed, runs, ...(this.knowsCost && { perRun }) }
  }

  /** The limit of the budget that will be reached first, and how many more runs it pays for. */
  #tightest():
    | { unit: keyof Budget; limit: number; spent: number; perRun: number; runs: number }
    | undefined {
    return UNITS.flatMap((unit) => {
      const [limit, spent] = [this.#ledger?.budget[unit], this.#ledger?.spent[unit] ?? 0]
      const perRun = this.knowsCost
        ? Math.max(...[this.#traced, this.#paid].map((total) => total[unit] / (total.runs || 1)))
        : Number(unit === 'calls')
      if (limit === undefined || !perRun) return []
      return { unit, limit, spent, perRun, runs: Math.max(0, Math.floor((limit - spent) / perRun)) }
    }).sort((a, b) => a.runs - b.runs)[0]
  }
}
