import type { Budget, Ledger } from '../gateway/limits.ts'
import { sum } from '../stats/basic.ts'
import { totalSpend } from '../trace/view.ts'
import type { TaskResult } from './types.ts'

type Unit = keyof Budget
type Total = Record<Unit | 'runs', number>

const UNITS: Unit[] = ['calls', 'tokens', 'usd']

/** The limit of the budget that will be reached first. */
export interface TightestLimit {
  unit: Unit
  /** How many more runs it pays for. */
  runs: number
  perRun: number
  spent: number
  limit: number
}

/** Learns what one run costs, and from that how many more the budget pays for. */
export class RunCost {
  readonly #ledger: Ledger | undefined
  // Two estimates, by trace and by ledger:
  // a replayed run spends nothing but its trace has the cost, and a paid run may have no trace.
  readonly #traced: Total = { runs: 0, calls: 0, tokens: 0, usd: 0 }
  readonly #paid: Total = { runs: 0, calls: 0, tokens: 0, usd: 0 }

  /** Without a ledger, runs are not metered and nothing limits them. */
  constructor(ledger: Ledger | undefined) {
    this.#ledger = ledger
  }

  get isKnown(): boolean {
    return !this.#ledger || this.#traced.runs + this.#paid.runs > 0
  }

  get affordableRuns(): number {
    return this.tightestLimit()?.runs ?? Infinity
  }

  async measure(run: () => Promise<TaskResult[]>): Promise<TaskResult[]> {
    if (!this.#ledger) return run()
    const { spent } = this.#ledger
    const before = { ...spent }
    const results = await run()
    if (spent.calls > before.calls) {
      this.#paid.runs += results.length
      for (const unit of UNITS) this.#paid[unit] += Math.max(0, (spent[unit] ?? 0) - (before[unit] ?? 0))
    }
    for (const { traces = [] } of results.filter(({ traces }) => traces?.length)) {
      const usages = traces.map(({ events }) => totalSpend(events))
      this.#traced.runs++
      this.#traced.calls += sum(usages.map(({ calls }) => calls))
      this.#traced.tokens += sum(usages.map(({ totalTokens }) => totalTokens))
      this.#traced.usd += sum(usages.map(({ usd = 0 }) => usd))
    }
    return results
  }

  tightestLimit(): TightestLimit | undefined {
    if (!this.#ledger) return undefined
    const { budget, spent: spend } = this.#ledger
    return UNITS.flatMap((unit) => {
      const [limit, spent, perRun] = [budget[unit], spend[unit] ?? 0, this.#perRun(unit)]
      if (limit === undefined || !perRun) return []
      return { unit, runs: Math.max(0, Math.floor((limit - spent) / perRun)), perRun, spent, limit }
    }).sort((a, b) => a.runs - b.runs)[0]
  }

  #perRun(unit: Unit): number {
    if (!this.isKnown) return unit === 'calls' ? 1 : 0
    return Math.max(...[this.#traced, this.#paid].map((total) => total[unit] / (total.runs || 1)))
  }
}
