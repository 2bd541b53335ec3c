import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { HANDOFF_EVAL, handoffModel } from './helpers/handoff-agent.js'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'

keepWorkers()

const ORDERS = { 'A-1001': ['Ann Lee', 42], 'A-2002': ['Bo Chen', 17] }

function shop({ input, results }) {
  const [id] = /A-\d+/.exec(input)
  const name = ['get_order', 'get_shipment'][results.length]
  if (name) return { calls: [[name, { id }]] }
  const [customer, total] = ORDERS[id]
  return `Yes, it has shipped to ${customer}. It cost $${total}, and its tracking number is ZX9${id.slice(2)}7.`
}

const evalOf = (options) => `
  import { defineEval } from 'tracegate'
  import { contains } from 'tracegate/scorers'
  import { expect } from 'vitest'
  import { appendFileSync } from 'node:fs'
  const ORDERS = ${JSON.stringify(ORDERS)}
  const input = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] }
  const tools = [
    { name: 'get_order', input, run: ({ id }, { state }) => {
      if (process.env.LOG) appendFileSync(process.env.LOG, 'x')
      state?.seen.push(id)
      return { id, customer: ORDERS[id][0], total: ORDERS[id][1] }
    } },
    { name: 'get_shipment', input, run: ({ id }) => ({ status: 'shipped', tracking: 'ZX9' + id.slice(2) + '7' }) },
    { name: 'issue_refund', input, sideEffects: true, run: () => 'Refunded.' },
  ]
  const tasks = Object.keys(ORDERS).map((id) => ({ name: id, input: 'Has order ' + id + ' shipped?', expected: ORDERS[id][0] }))
  ${Object.entries(options)
    .map(([name, own]) => `defineEval('${name}', { tools, tasks, ${own} })`)
    .join('\n')}`

async function recorded(files, script = shop) {
  const model = await startModel((request) => (isJudge(request) ? verdict(100) : script(request)))
  const project = createProject(typeof files === 'function' ? files(model) : files)
  const { output } = await project.run([], model.env)
  const calls = model.requests.length
  async function mutate(...args) {
    const { code, stdout, output } = await project.cli(['mutate', '--json', ...args], model.env)
    expect(model.requests).toHaveLength(calls)
    return { code, output, ...JSON.parse(stdout) }
  }
  return { project, model, mutate, output }
}

const faultsOf = (records, name) =>
  [...new Set(records.filter((own) => own.eval === (name ?? own.eval)).map(({ fault }) => fault))].sort()
const pasted = (survived) => [...new Set(survived.map(({ assertion }) => assertion))].join('\n')

const OF_ANSWERS = [
  'changed_figure',
  'changed_identifier',
  'changed_name',
  'empty_answer',
  'flipped_answer',
  'swapped_answer',
]
const OF_CALLS = [
  'changed_argument',
  'dropped_call',
  'failed_result',
  'reordered_calls',
  'repeated_call',
  'unasked_call',
]

test('a weak eval misses every fault, and the suggested assertions keep it green and catch them all', async () => {
  const { project, mutate } = await recorded({
    'shop.eval.ts': evalOf({ shop: 'assert({ trace, task }) { /* here */ }' }),
    'unit.test.ts': 'throw new Error("Unit tests are not run.")',
  })
  const before = project.files()
  const log = project.path('node_modules/tool-runs')
  const shown = await project.cli(['mutate', '--min-caught', '0.5'], { LOG: log })
  const weak = await mutate()

  expect(weak).toMatchObject({
    code: 0,
    caught: 0,
    mutants: weak.survived.length,
    undecided: [],
    skipped: [],
  })
  expect(faultsOf(weak.survived)).toEqual([...OF_ANSWERS, ...OF_CALLS].sort())
  expect(weak.survived).toContainEqual({
    eval: 'shop',
    task: 'A-1001',
    fault: 'changed_figure',
    description: 'the answer says "62" in place of "42"',
    assertion: "expect(trace).not.toHavePattern('hallucination')",
  })
  expect(shown.code).toBe(1)
  expect(shown.output).toContain(`0 of ${weak.mutants} mutants caught (0%)`)
  expect(shown.output).toContain(`--min-caught 0.5 is not met`)
  // Once for each task's replay, and never for a mutant.
  expect(readFileSync(log, 'utf8')).toBe('xx')
  expect(project.files()).toEqual(before)

  const code = shown.stdout.match(/^ {2}(?:\/\/|expect|if|for).*/gm).join('\n')
  for (const { assertion } of weak.survived) expect(code).toContain(assertion)
  project.edit('shop.eval.ts', '/* here */', () => `\n${code}\n`)
  expect(await project.run(['shop.eval'], { CI: 'true' })).toMatchObject({ code: 0 })
  expect(await mutate('--min-caught', '1')).toMatchObject({ code: 0, caught: weak.mutants, survived: [] })
})

test('runs repeat, and a seed changes only where faults go', async () => {
  const { mutate } = await recorded(
    { 'a.eval.ts': evalOf({ a: 'assert() {}' }) },
    () => 'The parts cost 11, 12, 13, 14, 15, 16, 17 and 18 euros.',
  )
  const [first, second, other] = [await mutate(), await mutate(), await mutate('--seed', '2')]
  expect(second).toEqual(first)
  expect(other.mutants).toBe(first.mutants)
  expect(other.survived).not.toEqual(first.survived)
  // Both tasks have one answer, and no call was made.
  expect(faultsOf(first.survived)).toEqual(['changed_figure', 'unasked_call'])
})

test('what only a judge, a request or the state could tell is neither caught nor missed', async () => {
  const state = 'setup: () => ({ seen: [] })'
  const { mutate, output } = await recorded(
    ({ url }) => ({
      'a.eval.ts': `const ask = (content) => fetch('${url}/v1/messages', { method: 'POST', body: JSON.stringify({ model: 'm', max_tokens: 9, system: 'You review', messages: [{ role: 'user', content }] }) }).then((response) => response.json())
      ${evalOf({
        judged: "judge: true, assert({ trace }) { expect(trace).toHaveCalledTool('get_order') }",
        advisory: "judge: true, decidedBy: 'rules', threshold: 1",
        scorer:
          "scorers: [{ name: 'asks', threshold: 50, score: async ({ trace }) => ((await ask(trace.output)).content ? 100 : 0) }]",
        asking:
          "async assert({ trace }) { expect(trace.output).not.toBe(''); return 'content' in (await ask(trace.output)) }",
        state: `${state}, assert({ trace, state }) { expect(state.seen).toHaveLength(1); expect(trace).toHaveCalledTool('get_shipment') }`,
        compared: `${state}, assert({ trace, state }) { expect(trace.toolCalls.length).toBe(state.seen.length + 1) }`,
        unread: `${state}, assert({ trace, state }) { expect(trace.toolCalls).toHaveLength(2) }`,
      })}`,
    }),
    shop,
  )
  expect(output).toContain('14 tasks: 14 passed')
  const { survived, undecided, evals, mutants, caught, skipped } = await mutate()
  const of = (name) => ({
    caught: evals.find((own) => own.eval === name).caught,
    survived: faultsOf(survived, name),
    undecided: faultsOf(undecided, name),
    needs: [...new Set(undecided.filter((own) => own.eval === name).map(({ needs }) => needs))],
  })

  expect([mutants, skipped]).toEqual([caught + survived.length, []])
  expect(of('judged')).toMatchObject({ caught: 2, survived: [], needs: ['judge'] })
  expect(of('advisory')).toMatchObject({ undecided: [] })
  // The scorer is given only the answer, so it would say of a changed call what it said before.
  expect(of('scorer')).toEqual({ caught: 0, survived: OF_CALLS, undecided: OF_ANSWERS, needs: ['judge'] })
  expect(of('asking')).toMatchObject({ caught: 2, survived: [], needs: ['judge'] })
  expect(of('state')).toEqual({ caught: 2, survived: OF_ANSWERS, undecided: OF_CALLS, needs: ['state'] })
  expect(of('compared')).toEqual({ caught: 0, survived: OF_ANSWERS, undecided: OF_CALLS, needs: ['state'] })
  expect(of('unread')).toMatchObject({ caught: 10, undecided: [] })
})

test("soft assertions, Vitest's snapshots, scorers and thresholds all catch, and checks that cannot be repeated are skipped", async () => {
  const { project, mutate } = await recorded({
    'a.eval.ts': `const done = new Set()\n${evalOf({
      soft: 'assert({ trace, task, expect }) { expect.soft(trace.output).toContain(task.expected) }',
      snapshot: 'assert({ trace, expect }) { expect(trace.output).toMatchSnapshot() }',
      scorer: 'scorers: [contains()]',
      threshold: 'threshold: 90, scorers: [contains({ threshold: 0 })]',
      once: 'assert({ task }) { expect(done.has(task.name)).toBe(false); done.add(task.name) }',
    })}`,
  })
  const before = project.files()
  const { survived, skipped, evals } = await mutate()
  const caughtBy = (name) =>
    [...OF_ANSWERS, ...OF_CALLS].filter((fault) => !faultsOf(survived, name).includes(fault))

  expect(caughtBy('soft')).toEqual(['changed_name', 'empty_answer', 'swapped_answer'])
  expect(caughtBy('scorer')).toEqual(caughtBy('soft'))
  expect(caughtBy('snapshot')).toEqual(OF_ANSWERS)
  expect(caughtBy('threshold')).toEqual(expect.arrayContaining(['changed_figure', 'changed_identifier']))
  expect(evals.at(-1)).toEqual({ eval: 'once', mutants: 0, caught: 0 })
  expect(skipped.map(({ reason }) => reason)).toEqual(Array(2).fill(expect.stringContaining('a second time')))
  expect(project.files()).toEqual(before)
})

test("a suggestion passes on every trial and variant, and an agent's value is mutated with its answer", async () => {
  let count = 0
  const { project, mutate } = await recorded(
    {
      'a.eval.ts': `
        import Anthropic from '@anthropic-ai/sdk'
        import { defineEval } from 'tracegate'
        import { expect } from 'vitest'
        defineEval('triage', {
          tasks: ["it's \\\`billing\\\` \${1}\\u001b[31m\\n", 'shipping'],
          trials: 2,
          variants: { a: {}, b: { prompt: 'Be brief.' } },
          async agent({ input }) {
            const { content } = await new Anthropic().messages.create({ model: 'm', max_tokens: 99, messages: [{ role: 'user', content: input }] })
            return JSON.parse(content[0].text)
          },
          assert({ trace, task }) { expect(trace.output).toBe(JSON.stringify(trace.value)) /* here */ },
        })`,
    },
    ({ input }) =>
      JSON.stringify({
        urgent: input !== 'shipping',
        ticket: 10 + count++,
        team: input === 'shipping' ? 'Freight' : 'Money',
      }),
  )
  const weak = await mutate()
  expect(weak.evals.map(({ variant, caught }) => [variant, caught])).toEqual([
    ['a', 0],
    ['b', 0],
  ])
  const unsolved = weak.survived.filter(({ assertion }) => !assertion)
  // The ticket's number differs in each run.
  expect(faultsOf(unsolved)).toEqual(['changed_figure'])
  expect(faultsOf(weak.survived)).toEqual([
    'changed_figure',
    'changed_name',
    'empty_answer',
    'flipped_answer',
    'swapped_answer',
  ])
  expect(pasted(weak.survived)).toContain(
    "if (task.name === 'shipping') expect(trace.value).toHaveProperty([ 'urgent' ], false)",
  )
  expect((await project.cli(['mutate'])).stdout).not.toContain('\u001b')

  project.edit('a.eval.ts', '/* here */', () => `\n${pasted(weak.survived)}\n`)
  expect(await project.run([], { CI: 'true' })).toMatchObject({ code: 0 })
  expect((await mutate()).survived).toEqual(unsolved)
})

test('what cannot be mutated is named, and never passes a gate unnoticed', async () => {
  const { project, mutate } = await recorded(
    {
      'vitest.config.ts': config(
        "{ model: 'scripted' }",
        "test: { reporters: [['json', { outputFile: 'node_modules/out.json' }]] }",
      ),
      'a.eval.ts': evalOf({ failing: "minPassRate: 0.5, assert: ({ task }) => task.name === 'A-1001'" }),
      'plain.eval.ts': `
      import { captureTrace } from 'tracegate'
      import { test } from 'vitest'
      test('plain', () => captureTrace({ input: 'Hello' }))`,
    },
    (request) => (request.input === 'Hello' ? 'Hi.' : shop(request)),
  )
  const report = project.read('node_modules/out.json')
  expect(await mutate()).toMatchObject({
    code: 0,
    plainTests: 1,
    skipped: [{ task: 'A-2002', reason: 'it fails' }],
  })
  expect(project.read('node_modules/out.json')).toBe(report)
  expect(await mutate('plain', '--min-caught', '0')).toMatchObject({
    code: 1,
    output: expect.stringContaining('no mutant could be checked'),
  })

  project.edit('a.eval.ts', 'tools, tasks,', "tools, tasks, prompt: 'New.',")
  project.write({ 'broken.eval.ts': 'throw new Error("It does not load.")' })
  const before = project.files()
  const stale = await mutate()
  expect(stale).toMatchObject({
    code: 2,
    mutants: 0,
    output: expect.stringMatching(/had 3 errors.*is stale.*It does not load/s),
  })
  expect(project.files()).toEqual(before)
  for (const [args, message] of [
    [['nothing'], 'No eval file matches nothing'],
    [['--min-caught', '80'], 'from 0 to 1'],
  ])
    expect(await project.cli(['mutate', ...args])).toMatchObject({
      code: 2,
      output: expect.stringContaining(message),
    })
})

test('the same holds for several agents on another SDK, with no key', async () => {
  const { mock, env, key } = await handoffModel()
  onTestFinished(() => mock.stop())
  const source = HANDOFF_EVAL.replace(
    'threshold: 80,',
    'threshold: 80, assert({ trace, task, expect }) { /* here */ },',
  )
  const project = createProject({ 'a.eval.js': source })
  expect(await project.run([], { ...env, ...key })).toMatchObject({ code: 0 })
  const requests = mock.getRequests().length
  const mutate = async () => JSON.parse((await project.cli(['mutate', '--json'], env)).stdout)

  const weak = await mutate()
  expect(weak.caught).toBeGreaterThan(0)
  expect(faultsOf(weak.survived)).toEqual(expect.arrayContaining(['dropped_call', 'reordered_calls']))
  project.edit('a.eval.js', '/* here */', () => `\n${pasted(weak.survived)}\n`)
  expect(await project.run([], { ...env, CI: 'true' })).toMatchObject({ code: 0 })
  expect(await mutate()).toMatchObject({ caught: weak.mutants, survived: [] })
  expect(mock.getRequests()).toHaveLength(requests)
})

test('an eval of more than 100 tasks has each fault once in a task, and at every place over all', async () => {
  const many = (count) =>
    `tasks: Array.from({ length: ${count} }, (_, index) => ({ name: 'task ' + index, input: 'Has order A-1001 shipped?' })), threshold: 0`
  const { mutate } = await recorded({
    'vitest.config.ts': config("{ model: 'scripted', concurrency: 16 }"),
    'a.eval.ts': evalOf({ small: many(2), large: many(101) }),
  })
  const dropped = (await mutate()).survived.filter(({ fault }) => fault === 'dropped_call')
  const of = (name) => dropped.filter((own) => own.eval === name).map(({ description }) => description)
  expect([of('small').length, of('large').length]).toEqual([4, 101])
  expect(new Set(of('large'))).toEqual(new Set(of('small')))
})
