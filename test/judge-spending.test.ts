import { expect, test } from 'vitest'
import { httpError, startModel } from './helpers/model-server.ts'
import { orderMessages } from './helpers/order-log.ts'
import { createProject } from './helpers/project.ts'
import { verdict } from './helpers/scripted-judge.js'

const logs = (count) =>
  Array.from({ length: count }, (_, index) =>
    JSON.stringify({
      id: `run-${index}`,
      labels: [],
      messages: orderMessages(`Shipped${'!'.repeat(index)}`),
    }),
  ).join('\n')
const JUDGE = ['--judge', '--model', 'scripted', '--json']

test('analyze --judge checks its input and its limit first, and --max-calls raises the limit', async () => {
  const model = await startModel(() => verdict(100))
  const project = createProject({ 'logs.jsonl': logs(520), 'few.jsonl': logs(2), 'bad.jsonl': '{"a":' })
  const analyze = (...args) => project.cli(['analyze', ...JUDGE, '-o', 'out.jsonl', ...args], model.env)
  expect(await analyze('logs.jsonl')).toMatchObject({
    code: 2,
    output: expect.stringMatching(/at least 520 model calls.*Nothing was spent. Raise --max-calls/),
  })
  expect((await analyze('few.jsonl', 'bad.jsonl')).code).toBe(2)
  expect(model.requests).toHaveLength(0)

  expect((await analyze('logs.jsonl', '--max-calls', '520')).code).toBe(0)
  const lines = project.read('out.jsonl').trim().split('\n')
  expect(lines.map((line) => JSON.parse(line).id)).toEqual(lines.map((_, index) => `run-${index}`))
  expect([lines.length, model.requests.length]).toEqual([520, 520])
})

test('a verdict is paid for once, by analyze or calibrate, until the trace or the model changes', async () => {
  const model = await startModel(({ count }) => (count > 2 ? httpError(400, 'No credit') : verdict(40)))
  const project = createProject({ 'logs.jsonl': logs(5) })
  const run = async (command, ...args) => {
    model.requests.length = 0
    const result = await project.cli([command, 'logs.jsonl', ...JUDGE, ...args], model.env)
    return { ...result, calls: model.requests.length }
  }
  expect(await run('analyze', '--concurrency', '1')).toMatchObject({
    code: 2,
    output: expect.stringContaining('run-2 has no verdict'),
  })

  model.script = () => verdict(40)
  const resumed = await run('calibrate', '--max-calls', '3')
  expect([resumed.calls, JSON.parse(resumed.stdout).judge]).toMatchObject([3, { cached: 2, fresh: 3 }])
  expect(await run('calibrate')).toMatchObject({ code: 0, calls: 0 })
  const kept = await run('analyze', '--max-calls', '0')
  const fresh = await run('analyze', '--model', 'other')
  expect([kept.calls, fresh.calls, kept.stdout]).toEqual([0, 5, fresh.stdout])

  project.edit('logs.jsonl', 'Shipped', 'Lost')
  expect((await run('analyze')).calls).toBe(1)
})

test('traces that the judge rejects are marked in the report, fail a gate, and hold up no others', async () => {
  const model = await startModel(({ input }) =>
    input.includes('Shipped!!!!!!') ? verdict(100) : httpError(400, 'Too long'),
  )
  const project = createProject({ 'logs.jsonl': logs(7) })
  const analyze = (...args) =>
    project.cli(['analyze', 'logs.jsonl', '--concurrency', '1', '-o', 'out', ...args], model.env)
  const { code, output } = await analyze(...JUDGE, '--threshold', '0')
  expect([code, output.match(/run-\d fails/g)?.length]).toEqual([2, 6])
  const lines = project.read('out').trim().split('\n')
  expect(lines.map((line) => JSON.parse(line).notJudged)).toEqual([
    ...Array(6).fill(expect.stringContaining('Too long')),
    undefined,
  ])
  expect((await analyze('--judge', '--model', 'scripted')).code).toBe(2)
  expect(project.read('out')).toMatch(/^run-0: .*Not judged: [^\n]*Too long.*7 traces, .*6 not judged/s)
})
