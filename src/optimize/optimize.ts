import { mean, seededRandom } from '../stats/basic.ts'
import type { Cancellation } from '../util/deadline.ts'
import { isTracegateError } from '../util/errors.ts'
import { Bench, type BenchOptions, type Case, toCase } from './bench.ts'
import { confirm, confirmationCost, type Groups } from './confirm.ts'
import { DEFAULTS, type OptimizeSettings, withoutUndefined } from './options.ts'
import { advantage, isOnTarget, search } from './search.ts'
import { checkSomeAreSeen, splitTasks } from './split.ts'
import type { Iteration, OptimizeResult, Propose, TaskResult } from './types.ts'

export interface Optimization extends OptimizeSettings, Pick<BenchOptions, 'evaluate' | 'concurrency'> {
  prompt: string
  tasks: readonly unknown[]
  /** Never shown to the rewriter or optimized for, and they must not get worse. */
  protectedTasks?: readonly unknown[]
  propose: Propose
  cancellation: Cancellation
}

/** The most evaluations that a run may take, before any repeats of a task that looks worse. */
export function plannedEvaluations({
  tasks,
  protectedTasks = [],
  maxIterations = DEFAULTS.maxIterations,
  maxEvaluations,
}: Omit<Optimization, 'prompt' | 'propose' | 'evaluate' | 'concurrency' | 'cancellation'>): number {
  const { training, heldOut } = splitTasks(tasks.map(toCase), [], () => 0)
  const guarded = protectedTasks.map(toCase)
  // Which tasks fail is not known yet, so every number of them is tried.
  const costs = training.map((_, last) =>
    confirmationCost({
      targets: training.slice(0, last + 1),
      heldOut,
      others: [...training.slice(last + 1), ...guarded],
    }),
  )
  return Math.min(
    maxEvaluations ?? Infinity,
    tasks.length + guarded.length + maxIterations * training.length + Math.max(...costs),
  )
}

/** Searches for a better prompt, and then makes the winner prove itself. */
export async function optimize(given: Optimization): Promise<OptimizeResult> {
  const settings = { ...DEFAULTS, ...withoutUndefined(given) }
  const { prompt: original, cancellation } = given
  const cases = given.tasks.map(toCase)
  const guarded = (given.protectedTasks ?? []).map(toCase)
  checkSomeAreSeen(cases)

  const bench = new Bench({
    ...given,
    maxEvaluations: settings.maxEvaluations,
    passingScore: settings.minScoreThreshold,
  })
  const random = seededRandom(settings.seed)
  const history: Iteration[] = []
  const outcome: Pick<OptimizeResult, 'stopReason' | 'heldOut' | 'confirmation'> = {
    stopReason: 'target_reached',
    heldOut: [],
  }
  const report = async (iteration: Iteration): Promise<void> => {
    await given.onIteration?.(iteration)
    cancellation.throwIfCancelled()
  }

  async function searchAndConfirm(): Promise<Iteration | undefined> {
    const all = [...cases, ...guarded]
    const baseline = await bench.run(
      'baseline',
      all.map((task) => [original, task]),
    )
    const resultsOf = (tasks: Case[]): TaskResult[] =>
      tasks.map((task) => baseline[all.indexOf(task)] as TaskResult)
    const passing = new Set(all.filter((_, index) => baseline[index]?.passed))
    const scoreOf = (task: Case): number => resultsOf([task])[0]?.score ?? 0
    const worst = cases.filter((task) => !passing.has(task)).sort((a, b) => scoreOf(a) - scoreOf(b))
    const { training, heldOut } = splitTasks(cases, worst, random)
    outcome.heldOut = heldOut.map(({ name }) => name)

    const results = resultsOf(training)
    const score = mean(results.map((result) => result.score))
    history.push({
      iteration: 0,
      outcome: 'original',
      prompt: original,
      changes: [],
      toolSuggestions: [],
      warnings: [],
      score,
      results,
    })
    if (isOnTarget(resultsOf(cases), settings.minScoreThreshold)) return undefined

    const failing = training.filter((task) => !passing.has(task))
    const targets = failing.length ? failing : training
    const groups: Groups = {
      targets,
      heldOut,
      others: [...training.filter((task) => !targets.includes(task)), ...guarded],
      passing,
    }
    const guards = {
      original,
      cases: all,
      hidden: new Set([...heldOut, ...guarded]),
      maxPromptGrowth: settings.maxPromptGrowth,
    }
    const reserve = confirmationCost(groups)
    outcome.stopReason = await search({
      bench,
      training,
      history,
      guards,
      settings,
      reserve,
      propose: given.propose,
      random,
      report,
    })

    const winner = pickWinner(history, settings.useBestPrompt)
    if (!winner) return undefined
    outcome.confirmation = {
      iteration: winner.iteration,
      ...(await confirm(bench, original, winner.prompt, groups)),
    }
    return outcome.confirmation.accepted ? winner : undefined
  }

  let winner: Iteration | undefined
  try {
    winner = await searchAndConfirm()
  } catch (error) {
    if (cancellation.signal.aborted) outcome.stopReason = 'interrupted'
    else if (isTracegateError(error, 'budget')) outcome.stopReason = 'budget'
    else throw error
  }
  return {
    prompt: winner?.prompt ?? original,
    improved: winner !== undefined,
    iterations: Math.max(0, history.length - 1),
    evaluations: bench.evaluations,
    original,
    history,
    ...outcome,
  }
}

function pickWinner(history: Iteration[], useBest: boolean): Iteration | undefined {
  if (!useBest) return history.findLast(({ outcome }) => outcome === 'kept' || outcome === 'dropped')
  return history
    .filter(({ outcome }) => outcome === 'kept')
    .sort((a, b) => advantage(b.results, a.results))[0]
}
