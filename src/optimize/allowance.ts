import type { Budget, Ledger } from '../gateway/limits.ts'
import { totalSpend } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { type Plan, runsOf } from './plan.ts'
import type { Shortfall, TaskResult } from './types.ts'

const UNITS = ['calls', 'tokens', 'usd'] as const

/** Whether `runs` more runs leave enough for the longest (`most`) or the shortest (`least`) confirmation. */
export type CanSpend = (runs: number, end?: keyof Plan['confirmation']) => boolean

/**
 * Measures the cost of a run, and checks a plan against the limits. `maxEvaluations` must allow the longest
 * confirmation. The runs that `budget` pays for are only an estimate, so `budget` need only allow the shortest.
 */
export class Allowance {
  evaluations = 0
  readonly #limit: Pick<Shortfall, 'setting' | 'limit'>
  readonly #ledger: Ledger | undefined
  // The cost is estimated twice: a replayed run has a cost only in its trace, and a paid run may have no trace.
  readonly #traced = { runs: 0, calls: 0, tokens: 0, usd: 0 }
  readonly #paid = { ...this.#traced }

  /** `limit` is the maximum number of evaluations. `setting` names the option that set it. */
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

  /** The limit to raise, if `baseline` more runs would leave no plan enough to try and confirm one rewrite. */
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

  /** Reserves runs for confirmation. Returns a function that says whether the search may take more runs. */
  reserveFor(plan: Plan): CanSpend {
    const reserves = { least: plan.confirmation.least, most: this.#reserve(plan) }
    // The extra 1 is the rewriter's call, which is assumed to cost as much as a run.
    return (runs, end = 'most') =>
      this.remaining - runs >= plan.confirmation[end] && this.#affordable - runs - 1 >= reserves[end]
  }

  /** The runs to reserve for confirmation. If the budget is tight, the search first gives up half of its runs. */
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
