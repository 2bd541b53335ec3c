import { diffSize } from './candidate.ts'
import type { Case } from './case.ts'
import { type Checked, confirm } from './confirm.ts'
import { describeLeftOver, describeReleased } from './outcome-text.ts'
import { type Plan, planWithin } from './plan.ts'
import { advantage, worstFirst } from './results.ts'
import { type Round, search } from './search.ts'
import type { Session } from './session.ts'
import { tryEdits } from './try-edits.ts'
import type { Iteration, OptimizeResult, TaskResult } from './types.ts'

/** The limit on candidates in a row that show no gain. Each is another chance to accept a useless one. */
const MOST_MISSES = 3

/** The result so far. It is kept up to date, since the budget or the user may stop the run at any point. */
export type Progress = Pick<
  OptimizeResult,
  'stopReason' | 'history' | 'heldOut' | 'released' | 'confirmation' | 'shortfall' | 'sample'
> &
  Required<Pick<OptimizeResult, 'edits'>>

/** Tries small edits, then alternates search and confirmation until every task passes or a limit is reached. */
export async function runRounds(first: Plan, session: Session, progress: Progress): Promise<void> {
  const { history, allowance, settings } = session
  const tell = settings.onProgress
  let unfixed = session.suite.failing

  /** Records a confirmation. Returns true if no task is left to fix. */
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
    const hidden = session.suite.heldOut.map(({ name }) => name)
    const released = progress.heldOut.filter((name) => !hidden.includes(name))
    if (!released.length) return
    Object.assign(progress, { heldOut: hidden, released: [...(progress.released ?? []), ...released] })
    tell?.(describeReleased(released))
  }

  const edited = settings.editedPrompts ? await tryEdits(first, session) : undefined
  let root = history.at(-1) as Iteration
  if (edited && note(root, edited)) return

  for (;;) {
    const start = history.length
    const maxIterations = settings.maxIterations + 1 - start
    progress.stopReason = 'max_iterations'
    let [plan, pool] = [first, [] as Iteration[]]
    if (maxIterations > 0) {
      // Planned again each round, so that a smaller sample can use what is left of the budget.
      plan = planWithin(allowance.runs, session.suite, { ...settings, maxIterations, editedPrompts: 0 })
      const round = { ...session, searched: plan.searched, canSpend: allowance.reserveFor(plan) }
      progress.stopReason = 'budget'
      if (round.canSpend(plan.searched.length, 'least')) {
        release()
        if (progress.sample)
          progress.sample = [...new Set([...progress.sample, ...plan.searched.map(({ name }) => name)])]
        pool = [{ ...root, results: await resultsOf(root, unfixed, round) }]
        progress.stopReason = await search(pool, round)
      } else tell?.(describeLeftOver(allowance.runs, plan.searched.length + plan.confirmation.least))
    }

    // A kept edit that has not been confirmed is a candidate too.
    const unchecked = root.iteration && !root.confirmation ? [pool[0] ?? root] : []
    const winner = pickWinner([...unchecked, ...history.slice(start)], session)
    if (!winner) return
    tell?.(`Checking iteration ${winner.iteration} on fresh runs.`)
    const checked = await confirm(winner, plan.groups, session)
    if (note(winner, checked)) return
    if (checked.unfixed) root = winner
    // If the search gave up, continue only if confirmation found a failure that the search did not know about.
    const hasNews = checked.unfixed?.some((task) => !plan.searched.includes(task) || hasPassed(winner, task))
    if (session.misses >= MOST_MISSES || !(hasNews || progress.stopReason === 'target_reached')) return
  }
}

const hasPassed = ({ results }: Iteration, { name }: Case): boolean =>
  results.some(({ task, passed }) => passed && task === name)

/** One run of `root` for each searched task. A task to fix gets its worst run, so the rewriter sees the failure. */
async function resultsOf(
  root: Iteration,
  unfixed: Case[],
  { runner, searched }: Round,
): Promise<TaskResult[]> {
  const unrun = searched.filter((task) => !runner.runsOf(root, task).length)
  await runner.run('search', unrun, root)
  return searched.map((task) => {
    const runs = runner.runsOf(root, task)
    const own = root.results.find((result) => runs.includes(result))
    const isKnownWorse = root.confirmation && unfixed.includes(task)
    return (own && !isKnownWorse ? own : runs.toSorted(worstFirst)[0]) as TaskResult
  })
}

/** The iteration to confirm: the best, or the last if `useBestPrompt` is off. A tie goes to the smallest change. */
function pickWinner(candidates: Iteration[], { history, settings }: Session): Iteration | undefined {
  const original = history[0] as Iteration
  const best = settings.useBestPrompt
    ? candidates
        .filter(({ outcome }) => outcome === 'kept')
        .sort((a, b) => advantage(b.results, a.results) || diffSize(original, a) - diffSize(original, b))[0]
    : candidates.findLast(({ outcome }) => outcome !== 'refused')
  return best && history[best.iteration]
}
