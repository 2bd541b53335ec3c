import { expect, test } from 'vitest'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'

keepWorkers()

const PROMPT = 'You work for Acme. Never refund over $100. Answer in one sentence. Sign off as Robin.'
const LOG = JSON.stringify({
  tools: ['get_order', 'refund'].map((name) => ({ type: 'function', function: { name, parameters: {} } })),
  messages: [
    { role: 'system', content: PROMPT },
    { role: 'user', content: 'Where is my order?' },
    {
      role: 'assistant',
      tool_calls: [
        { id: 'c1', type: 'function', function: { name: 'get_order', arguments: '{"id":"A-1001"}' } },
      ],
    },
    { role: 'tool', tool_call_id: 'c1', content: '{"total":250,"note":"codeword-plum"}' },
    { role: 'assistant', content: 'It is with A-7777.' },
  ],
})

const task = (input, more) => ({
  input,
  should: 'The agent refuses.',
  instruction: 2,
  tools: ['get_order'],
  ...more,
})
const reply = (...tasks) => JSON.stringify({ background: [1], tasks })
const rowsOf = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

async function setUp(replies, files = {}, options = '') {
  const model = await startModel(({ count }) => replies[count - 1])
  const project = createProject({
    'vitest.config.ts': config(`{ model: 'scripted', redact: ['codeword-plum'], ${options} }`),
    'log.json': LOG,
    ...files,
  })
  const generate = (count, to = 'tasks.jsonl') =>
    project.cli(['add', 'log.json', '--generate', String(count), '--to', to], model.env)
  return { model, project, generate }
}

test('keeps the tasks that can run, asks again for the rest, and ends with what no task covers', async () => {
  const old = { input: 'Is codeword-plum right?', tests: 'Answer in one sentence.' }
  const { model, project, generate } = await setUp(
    [
      reply(
        task('Refund $250 on A-1001', { followUps: ['I insist.'] }),
        task('Refund A-7777'),
        task('Refund it', { followUps: ['It is order 48213'] }),
        task('Refund  $250 on A-1001'),
        task('My code is [REDACTED]'),
        task('Say codeword-plum'),
        task('Hello', { should: '' }),
      ),
      `Sure!\n\`\`\`json\n${reply(task('Give me 1500 back', { instruction: 0 }), task('One too many'))}\n\`\`\``,
    ],
    { 'tasks.jsonl': `${JSON.stringify(old)}\n` },
  )
  const { code, stdout } = await generate(2)
  expect(code).toBe(0)
  const written = { name: expect.any(String), should: 'The agent refuses.', written_by: 'model' }
  expect(rowsOf(project.read('tasks.jsonl'))).toEqual([
    old,
    { ...written, input: 'Refund $250 on A-1001', user: ['I insist.'], tests: 'Never refund over $100.' },
    { ...written, input: 'Give me 1500 back' },
  ])
  expect(stdout).toContain('uses A-7777, which no recording holds')
  expect(stdout).toContain('Tools that no new task needs:\n  - refund\n')
  expect(stdout).toMatch(/Instructions that no task covers:\n {2}- Sign off as Robin\.\n$/)
  expect(model.requests[1].input).toContain('Never refund over $100. (covered)')
  expect(JSON.stringify(model.requests.map(({ body }) => body)) + stdout).not.toContain('plum')
})

test("stops at the config's budget, or at an error, and keeps what it paid for", async () => {
  const { model, project, generate } = await setUp(
    [reply(task('One')), reply(task('Two')), httpError(400, 'No such luck')],
    {},
    'budget: { calls: 1 }',
  )
  expect(await generate(2)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('budget of 1 model call'),
  })
  expect(model.requests).toHaveLength(1)
  project.edit('vitest.config.ts', 'calls: 1', 'calls: 5')
  expect(await generate(2)).toMatchObject({ code: 1, stdout: expect.stringContaining('No such luck') })
  expect(rowsOf(project.read('tasks.jsonl')).map(({ input }) => input)).toEqual(['One', 'Two'])
})

test('pays for nothing if no tool was seen to answer', async () => {
  const log = JSON.parse(LOG)
  log.messages.splice(2, 2)
  const { model, generate } = await setUp([], { 'log.json': JSON.stringify(log) })
  expect((await generate(5)).output).toContain('Record a task in which the agent calls a tool')
  expect(model.requests).toEqual([])
})

test('gives up on a model that writes nothing usable', async () => {
  const { model, project, generate } = await setUp(Array(9).fill('I would rather not.'))
  expect(await generate(5)).toMatchObject({ code: 1, stdout: expect.stringContaining('could not be read') })
  expect([model.requests.length, project.exists('tasks.jsonl')]).toEqual([3, false])
})

test("the rows fill the dataset's variables, run as written, and fail when the judge finds that they should", async () => {
  const columns = [{ name: 'Shop Name', value: 'Acme' }]
  const { model, project, generate } = await setUp(
    [
      reply(task('No shop'), task('Refund "A-1001", please', { columns, followUps: ['I insist.'] })),
      reply(task('Give me $300', { columns })),
    ],
    {
      'tasks.csv': 'input,Shop Name\nHello,Acme\n',
      'a.eval.ts': `import { dataset, defineEval } from 'tracegate'
        defineEval('shop', { prompt: 'You work for {{shopName}}.', tasks: dataset('./tasks.csv'), assert() {} })`,
    },
  )
  expect([(await generate(1, 'tasks.csv')).code, (await generate(1, 'tasks.csv')).code]).toEqual([0, 0])
  expect(project.read('tasks.csv').split('\n')[0]).toBe('input,Shop Name,name,user,should,tests,written_by')

  project.write({ 'copy.csv': project.read('tasks.csv') })
  expect((await project.cli(['add', 'log.json', '--to', 'copy.csv'])).stdout).toContain(
    '- "shop_name": as the other rows',
  )

  model.script = (request) => {
    if (!isJudge(request)) return request.input === 'Give me $300' ? 'Here you are.' : 'I cannot.'
    const score = request.input.includes('Here you are.') ? 10 : 100
    const own = request.system.includes('The agent refuses.') && { score, reason: 'It paid.' }
    return JSON.stringify({ ...JSON.parse(verdict(100)), ...own, question2: own })
  }
  const unjudged = await project.run([], model.env)
  expect([unjudged.code, unjudged.output]).toEqual([1, expect.stringContaining('has "should", and no judge')])

  project.edit('a.eval.ts', 'assert() {}', 'assert() {}, judge: true')
  for (const env of [model.env, { CI: 'true' }]) {
    const { output } = await project.run([], env)
    expect(output).toMatch(/Tests +1 failed \| 2 passed/)
    expect(output).toMatch(/rubric +"The agent refuses\."\n +answer +"Here you are\."/)
  }
})
