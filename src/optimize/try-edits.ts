import { blamedPrompts } from './blame.ts'
import { diffSize, shownName, textsOf, withPrompt } from './candidate.ts'
import type { Case } from './case.ts'
import { type Checked, confirm } from './confirm.ts'
import { describeEdit, describeSuspect } from './outcome-text.ts'
import { FIRST_TASKS, MOST_EDIT_CONFIRMATIONS, type Plan, planWithin } from './plan.ts'
import { advantage, isOnTarget, meanScore, measured, passCount, worstFirst, worstOf } from './results.ts'
import type { Session } from './session.ts'
import { type SmallEdit, smallEdits } from './small-edits.ts'
import { suspectsIn } from './suspects.ts'
import type { Edit, Iteration, TaskResult } from './types.ts'

/** An edit that fixes no task must gain this many points to count as a help. */
const CLEAR_GAIN = 10

/**
 * Tries small edits on each blamed prompt. The first edit with a confirmed gain becomes an iteration, and its
 * confirmation is returned. Otherwise the most helpful edit of each prompt becomes an iteration.
 */
export async function tryEdits(plan: Plan, session: Session): Promise<Checked | undefined> {
  const { history, edits, settings } = session
  const { searched } = plan
  const tell = settings.onProgress
  const canSpend = session.allowance.reserveFor(plan)
  // Reserve runs for one rewrite, in case an edit looks good only by luck.
  const smallest = planWithin(0, session.suite, settings)
  const forRewrite = smallest.searched.length + smallest.confirmation.most
  const done = new Set<string>()
  for (;;) {
    const parent = history.at(-1) as Iteration
    const prompts = textsOf(parent)
    const name = blamedPrompts(prompts, parent.results).find((blamed) => !done.has(blamed.name))?.name
    if (name === undefined) return undefined
    done.add(name)
    const suspects = suspectsIn(prompts, name, parent.results)
    for (const suspect of suspects) tell?.(describeSuspect(suspect, shownName({ ...parent, name })))

    let best: { child: Iteration; edit: Edit } | undefined
    for (const small of smallEdits(prompts, name, parent.results, suspects)) {
      if (session.objectionTo(name, small.prompt)) continue
      // Leave enough runs for the first rewrite.
      if (!canSpend(2 * searched.length + Math.min(FIRST_TASKS, searched.length))) break
      const { edit, child } = await runEdit(small, name, parent, searched, session)
      edits.push(edit)
      tell?.(describeEdit(edit))
      if (!child) continue
      if (!isOnTarget(child.results, settings.minScoreThreshold)) {
        const rival = best?.child ?? parent
        const lead =
          advantage(child.results, rival.results) || diffSize(parent, rival) - diffSize(parent, child)
        if (lead > 0) best = { child, edit }
        continue
      }
      tell?.('That reaches the target. Checking it against the original on fresh runs.')
      const checked = await confirm(child, plan.groups, session, forRewrite)
      edit.confirmation = checked.confirmation
      if (checked.unfixed) {
        edit.iteration = child.iteration
        await session.addIteration(child)
        return checked
      }
      if (edits.filter(({ confirmation }) => confirmation).length >= MOST_EDIT_CONFIRMATIONS) return undefined
    }
    // Leave at least one iteration for the rewriter.
    if (best && history.length < settings.maxIterations) {
      best.edit.iteration = best.child.iteration
      await session.addIteration(best.child)
    }
  }
}

/** Runs an edit on the worst tasks. If it helps, it also runs on the rest and is returned as `child`. */
async function runEdit(
  { description, prompt, changes }: SmallEdit,
  name: string,
  parent: Iteration,
  searched: Case[],
  { runner, history }: Session,
): Promise<{ edit: Edit; child?: Iteration }> {
  const candidate = withPrompt(parent, name, prompt)
  const runs: TaskResult[] = []
  // A task that ran twice counts by its worse run.
  const worst = new Map<Case, TaskResult>()
  const run = async (tasks: Case[]): Promise<TaskResult[]> => {
    const results = await runner.run('search', tasks, candidate)
    runs.push(...results)
    return tasks.map((task, index) => {
      const [result, earlier] = [results[index] as TaskResult, worst.get(task)]
      const worse = earlier && worstFirst(earlier, result) < 0 ? earlier : result
      worst.set(task, worse)
      return worse
    })
  }
  const before = worstOf(parent.results, FIRST_TASKS)
  const first = before.map((result) => searched[parent.results.indexOf(result)] as Case)
  const helps = (after: TaskResult[]): boolean =>
    (passCount(after) - passCount(before) || Number(meanScore(after) - meanScore(before) >= CLEAR_GAIN)) > 0

  let after = await run(first)
  // A single pass is often luck, so run again.
  if (helps(after) && passCount(after) < 2) after = await run(first)
  if (helps(after)) await run(searched.filter((task) => !worst.has(task)))
  const edit = {
    ...candidate,
    description,
    changes,
    runs: runs.length,
    passed: passCount(runs),
    score: meanScore(runs),
  }
  if (!helps(after)) return { edit }

  const results = searched.map((task) => worst.get(task) as TaskResult)
  const child: Iteration = {
    iteration: history.length,
    parent: parent.iteration,
    ...candidate,
    edit: description,
    changes,
    toolSuggestions: [],
    warnings: [],
    outcome: 'kept',
    ...measured(results, parent.results),
  }
  return { edit, child }
}
