// A simulated agent whose true quality is known, to measure how often the optimizer is right.
import { createHash } from 'node:crypto'
import { optimizePrompt } from 'tracegate/core'

const NOISE = 7.5
const PASSING_SCORE = 70
const ORIGINAL = 'The original prompt.'

/** A task's true mean score: `rewritten` says which prompt, `seen` whether the rewriter was shown the task. */
const SCENARIOS = {
  'no effect': () => 60,
  'worth 10 points': ({ rewritten }) => (rewritten ? 70 : 60),
  'mends the only failing task by 30': ({ rewritten, index }) => (index === 0 && !rewritten ? 55 : 85),
  'helps seen tasks, hurts held-out ones': ({ rewritten, seen }) => 60 + (rewritten ? (seen ? 10 : -10) : 0),
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length

function noiseSource(seed) {
  // A hash, so that the noise has nothing in common with the optimizer's own generator.
  let draws = 0
  const random = () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32
  return () => NOISE * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())
}

async function once(truth, taskCount, seed) {
  const noise = noiseSource(seed)
  const tasks = Array.from({ length: taskCount }, (_, index) => ({ name: `t${index}`, index }))
  const seen = new Set()
  const scoreOf = (prompt, { name, index }) =>
    truth({ rewritten: prompt !== ORIGINAL, index, seen: seen.has(name) }) + noise()
  const { improved, evaluations } = await optimizePrompt({
    prompt: ORIGINAL,
    tasks,
    seed,
    evaluate({ prompt, task }) {
      const score = scoreOf(prompt, task)
      return { score, passed: score >= PASSING_SCORE }
    },
    propose({ results, iteration }) {
      for (const { task } of results) seen.add(task)
      return `Rewrite ${iteration}.`
    },
  })

  // The usual way, for comparison: score the original and five rewrites once on every task, and keep the best.
  const meanOf = (prompt) => mean(tasks.map((task) => scoreOf(prompt, task)))
  const original = meanOf(ORIGINAL)
  return { improved, evaluations, naive: [1, 2, 3, 4, 5].some(() => meanOf('rewrite') > original) }
}

export async function simulate(scenario, taskCount, runs) {
  const results = []
  for (let seed = 1; seed <= runs; seed++) results.push(await once(SCENARIOS[scenario], taskCount, seed))
  const costs = results.map(({ evaluations }) => evaluations)
  return {
    accepted: mean(results.map(({ improved }) => Number(improved))),
    naive: mean(results.map(({ naive }) => Number(naive))),
    meanEvaluations: mean(costs),
    mostEvaluations: Math.max(...costs),
  }
}

/** Each case, with the bound on how often its rewrite may be accepted. */
export const CASES = [
  ...[1, 6, 20].map((tasks) => ({ scenario: 'no effect', tasks, atMost: 0.05 })),
  ...[1, 6, 20].map((tasks) => ({ scenario: 'worth 10 points', tasks, atLeast: 0.8 })),
  { scenario: 'mends the only failing task by 30', tasks: 20, atLeast: 0.8 },
  ...[6, 20].map((tasks) => ({ scenario: 'helps seen tasks, hurts held-out ones', tasks, atMost: 0.05 })),
]
