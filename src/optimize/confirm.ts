import { mean, sum, sumOfSquares } from '../stats/basic.ts'
import { type Comparison, comparePaired, comparePasses, type Pair } from '../stats/compare.ts'
import type { Bench, Case } from './bench.ts'
import type { Confirmation, TaskResult } from './types.ts'

// Runs of each prompt, over a group of tasks: a first look, which settles clear cases, and the full test.
// Sixteen finds a gain of 10 points under noise of 7.5 more than nine times in ten.
const FIRST_LOOK = 6
const FULL_LOOK = 16
const FEWEST_REPEATS = 2

// The chances of a false gain over every test and look add up to less than 5%.
const EARLY_ALPHA = 0.005
const GAIN_ALPHA = { score: 0.015, overall: 0.01, passes: 0.01 }
// Doubt about harm goes against the rewrite, most of all on tasks that the rewriter never saw.
const HARM_ALPHA = { heldOut: 0.05, others: 0.01, oneTask: 0.01 }
const SUSPICIOUS_DROP = 10

export interface Groups {
  /** The tasks that the rewrite is meant to mend. */
  targets: Case[]
  heldOut: Case[]
  /** The rest of the training tasks, and those that are only to be protected. */
  others: Case[]
  passing: Set<Case>
}

type Outcome = Omit<Confirmation, 'iteration'>

const repeatsFor = (tasks: Case[], runs: number): number =>
  Math.max(FEWEST_REPEATS, Math.ceil(runs / tasks.length))

/** The most evaluations that confirmation takes, before any repeats of a suspect task. */
export function confirmationCost({ targets, heldOut, others }: Omit<Groups, 'passing'>): number {
  const full = (tasks: Case[]): number => (tasks.length ? tasks.length * repeatsFor(tasks, FULL_LOOK) : 0)
  return 2 * (full(targets) + full(heldOut) + others.length * FEWEST_REPEATS)
}

/** Fresh runs of two prompts, paired by task. Nothing from the search is reused: the winner was picked for its luck too. */
class Duel {
  readonly #bench: Bench
  readonly #prompts: [before: string, after: string]
  readonly #results = new Map<Case, { before: TaskResult[]; after: TaskResult[] }>()

  constructor(bench: Bench, before: string, after: string) {
    this.#bench = bench
    this.#prompts = [before, after]
  }

  /** Runs the two prompts in turn until each task has `repeats` runs of both. */
  async extend(tasks: Case[], repeats: number): Promise<void> {
    const missing = tasks.flatMap((task) =>
      Array.from({ length: repeats - this.#of(task).after.length }, () => task),
    )
    const results = await this.#bench.run(
      'confirmation',
      missing.flatMap((task) => this.#prompts.map((prompt): [string, Case] => [prompt, task])),
    )
    for (const [index, result] of results.entries()) {
      this.#of(missing[Math.floor(index / 2)] as Case)[index % 2 ? 'after' : 'before'].push(result)
    }
  }

  scores(tasks: Case[]): Comparison {
    return comparePaired(this.pairs(tasks, 'score'))
  }

  passes(tasks: Case[]): Pick<Comparison, 'pBetter' | 'pWorse'> & Confirmation['passRate'] {
    const pairs = this.pairs(tasks, 'passed')
    const rate = (side: keyof Pair): number => mean(pairs.map((pair) => mean(pair[side])))
    return { ...comparePasses(pairs), before: rate('before'), after: rate('after') }
  }

  isWorse(tasks: Case[], alpha: number): boolean {
    return tasks.length > 0 && Math.min(this.scores(tasks).pWorse, this.passes(tasks).pWorse) <= alpha
  }

  pairs(tasks: Case[], field: 'score' | 'passed'): Pair[] {
    const values = (results: TaskResult[]): number[] => results.map((result) => Number(result[field]))
    return tasks.map((task) => ({
      before: values(this.#of(task).before),
      after: values(this.#of(task).after),
    }))
  }

  #of(task: Case): { before: TaskResult[]; after: TaskResult[] } {
    const results = this.#results.get(task) ?? { before: [], after: [] }
    this.#results.set(task, results)
    return results
  }
}

/** Decides whether `candidate` is better than `original` beyond noise, and worse nowhere. */
export async function confirm(
  bench: Bench,
  original: string,
  candidate: string,
  groups: Groups,
): Promise<Outcome> {
  const { targets, heldOut, others } = groups
  const duel = new Duel(bench, original, candidate)
  const conclude = (accepted: boolean, reason: string): Outcome => {
    const { change: gain, interval } = duel.scores(targets)
    const { before, after } = duel.passes(targets)
    const sides = duel.pairs(targets, 'score').flatMap((pair) => [pair.before, pair.after])
    const noise = Math.sqrt(sum(sides.map(sumOfSquares)) / sum(sides.map(({ length }) => length - 1)))
    return { accepted, reason, gain, interval, passRate: { before, after }, noise }
  }
  const WITHIN_NOISE = 'its gain is within noise'

  await duel.extend(targets, repeatsFor(targets, FIRST_LOOK))
  const [scores, passes] = [duel.scores(targets), duel.passes(targets)]
  if (scores.change <= 0 && passes.after <= passes.before)
    return conclude(false, 'it did no better on fresh runs')
  let hasGain = Math.min(scores.pBetter, passes.pBetter) <= EARLY_ALPHA
  if (!hasGain) {
    await duel.extend(targets, repeatsFor(targets, FULL_LOOK))
    hasGain =
      duel.scores(targets).pBetter <= GAIN_ALPHA.score || duel.passes(targets).pBetter <= GAIN_ALPHA.passes
    if (!hasGain && duel.scores(targets).pBetter > 0.25) return conclude(false, WITHIN_NOISE)
  }
  if (duel.passes(targets).pWorse <= HARM_ALPHA.heldOut)
    return conclude(false, 'it scores higher but passes less often')

  await duel.extend(others, FEWEST_REPEATS)
  if (heldOut.length) {
    await duel.extend(heldOut, repeatsFor(heldOut, FIRST_LOOK))
    const { before, after } = duel.passes(heldOut)
    const isClearlyNoWorse = (duel.scores(heldOut).interval?.low ?? -1) >= 0 && after >= before
    if (!isClearlyNoWorse) await duel.extend(heldOut, repeatsFor(heldOut, FULL_LOOK))
  }
  if (duel.isWorse(heldOut, HARM_ALPHA.heldOut)) return conclude(false, 'the held-out tasks got worse')
  if (duel.isWorse(others, HARM_ALPHA.others)) return conclude(false, 'tests that were passing got worse')
  const all = [...targets, ...heldOut, ...others]
  if (!hasGain && duel.scores(all).pBetter > GAIN_ALPHA.overall) return conclude(false, WITHIN_NOISE)

  // One task can break while the average holds. Its repeats are judged apart from the runs that made it a suspect.
  const suspects = all.filter(
    (task) => (groups.passing.has(task) || heldOut.includes(task)) && looksWorse(duel, task),
  )
  const repeats = new Duel(bench, original, candidate)
  await repeats.extend(suspects, FIRST_LOOK)
  const broken = suspects.find((task) => repeats.isWorse([task], HARM_ALPHA.oneTask))
  return broken
    ? conclude(false, `"${broken.name}" got worse, and repeats confirmed it`)
    : conclude(true, 'its gain is beyond noise')
}

function looksWorse(duel: Duel, task: Case): boolean {
  const { change, interval } = duel.scores([task])
  const { before, after } = duel.passes([task])
  return after < before || change <= -SUSPICIOUS_DROP || (interval?.high ?? 0) < 0
}
