import { Ledger } from '../gateway/limits.ts'
import type { Cancellation } from '../util/deadline.ts'
import { TracegateError } from '../util/errors.ts'
import { textOf, toJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import type { RunCost } from './run-cost.ts'
import type { EvaluateRequest, Evaluation, Phase, TaskResult } from './types.ts'

export interface RunnerOptions {
  evaluate: (request: EvaluateRequest<unknown>) => Evaluation | Promise<Evaluation>
  concurrency?: number
  maxEvaluations: number
  passingScore: number
  cancellation: Cancellation
  cost: RunCost
}

/** A run that has started. */
interface Run {
  phase: Phase
  result?: TaskResult
}

/** Runs prompts on tasks, and keeps the results. */
export class Runner {
  evaluations = 0
  readonly #options: RunnerOptions
  readonly #places: Ledger
  readonly #logs = new Map<string, Map<Case, Run[]>>()

  constructor(options: RunnerOptions) {
    this.#options = options
    this.#places = new Ledger({}, options.concurrency)
  }

  get remaining(): number {
    return this.#options.maxEvaluations - this.evaluations
  }

  /** A prompt's results on a task so far, oldest first, from one phase or from all. */
  runsOf(candidate: Candidate, task: Case, phase?: Phase): TaskResult[] {
    return this.#logOf(candidate, task).flatMap(
      (run) => ((phase ?? run.phase) === run.phase && run.result) || [],
    )
  }

  runOnEach(phase: Phase, candidate: Candidate, tasks: Case[]): Promise<TaskResult[]> {
    return this.run(
      phase,
      tasks.map((task) => [candidate, task]),
    )
  }

  /** Results come in the order of `runs`. After a failure, runs in flight finish and no others start. */
  async run(phase: Phase, runs: [Candidate, Case][]): Promise<TaskResult[]> {
    if (runs.length > this.remaining) {
      throw new TracegateError(
        'budget',
        `The limit of ${this.#options.maxEvaluations} evaluations is reached.`,
      )
    }
    return this.#options.cost.measure(async () => {
      let failure: { error: unknown } | undefined
      const results = await Promise.all(
        runs.map(async ([candidate, task]) => {
          const { prompt, prompts } = candidate
          const run: Run = { phase }
          const repeat = this.#logOf(candidate, task).push(run) - 1
          const request = { prompt, ...(prompts && { prompts }), task: task.given, phase, repeat }
          const leave = await this.#places.enter()
          try {
            this.#options.cancellation.throwIfCancelled()
            if (!failure) run.result = await this.#evaluate(request, task)
            return run.result ?? []
          } catch (error) {
            failure ??= { error }
            return []
          } finally {
            leave()
          }
        }),
      )
      if (failure) throw failure.error
      return results.flat()
    })
  }

  #logOf({ prompt, prompts }: Candidate, task: Case): Run[] {
    const key = prompts ? JSON.stringify(prompts) : prompt
    const logs = this.#logs.get(key) ?? new Map<Case, Run[]>()
    const log = logs.get(task) ?? []
    this.#logs.set(key, logs.set(task, log))
    return log
  }

  async #evaluate(request: EvaluateRequest<unknown>, { name }: Case): Promise<TaskResult> {
    this.evaluations++
    const evaluation = await this.#options.evaluate(request)
    if (!Number.isFinite(evaluation?.score)) {
      const got = oneLine(textOf(toJson(evaluation)), 80)
      throw new TracegateError(
        'config',
        `"evaluate" must return { score, passed }, with a number as the score. For "${name}" it returned ${got}.`,
      )
    }
    return {
      ...evaluation,
      task: name,
      passed: evaluation.passed ?? evaluation.score >= this.#options.passingScore,
    }
  }
}
