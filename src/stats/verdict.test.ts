import { expect, test } from 'vitest'
import { seededRandom } from './basic.ts'
import { compareTrials } from './verdict.ts'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const pair = (make) => (before, after) => ({ before: before.map(make), after: after.map(make) })
const scores = pair((score) => ({ score }))
const passes = pair((passed) => ({ passed: Boolean(passed), score: 100 }))

test('one task that drops beside four constant ones is one deal in six', () => {
  const constant = times(4, () => scores([100, 100], [100, 100]))
  expect(compareTrials([scores([100, 100], [75, 75]), ...constant])).toMatchObject({
    verdict: 'inconclusive',
    score: { change: -5, p: expect.closeTo(1 / 6), interval: { low: -10, high: 0 } },
  })
})

test('passes count, though the score is the same', () => {
  const broken = (count) => compareTrials(times(100, (task) => passes([1], [task >= count])))
  expect(broken(50)).toMatchObject({
    verdict: 'worse',
    passes: { before: 100, after: 50, tasks: 100 },
    score: { verdict: 'inconclusive', change: 0 },
  })
  expect([broken(5), broken(6)]).toMatchObject([
    { verdict: 'inconclusive', passes: { p: 1 / 32 } },
    { verdict: 'worse', passes: { p: 1 / 64 } },
  ])
})

test("with one task it is Fisher's exact test, and the sides may differ in number", () => {
  expect(compareTrials([passes([0, 0, 0, 0], [1, 1, 1, 1])]).passes.p).toBeCloseTo(1 / 70, 6)
  expect(compareTrials(times(3, () => passes([1], [0, 0, 0]))).passes.p).toBeCloseTo(1 / 64, 6)
  // Too many ways to try them all. SciPy gives 0.0115.
  const ten = (passed) => times(10, (trial) => trial < passed)
  expect(compareTrials([passes(ten(2), ten(8))]).passes.p).toBeCloseTo(0.0115, 2)
})

test('passes decide before scorers, and scorers before the score', () => {
  const verdict = (before, after) =>
    compareTrials(times(7, () => ({ before: [before], after: [after] }))).verdict
  const trial = (passed, exact, score) => ({ passed, scorers: { exact }, score })
  expect(verdict(trial(false, 100, 100), trial(true, 0, 50))).toBe('better')
  expect(verdict(trial(true, 0, 100), trial(true, 100, 50))).toBe('better')
  expect(verdict(trial(true, 0, 100), trial(true, 0, 50))).toBe('worse')
})

test('a task counts only for the measures that both its sides have', () => {
  const half = { before: [{ score: 80 }], after: [{ score: 90, passed: false, scorers: { exact: 0 } }] }
  const { passes: passed, scorers, score } = compareTrials([half, passes([1], [1]), passes([], [0])])
  expect([passed.tasks, passed.after, scorers, score.tasks]).toEqual([1, 100, {}, 2])
  expect(compareTrials([{ before: [{}], after: [{ passed: true }] }])).toBeUndefined()
})

test('the order of the tasks does not matter', () => {
  const pairs = times(40, (task) => scores([task % 7], [task % 5]))
  expect(compareTrials(pairs.toReversed()).score.p).toBe(compareTrials(pairs).score.p)
})

const SUITES = 1000
const flaky = (random, rate) =>
  random() < rate ? { passed: true, score: 100 } : { passed: false, score: 75 }
const noisy = (random, rate) => ({
  passed: random() < rate,
  scorers: { a: random() * 100, b: random() < 0.9 ? 100 : 0, c: random() ** 4 * 100 },
  score: 100 - Math.floor(random() ** 3 * 4) * 25,
})

/** The percentage of simulated suites with each verdict. A task that does not vary always passes. */
function simulate({ tasks, varying, trials, trial = flaky, rates = [0.5, 0.5], suites = SUITES }) {
  const random = seededRandom(7)
  const side = (task, index) =>
    times(trials[index], () => (task < varying ? trial(random, rates[index]) : flaky(random, 1)))
  const verdicts = times(
    suites,
    () => compareTrials(times(tasks, (task) => ({ before: side(task, 0), after: side(task, 1) }))).verdict,
  )
  const share = (verdict) => (verdicts.filter((one) => one === verdict).length * 100) / suites
  return { worse: share('worse'), better: share('better') }
}

// docs/reports.md gives these figures. Print them with --reporter=verbose.
test.for([
  { tasks: 5, varying: 1, trials: [2, 2] },
  { tasks: 20, varying: 3, trials: [3, 3] },
  { tasks: 50, varying: 20, trials: [1, 1] },
  { tasks: 10, varying: 5, trials: [1, 5], rates: [0.8, 0.8] },
  { tasks: 1, varying: 1, trials: [5, 5] },
  { tasks: 10, varying: 10, trials: [1, 1], trial: noisy },
])(
  'with no real change, false verdicts are rare: $varying of $tasks tasks vary, $trials trials',
  async (shape, { annotate }) => {
    const { worse, better } = simulate(shape)
    await annotate(`worse ${worse}%, better ${better}%`)
    // 2.5%, and two standard errors of a simulation of this size.
    expect(Math.max(worse, better)).toBeLessThanOrEqual(3.5)
  },
)

test('a real drop is found', async ({ annotate }) => {
  const { worse, better } = simulate({
    tasks: 50,
    varying: 50,
    trials: [1, 1],
    rates: [0.9, 0.6],
    suites: 200,
  })
  await annotate(`worse ${worse}%`)
  expect(worse).toBeGreaterThan(80)
  expect(better).toBe(0)
})
