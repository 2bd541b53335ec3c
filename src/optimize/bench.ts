import { defaultName, partsOf, wordsOf } from '../agent/input.ts'
import { Ledger } from '../gateway/limits.ts'
import type { Cancellation } from '../util/deadline.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, asString, textOf, toJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import type { EvaluateRequest, Evaluation, Phase, TaskResult } from './types.ts'

/** A task as the optimizer sees it. `given` is what the caller passed, and gets back. */
export interface Case {
  given: unknown
  name: string
  input: string
  expected: unknown
  holdout: boolean | undefined
}

export function toCase(given: unknown, index: number): Case {
  const { name, input, expected, holdout } = asObject(typeof given === 'string' ? { input: given } : given)
  return {
    given,
    name: asString(name) || (partsOf(input) ? defaultName(input) : asString(input)) || `task ${index + 1}`,
    input: input === undefined ? '' : wordsOf(input),
    expected,
    holdout: typeof holdout === 'boolean' ? holdout : undefined,
  }
}

export interface BenchOptions {
  evaluate: (request: EvaluateRequest<unknown>) => Evaluation | Promise<Evaluation>
  concurrency?: number
  maxEvaluations: number
  passingScore: number
  cancellation: Cancellation
}

/** Runs prompts on tasks, and counts the runs. */
export class Bench {
  evaluations = 0
  readonly #options: BenchOptions
  readonly #places: Ledger
  readonly #repeats = new Map<string, Map<Case, number>>()

  constructor(options: BenchOptions) {
    this.#options = options
    this.#places = new Ledger({}, options.concurrency)
  }

  get remaining(): number {
    return this.#options.maxEvaluations - this.evaluations
  }

  /** Results come in the order of `runs`. After a failure, runs in flight finish and no others start. */
  async run(phase: Phase, runs: [prompt: string, task: Case][]): Promise<TaskResult[]> {
    if (runs.length > this.remaining) {
      throw new TracegateError(
        'budget',
        `The limit of ${this.#options.maxEvaluations} evaluations is reached.`,
      )
    }
    let failure: { error: unknown } | undefined
    const results = await Promise.all(
      runs.map(async ([prompt, task]) => {
        const repeat = this.#nextRepeat(prompt, task)
        const leave = await this.#places.enter()
        try {
          this.#options.cancellation.throwIfCancelled()
          return failure ? [] : await this.#evaluate({ prompt, task: task.given, phase, repeat }, task)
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
  }

  #nextRepeat(prompt: string, task: Case): number {
    const counts = this.#repeats.get(prompt) ?? new Map<Case, number>()
    const repeat = counts.get(task) ?? 0
    this.#repeats.set(prompt, counts.set(task, repeat + 1))
    return repeat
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
