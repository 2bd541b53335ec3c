// A simulated agent whose true quality is known, to measure how often the optimizer is right.
import { createHash } from 'node:crypto'
import { optimizePrompt } from 'tracegate/core'

const NOISE = 7.5
const PASSING_SCORE = 70
const ORIGINAL = 'Help the customer.\nQuote a tracking number.\nQuote a delivery date.\nQuote a carrier.'

/** A run whose score is `mean` and noise, and which passes on its score. */
const scoring = (mean, { noise }) => {
  const score = mean + noise()
  return { score, passed: score >= PASSING_SCORE }
}
/** A run that has a fault, or does not. */
const passing = (rate, { random }) =>
  random() < rate ? { score: 100, passed: true } : { score: 50, passed: false }

/** One run: `rewritten` says which prompt, `seen` whether the rewriter was shown the task. */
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
  'mends the only failing task by 30': (run) => scoring(run.index === 0 && !run.rewritten ? 55 : 85, run),
  'helps seen tasks, hurts held-out ones': (run) =>
    scoring(60 + (run.rewritten ? (run.seen ? 10 : -10) : 0), run),
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length

function chanceSource(seed) {
  // A hash, so that the noise has nothing in common with the optimizer's own generator.
  let draws = 0
  const random = () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32
  const noise = () => NOISE * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())
  return { random, noise }
}

async function once({ scenario, tasks: taskCount, smallEdits = false }, seed) {
  const chance = chanceSource(seed)
  const tasks = Array.from({ length: taskCount }, (_, index) => ({ name: `t${index}`, index }))
  const seen = new Set()
  const run = (prompt, { name, index }) =>
    SCENARIOS[scenario]({ ...chance, rewritten: prompt !== ORIGINAL, index, seen: seen.has(name) })
  const { improved, evaluations, iterations, edits, stopReason } = await optimizePrompt({
    prompt: ORIGINAL,
    tasks,
    seed,
    smallEdits,
    // The failure makes three sentences suspect.
    evaluate: ({ prompt, task }) => ({
      ...run(prompt, task),
      failure: 'Wrong tracking number, delivery date and carrier',
    }),
    propose({ results, iteration }) {
      for (const { task } of results) seen.add(task)
      return `Rewrite ${iteration}.`
    },
  })

  // The usual way, for comparison: score the original and five rewrites once on every task, and keep the best.
  const meanOf = (prompt) => mean(tasks.map((task) => run(prompt, task).score))
  const original = meanOf(ORIGINAL)
  const naive = [1, 2, 3, 4, 5].some(() => meanOf('rewrite') > original)
  const hadNothingToMend = stopReason === 'target_reached' && !iterations && !edits.length
  return { improved, evaluations, naive, hadNothingToMend }
}

/** A run of a pass-or-fail scenario counts only if the original failed at first, as nobody optimizes otherwise. */
export async function simulate(example, runs, firstSeed = 1) {
  const results = []
  for (let seed = firstSeed; results.length < runs; seed++) {
    const result = await once(example, seed)
    if (!(result.hadNothingToMend && example.scenario.includes('passes'))) results.push(result)
  }
  const costs = results.map(({ evaluations }) => evaluations)
  return {
    accepted: mean(results.map(({ improved }) => Number(improved))),
    naive: mean(results.map(({ naive }) => Number(naive))),
    meanEvaluations: mean(costs),
    mostEvaluations: Math.max(...costs),
  }
}

/** Each case, with the bounds on how often its rewrite may be accepted and on its mean number of runs. */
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
  { scenario: 'worth 10 points', tasks: 6, atLeast: 0.95, meanRuns: 60 },
  { scenario: 'worth 10 points', tasks: 20, atLeast: 0.95 },
  { scenario: 'passes go from 0% to 97%', tasks: 1, smallEdits: true, atLeast: 0.95, meanRuns: 13 },
  { scenario: 'passes go from 44% to 97%', tasks: 1, smallEdits: true, atLeast: 0.8 },
  { scenario: 'mends the only failing task by 30', tasks: 20, atLeast: 0.8 },
  ...[6, 20].map((tasks) => ({ scenario: 'helps seen tasks, hurts held-out ones', tasks, atMost: 0.05 })),
]
