import { describe, expect, test } from 'vitest'
import { reply, runOf, tools, user } from '../../test/helpers/runs.ts'
import { analyzeOffline } from '../analysis/analyze.ts'
import { formatIteration, formatOptimization } from '../report/terminal/optimization.ts'
import { seededRandom } from '../stats/basic.ts'
import { Cancellation } from '../util/deadline.ts'
import { TracegateError } from '../util/errors.ts'
import { optimize } from './optimize.ts'

const PROMPT = 'Route each ticket.\nThe queues are billing, sales and legal.'
const PLAIN = new Proxy({}, { get: () => String })

/**
 * Task number `index` passes at the rate `rateOf(prompt, index)`, with its passes evenly spread over the repeats.
 * Only assertions fail, so every score is 100. The rewriter adds "Rule 1.", then "Rule 2.".
 */
async function optimized(rateOf, { count = 6, holdout = [], ...options } = {}) {
  const [lines, requests] = [[], []]
  const result = await optimize({
    prompt: PROMPT,
    tasks: Array.from({ length: count }, (_, index) => ({
      name: `t${index}`,
      index,
      ...(holdout.length && { holdout: holdout.includes(index) }),
    })),
    cancellation: new Cancellation(),
    maxEvaluations: 250,
    evaluate({ prompt, task, repeat }) {
      const rate = rateOf(prompt, task.index, repeat)
      const passed = Math.ceil((repeat + 1) * rate) > Math.ceil(repeat * rate)
      return { score: 100, passed, feedback: `${task.name} went ${passed ? 'well' : 'badly'}` }
    },
    propose: (request) => requests.push(request) && `${request.prompt}\nRule ${request.iteration}.`,
    onProgress: (line) => lines.push(line),
    ...options,
  })
  return { result, requests, progress: lines.join('\n'), text: formatOptimization(result, PLAIN) }
}

test('tasks that passed by luck count towards a gain', async () => {
  // The task that failed when recorded then passes nine times in ten, which alone would show nothing.
  const { result } = await optimized(
    (prompt, index, repeat) =>
      prompt !== PROMPT ? 1 : index ? Number(!repeat || (repeat + index) % 3 > 0) : repeat ? 0.9 : 0,
    { count: 10 },
  )
  expect(result).toMatchObject({ improved: true, confirmation: { passRate: { after: 1 } } })
  expect(result.confirmation.runs).toBeGreaterThan(16)
})

describe('a rewrite that fixes five tasks and loses a held-out one', () => {
  const rates = (repair) => (prompt, index) =>
    index < 5 ? Number(prompt !== PROMPT) : prompt.includes(repair) ? 1 : prompt === PROMPT ? 0.45 : 0

  test('has its loss shown, and the search goes on to fix it', async () => {
    const { result, requests, progress, text } = await optimized(rates('Rule 2'), { holdout: [5] })
    expect(progress).toMatch(/"t5" went from [1-9]\d* of \d+ passing to 0 of \d+\.[\s\S]*No longer held out/)
    expect(requests[0].feedback).not.toContain('t5')
    expect(requests[1].feedback).toMatch(
      /^Task "t5": FAILED.*This prompt passed 0 of \d+ runs\. The original prompt passed [1-9].*\n +t5 went badly/,
    )
    expect(result).toMatchObject({
      improved: true,
      heldOut: [],
      released: ['t5'],
      confirmation: { iteration: 2 },
    })
    expect(text).toMatch(
      /Before +After +Task\n +0 of \d+ +(\d+) of \1 +t0\n[\s\S]* t5 \(no longer held out\)$/,
    )
  })

  test('is refused if nothing fixes it', async () => {
    const { result, text } = await optimized(rates('never'), { holdout: [5] })
    expect([result.improved, result.prompt]).toEqual([false, PROMPT])
    expect(text).toMatch(/t5 \(worse; no longer held out\)$/)
  })
})

describe('after a prompt is accepted', () => {
  // The first rule fixes the tasks that the rewriter saw. The held-out ones need the second.
  const twoFaults = async (options = {}, repair = 'Rule 2') => {
    const { heldOut } = (await optimized(() => 0, { maxIterations: 1 })).result
    const rateOf = (prompt, index) =>
      Number(prompt.includes(heldOut.includes(`t${index}`) ? repair : 'Rule 1'))
    return { heldOut, ...(await optimized(rateOf, options)) }
  }
  const FIRST = `${PROMPT}\nRule 1.`

  test('the search goes on while tasks fail, and the figures are against the original', async () => {
    const { result, heldOut } = await twoFaults()
    expect(result.released).toEqual(heldOut)
    expect(result.prompt).toBe(`${FIRST}\nRule 2.`)
    expect(result.confirmation.passRate).toEqual({ before: 0, after: 1 })
  })

  test('a later rewrite must beat it, not just the original', async () => {
    expect((await twoFaults({ useBestPrompt: false }, 'never')).result.prompt).toBe(FIRST)
  })

  test('no task is released if there is no search left to use it', async () => {
    const { result, heldOut } = await twoFaults({ maxIterations: 1 })
    expect(result).toMatchObject({ improved: true, heldOut, stopReason: 'max_iterations' })
  })

  test.for(['budget', 'config'])('it survives a %s error from the rewriter', async (code) => {
    const propose = ({ iteration }) =>
      iteration > 1 ? Promise.reject(new TracegateError(code, 'No.')) : FIRST
    expect((await twoFaults({ propose })).result).toMatchObject({ improved: true, prompt: FIRST })
  })

  test('a task marked holdout stays hidden if it is no worse', async () => {
    const { result } = await optimized((prompt, index) => Number(index < 5 && prompt !== PROMPT), {
      holdout: [5],
    })
    expect(result).toMatchObject({ improved: true, heldOut: ['t5'], iterations: 1 })
  })
})

describe('a deletion', () => {
  const propose = () => 'Route each ticket.\nRule 1.'

  test('that costs a passing task a quarter of its runs is refused', async () => {
    const rateOf = (prompt, index, repeat) =>
      index ? Number(index < 5 || prompt === PROMPT || repeat % 4 < 3) : Number(prompt !== PROMPT)
    const { result } = await optimized(rateOf, { propose, holdout: [1] })
    expect(result.improved).toBe(false)
    expect(result.confirmation.tasks[5].lost).toBe(true)
  })

  test('needs more runs than an addition, and the result says what they could have missed', async () => {
    const rateOf = (prompt, index) => Number(index > 0 || prompt !== PROMPT)
    const [added, deleted] = [await optimized(rateOf), await optimized(rateOf, { propose })]
    expect(added.text).toContain('could have missed a drop of up to 66 points')
    expect(deleted.text).toContain('could have missed a drop of up to 28 points')
  })
})

test('a gain in assertions alone is counted in passes', async () => {
  const { result, requests } = await optimized(
    (prompt, index) => Number(prompt.includes(`Rule ${index + 1}`)),
    {
      count: 2,
    },
  )
  expect(formatIteration(result.history[1])).toBe('Iteration 1: kept, 1 of 2 pass (+1), score 100.0 (+0.0)')
  expect(requests[1].tried).toEqual([
    'A rewrite: helped. 1 of 2 pass (+1), score +0.0\n  Failed: "t1"\n    t1 went badly\n  Added: Rule 1.',
  ])
})

test("the rewriter is told of passing tasks, the tools' schemas, and whether a failure recurs", async () => {
  const run = runOf(tools('route'), user('Help.'), reply('Done.'))
  const schema = { type: 'object', required: ['queue'] }
  const traces = [{ ...run, tools: [{ name: 'route', schema }], analysis: analyzeOffline(run) }]
  const { requests } = await optimized(() => 0, {
    count: 8,
    holdout: [7],
    evaluate: ({ task: { index }, repeat }) => ({
      score: 100,
      passed: index > 5 || (index === 1 && repeat > 0),
      feedback: `run of ${index}`,
      traces,
    }),
  })
  const [{ feedback }] = requests
  expect(feedback).toMatch(
    /"t0".*passed 0 of 3 runs[\s\S]*"t1".*passed 2 of 3 runs[\s\S]*"t6": passed.*\n +run of 6/,
  )
  expect(feedback).toContain(JSON.stringify(schema))
})

test('on 30 tasks, edits that were only lucky leave the budget for a rewrite', async () => {
  for (let seed = 0; seed < 20; seed++) {
    const random = seededRandom(seed + 99)
    const ledger = { budget: { calls: 500 }, spent: { calls: 0 } }
    const { result, requests } = await optimized(() => 0, {
      prompt: 'Help.\nQuote a tracking number.\nQuote a delivery date.\nQuote a carrier.',
      count: 30,
      smallEdits: true,
      maxEvaluations: undefined,
      seed,
      ledger,
      evaluate({ prompt, task, phase }) {
        ledger.spent.calls += 3
        const passed = prompt.includes('Rule') || task.index > 1 || (phase !== 'baseline' && random() < 0.7)
        return {
          score: passed ? 100 : 50,
          passed,
          failure: 'Wrong tracking number, delivery date and carrier',
        }
      },
    })
    expect(result.improved || requests.length > 0, `seed ${seed}`).toBe(true)
  }
})
