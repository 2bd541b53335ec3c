import { mean } from '../stats/basic.ts'
import { type Comparison, comparePaired, comparePasses, type Pair } from '../stats/compare.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import type { Runner } from './runner.ts'
import type { Confirmation, TaskResult } from './types.ts'

type Sides = Record<keyof Pair, TaskResult[]>

export const pairOf = ({ before, after }: Sides, field: 'score' | 'passed'): Pair => ({
  before: before.map((result) => Number(result[field])),
  after: after.map((result) => Number(result[field])),
})

/**
 * Fresh runs of two candidates, paired by task.
 * The search's runs are not reused: they picked the winner, so they are biased in its favour.
 */
export class PairedRuns {
  readonly #runner: Runner
  readonly #candidates: [before: Candidate, after: Candidate]
  readonly #results = new Map<Case, Sides>()

  constructor(runner: Runner, before: Candidate, after: Candidate) {
    this.#runner = runner
    this.#candidates = [before, after]
  }

  /** Runs the two candidates in turn until each task has `repeats` runs of both. */
  async extend(tasks: Case[], repeats: number): Promise<void> {
    const missing = tasks.flatMap((task) =>
      Array.from({ length: repeats - this.resultsOf(task).after.length }, () => task),
    )
    const results = await this.#runner.run('confirmation', missing, ...this.#candidates)
    for (const [index, result] of results.entries()) {
      this.resultsOf(missing[Math.floor(index / 2)] as Case)[index % 2 ? 'after' : 'before'].push(result)
    }
  }

  scores(tasks: Case[]): Comparison {
    return comparePaired(this.evidence(tasks).scores)
  }

  passRate(tasks: Case[]): Confirmation['passRate'] {
    const rate = (side: keyof Pair): number =>
      mean(this.evidence(tasks).passes.map((pair) => mean(pair[side])))
    return { before: rate('before'), after: rate('after') }
  }

  passesLessOften(tasks: Case[], alpha: number): boolean {
    return comparePasses(this.evidence(tasks).passes).pWorse <= alpha
  }

  isWorse(tasks: Case[], alpha: number): boolean {
    return tasks.length > 0 && (this.scores(tasks).pWorse <= alpha || this.passesLessOften(tasks, alpha))
  }

  evidence(tasks: Case[]): { scores: Pair[]; passes: Pair[] } {
    const pairsOf = (field: 'score' | 'passed'): Pair[] =>
      tasks.map((task) => pairOf(this.resultsOf(task), field))
    return { scores: pairsOf('score'), passes: pairsOf('passed') }
  }

  resultsOf(task: Case): Sides {
    const results = this.#results.get(task) ?? { before: [], after: [] }
    this.#results.set(task, results)
    return results
  }
}
