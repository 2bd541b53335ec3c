import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const evalFile = (options) => `import { dataset, defineEval } from 'tracegate'
  import { expect } from 'vitest'
  const tasks = (count, prefix = 'Task') => Array.from({ length: count }, (_, index) => prefix + ' ' + index)
  const tools = [{ name: 'step', input: { type: 'object' }, run: (_, { state }) => ++state.count }]
  defineEval('suite', { tools, setup: () => ({ count: 0 }), ${options} })`

test('a budget and a concurrency hold across workers, and the next run continues', async () => {
  const model = await startModel(({ step }) => ({
    ...(step < 3 ? { calls: [['step', { step }]] } : { text: 'Done.' }),
    delay: 15,
  }))
  const project = createProject({
    'vitest.config.ts': config(
      "{ model: 'scripted', budget: { calls: 60 }, concurrency: 4 }",
      'test: { maxWorkers: 2 }',
    ),
    'a.eval.ts': evalFile("tasks: tasks(100, 'A'), threshold: 0"),
    'b.eval.ts': evalFile("tasks: tasks(100, 'B'), threshold: 0"),
  })
  const first = await project.run([], model.env)
  expect(first.code).toBe(1)
  expect(first.output).toContain('budget of 60 model calls is spent')
  expect(model.requests).toHaveLength(60)
  expect(model.peak).toBe(4)
  const kept = project.snapshots()
  expect(Object.keys(kept).length).toBeGreaterThanOrEqual(17)

  await project.run([], model.env)
  expect(model.requests).toHaveLength(120)
  expect(project.snapshots()).toMatchObject(kept)
  expect(Object.keys(project.snapshots()).length).toBeGreaterThanOrEqual(Object.keys(kept).length + 17)
})

test('trials are independent, count towards passRate, and only new ones are recorded', async () => {
  let answers = 0
  const model = await startModel(({ step }) =>
    step < 2 ? { calls: [['step', {}]] } : ++answers % 4 ? 'good' : 'bad',
  )
  const check = "assert({ trace, state }) { expect(state.count).toBe(1); expect(trace.output).toBe('good') }"
  const project = createProject({
    'a.eval.ts': evalFile(`tasks: ['Go'], trials: 4, passRate: 0.75, ${check}`),
  })
  expect((await project.run([], model.env)).code).toBe(0)
  const first = project.snapshots()

  project.edit('a.eval.ts', 'trials: 4, passRate: 0.75', 'trials: 8, passRate: 0.8')
  const { output } = await project.run([], model.env)
  expect(output).toContain('6 of 8 trials passed, and passRate is 0.8')
  expect(model.requests).toHaveLength(16)
  expect(project.snapshots()).toMatchObject(first)

  // No pass rate excuses a trial that could not be checked.
  project.edit('a.eval.ts', 'trials: 8, passRate: 0.8', 'trials: 9, passRate: 0.1')
  expect((await project.run([], { CI: 'true' })).code).toBe(1)
})

test('live mode fails when the model has got worse, and not otherwise', async () => {
  const model = await startModel(() => 'All is well.')
  const project = createProject({ 'a.eval.ts': evalFile('tasks: tasks(6), threshold: 0') })
  await project.run([], model.env)
  const live = { ...model.env, TRACEGATE_MODE: 'live' }
  expect((await project.run([], live)).code).toBe(0)

  model.script = ({ step }) => (step < 2 ? { calls: [['no_such_tool', {}]] } : 'Your code is ZX81420977.')
  const worse = await project.run([], live)
  expect(worse.code).toBe(1)
  expect(worse.output).toContain('The live runs are worse than the snapshots')
})

test('adding or reordering the rows of a dataset makes no other row stale', async () => {
  const model = await startModel(({ system }) => system)
  const project = createProject({
    'data/tasks.csv': 'Input,Expected,Customer Name\nOne,Greet Ann,Ann\nTwo,Greet Bo,Bo\n',
    'evals/a.eval.ts': evalFile(
      "prompt: 'Greet {{customer_name}}', tasks: dataset('../data/tasks.csv'), assert: ({ trace, task }) => trace.output === task.expected",
    ),
  })
  expect((await project.run([], model.env)).code).toBe(0)
  project.write({
    'data/tasks.csv': 'Input,Expected,Customer Name\nThree,Greet Cy,Cy\nTwo,Greet Bo,Bo\nOne,Greet Ann,Ann\n',
  })
  expect((await project.run([], model.env)).output).toMatch(/Tests +3 passed/)
  expect(model.requests.map(({ input }) => input).sort()).toEqual(['One', 'Three', 'Two'])
})

test("the strictest budget of a monorepo's packages holds", async () => {
  const model = await startModel(() => 'Done.')
  const pack = (name, calls) => ({
    [`packages/${name}/vitest.config.ts`]: config(
      `{ model: 'scripted', budget: { calls: ${calls} } }`,
      `test: { name: '${name}' }`,
    ),
    [`packages/${name}/a.eval.ts`]: evalFile('tasks: tasks(4), threshold: 0'),
  })
  const project = createProject({
    'vitest.config.ts': "export default { test: { projects: ['packages/*'] } }",
    ...pack('a', 50),
    ...pack('b', 3),
  })
  expect((await project.run([], model.env)).output).toMatch(/Tests +5 failed \| 3 passed/)
  expect(model.requests).toHaveLength(3)
})
