// A simulated agent whose true quality is known, to measure how often the optimizer is right.
import { createHash } from 'node:crypto'
import { optimizePrompt } from 'tracegate/core'

const NOISE = 7.5
const PASSING_SCORE = 70
/** The default budget of 500 calls, at two calls a run, less five rewrites. */
const MOST_RUNS = 247
const ORIGINAL = 'Help the customer.\nQuote a tracking number.\nQuote a delivery date.\nQuote a carrier.'

/** A run whose score is `mean` and noise, and which passes on its score. */
const scoring = (mean, { noise }) => {
  const score = mean + noise()
  return { score, passed: score >= PASSING_SCORE }
}
/** A run that has a fault, or does not. */
const passing = (rate, { random }) =>
  random() < rate ? { score: 100, passed: true } : { score: 50, passed: false }

/**
 * One run. `rewritten` is true of any new prompt, and `edited` of a small edit. `seen` says whether the task was in
 * the rewriter's first request, and `repaired` whether this prompt was written after a rewrite was seen to fail it.
 */
const SCENARIOS = {
  'no effect': (run) => scoring(60, run),
  'no effect, passes half the time': (run) => passing(0.5, run),
  'no effect, passes half the time whatever its score': (run) => ({
    ...scoring(80, run),
    passed: run.random() < 0.5,
  }),
  'worth 10 points': (run) => scoring(run.rewritten ? 70 : 60, run),
  'passes go from 0% to 97%': (run) => passing(run.rewritten ? 0.97 : 0, run),
  'passes go from 44% to 97%': (run) => passing(run.rewritten ? 0.97 : 0.44, run),
  'fixes the only failing task by 30': (run) => scoring(run.index === 0 && !run.rewritten ? 55 : 85, run),
  'helps seen tasks, hurts held-out ones': (run) =>
    scoring(60 + (run.rewritten ? (run.seen ? 10 : -10) : 0), run),
  'no effect, passes 70%': (run) => passing(0.7, run),
  'no effect, one task passes half the time': (run) => passing(run.index ? 1 : 0.5, run),
  'one task goes from 70% to 100%': (run) => passing(run.index || run.rewritten ? 1 : 0.7, run),
  'ten tasks go from 70% to 100%': (run) => passing(run.rewritten && !run.edited ? 1 : 0.7, run),
  'fixes one task, the rest pass 70% either way': (run) =>
    passing(run.index ? 0.7 : Number(run.rewritten), run),
  'fixes five, a held-out one falls from 45% to 5%': (run) =>
    passing(run.index < 5 ? Number(run.rewritten) : run.repaired ? 1 : run.rewritten ? 0.05 : 0.45, run),
  'a deletion fixes one, another falls from 100% to 75%': (run) =>
    passing(
      run.index ? (run.index === 5 && run.rewritten && !run.repaired ? 0.75 : 1) : Number(run.rewritten),
      run,
    ),
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length

function chanceSource(seed) {
  // A hash, so that the noise has nothing in common with the optimizer's own generator.
  let draws = 0
  const random = () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32
  const noise = () => NOISE * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())
  return { random, noise }
}

async function once(example, seed) {
  const {
    scenario,
    tasks: taskCount,
    smallEdits = false,
    adds,
    oneFailed,
    holdsOut,
    victim,
    canRepair,
  } = example
  const chance = chanceSource(seed)
  const tasks = Array.from({ length: taskCount }, (_, index) => ({
    name: `t${index}`,
    index,
    ...(holdsOut && { holdout: index === victim }),
  }))
  let seen
  let isSearched = false
  const repairs = new Set()
  const run = (prompt, { name, index }) =>
    SCENARIOS[scenario]({
      ...chance,
      index,
      rewritten: prompt !== ORIGINAL,
      edited: !/rewrite/i.test(prompt),
      seen: seen?.has(name),
      repaired: repairs.has(prompt),
    })
  const result = await optimizePrompt({
    prompt: ORIGINAL,
    tasks,
    seed,
    smallEdits,
    maxEvaluations: MOST_RUNS,
    evaluate: ({ prompt, task, phase }) => ({
      ...(oneFailed && phase === 'baseline' ? passing(Math.sign(task.index), chance) : run(prompt, task)),
      // The failure makes three sentences suspect.
      failure: 'Wrong tracking number, delivery date and carrier',
    }),
    propose({ prompt, results, iteration }) {
      seen ??= new Set(results.map(({ task }) => task))
      const rewrite = `${adds ? `${prompt}\n` : ''}Rewrite ${iteration}.`
      isSearched ||=
        prompt !== ORIGINAL && results.some(({ task, passed }) => task === `t${victim}` && !passed)
      if (isSearched && canRepair) repairs.add(rewrite)
      return rewrite
    },
  })
  const { improved, evaluations, iterations, edits, stopReason, history } = result
  const isShown = history.some(({ confirmation }) => {
    const { before, after } = confirmation?.tasks[victim] ?? {}
    return after?.passed / after?.runs < before?.passed / before?.runs
  })
  const isRepaired = repairs.has(result.prompt)

  // The usual way, for comparison: score the original and five rewrites once on every task, and keep the best.
  const meanOf = (prompt) => mean(tasks.map((task) => run(prompt, task).score))
  const original = meanOf(ORIGINAL)
  const naive = [1, 2, 3, 4, 5].some(() => meanOf('rewrite') > original)
  const hadNothingToMend = stopReason === 'target_reached' && !iterations && !edits.length
  const accepted = improved && !isRepaired
  return { accepted, isShown, isSearched, isRepaired, evaluations, naive, hadNothingToMend }
}

/** A run of a pass-or-fail scenario counts only if the original failed at first, as nobody optimizes otherwise. */
export async function simulate(example, runs, firstSeed = 1) {
  const results = []
  for (let seed = firstSeed; results.length < runs; seed++) {
    const result = await once(example, seed)
    if (!(result.hadNothingToMend && example.scenario.includes('passes'))) results.push(result)
  }
  const costs = results.map(({ evaluations }) => evaluations)
  const share = (field) => mean(results.map((result) => Number(result[field])))
  return {
    accepted: share('accepted'),
    naive: share('naive'),
    shown: share('isShown'),
    searched: share('isSearched'),
    repaired: share('isRepaired'),
    meanEvaluations: mean(costs),
    mostEvaluations: Math.max(...costs),
  }
}

/**
 * Each case, with the bounds on how often its rewrite may be accepted and on its mean number of runs.
 * A rewrite replaces the whole prompt, and so is a deletion, unless the case `adds`. With `oneFailed`, only the first
 * task failed when it was recorded. `victim` is the task that a rewrite harms, until a rewriter that `canRepair` sees it fail.
 */
export const CASES = [
  ...[1, 6, 20].map((tasks) => ({ scenario: 'no effect', tasks, atMost: 0.025 })),
  // With small edits, up to three useless prompts reach confirmation in one run.
  ...[1, 6].map((tasks) => ({
    scenario: 'no effect, passes half the time',
    tasks,
    smallEdits: true,
    atMost: 0.025,
  })),
  {
    scenario: 'no effect, passes half the time whatever its score',
    tasks: 1,
    smallEdits: true,
    atMost: 0.025,
  },
  { scenario: 'worth 10 points', tasks: 1, atLeast: 0.8 },
  { scenario: 'worth 10 points', tasks: 6, atLeast: 0.95, meanRuns: 90 },
  { scenario: 'worth 10 points', tasks: 20, atLeast: 0.95 },
  { scenario: 'passes go from 0% to 97%', tasks: 1, smallEdits: true, atLeast: 0.95, meanRuns: 20 },
  { scenario: 'passes go from 44% to 97%', tasks: 1, smallEdits: true, atLeast: 0.8 },
  { scenario: 'fixes the only failing task by 30', tasks: 20, atLeast: 0.8 },
  ...[6, 20].map((tasks) => ({ scenario: 'helps seen tasks, hurts held-out ones', tasks, atMost: 0.05 })),
  { scenario: 'no effect, passes 70%', tasks: 10, oneFailed: true, smallEdits: true, atMost: 0.025 },
  {
    scenario: 'no effect, one task passes half the time',
    tasks: 10,
    oneFailed: true,
    smallEdits: true,
    atMost: 0.025,
  },
  { scenario: 'one task goes from 70% to 100%', tasks: 10, oneFailed: true, atLeast: 0.9 },
  ...[false, true].map((smallEdits) => ({
    scenario: 'ten tasks go from 70% to 100%',
    tasks: 10,
    oneFailed: true,
    smallEdits,
    atLeast: 0.95,
  })),
  ...[true, false].map((adds) => ({
    scenario: 'fixes one task, the rest pass 70% either way',
    tasks: 10,
    oneFailed: true,
    adds,
    atLeast: 0.8,
  })),
  ...[true, false].flatMap((canRepair) => [
    {
      scenario: 'fixes five, a held-out one falls from 45% to 5%',
      tasks: 6,
      victim: 5,
      holdsOut: true,
      adds: true,
      canRepair,
      atMost: 0.05,
    },
    {
      scenario: 'a deletion fixes one, another falls from 100% to 75%',
      tasks: 6,
      victim: 5,
      canRepair,
      atMost: 0.25,
    },
  ]),
]
