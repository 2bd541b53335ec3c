import { type Plan, runsOf } from './plan.ts'
import type { RunCost } from './run-cost.ts'
import type { Runner } from './runner.ts'
import type { Shortfall } from './types.ts'

/** Whether so many more runs leave enough for the longest confirmation, or with `least` for the shortest. */
export type CanSpend = (runs: number, end?: keyof Plan['confirmation']) => boolean

/**
 * Checks a plan against the limits. `maxEvaluations` must allow the longest confirmation (a close call).
 * What `budget` buys is an estimate, so it need only allow the shortest (a plain gain).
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

  /** The limit that is too low if, after `baseline` more runs, no plan could try and confirm one rewrite. */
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

  /** The budget that the plan needs, if the current budget cannot pay for the longest confirmation. */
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
  reserveFor(plan: Plan): CanSpend {
    const reserves = { least: plan.confirmation.least, most: this.#reserve(plan) }
    // The rewriter's call is taken to cost as much as a run.
    return (runs, end = 'most') =>
      this.#runner.remaining - runs >= plan.confirmation[end] &&
      this.#cost.affordableRuns - runs - 1 >= reserves[end]
  }

  /**
   * The runs to keep for confirmation. On a short budget,
   * the search loses half its runs before confirmation loses any.
   */
  #reserve({ search, confirmation: { least, most } }: Plan): number {
    return Math.max(least, Math.min(most, this.#cost.affordableRuns - Math.ceil(search / 2) - 1))
  }
}
