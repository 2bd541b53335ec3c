import { sum } from '../stats/basic.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import { figuresOf } from './figures.ts'
import { FEWEST_PAIRS, type Gain, MOST_POOLED_PAIRS, testGain, testPooledGain } from './gain-test.ts'
import { findHarm, HARM_ALPHA } from './harm.ts'
import { describeCheck } from './outcome-text.ts'
import { PairedRuns } from './paired-runs.ts'
import { FEWEST_REPEATS, type Groups, mostRepeats, repeatsFor } from './repeats.ts'
import { passShare } from './results.ts'
import type { Session } from './session.ts'
import { withVariants } from './split.ts'
import type { Confirmation, Iteration, TaskResult } from './types.ts'

/** A task that passes less often than this in confirmation still needs fixing. */
const RELIABLE = 0.9

export interface Checked {
  confirmation: Omit<Confirmation, 'iteration'>
  /** The tasks that the candidate made worse or still fails, worst first. Absent if the candidate is discarded. */
  unfixed?: Case[]
}

/**
 * Tests whether `candidate` beats the incumbent by more than luck, and makes no task worse. If it shows a gain, the
 * tasks that got worse or still fail join the search. Pooling leaves `reserved` runs for the next candidate.
 */
export async function confirm(
  candidate: Candidate,
  groups: Groups,
  session: Session,
  reserved = 0,
): Promise<Checked> {
  const { runner, incumbent, suite, settings } = session
  const runs = new PairedRuns(runner, incumbent, candidate)
  let look = { gain: await gainOnTargets(runs, groups.targets, session.misses > 0), tested: groups.targets }
  if (look.gain !== 'gain' && groups.heldOut.length + groups.others.length && isPromising(runs, look.tested))
    look = (await pooledGain(runs, groups, session, reserved)) ?? look
  const noGain = whyNoGain(look.gain, runs, look.tested)
  const harm = noGain ? undefined : await findHarm(runs, candidate, groups, session)
  const [refusal, lost] = [noGain ?? harm?.reason, harm?.lost ?? []]
  const tested = [...session.tested, ...look.tested]
  const confirmation = {
    accepted: !refusal,
    reason: refusal ?? 'its lead was too large to be luck',
    ...figuresOf(candidate, tested, lost, session),
  }

  // The rewriter never sees a guarded task, so it cannot repair a loss on one.
  const isMiss = refusal && lost.every((task) => suite.guarded.includes(task))
  const unfixed = isMiss ? undefined : unfixedBy(candidate, lost, session)
  settings.onProgress?.(describeCheck(confirmation, unfixed?.map(({ name }) => name) ?? []))
  if (!unfixed) {
    session.misses++
    return { confirmation }
  }
  const released = withVariants(unfixed, suite.heldOut)
  session.suite = {
    training: [...suite.training, ...released],
    heldOut: suite.heldOut.filter((task) => !released.includes(task)),
    guarded: suite.guarded,
    failing: refusal ? suite.failing : unfixed,
    lost: refusal ? [...new Set([...unfixed.filter((task) => lost.includes(task)), ...suite.lost])] : [],
  }
  if (!refusal) Object.assign(session, { incumbent: candidate, tested, misses: 0 })
  return { confirmation, unfixed }
}

function whyNoGain(gain: Gain, runs: PairedRuns, tested: Case[]): string | undefined {
  if (gain === 'no better') return 'it did no better'
  if (gain !== 'gain') return 'its lead was small enough to be luck'
  return runs.passesLessOften(tested, HARM_ALPHA.heldOut)
    ? 'it scored higher but passed less often'
    : undefined
}

function unfixedBy(candidate: Candidate, lost: Case[], { runner, all, suite, history }: Session): Case[] {
  const fresh = (task: Case): TaskResult[] => runner.runsOf(candidate, task, 'confirmation')
  const needsFixing = (task: Case): boolean => {
    const runs = fresh(task)
    // The first run becomes the snapshot, so its failure would leave the suite red.
    if (!runs[0] || (runs[0].passed && passShare(runs) >= RELIABLE)) return false
    // A task marked `holdout` joins the search only if it got worse.
    return !task.holdout || passShare(runs) < passShare(runner.runsOf(history[0] as Iteration, task))
  }
  return all
    .filter((task) => !suite.guarded.includes(task) && (lost.includes(task) || needsFixing(task)))
    .sort((a, b) => passShare(fresh(a)) - passShare(fresh(b)))
}

async function gainOnTargets(runs: PairedRuns, targets: Case[], isRetry: boolean): Promise<Gain> {
  // Start one pair short of the minimum for a gain, since a clear loss can show that early.
  for (let repeats = repeatsFor(targets, FEWEST_PAIRS - 1); ; repeats++) {
    await runs.extend(targets, repeats)
    const gain = testGain({ ...runs.evidence(targets), isLastLook: repeats >= mostRepeats(targets), isRetry })
    if (gain !== 'undecided') return gain
  }
}

/** Whether the candidate did better on `tasks`, or passed every run and so could not have done better. */
function isPromising(runs: PairedRuns, tasks: Case[]): boolean {
  const { before, after } = runs.passRate(tasks)
  return after > before || after === 1 || runs.scores(tasks).change > 0
}

/**
 * Tests for a gain over all tasks together, since a task that passed may have the same fault and been lucky. Returns
 * undefined if the budget is too small.
 */
async function pooledGain(
  runs: PairedRuns,
  { targets, heldOut, others, rest }: Groups,
  { allowance, misses }: Session,
  reserved: number,
): Promise<{ gain: Gain; tested: Case[] } | undefined> {
  const all = [...targets, ...heldOut, ...others]
  const countOf = (task: Case): number => runs.resultsOf(task).after.length
  // A task whose runs all have the same result is no evidence. Leaving it out favours neither prompt.
  const varies = (task: Case): boolean => {
    const { before, after } = runs.resultsOf(task)
    return new Set([...before, ...after].map(({ passed, score }) => `${passed} ${score}`)).size > 1
  }
  const telling = (): Case[] => all.filter((task) => targets.includes(task) || varies(task))
  const dueAt = (repeats: number): Case[] => (repeats <= FEWEST_REPEATS ? all : telling())
  const canAfford = (repeats: number): boolean =>
    2 * sum(dueAt(repeats).map((task) => Math.max(0, repeats - countOf(task)))) <
    allowance.runs - Math.max(rest.length, reserved)

  if (!canAfford(1)) return undefined
  for (let repeats = 1; ; repeats++) {
    await runs.extend(dueAt(repeats), repeats)
    const tested = telling()
    const isFull = repeats >= FEWEST_REPEATS && sum(tested.map(countOf)) >= MOST_POOLED_PAIRS
    const isLastLook = isFull || !canAfford(repeats + 1)
    const gain = testPooledGain({ ...runs.evidence(tested), isLastLook, isRetry: misses > 0 })
    if (gain !== 'undecided') return { gain, tested }
  }
}
