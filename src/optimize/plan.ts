import { seededRandom, shuffled } from '../stats/basic.ts'
import type { Case } from './case.ts'
import { confirmationCost, type Groups } from './confirm.ts'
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
 * Shares of the sample size: for failing tasks in the search, and for the `others` in confirmation.
 * The sample keeps some passing tasks, to show what a new prompt breaks.
 */
const SHARE = { failing: 0.75, others: 0.6 }

export interface Suite extends Split {
  /** Tasks that must not get worse, and are not searched on. */
  guarded: Case[]
  /** Worst first. */
  failing: Case[]
}

export interface SearchSize {
  maxIterations: number
  /** How many prompts may get small edits. */
  editedPrompts: number
  seed: number
}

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

/** Before the baseline it is not known which tasks fail, so there is a plan for every number of them. */
export function possiblePlans(runs: number, cases: Case[], guarded: Case[], size: SearchSize): Plan[] {
  const split = splitTasks(cases, [], () => 0)
  return split.training
    .slice(0, LARGEST_SAMPLE)
    .map((_, last) =>
      planWithin(runs, { ...split, guarded, failing: split.training.slice(0, last + 1) }, size),
    )
}

/** What a plan takes if every edit and rewrite is tried in full and every confirmation is a close call. */
export function mostRunsOf({ searched, confirmation }: Plan, size: SearchSize): number {
  const edit = searched.length + Math.min(FIRST_TASKS, searched.length)
  const confirmations = 1 + (size.editedPrompts ? MOST_EDIT_CONFIRMATIONS : 0)
  return (
    size.editedPrompts * MOST_EDITS * edit +
    size.maxIterations * searched.length +
    confirmations * confirmation.most
  )
}

function planWithSample(sample: number, suite: Suite, size: SearchSize): Plan {
  const { training, heldOut, guarded } = suite
  // The same order for every size, so that a larger sample holds a smaller one.
  const mixed = (tasks: Case[]): Case[] => shuffled(tasks, seededRandom(size.seed))
  const [seen, hasFailed] = [new Set(training), new Set(suite.failing)]
  const worst = suite.failing.filter((task) => seen.has(task))
  const failing = [...worst.slice(0, 1), ...mixed(worst.slice(1))]
  const passing = mixed(training.filter((task) => !hasFailed.has(task)))
  const failingCount = Math.max(Math.ceil(sample * SHARE.failing), sample - passing.length)
  const chosen = new Set([...failing.slice(0, failingCount), ...passing].slice(0, sample))

  const searched = training.filter((task) => chosen.has(task))
  const targets = failing.length ? searched.filter((task) => hasFailed.has(task)) : searched
  const paired = {
    targets,
    heldOut: mixed(heldOut).slice(0, Math.min(sample, MOST_HELD_OUT)),
    others: mixed([...passing.filter((task) => !targets.includes(task)), ...guarded]).slice(
      0,
      Math.round(sample * SHARE.others),
    ),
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
