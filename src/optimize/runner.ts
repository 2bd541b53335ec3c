import { Ledger } from '../gateway/limits.ts'
import { TracegateError } from '../util/errors.ts'
import { addTo } from '../util/group-by.ts'
import { textOf, toJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import type { Allowance } from './allowance.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import type { Settings } from './options.ts'
import type { EvaluateRequest, Phase, TaskResult } from './types.ts'

/** A run that has started. */
interface Run {
  texts: string
  phase: Phase
  result?: TaskResult
}

const textsKey = ({ prompt, prompts }: Candidate): string => (prompts ? JSON.stringify(prompts) : prompt)

/** Runs prompts on tasks, and keeps the results. */
export class Runner {
  readonly #settings: Settings
  readonly #allowance: Allowance
  readonly #places: Ledger
  readonly #logs = new Map<Case, Run[]>()

  constructor(settings: Settings, allowance: Allowance) {
    this.#settings = settings
    this.#allowance = allowance
    this.#places = new Ledger({}, settings.concurrency)
  }

  /** A prompt's results on a task so far, oldest first, from one phase or from all. */
  runsOf(candidate: Candidate, task: Case, phase?: Phase): TaskResult[] {
    const texts = textsKey(candidate)
    return (this.#logs.get(task) ?? []).flatMap(
      (run) => (run.texts === texts && (phase ?? run.phase) === run.phase && run.result) || [],
    )
  }

  /**
   * Runs the candidates in turn on each task, and returns the results in that order.
   * After a failure, runs in flight finish and no others start.
   */
  run(phase: Phase, tasks: Case[], ...candidates: Candidate[]): Promise<TaskResult[]> {
    const errors: unknown[] = []
    const start = async (task: Case, candidate: Candidate): Promise<TaskResult | undefined> => {
      const { prompt, prompts } = candidate
      const run: Run = { texts: textsKey(candidate), phase }
      const repeat = addTo(this.#logs, task, run).filter(({ texts }) => texts === run.texts).length - 1
      const request = { prompt, ...(prompts && { prompts }), task: task.given, phase, repeat }
      const leave = await this.#places.enter()
      try {
        if (!errors.length) run.result = await this.#evaluate(request, task)
      } catch (error) {
        errors.push(error)
      }
      leave()
      return run.result
    }
    return this.#allowance.spend(tasks.length * candidates.length, async () => {
      const results = await Promise.all(tasks.flatMap((task) => candidates.map((own) => start(task, own))))
      if (errors.length) throw errors[0]
      return results as TaskResult[]
    })
  }

  async #evaluate(request: EvaluateRequest<unknown>, { name }: Case): Promise<TaskResult> {
    const { cancellation, evaluate, minScoreThreshold } = this.#settings
    cancellation.throwIfCancelled()
    this.#allowance.evaluations++
    const evaluation = await evaluate(request)
    if (Number.isFinite(evaluation?.score))
      return { ...evaluation, task: name, passed: evaluation.passed ?? evaluation.score >= minScoreThreshold }
    throw new TracegateError(
      'config',
      `"evaluate" must return { score, passed }, with a number as the score. For "${name}" it returned ${oneLine(textOf(toJson(evaluation)), 80)}.`,
    )
  }
}
