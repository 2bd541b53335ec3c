import { shuffled } from '../stats/basic.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { withLineFeeds } from '../util/text.ts'
import type { CanSpend } from './allowance.ts'
import { blamedPrompts } from './blame.ts'
import { type Candidate, changedNames, textOfPrompt, textsOf, withPrompt } from './candidate.ts'
import type { Case } from './case.ts'
import { describeAttempts, describeResults, describeSuspects } from './feedback.ts'
import { FIRST_TASKS } from './plan.ts'
import { advantage, isOnTarget, measured, passCount, worstFirst, worstOf } from './results.ts'
import type { Session } from './session.ts'
import { suspectsIn } from './suspects.ts'
import type { Iteration, Proposal, Propose, StopReason, TaskResult } from './types.ts'

const PROPOSAL_ATTEMPTS = 3
/** How often the worst tasks run before a rewrite, so that the rewriter knows whether they always fail. */
const RUNS_OF_A_FAILURE = 3
/** A prompt's blame is multiplied by this for each rewrite of it that fixed no task. */
const BLAME_AFTER_MISS = 0.3

/** A session, with the tasks that one round searches on and what it may spend. */
export interface Round extends Session {
  searched: Case[]
  canSpend: CanSpend
}

/**
 * Reflective search with a pool of per-task leaders, after GEPA (Agrawal et al., 2025).
 * Kept rewrites are added to `pool`, in which all results are in the order of `searched`.
 */
export async function search(pool: Iteration[], round: Round): Promise<StopReason> {
  const { searched, history, settings } = round
  const misses = new Map<string, number>()
  let [regressions, standstills, refusals] = [0, 0, 0]

  while (history.length <= settings.maxIterations) {
    // Until there is a rewrite to confirm, reserve only enough for the shortest confirmation.
    if (!round.canSpend(searched.length, pool.length > 1 ? 'most' : 'least')) return 'budget'
    const parent = pickParent(pool, round.random)
    if (parent === pool[0]) await repeatFailures(parent, round)
    const names = blamedPrompts(textsOf(parent), parent.results)
      .map(({ name, blame }) => ({ name, blame: blame * BLAME_AFTER_MISS ** (misses.get(name) ?? 0) }))
      .sort((a, b) => b.blame - a.blame)
      .map(({ name }) => name)
    const name = names[0] as string
    const child = await tryChild(parent, name, round)
    const { change = 0, passChange = 0 } = child
    const fixed = passChange > 0
    if (child.outcome === 'kept') pool.push(child)
    if (!fixed) misses.set(name, (misses.get(name) ?? 0) + 1)

    const hasRegressed = !fixed && change < -settings.regressionThreshold
    if (hasRegressed) child.warnings.push(`Regression: this rewrite lost ${(-change).toFixed(1)} points.`)
    regressions = hasRegressed ? regressions + 1 : 0
    refusals = child.outcome === 'refused' ? refusals + 1 : 0
    // A flat score is not convergence while a check fails: a rewrite may fix one fault and uncover the next.
    const failsCheck = child.results.some(({ passed, failure }) => !passed && failure)
    const standsStill = !fixed && !failsCheck && Math.abs(change) < settings.convergenceThreshold
    if (!refusals) standstills = standsStill ? standstills + 1 : 0
    await round.addIteration(child)

    if (child.outcome === 'kept' && isOnTarget(child.results, settings.minScoreThreshold))
      return 'target_reached'
    // The fault may be in another prompt, so do not stop early until each blamed prompt has had a failed rewrite.
    if (names.some((other) => !misses.has(other))) continue
    if (refusals >= 2) return 'refused'
    if (regressions >= 2) return 'regression'
    if (standstills >= 2) return 'converged'
  }
  return 'max_iterations'
}

async function repeatFailures(parent: Iteration, round: Round): Promise<void> {
  const { runner, searched, history, settings, canSpend } = round
  const runs = worstOf(parent.results, FIRST_TASKS)
    .filter(({ passed }) => !passed)
    .map((result) => searched[parent.results.indexOf(result)] as Case)
    .flatMap((task) =>
      Array.from({ length: RUNS_OF_A_FAILURE - runner.runsOf(parent, task).length }, () => task),
    )
  // Skip the repeats unless the budget also covers all remaining rewrites.
  const rewrites = settings.maxIterations + 1 - history.length
  if (canSpend(runs.length + rewrites * searched.length)) await runner.run('search', runs, parent)
}

/**
 * Picks the candidate to rewrite, at random, weighted by the tasks on which no other beats it.
 * A dominated candidate is never picked.
 */
function pickParent(pool: Iteration[], random: () => number): Iteration {
  const lead = (a: Iteration, b: Iteration, task: number): number =>
    advantage(a.results.slice(task, task + 1), b.results.slice(task, task + 1))
  const tickets = pool.flatMap((candidate) => {
    const tasks = [...candidate.results.keys()]
    const isDominated = pool.some(
      (other) =>
        tasks.every((task) => lead(other, candidate, task) >= 0) &&
        tasks.some((task) => lead(other, candidate, task) > 0),
    )
    return isDominated
      ? []
      : tasks.filter((task) => pool.every((other) => lead(candidate, other, task) >= 0)).map(() => candidate)
  })
  return tickets[Math.floor(random() * tickets.length)] as Iteration
}

async function tryChild(parent: Iteration, name: string, round: Round): Promise<Iteration> {
  const { runner, searched, history, random } = round
  const warnings: string[] = []
  const common = { iteration: history.length, parent: parent.iteration, warnings }
  const proposal = await acceptableProposal(parent, name, warnings, round)
  const candidate = withPrompt(parent, name, proposal?.prompt ?? textOfPrompt(parent, name))
  if (!proposal)
    return { ...common, ...candidate, changes: [], toolSuggestions: [], outcome: 'refused', results: [] }

  const before = (tasks: Case[]): TaskResult[] =>
    tasks.map((task) => parent.results[searched.indexOf(task)] as TaskResult)
  const hasPassed = (task: Case): number => passCount(before([task]))
  const order = shuffled(searched, random).sort((a, b) => hasPassed(a) - hasPassed(b))

  let tasks = order.slice(0, FIRST_TASKS)
  let results = await runner.run('search', tasks, candidate)
  const lead = advantage(results, before(tasks))
  // The parent may have passed the others by luck, so a tie is enough if it fixes a task that keeps failing.
  const keepsFailing = (task: Case): boolean => {
    const runs = runner.runsOf(parent, task)
    return runs.length > 1 && !passCount(runs)
  }
  const isKept =
    lead > 0 || (lead === 0 && tasks.some((task, index) => results[index]?.passed && keepsFailing(task)))
  if (isKept) {
    const all = [...results, ...(await runner.run('search', order.slice(FIRST_TASKS), candidate))]
    tasks = searched
    results = searched.map((task) => all[order.indexOf(task)] as TaskResult)
  }
  return {
    ...common,
    ...proposal,
    ...candidate,
    outcome: isKept ? 'kept' : 'dropped',
    ...measured(results, before(tasks)),
    warnings: warnings.map((reason) => `An earlier draft was sent back, and this one replaced it. ${reason}`),
  }
}

/** Asks for a rewrite, and asks again with the reason if it is refused. The reasons go into `warnings`. */
async function acceptableProposal(
  parent: Iteration,
  name: string,
  warnings: string[],
  { runner, searched, history, edits, objectionTo, settings }: Round,
): Promise<Proposal | undefined> {
  const propose = (settings.rewriter ?? settings.propose) as Propose
  const results = parent.results.toSorted(worstFirst)
  const suspects = suspectsIn(textsOf(parent), name, results)
  const runsOf = (result: TaskResult) => {
    const task = searched[parent.results.indexOf(result)] as Case
    const original = parent.iteration ? runner.runsOf(history[0] as Candidate, task) : []
    return { own: runner.runsOf(parent, task), original }
  }
  const request = {
    prompt: textOfPrompt(parent, name),
    ...(parent.prompts && { name }),
    results,
    feedback: [describeResults(results, runsOf), describeSuspects(suspects)].filter(Boolean).join('\n\n'),
    tried: describeAttempts(name, edits, history),
    iteration: history.length,
  }

  for (let attempt = 0; attempt < PROPOSAL_ATTEMPTS; attempt++) {
    const rejection = warnings.at(-1)
    try {
      const feedback = rejection
        ? `${request.feedback}\n\nYour last rewrite was refused. ${rejection}`
        : request.feedback
      const proposed = await propose({ ...request, feedback, rejection })
      const proposal = toProposal(proposed, textOfPrompt(history[0] as Candidate, name))
      const candidate = withPrompt(parent, name, proposal.prompt)
      const isKnown = history.some(
        (known) => known.outcome !== 'dropped' && !changedNames(known, candidate).length,
      )
      const objection = isKnown
        ? 'The prompt is unchanged. Change something.'
        : objectionTo(name, proposal.prompt)
      if (!objection) return proposal
      warnings.push(objection)
    } catch (error) {
      // If the rewriter is not configured, do not throw away a small edit that was already accepted.
      const isOptional =
        isTracegateError(error, 'config') && history.some((made) => made.confirmation?.accepted)
      if (!isTracegateError(error) || !(isOptional || error.code === 'unreadable-reply')) throw error
      warnings.push(error.message)
    }
  }
  return undefined
}

function toProposal(proposed: Awaited<ReturnType<Propose>>, original: string): Proposal {
  const {
    prompt,
    changes = [],
    toolSuggestions = [],
  } = typeof proposed === 'string' ? { prompt: proposed } : (proposed ?? {})
  if (typeof prompt !== 'string')
    throw new TracegateError('config', '"propose" must return the rewritten prompt as a string.')
  // Normalize now, so that the tested prompt is exactly the one that gets written.
  return {
    prompt: withLineFeeds(prompt).trimEnd().toWellFormed() + (original.endsWith('\n') ? '\n' : ''),
    changes,
    toolSuggestions,
  }
}
