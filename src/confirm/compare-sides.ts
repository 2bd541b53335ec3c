import type { BrokenTask, RunOnce, RunResult } from './types.ts'
import { type ConfirmVerdict, type Evidence, ROUNDS, verdictOn } from './verdict.ts'

export interface Tally extends Evidence {
  /** Undefined until the result is clear. */
  verdict?: ConfirmVerdict
}

export const emptyTally = (): Tally => ({
  before: { passed: 0, runs: 0 },
  after: { passed: 0, runs: 0 },
  failedAlike: false,
})

export interface Sides<Task> {
  before: RunOnce<Task>
  after: RunOnce<Task>
  callsLeft(): number
  onVerdict(task: Task, tally: Tally): void
  onRound(): void
}

/** Runs both sides in turn and updates `tallies`, until each task has a verdict or the calls run out. */
export async function compareSides<Task extends BrokenTask>(
  tallies: Map<Task, Tally>,
  sides: Sides<Task>,
): Promise<void> {
  for (;;) {
    const round = nextRound(tallies, sides.callsLeft())
    if (!round.length) return
    const results = { before: await sides.before(round), after: await sides.after(round) }
    for (const [index, task] of round.entries()) {
      const tally = tallies.get(task) as Tally
      for (const side of ['before', 'after'] as const) {
        tally[side].runs++
        tally[side].passed += Number(results[side][index]?.passed)
      }
      const old = results.before[index] as RunResult
      tally.failedAlike ||=
        !old.passed && task.failedChecks.every((check) => old.failedChecks.includes(check))
      tally.verdict = verdictOn(tally)
      if (tally.verdict) sides.onVerdict(task, tally)
    }
    sides.onRound()
  }
}

/** The tasks that the budget can probably finish. Spreading a small budget over all tasks would decide none. */
function nextRound<Task extends BrokenTask>(tallies: Map<Task, Tally>, callsLeft: number): Task[] {
  const round: Task[] = []
  let left = callsLeft
  for (const [task, { verdict, after }] of tallies) {
    if (verdict) continue
    const wanted = (rounds: number): number => 2 * task.calls * Math.max(1, rounds - after.runs)
    if (left < wanted(round.length ? ROUNDS.usual : ROUNDS.fewest)) continue
    round.push(task)
    left -= wanted(ROUNDS.usual)
  }
  return round
}
