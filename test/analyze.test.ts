import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { orderMessages } from './helpers/order-log.ts'
import { createProject } from './helpers/project.ts'

const trace = (answer) => `${JSON.stringify({ messages: orderMessages(answer) })}\n`
const FILES = {
  'logs/good.jsonl': trace('It has shipped.'),
  'logs/more/bad.json': trace('Your tracking number is ZX81420977.'),
  'silent.json': '{"messages":[]}',
  'empty.jsonl': '',
}
const VERDICT = JSON.stringify({
  findings: [],
  scores: { reasoningClarity: 80, goalAdherence: 80, toolUse: 80, errorRecovery: 80 },
})
const linesOf = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

test('reports each trace with its evidence, and exits 0', async () => {
  const { code, output } = await createProject(FILES).cli(['analyze', 'logs'])
  expect(code).toBe(0)
  expect(output).toContain('^^^^^^^^^^ in no tool result, task or prompt')
  expect(output).toContain('2 traces, 1 with findings, mean score 80.')
})

test('--json prints a line for each trace of files, globs and standard input, in order', async () => {
  const { stdout } = await createProject(FILES).cli(
    ['analyze', 'logs/**/*.json', '-', 'logs/good.jsonl', '--json'],
    {},
    trace('Shipped.'),
  )
  expect(linesOf(stdout)).toMatchObject([
    {
      id: 'logs/more/bad.json:1',
      score: 59,
      findings: [{ evidence: [{ quote: 'ZX81420977', step: 2, sourceIndex: 3 }] }],
    },
    { id: 'stdin:1', stats: { steps: 2, toolCalls: 1, thinkingBlocks: 0 } },
    { id: 'logs/good.jsonl:1', basis: 'rules only' },
  ])
})

test.each([
  ['logs --threshold 59', 0, 'mean score'],
  ['logs --threshold 60', 1, 'its score of 59 is below 60'],
  ['logs --fail-on tool_misuse', 0, 'mean score'],
  ['logs --fail-on tool_misuse,hallucination', 1, 'it has hallucination'],
  ['logs --fail-on high', 1, 'it has hallucination (critical)'],
  ['logs --fail-on incomplete_reasoning', 1, 'could not be checked'],
  ['silent.json --fail-on any', 1, 'no model reply'],
  ['logs --fail-on halucination', 2, 'Did you mean "hallucination"?'],
  ['logs --threshold 101', 2, 'from 0 to 100'],
  ['logs --model m', 2, '--model needs --judge or --task'],
  ['logs -o logs/good.jsonl', 2, 'holds a trace'],
  ['logs empty.jsonl', 2, 'empty.jsonl holds no trace'],
  ['logs/*.txt', 2, 'No file matches logs/*.txt'],
  ['lost.jsonl', 2, 'There is no file lost.jsonl'],
])('analyze %s exits %i', async (args, code, text) => {
  expect(await createProject(FILES).cli(['analyze', ...args.split(' ')])).toMatchObject({
    code,
    output: expect.stringContaining(text),
  })
})

test('-o writes the whole report or nothing', async () => {
  const project = createProject(FILES)
  await project.cli(['analyze', 'logs', '--json', '-o', 'out/report.txt'])
  await project.cli(['analyze', 'logs/good.jsonl', 'empty.jsonl', '-o', 'out/report.txt'])
  expect(Object.values(project.files('out')).map(linesOf)).toMatchObject([[{ score: 100 }, { score: 59 }]])
})

test('-o replaces an earlier report, and never a trace', async () => {
  const project = createProject(FILES)
  for (const file of ['logs/good.jsonl', 'logs/more/bad.json'])
    expect((await project.cli(['analyze', file, '--json', '-o', 'report.jsonl'])).code).toBe(0)
  expect(linesOf(project.read('report.jsonl'))).toMatchObject([{ score: 59 }])

  for (const source of [['logs/more/bad.json'], ['--task', 'Hi']])
    expect(await project.cli(['analyze', '-o', 'logs/good.jsonl', ...source])).toMatchObject({
      code: 2,
      output: expect.stringContaining('logs/good.jsonl, which holds a trace'),
    })
  expect(project.read('logs/good.jsonl')).toBe(FILES['logs/good.jsonl'])
})

test('a model is called only with --judge, and its rubbish is an error', async () => {
  const [project, model] = [createProject(FILES), await startModel(() => VERDICT)]
  await project.cli(['analyze', 'logs'], { ...model.env, TRACEGATE_MODEL: 'scripted' })
  expect(model.requests).toEqual([])

  const args = [
    'analyze',
    'logs/good.jsonl',
    '--json',
    '--judge',
    '--model',
    'scripted',
    '--base-url',
    model.url,
  ]
  expect(linesOf((await project.cli(args, model.env)).stdout)).toMatchObject([
    { score: 90, basis: 'rules and judge' },
  ])
  model.script = () => 'Looks fine.'
  expect(await project.cli(args.with(1, 'logs/more/bad.json'), model.env)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('"notJudged"'),
    output: expect.stringContaining('no usable verdict'),
  })
})

test('--task runs a task and analyzes the run', async () => {
  const model = await startModel(() => 'Your order is on the way.')
  const args = [
    'analyze',
    '--task',
    'Where is it?',
    '-s',
    'Respond in Chinese.',
    '--model',
    'scripted',
    '--json',
  ]
  const { stdout } = await createProject().cli(args, model.env)
  expect(linesOf(stdout)).toMatchObject([
    { id: 'Where is it?', findings: [{ pattern: 'instruction_drift' }] },
  ])
})

test('a log that was only partly read has no score, and passes no gate', async () => {
  const messages = [
    ...orderMessages('It has shipped.'),
    { role: 'assistant', content: [{ type: 'new', a: 'b' }] },
  ]
  const project = createProject({
    'log.jsonl': `${JSON.stringify({ messages })}\n${FILES['logs/good.jsonl']}`,
  })
  const gates = ['', '--threshold=0', '--fail-on=hallucination', '--fail-on=critical']
  const results = await Promise.all(
    gates.map((gate) => project.cli(['analyze', 'log.jsonl', gate].filter(Boolean))),
  )
  expect(results.map(({ code }) => code)).toEqual([0, 1, 1, 1])
  expect(results[0].output).toMatch(/No score.*\n +Not read: a part of kind "new"/)
  expect(results[0].output).toContain('2 traces, 0 with findings, 1 only partly read, mean score 100.')
})
