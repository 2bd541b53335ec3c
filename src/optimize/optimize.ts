import type { Ledger } from '../gateway/limits.ts'
import { seededRandom } from '../stats/basic.ts'
import type { Cancellation } from '../util/deadline.ts'
import { isTracegateError } from '../util/errors.ts'
import { plural } from '../util/text.ts'
import { Allowance } from './allowance.ts'
import { type Candidate, textOfPrompt, textsOf } from './candidate.ts'
import { type Case, toCase } from './case.ts'
import { objectionTo } from './guards.ts'
import { DEFAULTS, type OptimizeSettings, withoutUndefined } from './options.ts'
import { describePlan } from './outcome-text.ts'
import { FIRST_TASKS, mostRunsOf, type Plan, planWithin, possiblePlans, type SearchSize } from './plan.ts'
import { isOnTarget, meanScore, worstFirst } from './results.ts'
import { type Progress, type RoundOptions, runRounds } from './rounds.ts'
import { RunCost } from './run-cost.ts'
import { Runner, type RunnerOptions } from './runner.ts'
import { checkSomeAreSeen, splitTasks } from './split.ts'
import { Standing } from './standing.ts'
import type { OptimizeResult, Prompts, Propose, Shortfall, TaskResult } from './types.ts'

export interface Optimization extends OptimizeSettings, Pick<RunnerOptions, 'evaluate' | 'concurrency'> {
  prompt?: string
  /** Several prompts by name, with their placeholders unfilled, in place of `prompt`. */
  prompts?: Prompts
  tasks: readonly unknown[]
  /** Never shown to the rewriter or optimized for, and they must not get worse. */
  protectedTasks?: readonly unknown[]

  /** Called in place of `propose`, which then only says that the user has a rewriter of their own. */
  rewriter?: Propose
  cancellation: Cancellation
  /** Meters the runs, so that they can be planned against its budget. */
  ledger?: Ledger
  /** Whether a task's first run replays from a snapshot, and so costs nothing. */
  isRecorded?: (task: unknown) => boolean
  /**
   * The setting that `maxEvaluations` came from, which a shortfall names.
   * Defaults to `maxEvaluations` itself.
   */
  evaluationLimit?: Shortfall['setting']
}

function searchSize({
  prompts,
  propose,
  smallEdits = !propose,
  maxIterations,
  seed,
}: Optimization): SearchSize {
  return {
    maxIterations: maxIterations ?? DEFAULTS.maxIterations,
    editedPrompts: smallEdits ? Object.keys(prompts ?? { only: '' }).length : 0,
    seed: seed ?? DEFAULTS.seed,
  }
}

/** Searches for better prompts, and then tests the winner against the original on fresh runs. */
export async function optimize(given: Optimization): Promise<OptimizeResult> {
  const { prompts, maxEvaluations = Infinity, minScoreThreshold = DEFAULTS.minScoreThreshold } = given
  const original: Candidate = {
    prompt: given.prompt ?? Object.values(prompts ?? {})[0] ?? '',
    ...(prompts && { prompts }),
  }
  const cost = new RunCost(given.ledger)
  const runner = new Runner({ ...given, maxEvaluations, passingScore: minScoreThreshold, cost })
  const progress: Progress = { stopReason: 'target_reached', history: [], edits: [], heldOut: [] }

  try {
    await searchAndConfirm(original, given, { runner, cost }, progress)
  } catch (error) {
    if (given.cancellation.signal.aborted) {
      progress.stopReason = 'interrupted'
      // An interrupted run changes nothing, even if an earlier round was accepted.
      delete progress.confirmation
    } else if (isTracegateError(error, 'budget')) progress.stopReason = 'budget'
    else throw error
  }
  const winner = progress.confirmation?.accepted
    ? progress.history[progress.confirmation.iteration]
    : undefined
  return {
    prompt: (winner ?? original).prompt,
    improved: winner !== undefined,
    iterations: Math.max(0, progress.history.length - 1),
    evaluations: runner.evaluations,
    original: winner?.name === undefined ? original.prompt : textOfPrompt(original, winner.name),
    ...(prompts && { prompts: textsOf(winner ?? original), originals: prompts }),
    ...progress,
  }
}

async function searchAndConfirm(
  original: Candidate,
  given: Optimization,
  { runner, cost }: { runner: Runner; cost: RunCost },
  progress: Progress,
): Promise<void> {
  const settings = { ...DEFAULTS, ...withoutUndefined(given) }
  const [cases, guarded] = [given.tasks.map(toCase), (given.protectedTasks ?? []).map(toCase)]
  checkSomeAreSeen(cases)
  const all = [...cases, ...guarded]
  const size = searchSize(given)
  const allowance = new Allowance(runner, cost, given.evaluationLimit ?? 'maxEvaluations')
  const fallsShort = (shortfall: Shortfall | undefined): boolean => {
    if (shortfall) Object.assign(progress, { stopReason: 'budget', shortfall })
    return shortfall !== undefined
  }

  const tell = (line: string): void => given.onProgress?.(line)
  let isAnnounced = false
  /** Says once, before the first paid run, how many there may be. */
  const announce = (plans: Plan[], unrun: number): void => {
    const most = unrun + Math.max(...plans.map((plan) => mostRunsOf(plan, size)))
    const replayed = runner.evaluations ? `, after the ${runner.evaluations} that replayed` : ''
    if (!isAnnounced) tell(`Planned: up to ${plural(Math.min(most, allowance.runs), 'run')}${replayed}.`)
    isAnnounced = true
  }

  // Free runs come first, and then a few paid ones if need be, to learn what a run costs before much is spent.
  const baseline = new Map<Case, TaskResult>()
  const runBaseline = async (tasks: Case[]): Promise<void> => {
    for (const [index, result] of (await runner.runOnEach('baseline', original, tasks)).entries())
      baseline.set(tasks[index] as Case, result)
  }
  await runBaseline(all.filter((task) => given.isRecorded?.(task.given)).slice(0, runner.remaining))
  while (baseline.size < all.length) {
    const unrun = all.filter((task) => !baseline.has(task))
    if (fallsShort(allowance.shortfall(possiblePlans(0, cases, guarded, size), unrun.length))) return
    if (given.onProgress) announce(possiblePlans(Infinity, cases, guarded, size), unrun.length)
    const isPilot = !cost.isKnown && !baseline.size && unrun.length > 2 * FIRST_TASKS
    await runBaseline(isPilot ? unrun.slice(0, FIRST_TASKS) : unrun)
  }
  const resultOf = (task: Case): TaskResult => baseline.get(task) as TaskResult

  const random = seededRandom(settings.seed)
  const failing = cases
    .filter((task) => !resultOf(task).passed)
    .sort((a, b) => worstFirst(resultOf(a), resultOf(b)))
  const split = splitTasks(cases, failing, random)
  const isDone = isOnTarget(cases.map(resultOf), settings.minScoreThreshold)
  const suite = { ...split, guarded, failing, lost: [] }
  const plan = planWithin(allowance.runs, suite, size)
  const searched = isDone ? split.training : plan.searched
  const results = searched.map(resultOf)
  const { history, edits } = progress
  progress.heldOut = split.heldOut.map(({ name }) => name)
  history.push({
    iteration: 0,
    outcome: 'original',
    ...original,
    changes: [],
    toolSuggestions: [],
    warnings: [],
    score: meanScore(results),
    results,
  })
  if (isDone || fallsShort(allowance.shortfall([plan]))) return
  if (searched.length < split.training.length) progress.sample = searched.map(({ name }) => name)

  announce([plan], 0)
  const counts = { tasks: cases.length, failing: failing.length, sample: progress.sample?.length }
  tell(describePlan(counts, allowance.neededForCloseCall(plan)))
  const standing = new Standing(original, all, suite, runner, allowance)
  const traces = [...baseline.values()].flatMap(({ traces = [] }) => traces)
  const toolNames = new Set(
    traces.flatMap(({ tools = [], toolCalls }) => [...tools, ...toolCalls].map(({ name }) => name)),
  )
  const options: RoundOptions = {
    runner,
    standing,
    allowance,
    size,
    history,
    edits,
    settings,
    random,
    tell,
    useBestPrompt: settings.useBestPrompt,
    propose: (given.rewriter ?? given.propose) as Propose,
    objectionTo: (name, text) =>
      objectionTo(text, {
        original: textOfPrompt(original, name),
        cases: all,
        hidden: new Set([...standing.suite.heldOut, ...guarded]),
        toolNames,
        maxPromptGrowth: settings.maxPromptGrowth,
      }),
    async addIteration(iteration) {
      history.push(iteration)
      await given.onIteration?.(iteration)
      given.cancellation.throwIfCancelled()
    },
  }
  await runRounds(plan, options, progress)
}
