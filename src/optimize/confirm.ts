import type { Pair } from '../stats/compare.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import { FEWEST_PAIRS, type Gain, MOST_PAIRS, testGain } from './gain-test.ts'
import { PairedRuns } from './paired-runs.ts'
import type { Runner } from './runner.ts'
import type { Confirmation, TaskResult } from './types.ts'

const FEWEST_REPEATS = 2
const FEWEST_HELD_OUT_PAIRS = 6
const MOST_RECHECKS = 6
/** For each task that runs only once, the runs reserved for rechecking those that look worse. */
const RECHECK_SHARE = 1 / 3

// The p-values at which a new prompt is refused as harmful. Held-out tasks need the least evidence.
const HARM_ALPHA = { early: 0.005, heldOut: 0.05, others: 0.01, oneTask: 0.01 }
/** Held-out tasks need no more runs once they are shown to have lost fewer points than this. */
const TOLERATED_DROP = 5
const SUSPICIOUS_DROP = 10

export interface Groups {
  /** The tasks that the new prompt is meant to mend. */
  targets: Case[]
  heldOut: Case[]
  /** Tasks that passed, and tasks that are only to be protected. */
  others: Case[]
  /** What a sample left out. The new prompt runs once on each. */
  rest: Case[]
}

export interface ConfirmOptions {
  runner: Runner
  original: Candidate
  groups: Groups
  baseline: Map<Case, TaskResult>
  isRetry: boolean
}

const repeatsFor = ({ length }: Case[], pairs: number): number => (length ? Math.ceil(pairs / length) : 0)
const mostRepeats = (tasks: Case[]): number => Math.max(FEWEST_REPEATS, repeatsFor(tasks, MOST_PAIRS))

/** The runs that confirmation takes for a plain gain, and for a close call. Tasks that look worse can add to both. */
export function confirmationCost({ targets, heldOut, others, rest }: Groups): {
  least: number
  most: number
} {
  const cost = (ofTargets: number, ofHeldOut: number): number =>
    2 * (targets.length * ofTargets + heldOut.length * ofHeldOut + others.length * FEWEST_REPEATS) +
    rest.length
  return {
    least: cost(repeatsFor(targets, FEWEST_PAIRS), repeatsFor(heldOut, FEWEST_HELD_OUT_PAIRS)),
    most: cost(mostRepeats(targets), mostRepeats(heldOut)) + Math.ceil(rest.length * RECHECK_SHARE),
  }
}

/** Decides whether `candidate` is better than the original beyond noise, and worse nowhere. */
export async function confirm(
  candidate: Candidate,
  options: ConfirmOptions,
): Promise<Omit<Confirmation, 'iteration'>> {
  const { targets } = options.groups
  const runs = new PairedRuns(options.runner, options.original, candidate)
  const refusal = (await checkGain(runs, options)) ?? (await checkHarm(runs, candidate, options))
  const { change: gain, interval } = runs.scores(targets)
  return {
    accepted: !refusal,
    reason: refusal ?? 'its gain is beyond noise',
    gain,
    interval,
    passRate: runs.passRate(targets),
    noise: runs.noise(targets),
    runs: runs.pairs(targets, 'score').flatMap(({ after }) => after).length,
  }
}

/**
 * Tests for a gain on the target tasks.
 * Like the other checks, returns why the candidate is refused, if it is.
 */
async function checkGain(
  runs: PairedRuns,
  { groups: { targets, heldOut }, isRetry }: ConfirmOptions,
): Promise<string | undefined> {
  let gain: Gain = 'undecided'
  let heldOutScores: Pair[] | undefined
  // Start one pair short of the minimum for a gain, since a clear loss can show that early.
  for (let repeats = repeatsFor(targets, FEWEST_PAIRS - 1); gain === 'undecided'; repeats++) {
    await runs.extend(targets, repeats)
    const [scores, passes] = [runs.pairs(targets, 'score'), runs.pairs(targets, 'passed')]
    const evidence = { scores, passes, isLastLook: repeats >= mostRepeats(targets), isRetry }
    gain = testGain({ ...evidence, heldOut: heldOutScores })
    if (gain !== 'promising') continue
    // The held-out tasks must run before any prompt is accepted,
    // so their scores may as well count as evidence.
    await runs.extend(heldOut, repeatsFor(heldOut, FEWEST_HELD_OUT_PAIRS))
    heldOutScores = runs.pairs(heldOut, 'score')
    gain = testGain({ ...evidence, heldOut: heldOutScores })
  }
  if (gain === 'no better') return 'it did no better on fresh runs'
  if (gain === 'within noise') return 'its gain is within noise'
  return runs.passesLessOften(targets, HARM_ALPHA.heldOut)
    ? 'it scores higher but passes less often'
    : undefined
}

async function checkHarm(
  runs: PairedRuns,
  candidate: Candidate,
  options: ConfirmOptions,
): Promise<string | undefined> {
  const { runner, groups, baseline } = options
  const { targets, heldOut, others, rest } = groups
  if (heldOut.length && (await areHeldOutWorse(runs, heldOut))) return 'the held-out tasks got worse'
  await runs.extend(others, FEWEST_REPEATS)
  if (runs.isWorse(others, HARM_ALPHA.others)) return 'tests that were passing got worse'

  const once = await runner.runOnEach('confirmation', candidate, rest)
  const doubted = [
    ...[...targets, ...heldOut, ...others].filter(
      (task) => (baseline.get(task)?.passed || heldOut.includes(task)) && looksWorse(runs, task),
    ),
    ...rest.filter((task, index) => {
      const [before, after] = [baseline.get(task), once[index]] as [TaskResult, TaskResult]
      return before.passed && (!after.passed || after.score <= before.score - SUSPICIOUS_DROP)
    }),
  ]
  return recheck(new PairedRuns(runner, options.original, candidate), doubted)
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

/**
 * Reruns the tasks that looked worse, as one can break while the average holds.
 * `runs` must be new, so that the runs that raised the doubt do not count.
 */
async function recheck(runs: PairedRuns, tasks: Case[]): Promise<string | undefined> {
  let doubted = tasks
  for (let repeats = 1; repeats <= MOST_RECHECKS && doubted.length; repeats++) {
    await runs.extend(doubted, repeats)
    if (repeats === 1 && runs.isWorse(doubted, HARM_ALPHA.others)) return 'tests that were passing got worse'
    const broken = doubted.find((task) => runs.isWorse([task], HARM_ALPHA.oneTask))
    if (broken) return `"${broken.name}" got worse, and repeats confirmed it`
    // A task stays in doubt if the new prompt failed its first rerun, even if the original failed too.
    doubted = doubted.filter(
      (task) => looksWorse(runs, task) || (repeats === 1 && !runs.passRate([task]).after),
    )
  }
  return undefined
}

function looksWorse(runs: PairedRuns, task: Case): boolean {
  const { change, interval } = runs.scores([task])
  const { before, after } = runs.passRate([task])
  return after < before || change <= -SUSPICIOUS_DROP || (interval?.high ?? 0) < 0
}
