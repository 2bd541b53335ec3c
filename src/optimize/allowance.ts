import { type Plan, runsOf } from './plan.ts'
import type { RunCost } from './run-cost.ts'
import type { Runner } from './runner.ts'
import type { Shortfall } from './types.ts'

/**
 * Holds a plan against the two kinds of limit. `maxEvaluations` always leaves room for a close call. What
 * `budget` pays for is an estimate, so a run may start if it leaves room for a plain gain.
 */
export class Allowance {
  readonly #runner: Runner
  readonly #cost: RunCost
  readonly #evaluationLimit: Shortfall['setting']

  /** `evaluationLimit` names the setting that limits the runner. */
  constructor(runner: Runner, cost: RunCost, evaluationLimit: Shortfall['setting']) {
    this.#runner = runner
    this.#cost = cost
    this.#evaluationLimit = evaluationLimit
  }

  get runs(): number {
    return Math.min(this.#runner.remaining, this.#cost.affordableRuns)
  }

  /** What is lacking if none of `plans` could try one rewrite and confirm it, after `baseline` more runs. */
  shortfall(plans: Plan[], baseline = 0): Shortfall | undefined {
    const fewest = (end: keyof Plan['confirmation']): number =>
      baseline + Math.min(...plans.map(({ searched, confirmation }) => searched.length + confirmation[end]))
    const runs = baseline + Math.max(...plans.map(runsOf))
    const { remaining, evaluations } = this.#runner
    if (remaining < fewest('most')) {
      return {
        setting: this.#evaluationLimit,
        limit: evaluations + remaining,
        needed: evaluations + runs,
        runs,
      }
    }
    return this.#cost.affordableRuns > fewest('least') ? undefined : this.#budgetFor(runs)
  }

  /** The budget that the plan needs, if the one there is leaves room only for a plain gain. */
  neededForCloseCall(plan: Plan): Shortfall | undefined {
    return this.#reserve(plan) < plan.confirmation.most ? this.#budgetFor(runsOf(plan)) : undefined
  }

  #budgetFor(runs: number): Shortfall | undefined {
    const tightest = this.#cost.tightestLimit()
    if (!tightest || tightest.runs >= runs) return undefined
    const { unit, limit, spent, perRun } = tightest
    const steps = unit === 'usd' ? 100 : 1
    const needed = Math.ceil((spent + runs * perRun) * steps) / steps
    return { setting: `budget.${unit}`, limit, needed, runs, ...(this.#cost.isKnown && { perRun }) }
  }

  /** Sets aside what confirmation needs. The function that it returns says whether the search may take more runs. */
  reserveFor(plan: Plan): (runs: number) => boolean {
    const [reserve, { most }] = [this.#reserve(plan), plan.confirmation]
    // The rewriter's call is taken to cost as much as a run.
    return (runs) => this.#runner.remaining - runs >= most && this.#cost.affordableRuns - runs - 1 >= reserve
  }

  /** Where the budget is short, the search gives up half its runs before confirmation gives up any. */
  #reserve({ search, confirmation: { least, most } }: Plan): number {
    return Math.max(least, Math.min(most, this.#cost.affordableRuns - Math.ceil(search / 2) - 1))
  }
}
