import { describe, expect, test } from 'vitest'
import { CASES, simulate } from '../../bench/simulate.js'
import { reply, runOf, tools, user } from '../../test/helpers/runs.ts'
import { analyzeOffline } from '../analysis/analyze.ts'
import { describeOutcome } from './outcome-text.ts'
import { optimizePrompt } from './standalone.ts'

const names = (count) => Array.from({ length: count }, (_, index) => `t${index}`)

/** Prompts are their own scores, and the rewriter goes through `scores`. */
function climb(scores, options = {}) {
  return optimizePrompt({
    prompt: '40',
    tasks: ['only'],
    evaluate: ({ prompt }) => ({ score: Number(prompt) }),
    propose: ({ iteration }) => String(scores[iteration - 1]),
    ...options,
  })
}

describe('stops', () => {
  test.for([
    ['target_reached', [50, 80, 99], {}, '80', 2],
    ['target_reached', [], { prompt: '90' }, '90', 0],
    ['max_iterations', [45, 50, 55], { maxIterations: 2 }, '50', 2],
    ['converged', [60, 61, 62, 70], {}, '62', 3],
    ['regression', [60, 50, 45, 70], {}, '60', 3],
    ['max_iterations', [60, 50, 65, 50], { maxIterations: 4 }, '65', 4],
    ['max_iterations', [60, 55], { maxIterations: 2, useBestPrompt: false }, '55', 2],
    ['budget', [50, 60, 70], { maxEvaluations: 35 }, '60', 2],
  ])('%s on %j', async ([stopReason, scores, options, prompt, iterations]) => {
    expect(await climb(scores, options)).toMatchObject({
      stopReason,
      prompt,
      iterations,
      improved: iterations > 0,
    })
  })

  test('each regression is warned of', async () => {
    const warnings = []
    await climb([20, 10], { onIteration: (iteration) => warnings.push(...iteration.warnings) })
    expect(warnings).toEqual([
      'Regression: this rewrite lost 20.0 points.',
      'Regression: this rewrite lost 30.0 points.',
    ])
  })

  test('an interruption keeps the original', async () => {
    const controller = new AbortController()
    const result = await climb([90], { signal: controller.signal, onIteration: () => controller.abort() })
    expect(result).toMatchObject({ stopReason: 'interrupted', improved: false, prompt: '40' })
  })

  test('an evaluation that fails or has no score is an error, not a low score', async () => {
    await expect(climb([90], { evaluate: () => Promise.reject(new Error('outage')) })).rejects.toThrow(
      'outage',
    )
    await expect(climb([90], { evaluate: () => ({ passed: true }) })).rejects.toThrow(
      '"evaluate" must return',
    )
  })
})

describe('guards', () => {
  const prompt = 'Help {{name}}. <!-- keep -->No refunds.<!-- /keep -->'
  const tasks = [
    { input: 'I am Ann Lee. Where is my order A-1001?', expected: { code: 'ZX-77', state: 'shipped' } },
    { input: '请问北京明天的天气怎么样', holdout: true },
  ]

  test.for([
    [prompt.replace('{{name}}', 'them'), '{{name}} is missing'],
    [`${prompt} {{other}}`, '{{other}} is new'],
    [prompt.replace('No refunds', 'Few refunds'), 'keep region must stay'],
    [`${prompt} If asked "i am ann lee, where is my ORDER a-1001", check.`, "copies a task's input"],
    [`${prompt} Look up A-1001.`, '("A-1001")'],
    [`${prompt} Look up "Ann Lee".`, '("Ann Lee")'],
    [`${prompt} Say ZX-77.`, 'expected answer ("ZX-77")'],
    [`${prompt} 如果用户说：请问北京明天的天气怎么样`, 'expected answer. State'],
    [`${prompt} ${'x'.repeat(1500)}`, 'the limit is 1500'],
    [prompt, 'unchanged'],
  ])('%#: asks again twice, with the reason, and never runs it', async ([candidate, reason]) => {
    const [rejections, evaluated] = [[], new Set()]
    await optimizePrompt({
      prompt,
      tasks,
      maxIterations: 1,
      evaluate: (request) => evaluated.add(request.prompt) && { score: 10 },
      propose: ({ rejection }) => rejections.push(rejection) && candidate,
    })
    expect(rejections).toEqual([undefined, expect.stringContaining(reason), expect.stringContaining(reason)])
    expect([...evaluated]).toEqual([prompt])
  })

  const isAllowed = async (addition, tasks, traces) => {
    const { history } = await optimizePrompt({
      prompt: 'Help.',
      tasks,
      maxIterations: 1,
      evaluate: () => ({ score: 10, traces }),
      propose: () => `Help. ${addition}`,
    })
    return history[1].outcome !== 'refused'
  }

  test("a tool's name, or a label that several tasks share, is no copy", async () => {
    const [paris, rome] = ['Paris?', 'Rome?'].map((input) => ({ input, expected: 'getWeather' }))
    const run = runOf(tools('getWeather'), user('Paris?'), reply('Sunny.'))
    expect(await isAllowed('Use getWeather.', [paris])).toBe(false)
    expect(await isAllowed('Use getWeather.', [paris, paris])).toBe(false)
    expect(await isAllowed('Use getWeather.', [paris, rome])).toBe(true)
    expect(await isAllowed('Use getWeather.', [paris], [{ ...run, analysis: analyzeOffline(run) }])).toBe(
      true,
    )
  })

  test.for([
    ['Multiply hours by 3600000.', true],
    ['Use hours * 3600000.', true],
    ['Answer 3600000.', false],
    ['Answer **3600000**.', false],
    ['Multiply by 3600000, or just say 3600000.', false],
  ])('a factor may also be an answer: %s', async ([addition, allowed]) => {
    expect(await isAllowed(addition, [{ input: 'One hour?', expected: 3600000 }])).toBe(allowed)
  })

  test('a date is no factor', async () => {
    expect(await isAllowed('Say 12/03/2024.', [{ input: 'When?', expected: '12/03/2024' }])).toBe(false)
  })

  test('a search whose rewrites were all refused says so', async () => {
    const result = await optimizePrompt({
      prompt,
      tasks,
      evaluate: () => ({ score: 10 }),
      propose: () => 'Help.',
    })
    expect(result).toMatchObject({ stopReason: 'refused', iterations: 2 })
    expect(describeOutcome(result)).toMatch(/all were refused.*\nThe last reason: The variable/)
  })

  test("a draft's refusal is not held against the rewrite that replaced it", async () => {
    const { history } = await climb([], { propose: ({ rejection }) => (rejection ? '90' : '') })
    expect(history[1].warnings).toEqual([expect.stringMatching(/^An earlier draft was sent back.*is empty/)])
  })

  test('a common word of an expected answer is no copy', async () => {
    const better = `${prompt} Say whether it has shipped.`
    const result = await optimizePrompt({
      prompt,
      tasks,
      evaluate: (request) => ({ score: request.prompt === better ? 90 : 10 }),
      propose: () => better,
    })
    expect(result.prompt).toBe(better)
  })
})

describe('search', () => {
  test('the rewriter never sees a held-out task, and always sees the only failing one', async () => {
    for (let seed = 0; seed < 20; seed++) {
      let shown = ''
      const { heldOut } = await optimizePrompt({
        prompt: 'old',
        tasks: [...names(8), { name: 'pinned', holdout: false }],
        seed,
        evaluate: ({ task }) => ({ score: task === 't3' ? 10 : 90 }),
        propose(request) {
          shown += JSON.stringify(request)
          return `new ${request.iteration}`
        },
      })
      expect(heldOut).toHaveLength(3)
      expect([...names(8), 'pinned'].filter((name) => !shown.includes(name)).sort()).toEqual(heldOut.sort())
      expect(heldOut).not.toEqual(expect.arrayContaining([expect.stringMatching(/t3|pinned/)]))
    }
  })

  test('a child that does not beat its parent runs on three tasks only, failing ones first', async () => {
    const tried = []
    await optimizePrompt({
      prompt: 'old',
      tasks: names(12).map((name) => ({ name, holdout: false })),
      maxIterations: 1,
      evaluate: ({ prompt, task }) =>
        (prompt !== 'new' || tried.push(task.name)) && { score: task.name === 't7' ? 10 : 90 },
      propose: () => 'new',
    })
    expect([tried.length, tried[0]]).toEqual([3, 't7'])
  })

  test('parents are picked in proportion to the tasks that they lead', async () => {
    const scores = { old: [10, 10, 50], new: [50, 50, 40] }
    const parents = []
    for (let seed = 0; seed < 300; seed++) {
      await optimizePrompt({
        prompt: 'old',
        tasks: [0, 1, 2],
        seed,
        maxIterations: 2,
        evaluate: ({ prompt, task }) => ({ score: scores[prompt]?.[task] ?? 0 }),
        propose: ({ prompt, iteration }) => (iteration === 1 ? 'new' : parents.push(prompt) && 'worse'),
      })
    }
    expect(parents.filter((parent) => parent === 'new').length / parents.length).toBeCloseTo(2 / 3, 1)
  })

  test('passing tests outrank the score', async () => {
    const outcomes = { old: { score: 90, passed: false }, passes: { score: 80, passed: true } }
    expect(
      (await climb(['passes'], { prompt: 'old', evaluate: ({ prompt }) => outcomes[prompt] })).prompt,
    ).toBe('passes')
    const flashy = { old: { score: 50, passed: true }, flashy: { score: 99, passed: false } }
    expect(
      (
        await climb(['flashy'], {
          prompt: 'old',
          maxIterations: 1,
          useBestPrompt: false,
          evaluate: ({ prompt }) => flashy[prompt],
        })
      ).improved,
    ).toBe(false)
  })
})

// So few runs catch only a gross fault. bench/optimizer.js holds each case to its target.
test.for(CASES)('under noise: $scenario, $tasks tasks', async (example) => {
  const { atLeast = 0, atMost = 1, meanRuns = Infinity } = example
  const { accepted, meanEvaluations } = await simulate(example, 80)
  expect(accepted).toBeGreaterThanOrEqual(atLeast - 0.05)
  expect(accepted).toBeLessThanOrEqual(atMost + 0.04)
  expect(meanEvaluations).toBeLessThanOrEqual(meanRuns)
})
