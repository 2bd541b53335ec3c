import { sum } from '../stats/basic.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import { FEWEST_PAIRS, type Gain, MOST_POOLED_PAIRS, testGain, testPooledGain } from './gain-test.ts'
import type { ConfirmOptions } from './harm.ts'
import { findHarm, HARM_ALPHA } from './harm.ts'
import { PairedRuns } from './paired-runs.ts'
import { FEWEST_REPEATS, mostRepeats, repeatsFor } from './repeats.ts'

export interface Verdict {
  /** Why the candidate is refused, if it is. */
  refusal?: string
  /** The tasks whose runs decided whether there is a gain. */
  tested: Case[]
  /** Present if there is a gain: the tasks that got worse. */
  lost?: Case[]
}

/** Decides whether `candidate` is better than the incumbent beyond noise, and worse nowhere. */
export async function confirm(candidate: Candidate, options: ConfirmOptions): Promise<Verdict> {
  const { targets, heldOut, others } = options.groups
  const runs = new PairedRuns(options.runner, options.incumbent, candidate)
  let tested = targets
  let gain = await gainOnTargets(runs, options)
  if (gain !== 'gain' && heldOut.length + others.length && isPromising(runs, targets)) {
    const pooled = await pooledGain(runs, options)
    if (pooled) ({ gain, tested } = pooled)
  }
  if (gain === 'no better') return { tested, refusal: 'it did no better on fresh runs' }
  if (gain !== 'gain') return { tested, refusal: 'its gain is within noise' }
  if (runs.passesLessOften(tested, HARM_ALPHA.heldOut))
    return { tested, refusal: 'it scores higher but passes less often' }
  const harm = await findHarm(runs, candidate, options)
  return { tested, refusal: harm?.reason, lost: harm?.lost ?? [] }
}

const evidenceOf = (runs: PairedRuns, tasks: Case[]) => ({
  scores: runs.pairs(tasks, 'score'),
  passes: runs.pairs(tasks, 'passed'),
})

async function gainOnTargets(
  runs: PairedRuns,
  { groups: { targets }, isRetry }: ConfirmOptions,
): Promise<Gain> {
  // Start one pair short of the minimum for a gain, since a clear loss can show that early.
  for (let repeats = repeatsFor(targets, FEWEST_PAIRS - 1); ; repeats++) {
    await runs.extend(targets, repeats)
    const gain = testGain({
      ...evidenceOf(runs, targets),
      isLastLook: repeats >= mostRepeats(targets),
      isRetry,
    })
    if (gain !== 'undecided') return gain
  }
}

/** Whether the candidate led on `tasks`, or passed every run and so had no room to lead. */
function isPromising(runs: PairedRuns, tasks: Case[]): boolean {
  const { before, after } = runs.passRate(tasks)
  return after > before || after === 1 || runs.scores(tasks).change > 0
}

/**
 * A task that passed when it was recorded may have the same fault and have been lucky, so all count together.
 * Undefined if the budget has no room for that.
 */
async function pooledGain(
  runs: PairedRuns,
  { groups: { targets, heldOut, others, rest }, isRetry, affordableRuns, reserved }: ConfirmOptions,
): Promise<{ gain: Gain; tested: Case[] } | undefined> {
  const all = [...targets, ...heldOut, ...others]
  const countOf = (task: Case): number => runs.resultsOf(task).after.length
  // A task whose runs are all alike tells nothing. Leaving it out favours neither prompt.
  const varies = (task: Case): boolean => {
    const { before, after } = runs.resultsOf(task)
    return new Set([...before, ...after].map(({ passed, score }) => `${passed} ${score}`)).size > 1
  }
  const telling = (): Case[] => all.filter((task) => targets.includes(task) || varies(task))
  const dueAt = (repeats: number): Case[] => (repeats <= FEWEST_REPEATS ? all : telling())
  const canAfford = (repeats: number): boolean =>
    2 * sum(dueAt(repeats).map((task) => Math.max(0, repeats - countOf(task)))) <
    affordableRuns() - Math.max(rest.length, reserved)

  if (!canAfford(1)) return undefined
  for (let repeats = 1; ; repeats++) {
    await runs.extend(dueAt(repeats), repeats)
    const tested = telling()
    const isFull = repeats >= FEWEST_REPEATS && sum(tested.map(countOf)) >= MOST_POOLED_PAIRS
    const isLastLook = isFull || !canAfford(repeats + 1)
    const gain = testPooledGain({ ...evidenceOf(runs, tested), isLastLook, isRetry })
    if (gain !== 'undecided') return { gain, tested }
  }
}
