import { sentencesOf } from '../analysis/rules/reading/words.ts'
import { comparePaired } from '../stats/compare.ts'
import { type Candidate, changedNames, textOfPrompt } from './candidate.ts'
import type { Case } from './case.ts'
import { wordsIn } from './guards.ts'
import { PairedRuns, pairOf } from './paired-runs.ts'
import { FEWEST_HELD_OUT_PAIRS, FEWEST_REPEATS, type Groups, mostRepeats, repeatsFor } from './repeats.ts'
import { passCount, passShare } from './results.ts'
import type { Session } from './session.ts'
import type { TaskResult } from './types.ts'

// The p-values at which a new prompt is refused as harmful. Held-out tasks need the least evidence.
export const HARM_ALPHA = { early: 0.005, heldOut: 0.05, others: 0.01, oneTask: 0.01 }
/** Held-out tasks stop running once their loss is shown to be under this many points. */
const TOLERATED_DROP = 5
const SUSPICIOUS_DROP = 10

/** Reruns of a task that looks worse. `plain` is enough if the task went from always passing to always failing. */
const RECHECKS = { plain: 6, most: 24 }
const MOST_SCREENING_RUNS = 60
/**
 * How closely to check a task: `runs` passes clear it, and failures count as a loss at p ≤ `alpha`. The stricter levels
 * apply only to tasks that the incumbent never failed. A deletion is strict because a task may rely on the text.
 */
const SCRUTINY = {
  usual: { runs: 1, alpha: 0.01 },
  deletion: { runs: 10, alpha: 0.06 },
  lostBefore: { runs: 12, alpha: 0.25 },
}
type ScrutinyOf = (task: Case) => typeof SCRUTINY.usual

interface Harm {
  reason: string
  lost: Case[]
}

/** Looks for tasks on which `candidate` is worse than the incumbent. If it finds none, every task has been run. */
export async function findHarm(
  runs: PairedRuns,
  candidate: Candidate,
  groups: Groups,
  session: Session,
): Promise<Harm | undefined> {
  const { runner, incumbent, allowance } = session
  const lostBefore = session.suite.lost
  const { heldOut, others, rest } = groups
  if (heldOut.length && (await areHeldOutWorse(runs, heldOut)))
    return harmAmong(runs, heldOut, 'the held-out tasks got worse')
  await runs.extend(others, FEWEST_REPEATS)
  if (runs.isWorse(others, HARM_ALPHA.others))
    return harmAmong(runs, others, 'tests that were passing got worse')
  await runner.run('confirmation', rest, candidate)

  const tasks = Object.values(groups).flat()
  const isDeletion = deletesText(incumbent, candidate)
  const scrutinyOf: ScrutinyOf = (task) => {
    if (passShare(runner.runsOf(incumbent, task)) < 1) return SCRUTINY.usual
    return SCRUTINY[lostBefore.includes(task) ? 'lostBefore' : isDeletion ? 'deletion' : 'usual']
  }

  // Repeat the tasks that neither prompt has failed. The incumbent need not run until the candidate fails one.
  // Half of the budget is left for rechecking what this finds.
  for (let spare = Math.min(MOST_SCREENING_RUNS, allowance.runs / 2); ; ) {
    const due = tasks.filter((task) => {
      const after = runner.runsOf(candidate, task, 'confirmation')
      return !lostBefore.includes(task) && after.length < scrutinyOf(task).runs && passShare(after) === 1
    })
    spare -= due.length
    if (!due.length || spare < 0) break
    await runner.run('confirmation', due, candidate)
  }

  const doubted = tasks.filter((task) => {
    const [before, after] = [runner.runsOf(incumbent, task), runner.runsOf(candidate, task, 'confirmation')]
    if (lostBefore.includes(task)) return true
    if (heldOut.includes(task)) return !passCount(after) || looksWorse(before, after)
    return passCount(before) > 0 && looksWorse(before, after)
  })
  return recheck(doubted, candidate, scrutinyOf, session)
}

function harmAmong(runs: PairedRuns, tasks: Case[], reason: string): Harm {
  const hasFallen = (task: Case): boolean => {
    const { before, after } = runs.passRate([task])
    return after < before || runs.scores([task]).change < 0
  }
  return { reason, lost: tasks.filter(hasFallen) }
}

async function areHeldOutWorse(runs: PairedRuns, heldOut: Case[]): Promise<boolean> {
  for (let repeats = repeatsFor(heldOut, FEWEST_HELD_OUT_PAIRS); ; repeats++) {
    await runs.extend(heldOut, repeats)
    if (repeats >= mostRepeats(heldOut)) return runs.isWorse(heldOut, HARM_ALPHA.heldOut)
    if (runs.isWorse(heldOut, HARM_ALPHA.early)) return true
    const { before, after } = runs.passRate(heldOut)
    const { change, interval } = runs.scores(heldOut)
    if (after >= before && change >= 0 && (interval?.low ?? -Infinity) > -TOLERATED_DROP) return false
  }
}

/** Reruns the tasks that looked worse, because one task can break without moving the average. */
async function recheck(
  tasks: Case[],
  candidate: Candidate,
  scrutinyOf: ScrutinyOf,
  { runner, incumbent, allowance, suite: { lost: lostBefore } }: Session,
): Promise<Harm | undefined> {
  // New pairs, so that the runs that raised the doubt do not count.
  const runs = new PairedRuns(runner, incumbent, candidate)
  const passRateOf = (task: Case): number => passShare(runner.runsOf(candidate, task, 'confirmation'))
  const isInDoubt = (task: Case): boolean => {
    const { before, after } = runs.resultsOf(task)
    const isSuspect = passRateOf(task) < 1 || lostBefore.includes(task)
    if (isSuspect && after.length < scrutinyOf(task).runs) return true
    // Keep going even if both prompts failed: a task that passed half the time may now never pass.
    if (!passCount(after) && after.length < RECHECKS.plain) return true
    return looksWorse(before, after)
  }

  let doubted = tasks
  for (let repeats = 1; repeats <= RECHECKS.most && doubted.length; repeats++) {
    // On a tight budget, recheck only obvious or known losses. Running out is better than accepting one of those.
    if (allowance.runs <= 2 * doubted.length)
      doubted = doubted.filter(
        (task) =>
          lostBefore.includes(task) ||
          (repeats <= RECHECKS.plain && !passRateOf(task) && passCount(runner.runsOf(incumbent, task)) > 0),
      )
    await runs.extend(doubted, repeats)
    if (repeats === 1 && runs.isWorse(doubted, HARM_ALPHA.others))
      return harmAmong(runs, doubted, 'tests that were passing got worse')
    const broken = doubted.find(
      (task) =>
        runs.isWorse([task], HARM_ALPHA.oneTask) || runs.passesLessOften([task], scrutinyOf(task).alpha),
    )
    if (broken) return { reason: `"${broken.name}" got worse, and repeats confirmed it`, lost: [broken] }
    doubted = doubted.filter(isInDoubt)
  }
  return undefined
}

function looksWorse(before: TaskResult[], after: TaskResult[]): boolean {
  // Passes matter more than the score.
  if (passShare(after) > passShare(before)) return false
  const { change, interval } = comparePaired([pairOf({ before, after }, 'score')])
  return passShare(after) < passShare(before) || change <= -SUSPICIOUS_DROP || (interval?.high ?? 0) < 0
}

/** Whether a sentence of `before` was deleted, meaning that no sentence of `after` has over half of its words. */
function deletesText(before: Candidate, after: Candidate): boolean {
  const wordsBySentence = (text: string): string[][] =>
    text
      .split('\n')
      .flatMap((line) => sentencesOf(line))
      .map((sentence) => wordsIn(sentence))
      .filter(({ length }) => length)
  return changedNames(before, after).some((name) => {
    const kept = wordsBySentence(textOfPrompt(after, name)).map((words) => new Set(words))
    return wordsBySentence(textOfPrompt(before, name)).some(
      (words) => !kept.some((other) => words.filter((word) => other.has(word)).length > words.length / 2),
    )
  })
}
