import type { Allowance } from './allowance.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import { confirm } from './confirm.ts'
import { figuresOf } from './figures.ts'
import type { Suite } from './plan.ts'
import type { Groups } from './repeats.ts'
import { passShare } from './results.ts'
import type { Runner } from './runner.ts'
import { withVariants } from './split.ts'
import type { Confirmation, TaskResult } from './types.ts'

/** A task that passes less often than this in confirmation still needs fixing. */
const RELIABLE = 0.9
/** How many candidates in a row may show no gain. Each is another chance to accept a useless one. */
const MOST_MISSES = 3

export interface Checked {
  confirmation: Omit<Confirmation, 'iteration'>
  /** Present if the candidate is worth building on: the tasks that it lost or still fails, worst first. */
  unfixed?: Case[]
}

/** What the confirmations have settled so far: the prompt to beat, and the part that each task plays. */
export class Standing {
  suite: Suite
  readonly #original: Candidate
  readonly #all: Case[]
  readonly #runner: Runner
  readonly #allowance: Allowance
  #incumbent: Candidate
  #tested: Case[] = []
  #misses = 0

  constructor(original: Candidate, all: Case[], suite: Suite, runner: Runner, allowance: Allowance) {
    this.suite = suite
    this.#original = this.#incumbent = original
    this.#all = all
    this.#runner = runner
    this.#allowance = allowance
  }

  get mayConfirm(): boolean {
    return this.#misses < MOST_MISSES
  }

  /** Confirms a candidate. If it shows a gain, the tasks that it lost or still fails join the search. */
  async check(candidate: Candidate, groups: Groups, reserved = 0): Promise<Checked> {
    const { refusal, lost, ...verdict } = await confirm(candidate, {
      runner: this.#runner,
      incumbent: this.#incumbent,
      groups,
      lostBefore: this.suite.lost,
      reserved,
      isRetry: this.#misses > 0,
      affordableRuns: () => this.#allowance.runs,
    })
    const tested = [...this.#tested, ...verdict.tested]
    const compared = { original: this.#original, candidate, all: this.#all, tested, lost: lost ?? [] }
    const confirmation = {
      accepted: !refusal,
      reason: refusal ?? 'its gain is beyond noise',
      ...figuresOf(this.#runner, compared),
    }
    // The rewriter cannot repair a loss on a task that it may never see.
    if (!lost || (refusal && lost.every((task) => this.suite.guarded.includes(task)))) {
      this.#misses++
      return { confirmation }
    }

    const unfixed = this.#unfixedBy(candidate, lost)
    const { training, heldOut, guarded } = this.suite
    const released = withVariants(unfixed, heldOut)
    this.suite = {
      training: [...training, ...released],
      heldOut: heldOut.filter((task) => !released.includes(task)),
      guarded,
      failing: refusal ? this.suite.failing : unfixed,
      lost: refusal
        ? [...new Set([...unfixed.filter((task) => lost.includes(task)), ...this.suite.lost])]
        : [],
    }
    if (!refusal) [this.#incumbent, this.#tested, this.#misses] = [candidate, tested, 0]
    return { confirmation, unfixed }
  }

  #unfixedBy(candidate: Candidate, lost: Case[]): Case[] {
    const fresh = (task: Case): TaskResult[] => this.#runner.runsOf(candidate, task, 'confirmation')
    const needsFixing = (task: Case): boolean => {
      const runs = fresh(task)
      // The first run becomes the snapshot, so its failure would leave the suite red.
      if (!runs[0] || (runs[0].passed && passShare(runs) >= RELIABLE)) return false
      // The user asked for this task to be held out, and only a loss overrides that.
      return !task.holdout || passShare(runs) < passShare(this.#runner.runsOf(this.#original, task))
    }
    return this.#all
      .filter((task) => !this.suite.guarded.includes(task) && (lost.includes(task) || needsFixing(task)))
      .sort((a, b) => passShare(fresh(a)) - passShare(fresh(b)))
  }
}
