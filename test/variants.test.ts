import { expect, test } from 'vitest'
import { checkedVariants } from '../src/vitest/worker/eval-options.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const evalFile = (loop, own, early) => `import { defineEval } from 'tracegate'
  const shared = { tasks: ['One', 'Two'], threshold: 0 }
  async function agent({ input, variant = 'old' }) {
    const body = JSON.stringify({ model: variant, max_tokens: 9, messages: [{ role: 'user', content: input }] })
    const url = (process.env.ANTHROPIC_BASE_URL ?? 'http://127.0.0.1:1') + '/v1/messages'
    return (await (await fetch(url, { method: 'POST', body })).json()).content[0].text
  }
  defineEval('loop', { ...shared, trials: 2, ${loop} })
  defineEval('own', { ...shared, agent, ${own} })
  defineEval('early', { ...shared, ${early} })`

test('adding, reordering and removing variants records only what is new, and loses nothing', async () => {
  const model = await startModel(({ body }) => body.model)
  const project = createProject()
  async function change(args, ...options) {
    project.write({ 'a.eval.ts': evalFile(...options) })
    const start = model.requests.length
    const { code, output } = await project.run(args, model.env)
    expect(code, output).toBe(0)
    return {
      output,
      models: model.requests
        .slice(start)
        .map(({ body }) => body.model)
        .sort()
        .join(' '),
    }
  }
  await change([], "model: 'm1'", '', "variants: { a: {}, b: { model: 'b' } }")
  const first = project.snapshots()

  const added = await change(
    ['-u'],
    "variants: { two: { model: 'm2' }, one: { model: 'm1' } }",
    'variants: { next: {}, old: {} }',
    "variants: { twin: {}, b: { model: 'b' }, a: {} }",
  )
  expect(added.models).toBe('m2 m2 m2 m2 next next scripted scripted')
  expect(project.snapshots()).toMatchObject(first)
  const second = project.snapshots()
  const starts = Object.values(second).map((text) => JSON.parse(text.split('\n')[0]).data)
  expect(starts).toContainEqual(expect.objectContaining({ eval: 'own', task: 'One', variant: 'next' }))
  expect((await project.cli(['show', '__traces__', '--id', 'own > next > One'])).stdout).toMatch(
    /reply +next/,
  )

  const reordered = await change(
    ['-u'],
    "variants: { one: { model: 'm1' }, two: { model: 'm2' } }",
    'variants: { old: {}, next: {} }',
    "variants: { a: {}, b: { model: 'b' }, twin: {} }",
  )
  expect(reordered.models).toBe('')
  expect(project.snapshots()).toEqual(second)

  const removed = await change([], "variants: { two: { model: 'm2' } }", 'variants: { next: {} }', '')
  expect(removed.models).toBe('')
  expect(removed.output).toContain('10 obsolete snapshots')

  for (const args of [['-u'], []]) {
    const promoted = await change(args, "model: 'm2'", 'variants: { next: {} }', "model: 'b'")
    expect(promoted.models).toBe('')
  }
  expect(Object.keys(project.snapshots())).toHaveLength(8)
})

test('the table compares each variant with the baseline, after a merge too', async () => {
  const model = await startModel(({ body, input }) =>
    (body.model === 'small') === (input === 'Hard') ? 'Yes.' : 'No.',
  )
  const project = createProject({
    'vitest.config.ts': config(
      "{ model: 'large', prices: { large: { input: 10, output: 50 }, small: { input: 1, output: 5 } } }",
    ),
    'a.eval.ts': `import { defineEval } from 'tracegate'
      defineEval('quiz', {
        tasks: [...'ABCDEFGHIJK', { input: 'Hard', fails: true }],
        scorers: [{ name: 'a|b', threshold: 100, score: ({ trace }) => (trace.output === 'Yes.' ? 100 : 0) }],
        minPassRate: 0.9,
        variants: { current: {}, cheaper: { model: 'small', minPassRate: 0 } },
      })`,
  })
  const recorded = await project.run(
    ['--reporter=default', '--reporter=blob', '--outputFile=blobs/1.json'],
    model.env,
  )
  const merged = await project.run(['--merge-reports=blobs'], { GITHUB_STEP_SUMMARY: project.path('job.md') })
  for (const { code, output } of [recorded, merged]) {
    expect(code, output).toBe(0)
    expect(output).toContain('24 tasks: 12 passed, 12 tolerated failures')
    expect(output).toMatch(/Variants of quiz\n +Variant +Pass rate +a\|b +Score +Cost +Time +Verdict/)
    expect(output).toMatch(/current +92% +91.7 +100 +\$0.0240 +[\d.]+ m?s +baseline/)
    expect(output).toMatch(
      /cheaper +8% +8.3 +100 +\$0.0024 +[\d.]+ m?s +worse\n +Against current: worse, pass rate/,
    )
  }
  expect(project.read('job.md')).toMatch(/\| Pass rate \| a\\\|b \|[\s\S]*\| cheaper \| 8% .* worse \|/)

  project.edit('a.eval.ts', ', minPassRate: 0 }', ' }')
  const gated = await project.run(['-t', 'cheaper'])
  expect(gated.code).toBe(1)
  expect(gated.output).toContain('minPassRate 0.9 is not met: 0 of 11 tasks passed')
  expect(gated.output).toContain('No task was checked under both this and the baseline')
})

test.each([
  [{ variants: {} }, 'has no variants'],
  [{ variants: { a: {}, 4096: {} } }, 'such as "v4096"'],
  [{ variants: { a: { tasks: ['Other'] } } }, '(variant "a") sets "tasks", which all variants share'],
  [{ variants: { a: { modle: 'm' } } }, 'Did you mean "model"?'],
  [{ variants: { a: 'm' } }, 'takes an object of options'],
  [{ variants: { a: { threshold: undefined } } }, '(variant "a") checks nothing'],
  [{ minPassRate: 90 }, '"minPassRate" must be a number from 0 to 1'],
])('%j is refused', (options, message) => {
  expect(() => checkedVariants('e', { tasks: ['Hi'], threshold: 1, ...options }, {}, String)).toThrow(message)
})
