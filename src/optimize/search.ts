import { mean, shuffled } from '../stats/basic.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { withLineFeeds } from '../util/text.ts'
import type { Bench, Case } from './bench.ts'
import { describeAttempt, describeResults, worstFirst } from './feedback.ts'
import { type GuardOptions, objectionTo } from './guards.ts'
import type { DEFAULTS } from './options.ts'
import type { Iteration, Proposal, Propose, StopReason, TaskResult } from './types.ts'

const MINIBATCH = 3
const PROPOSAL_ATTEMPTS = 3

export interface SearchOptions {
  bench: Bench
  training: Case[]
  /** Starts with the original's iteration, and grows. Its results are in the order of `training`. */
  history: Iteration[]
  guards: GuardOptions
  settings: Pick<
    typeof DEFAULTS,
    'maxIterations' | 'minScoreThreshold' | 'convergenceThreshold' | 'regressionThreshold'
  >
  /** Evaluations to leave for confirmation. */
  reserve: number
  propose: Propose
  random: () => number
  report: (iteration: Iteration) => Promise<void>
}

const meanScore = (results: TaskResult[]): number => mean(results.map(({ score }) => score))
const passCount = (results: TaskResult[]): number => results.filter(({ passed }) => passed).length

/** Above zero if `a` is better: more passes first, then the score. */
export function advantage(a: TaskResult[], b: TaskResult[]): number {
  return passCount(a) - passCount(b) || meanScore(a) - meanScore(b)
}

export function isOnTarget(results: TaskResult[], minScore: number): boolean {
  return passCount(results) === results.length && meanScore(results) >= minScore
}

/** Reflective search with a pool of per-task leaders, after GEPA (Agrawal et al., 2025). */
export async function search(options: SearchOptions): Promise<StopReason> {
  const { bench, training, history, settings, reserve } = options
  let [regressions, standstills] = [0, 0]

  for (let iteration = 1; iteration <= settings.maxIterations; iteration++) {
    if (bench.remaining < reserve + training.length) return 'budget'
    const parent = pickParent(history, options.random)
    const { child, mended } = await tryChild(parent, iteration, options)
    const { change = 0 } = child

    const hasRegressed = !mended && change < -settings.regressionThreshold
    if (hasRegressed) child.warnings.push(`Regression: this rewrite lost ${(-change).toFixed(1)} points.`)
    regressions = hasRegressed ? regressions + 1 : 0
    standstills = !mended && Math.abs(change) < settings.convergenceThreshold ? standstills + 1 : 0
    history.push(child)
    await options.report(child)

    if (child.outcome === 'kept' && isOnTarget(child.results, settings.minScoreThreshold))
      return 'target_reached'
    if (regressions >= 2) return 'regression'
    if (standstills >= 2) return 'converged'
  }
  return 'max_iterations'
}

const poolOf = (history: Iteration[]): Iteration[] =>
  history.filter(({ outcome }) => outcome === 'original' || outcome === 'kept')

/** Each candidate's chance is in proportion to the tasks on which none beats it. One that is beaten or tied everywhere by another has none. */
function pickParent(history: Iteration[], random: () => number): Iteration {
  const pool = poolOf(history)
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

async function tryChild(
  parent: Iteration,
  iteration: number,
  options: SearchOptions,
): Promise<{ child: Iteration; mended: boolean }> {
  const { bench, training, random } = options
  const warnings: string[] = []
  const common = { iteration, parent: parent.iteration, warnings }
  const proposal = await acceptableProposal(parent, iteration, warnings, options)
  if (!proposal) {
    return {
      child: {
        ...common,
        prompt: parent.prompt,
        changes: [],
        toolSuggestions: [],
        outcome: 'refused',
        results: [],
      },
      mended: false,
    }
  }

  const before = (tasks: Case[]): TaskResult[] =>
    tasks.map((task) => parent.results[training.indexOf(task)] as TaskResult)
  const hasPassed = (task: Case): number => passCount(before([task]))
  const order = shuffled(training, random).sort((a, b) => hasPassed(a) - hasPassed(b))
  const run = (tasks: Case[]): Promise<TaskResult[]> =>
    bench.run(
      'search',
      tasks.map((task) => [proposal.prompt, task]),
    )

  let tasks = order.slice(0, MINIBATCH)
  let results = await run(tasks)
  const isKept = advantage(results, before(tasks)) > 0
  if (isKept) {
    const all = [...results, ...(await run(order.slice(MINIBATCH)))]
    tasks = training
    results = training.map((task) => all[order.indexOf(task)] as TaskResult)
  }
  const score = meanScore(results)
  return {
    child: {
      ...common,
      ...proposal,
      outcome: isKept ? 'kept' : 'dropped',
      score,
      change: score - meanScore(before(tasks)),
      results,
    },
    mended: passCount(results) > passCount(before(tasks)),
  }
}

/** Asks for a rewrite, and asks again with the reason if it is refused. The reasons go into `warnings`. */
async function acceptableProposal(
  parent: Iteration,
  iteration: number,
  warnings: string[],
  { history, guards, propose }: SearchOptions,
): Promise<Proposal | undefined> {
  const results = parent.results.toSorted(worstFirst)
  const request = {
    prompt: parent.prompt,
    results,
    feedback: describeResults(results),
    tried: history.flatMap(describeAttempt),
    iteration,
  }

  for (let attempt = 0; attempt < PROPOSAL_ATTEMPTS; attempt++) {
    const rejection = warnings.at(-1)
    try {
      const feedback = rejection
        ? `${request.feedback}\n\nYour last rewrite was refused. ${rejection}`
        : request.feedback
      const proposal = toProposal(await propose({ ...request, feedback, rejection }), guards.original)
      const isKnown = poolOf(history).some(({ prompt }) => prompt.trim() === proposal.prompt.trim())
      const objection = isKnown
        ? 'The prompt is unchanged. Change something.'
        : objectionTo(proposal.prompt, guards)
      if (!objection) return proposal
      warnings.push(objection)
    } catch (error) {
      if (!isTracegateError(error, 'unreadable-reply')) throw error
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
  // What is tested must be what is written, down to the last line ending.
  return {
    prompt: withLineFeeds(prompt).trimEnd().toWellFormed() + (original.endsWith('\n') ? '\n' : ''),
    changes,
    toolSuggestions,
  }
}
