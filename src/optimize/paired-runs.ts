import { mean } from '../stats/basic.ts'
import { type Comparison, comparePaired, comparePasses, type Pair } from '../stats/compare.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import type { Runner } from './runner.ts'
import type { Confirmation, TaskResult } from './types.ts'

type Sides = Record<keyof Pair, TaskResult[]>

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
    const results = await this.#runner.run(
      'confirmation',
      missing.flatMap((task) => this.#candidates.map((candidate): [Candidate, Case] => [candidate, task])),
    )
    for (const [index, result] of results.entries()) {
      this.resultsOf(missing[Math.floor(index / 2)] as Case)[index % 2 ? 'after' : 'before'].push(result)
    }
  }

  scores(tasks: Case[]): Comparison {
    return comparePaired(this.pairs(tasks, 'score'))
  }

  passRate(tasks: Case[]): Confirmation['passRate'] {
    const rate = (side: keyof Pair): number =>
      mean(this.pairs(tasks, 'passed').map((pair) => mean(pair[side])))
    return { before: rate('before'), after: rate('after') }
  }

  passesLessOften(tasks: Case[], alpha: number): boolean {
    return comparePasses(this.pairs(tasks, 'passed')).pWorse <= alpha
  }

  isWorse(tasks: Case[], alpha: number): boolean {
    return tasks.length > 0 && (this.scores(tasks).pWorse <= alpha || this.passesLessOften(tasks, alpha))
  }

  pairs(tasks: Case[], field: 'score' | 'passed'): Pair[] {
    const values = (results: TaskResult[]): number[] => results.map((result) => Number(result[field]))
    return tasks.map((task) => ({
      before: values(this.resultsOf(task).before),
      after: values(this.resultsOf(task).after),
    }))
  }

  resultsOf(task: Case): Sides {
    const results = this.#results.get(task) ?? { before: [], after: [] }
    this.#results.set(task, results)
    return results
  }
}
