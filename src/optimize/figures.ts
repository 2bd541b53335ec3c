import { sum, sumOfSquares, wilson } from '../stats/basic.ts'
import { comparePaired, type Pair } from '../stats/compare.ts'
import type { PassCount } from '../trace/events.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import { pairOf } from './paired-runs.ts'
import { passCount, passShare } from './results.ts'
import type { Session } from './session.ts'
import type { Confirmation, TaskResult } from './types.ts'

type Figures = Omit<Confirmation, 'iteration' | 'accepted' | 'reason'>

const passesOf = (results: TaskResult[]): PassCount => ({ passed: passCount(results), runs: results.length })

/** Compares a candidate with the original, using their runs from all confirmations. */
export function figuresOf(candidate: Candidate, tested: Case[], lost: Case[], session: Session): Figures {
  const { runner, all } = session
  const original = session.history[0] as Candidate
  const rows = all.map((task) => {
    const fresh = runner.runsOf(original, task, 'confirmation')
    const before = fresh.length ? fresh : runner.runsOf(original, task, 'baseline')
    return { task, before, after: runner.runsOf(candidate, task, 'confirmation') }
  })
  const ran = rows.filter(({ after }) => after.length)
  // Both prompts get the same number of runs on each task, so that the totals can be compared.
  const paired = ran
    .filter(({ task }) => tested.includes(task))
    .map(({ before, after }) => ({
      before: before.slice(0, after.length),
      after: after.slice(0, before.length),
    }))
  const scores = paired.map((sides) => pairOf(sides, 'score'))
  const [before, after] = [paired.flatMap((pair) => pair.before), paired.flatMap((pair) => pair.after)]
  const { change: gain, interval } = comparePaired(scores)
  return {
    gain,
    interval,
    passRate: { before: passShare(before), after: passShare(after) },
    noise: noiseOf(scores),
    runs: after.length,
    tasks: rows.map(({ task, before, after }) => ({
      task: task.name,
      before: passesOf(before),
      after: passesOf(after),
      ...(lost.includes(task) && { lost: true }),
    })),
    possibleLoss: Math.max(
      0,
      ...ran.map(({ before, after }) => passShare(before) - wilson(passCount(after), after.length).low),
    ),
  }
}

/** The standard deviation of a score between runs. With no repeats, it is estimated from the paired differences. */
function noiseOf(pairs: Pair[]): number {
  const sides = pairs.flatMap(({ before, after }) => [before, after])
  const degrees = sum(sides.map(({ length }) => length - 1))
  if (degrees) return Math.sqrt(sum(sides.map(sumOfSquares)) / degrees)
  const differences = pairs.map(({ before, after }) => sum(after) - sum(before))
  return Math.sqrt(sumOfSquares(differences) / Math.max(1, pairs.length - 1) / 2)
}
