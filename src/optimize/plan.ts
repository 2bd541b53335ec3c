import { seededRandom, shuffled } from '../stats/basic.ts'
import type { Case } from './case.ts'
import { MOST_POOLED_PAIRS } from './gain-test.ts'
import type { Settings } from './options.ts'
import { confirmationCost, type Groups } from './repeats.ts'
import { type Split, splitTasks } from './split.ts'

/** How many tasks a new prompt first runs on. */
export const FIRST_TASKS = 3
export const MOST_EDITS = 5
/** How many small edits may go to confirmation before the rewriter takes over. */
export const MOST_EDIT_CONFIRMATIONS = 2

const LARGEST_SAMPLE = 20
const SMALLEST_SAMPLE = 6
const MOST_HELD_OUT = 8
/**
 * Fractions of the sample size. `failing` is for failing tasks in the search, and leaves room for passing tasks to show
 * what a new prompt breaks. `others` is for `Groups.others` in confirmation.
 */
const SHARE = { failing: 0.75, others: 0.6 }

export interface Suite extends Split {
  /** Tasks that must not get worse, and are not searched on. */
  guarded: Case[]
  /** Worst first. */
  failing: Case[]
  /** Tasks that a candidate made worse. They are always searched on, and are checked like held-out tasks. */
  lost: Case[]
}

type SearchSize = Pick<Settings, 'maxIterations' | 'editedPrompts' | 'seed'>

/** Which tasks each stage runs on, and how many runs that takes. */
export interface Plan {
  /** The training tasks, or a sample of them. */
  searched: Case[]
  groups: Groups
  /** The number of runs that the search usually needs. */
  search: number
  confirmation: { least: number; most: number }
}

export const runsOf = ({ search, confirmation }: Plan): number => search + confirmation.most

/** The plan with the largest sample that takes no more than `runs`, or else the smallest. */
export function planWithin(runs: number, suite: Suite, size: SearchSize): Plan {
  for (let sample = LARGEST_SAMPLE; ; sample--) {
    const plan = planWithSample(sample, suite, size)
    if (runsOf(plan) <= runs || sample === SMALLEST_SAMPLE) return plan
  }
}

/** One plan for each possible number of failing tasks, which is unknown before the baseline runs. */
export function possiblePlans(runs: number, cases: Case[], guarded: Case[], size: SearchSize): Plan[] {
  const split = splitTasks(cases, [], () => 0)
  return split.training
    .slice(0, LARGEST_SAMPLE)
    .map((_, last) =>
      planWithin(runs, { ...split, guarded, lost: [], failing: split.training.slice(0, last + 1) }, size),
    )
}

/** The worst-case number of runs: every edit and rewrite is tried in full, and every confirmation is the longest. */
export function mostRunsOf({ searched, groups, confirmation }: Plan, size: SearchSize): number {
  const edit = searched.length + Math.min(FIRST_TASKS, searched.length)
  const confirmations = size.maxIterations + (size.editedPrompts ? MOST_EDIT_CONFIRMATIONS : 0)
  const pooled = groups.heldOut.length + groups.others.length ? 2 * MOST_POOLED_PAIRS : 0
  return (
    size.editedPrompts * MOST_EDITS * edit +
    size.maxIterations * searched.length +
    confirmations * Math.max(confirmation.most, pooled)
  )
}

function planWithSample(sample: number, suite: Suite, size: SearchSize): Plan {
  const { training, heldOut, guarded, lost } = suite
  // Every sample size uses the same order, so a larger sample contains a smaller one.
  const mixed = (tasks: Case[]): Case[] => shuffled(tasks, seededRandom(size.seed))
  const [seen, hasFailed] = [new Set(training), new Set(suite.failing)]
  const worst = suite.failing.filter((task) => seen.has(task))
  const failing = [...worst.slice(0, 1), ...mixed(worst.slice(1))]
  const passing = mixed(training.filter((task) => !hasFailed.has(task)))
  const failingCount = Math.max(Math.ceil(sample * SHARE.failing), sample - passing.length)
  const sampled = [...failing.slice(0, failingCount), ...passing].slice(0, sample)
  const chosen = new Set([...sampled, ...lost])

  const searched = training.filter((task) => chosen.has(task))
  const aimed = failing.length ? sampled.filter((task) => hasFailed.has(task)) : sampled
  // A task that got worse could hide the gain on the others, so it is a target only if no other task is.
  const spared = aimed.filter((task) => !lost.includes(task))
  const targets = searched.filter((task) => (spared.length ? spared : aimed).includes(task))
  const watched = [...lost.filter((task) => !targets.includes(task)), ...mixed(heldOut)]
  const paired = {
    targets,
    heldOut: watched.slice(0, Math.min(sample, MOST_HELD_OUT)),
    others: mixed([
      ...passing.filter((task) => !targets.includes(task) && !lost.includes(task)),
      ...guarded,
    ]).slice(0, Math.round(sample * SHARE.others)),
  }
  const isPaired = new Set(Object.values(paired).flat())
  const groups = {
    ...paired,
    rest: [...training, ...heldOut, ...guarded].filter((task) => !isPaired.has(task)),
  }
  const edits = size.editedPrompts * MOST_EDITS * Math.min(FIRST_TASKS, targets.length)
  return {
    searched,
    groups,
    search: edits + size.maxIterations * searched.length,
    confirmation: confirmationCost(groups),
  }
}
