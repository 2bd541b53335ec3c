import type { Allowance } from './allowance.ts'
import { diffSize } from './candidate.ts'
import type { Case } from './case.ts'
import { describeCheck, describeLeftOver, describeReleased } from './outcome-text.ts'
import { type Plan, planWithin, type SearchSize } from './plan.ts'
import { advantage, worstFirst } from './results.ts'
import { type SearchOptions, search } from './search.ts'
import type { Checked, Standing } from './standing.ts'
import { tryEdits } from './try-edits.ts'
import type { Iteration, OptimizeResult, TaskResult } from './types.ts'

/** The part of the result that is written as the run goes, since the budget or the user may end it at any point. */
export type Progress = Pick<
  OptimizeResult,
  'stopReason' | 'history' | 'heldOut' | 'released' | 'confirmation' | 'shortfall' | 'sample'
> &
  Required<Pick<OptimizeResult, 'edits'>>

export interface RoundOptions extends Omit<SearchOptions, 'searched' | 'canSpend'> {
  standing: Standing
  allowance: Allowance
  size: SearchSize
  useBestPrompt: boolean
  tell: (line: string) => void
}

/** Small edits, and then rounds of search and confirmation, for as long as tasks fail and the limits allow. */
export async function runRounds(first: Plan, options: RoundOptions, progress: Progress): Promise<void> {
  const { history, standing, allowance, size, tell } = options
  const within = (plan: Plan) => ({
    ...options,
    searched: plan.searched,
    canSpend: allowance.reserveFor(plan),
  })
  let unfixed = standing.suite.failing

  /** Returns whether the work is done. */
  const note = (candidate: Iteration, checked: Checked): boolean => {
    const { confirmation } = checked
    candidate.confirmation = confirmation
    if (confirmation.accepted || !progress.confirmation?.accepted)
      progress.confirmation = { iteration: candidate.iteration, ...confirmation }
    unfixed = checked.unfixed ?? unfixed
    return confirmation.accepted && !unfixed.length
  }
  /** A task stays held out until a search is about to use it. */
  const release = (): void => {
    const hidden = standing.suite.heldOut.map(({ name }) => name)
    const released = progress.heldOut.filter((name) => !hidden.includes(name))
    if (!released.length) return
    Object.assign(progress, { heldOut: hidden, released: [...(progress.released ?? []), ...released] })
    tell(describeReleased(released))
  }

  const check = async (candidate: Iteration, { groups }: Plan, reserved?: number): Promise<Checked> => {
    const checked = await standing.check(candidate, groups, reserved)
    tell(describeCheck(checked.confirmation, checked.unfixed?.map(({ name }) => name) ?? []))
    return checked
  }

  // An edit that was only lucky must not use up the rewriter's turn.
  const smallest = planWithin(0, standing.suite, size)
  const forRewrite = smallest.searched.length + smallest.confirmation.most
  const edited = size.editedPrompts
    ? await tryEdits({ ...within(first), check: (candidate) => check(candidate, first, forRewrite) })
    : undefined
  let root = history.at(-1) as Iteration
  if (edited && note(root, edited)) return

  for (;;) {
    const start = history.length
    const maxIterations = options.settings.maxIterations + 1 - start
    progress.stopReason = 'max_iterations'
    let [plan, pool] = [first, [] as Iteration[]]
    if (maxIterations > 0) {
      // Planned again each round, so that a smaller sample can use what is left of the budget.
      plan = planWithin(allowance.runs, standing.suite, { ...size, maxIterations, editedPrompts: 0 })
      const round = within(plan)
      progress.stopReason = 'budget'
      if (round.canSpend(plan.searched.length, 'least')) {
        release()
        if (progress.sample)
          progress.sample = [...new Set([...progress.sample, ...plan.searched.map(({ name }) => name)])]
        pool = [{ ...root, results: await resultsOf(root, unfixed, round) }]
        progress.stopReason = await search(pool, round)
      } else tell(describeLeftOver(allowance.runs, plan.searched.length + plan.confirmation.least))
    }

    // A kept edit that has not been confirmed is a candidate too.
    const unchecked = root.iteration && !root.confirmation ? [pool[0] ?? root] : []
    const winner = pickWinner([...unchecked, ...history.slice(start)], options)
    if (!winner) return
    tell(`Checking iteration ${winner.iteration} on fresh runs.`)
    const checked = await check(winner, plan)
    if (note(winner, checked)) return
    if (checked.unfixed) root = winner
    // A search that gave up goes on only if confirmation found it a task to work on.
    const hasNews = checked.unfixed?.some((task) => !plan.searched.includes(task) || hasPassed(winner, task))
    if (!standing.mayConfirm || !(hasNews || progress.stopReason === 'target_reached')) return
  }
}

const hasPassed = ({ results }: Iteration, { name }: Case): boolean =>
  results.some(({ task, passed }) => passed && task === name)

/** A run of `root` on each task of the search: the worst for a task to fix, since the rewriter must see the failure. */
async function resultsOf(
  root: Iteration,
  unfixed: Case[],
  { runner, searched }: SearchOptions,
): Promise<TaskResult[]> {
  const unrun = searched.filter((task) => !runner.runsOf(root, task).length)
  await runner.runOnEach('search', root, unrun)
  return searched.map((task) => {
    const runs = runner.runsOf(root, task)
    const own = root.results.find((result) => runs.includes(result))
    const isKnownWorse = root.confirmation && unfixed.includes(task)
    return (own && !isKnownWorse ? own : runs.toSorted(worstFirst)[0]) as TaskResult
  })
}

/** The iteration to confirm: the best, or without `useBestPrompt` the last that ran. A tie goes to the smallest change. */
function pickWinner(
  candidates: Iteration[],
  { history, useBestPrompt }: RoundOptions,
): Iteration | undefined {
  const original = history[0] as Iteration
  const best = useBestPrompt
    ? candidates
        .filter(({ outcome }) => outcome === 'kept')
        .sort((a, b) => advantage(b.results, a.results) || diffSize(original, a) - diffSize(original, b))[0]
    : candidates.findLast(({ outcome }) => outcome !== 'refused')
  return best && history[best.iteration]
}
