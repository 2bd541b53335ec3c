import { seededRandom } from '../stats/basic.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { plural } from '../util/text.ts'
import { Allowance } from './allowance.ts'
import { type Candidate, textOfPrompt, textsOf } from './candidate.ts'
import { type Case, toCase } from './case.ts'
import { objectionTo } from './guards.ts'
import { type Optimization, type Settings, withDefaults } from './options.ts'
import { describePlan } from './outcome-text.ts'
import { FIRST_TASKS, mostRunsOf, type Plan, planWithin, possiblePlans } from './plan.ts'
import { isOnTarget, meanScore, worstFirst } from './results.ts'
import { type Progress, runRounds } from './rounds.ts'
import { Runner } from './runner.ts'
import type { Session } from './session.ts'
import { splitTasks } from './split.ts'
import type { OptimizeResult, Shortfall, TaskResult } from './types.ts'

/** Searches for better prompts, and then tests the winner against the original on fresh runs. */
export async function optimize(given: Optimization): Promise<OptimizeResult> {
  const settings = withDefaults(given)
  const { prompts, prompt = Object.values(prompts ?? {})[0] ?? '' } = given
  const original: Candidate = { prompt, ...(prompts && { prompts }) }
  const allowance = new Allowance(settings.maxEvaluations, given.evaluationLimit, given.ledger)
  const progress: Progress = { stopReason: 'target_reached', history: [], edits: [], heldOut: [] }

  try {
    await searchAndConfirm(original, settings, allowance, progress)
  } catch (error) {
    if (given.cancellation.signal.aborted) {
      progress.stopReason = 'interrupted'
      // An interrupted run changes nothing, even if an earlier round was accepted.
      delete progress.confirmation
    } else if (isTracegateError(error, 'budget')) progress.stopReason = 'budget'
    else throw error
  }
  const { confirmation, history } = progress
  const winner = confirmation?.accepted ? history[confirmation.iteration] : undefined
  return {
    prompt: (winner ?? original).prompt,
    improved: winner !== undefined,
    iterations: Math.max(0, history.length - 1),
    evaluations: allowance.evaluations,
    original: winner?.name === undefined ? prompt : textOfPrompt(original, winner.name),
    ...(prompts && { prompts: textsOf(winner ?? original), originals: prompts }),
    ...progress,
  }
}

async function searchAndConfirm(
  original: Candidate,
  settings: Settings,
  allowance: Allowance,
  progress: Progress,
): Promise<void> {
  const { onProgress: tell, isRecorded, protectedTasks = [] } = settings
  const [cases, guarded] = [settings.tasks.map(toCase), protectedTasks.map(toCase)]
  if (cases.every(({ holdout }) => holdout))
    throw new TracegateError(
      'config',
      'There is no task to optimize on. Add at least one task that does not have "holdout: true".',
    )
  const all = [...cases, ...guarded]
  const runner = new Runner(settings, allowance)
  const fallsShort = (shortfall: Shortfall | undefined): boolean => {
    if (shortfall) Object.assign(progress, { stopReason: 'budget', shortfall })
    return shortfall !== undefined
  }

  let isAnnounced = false
  /** Prints the maximum number of runs, once, before the first paid run. */
  const announce = (plans: Plan[], unrun: number): void => {
    const most = unrun + Math.max(...plans.map((plan) => mostRunsOf(plan, settings)))
    const replayed = allowance.evaluations ? `, after the ${allowance.evaluations} that replayed` : ''
    if (!isAnnounced) tell?.(`Planned: up to ${plural(Math.min(most, allowance.runs), 'run')}${replayed}.`)
    isAnnounced = true
  }

  // Measure the cost of a run before spending much: replay first, then pay for a few runs if needed.
  const resultOf = (task: Case): TaskResult => runner.runsOf(original, task)[0] as TaskResult
  const free = all.filter((task) => isRecorded?.(task.given)).slice(0, allowance.remaining)
  await runner.run('baseline', free, original)
  while (!all.every(resultOf)) {
    const unrun = all.filter((task) => !resultOf(task))
    if (fallsShort(allowance.shortfall(possiblePlans(0, cases, guarded, settings), unrun.length))) return
    if (tell) announce(possiblePlans(Infinity, cases, guarded, settings), unrun.length)
    const isPilot = !allowance.knowsCost && !allowance.evaluations && unrun.length > 2 * FIRST_TASKS
    await runner.run('baseline', isPilot ? unrun.slice(0, FIRST_TASKS) : unrun, original)
  }

  const random = seededRandom(settings.seed)
  const failing = cases
    .filter((task) => !resultOf(task).passed)
    .sort((a, b) => worstFirst(resultOf(a), resultOf(b)))
  const suite = { ...splitTasks(cases, failing, random), guarded, failing, lost: [] }
  const isDone = isOnTarget(cases.map(resultOf), settings.minScoreThreshold)
  const plan = planWithin(allowance.runs, suite, settings)
  const searched = isDone ? suite.training : plan.searched
  const results = searched.map(resultOf)
  const { history, edits } = progress
  progress.heldOut = suite.heldOut.map(({ name }) => name)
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
  if (searched.length < suite.training.length) progress.sample = searched.map(({ name }) => name)

  announce([plan], 0)
  const counts = { tasks: cases.length, failing: failing.length, sample: progress.sample?.length }
  tell?.(describePlan(counts, allowance.neededForCloseCall(plan)))
  const traces = all.flatMap((task) => resultOf(task).traces ?? [])
  const toolNames = new Set(
    traces.flatMap(({ tools = [], toolCalls }) => [...tools, ...toolCalls].map(({ name }) => name)),
  )
  const session: Session = {
    settings,
    runner,
    allowance,
    random,
    all,
    history,
    edits,
    suite,
    incumbent: original,
    tested: [],
    misses: 0,
    objectionTo: (name, text) =>
      objectionTo(text, {
        original: textOfPrompt(original, name),
        cases: all,
        hidden: new Set([...session.suite.heldOut, ...guarded]),
        toolNames,
        maxPromptGrowth: settings.maxPromptGrowth,
      }),
    async addIteration(iteration) {
      history.push(iteration)
      await settings.onIteration?.(iteration)
      settings.cancellation.throwIfCancelled()
    },
  }
  await runRounds(plan, session, progress)
}
