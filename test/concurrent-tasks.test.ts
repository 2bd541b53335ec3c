import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'

const HEAD = `import { captureTrace, defineEval, tool } from 'tracegate'
  import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFailed, onTestFinished, test, vi } from 'vitest'
  const names = (count) => Array.from({ length: count }, (_, index) => 't' + (index + 1))
  const pause = (ms = 5) => new Promise((resolve) => setTimeout(resolve, ms))
`

/** Runs the project, and gives each failed test's messages by its name, and the names of those that passed. */
async function run(project, env, args = []) {
  const { output } = await project.run(
    ['--reporter=json', '--reporter=default', '--outputFile=out.json', ...args],
    env,
  )
  const files = JSON.parse(project.read('out.json')).testResults
  expect(files.flatMap(({ message }) => message || [])).toEqual([])
  expect(output).not.toContain('Unhandled')
  const tests = files.flatMap(({ assertionResults }) => assertionResults)
  const withStatus = (wanted) => tests.filter(({ status }) => status === wanted)
  return {
    output,
    passed: withStatus('passed').map(({ fullName }) => fullName),
    failed: Object.fromEntries(
      withStatus('failed').map(({ fullName, failureMessages }) => [
        fullName,
        failureMessages.map((message) => message.split('\n    at ')[0]).join(' | '),
      ]),
    ),
  }
}

const SPIES = `${HEAD}
  const tools = [tool({ name: 'call', run: (_, { state }) => state.spy() ?? 'reset' })]
  const setup = () => ({ spy: vi.fn(() => 'kept') })
  defineEval('spies', { tasks: names(24), tools, setup,
    async assert({ state, task }) { await pause(task.name.at(-1) * 3); expect(state.spy).not.toHaveBeenCalled() } })
  test.concurrent.for(names(12))('plain %s', async (input) => {
    const { state } = await captureTrace({ input, tools, setup })
    await pause(input.at(-1) * 3)
    expect(state.spy).not.toHaveBeenCalled()
  })`

const STUBS = `${HEAD}
  const shared = vi.fn()
  function dirty(name = 'DIRTY') {
    const target = { method: () => 'real' }
    vi.stubEnv(name, 'set')
    vi.stubGlobal(name, 'set')
    vi.spyOn(target, 'method').mockReturnValue('set')
    return () => [process.env[name], globalThis[name], target.method()]
  }
  let read = () => [undefined, undefined, 'real']
  function checkThenDirty() {
    expect([...read(), shared.mock.calls.length]).toEqual([undefined, undefined, 'real', 0])
    shared()
    read = dirty()
  }
  test.for(names(2))('sequential %s', checkThenDirty)
  defineEval('stubs', { tasks: names(12), setup: () => ({ read: dirty('OWN' + Math.random().toString(36).slice(2)) }),
    async assert({ state, task }) {
      await pause(task.name.at(-1) * 3)
      expect(state.read()).toEqual(['set', 'set', 'set'])
      expect([process.env.DIRTY, shared.mock.calls.length]).toEqual([undefined, 0])
    } })
  test('after', () => expect(Object.keys(process.env).filter((name) => name.startsWith('OWN'))).toEqual([]))
  defineEval('one by one', { tasks: names(3), concurrent: false, assert: checkThenDirty })`

const RESET = 'vi.clearAllMocks().resetAllMocks().restoreAllMocks().unstubAllEnvs().unstubAllGlobals()'

test.for([
  [
    'the config',
    'clearMocks: true, mockReset: true, restoreMocks: true, unstubEnvs: true, unstubGlobals: true',
  ],
  ['beforeEach', "setupFiles: './beforeEach.ts'"],
  ['afterEach', "setupFiles: './afterEach.ts'"],
])('the resets of %s reach no other running test, and still part sequential ones', async ([, options]) => {
  const model = await startModel(({ body, results }) =>
    body.tools && !results.length ? { calls: [['call', {}]] } : 'Done.',
  )
  const project = createProject({
    'vitest.config.ts': config(undefined, `test: { ${options} }`),
    'beforeEach.ts': `import { beforeEach, vi } from 'vitest'\nbeforeEach(() => { ${RESET} })`,
    'afterEach.ts': `import { afterEach, vi } from 'vitest'\nafterEach(() => { ${RESET} })`,
    'spies.eval.ts': SPIES,
    'stubs.eval.ts': STUBS,
  })
  const { passed, failed } = await run(project, model.env, ['--no-isolate', '--maxWorkers=1'])
  expect(Object.keys(failed).filter((name) => !/^(?:spies|plain) /.test(name))).toEqual([])
  expect(Object.values(failed)).toEqual(Array(36).fill(expect.stringContaining('been called 1 times')))
  expect(passed).toHaveLength(18)
})

test("with Vitest's defaults no task clears another's spies, and one that tries is told", async () => {
  const model = await startModel(({ body, results }) =>
    body.tools && !results.length ? { calls: [['call', {}]] } : 'Done.',
  )
  const project = createProject({
    'a.eval.ts': `${SPIES}
      defineEval('clears', { tasks: ['t1'], trials: 2, setup: () => void vi.clearAllMocks(), threshold: 0 })
      describe('alone', () => defineEval('clears', { tasks: names(2), concurrent: false, setup: () => void vi.clearAllMocks(), threshold: 0 }))`,
  })
  const { passed, failed } = await run(project, model.env)
  expect(failed['clears t1']).toContain('vi.clearAllMocks() would also clear the spies')
  expect(passed).toEqual(['alone clears t1', 'alone clears t2'])
  expect((await run(project, { CI: 'true' })).passed).toEqual(passed)
})

test('no task clears or restores a spy that it shares', async () => {
  const model = await startModel(({ input, results }) =>
    results.length ? { text: 'Done.', delay: Number(input.slice(1)) * 10 } : { calls: [['send', {}]] },
  )
  const project = createProject({
    'a.eval.ts': `import { defineEval } from 'tracegate'
      import { afterEach, beforeEach, describe, expect, vi } from 'vitest'
      const tasks = Array.from({ length: 12 }, (_, index) => 't' + index)
      const [mailer, shared] = [{ send: () => 'ok' }, vi.fn()]
      const calling = (run) => ({ tasks, tools: [{ name: 'send', run }] })
      defineEval('restored', {
        ...calling(() => mailer.send()),
        setup: () => ({ spy: vi.spyOn(mailer, 'send') }),
        assert({ state }) { try { expect(state.spy).not.toHaveBeenCalled() } finally { state.spy.mockRestore() } },
      })
      const unused = { ...calling(() => shared()), assert: () => expect(shared).not.toHaveBeenCalled() }
      describe('before', () => { beforeEach(() => void shared.mockClear()); defineEval('cleared', unused) })
      describe('after', () => { afterEach(() => void shared.mockReset()); defineEval('reset', unused) })
      defineEval('own', {
        ...calling((_, { state }) => state.spy()),
        setup: () => ({ spy: vi.fn() }),
        assert: ({ state }) => expect(state.spy.mockClear()).not.toHaveBeenCalled(),
      })`,
  })
  for (const env of [model.env, { CI: 'true' }])
    expect((await run(project, env)).passed.map((name) => name.split(' ')[0])).toEqual(Array(12).fill('own'))
})

const ASSERTS = {
  soft: 'assert({ task }) { expect.soft(task.name).not.toBe("t2") }',
  'async soft':
    'async assert({ task }) { await pause(); expect.soft(task.name).not.toBe("t2"); await pause() }',
  'soft in setup':
    'setup() { expect.soft(expect.getState().currentTestName).not.toMatch(/t2$/) }, assert() {}',
  poll: 'async assert({ task }) { await pause(); await expect.poll(() => task.name, { timeout: 20, interval: 5 }).not.toBe("t2") }',
  'unawaited poll': 'assert({ task }) { if (task.name === "t2") expect.poll(() => 1).toBe(1) }',
  'unawaited resolves':
    'assert({ task }) { if (task.name === "t2") expect(pause().then(() => 1)).resolves.toBe(2) }',
  assertions:
    'async assert({ task }) { expect.assertions(1); await pause(); if (task.name !== "t2") expect(1).toBe(1) }',
  hasAssertions:
    'async assert({ task }) { expect.hasAssertions(); await pause(); if (task.name !== "t2") expect(1).toBe(1) }',
  onTestFinished: 'assert({ task }) { onTestFinished(() => { expect.soft(task.name).not.toBe("t2") }) }',
  onTestFailed:
    'assert({ task }) { onTestFailed(() => { throw new Error("told " + task.name) }); expect(task.name).not.toBe("t2") }',
}

test('what the imported expect and hooks do lands on the task or the test that called them', async () => {
  const model = await startModel(({ input }) => ({
    text: `Answer ${input}.`,
    delay: input === 't2' ? 30 : 0,
  }))
  const evals = Object.entries(ASSERTS).map(
    ([name, code]) => `defineEval('${name}', { tasks: names(3), ${code} })`,
  )
  const plain = Object.entries(ASSERTS)
    .filter(([name]) => name !== 'soft in setup')
    .map(
      ([name, code]) => `test.concurrent.for(names(3))('plain ${name} %s', async (name) => {
        await captureTrace({ input: name })
        await { ${code} }.assert({ task: { name } })
      })`,
    )
  const project = createProject({
    'vitest.config.ts': config(undefined, 'test: { globals: true }'),
    'a.eval.ts': `${HEAD}${[...evals, ...plain].join('\n')}
      vi.mock('./lib.ts', () => ({ value: 'mocked' }))
      test('mocks', async () => expect((await import('./lib.ts')).value).toBe('mocked'))
      defineEval('global', { tasks: names(3), ${ASSERTS.soft.replace('expect', 'globalThis.expect')} })
      defineEval('snapshot', { tasks: names(3), assert: ({ trace }) => expect(trace.output).toMatchSnapshot() })
      let attempts = 0
      test.concurrent('retried', { retry: 1 }, () => { expect.assertions(1); expect(++attempts).toBe(2) })`,
    'lib.ts': "export const value = 'real'",
  })
  const wrong = [...Object.keys(ASSERTS), 'global']
    .flatMap((name) => (/setup|global/.test(name) ? name : [name, `plain ${name}`]))
    .map((name) => `${name} t2`)
  for (const env of [model.env, { CI: 'true' }]) {
    const { failed, output } = await run(project, env)
    expect(Object.keys(failed).sort()).toEqual(wrong.sort())
    expect(output).not.toMatch(/inside a test|Fixed since/i)
    expect(failed['soft t2']).toBe("AssertionError: expected 't2' not to be 't2' // Object.is equality")
    expect(failed['onTestFailed t2']).toContain('told t2')
    expect(failed['assertions t2']).toContain('expected number of assertions to be 1, but got 0')
  }
  const saved = project.read('__snapshots__/a.eval.ts.snap')
  for (const name of ['t1', 't2', 't3'])
    expect(saved).toContain(`snapshot > ${name} 1\`] = \`"Answer ${name}."`)
})

test('each trial has its own soft failures, count of assertions and snapshots', async () => {
  let calls = 0
  // The trials are answered in reverse order, and replayed in order.
  const model = await startModel(() => ({ text: `Answer ${++calls}.`, delay: 120 - (calls % 3 || 3) * 40 }))
  const project = createProject({
    'vitest.config.ts': config(undefined, 'test: { expect: { requireAssertions: true } }'),
    'a.eval.ts': `${HEAD}
      const each = { tasks: ['t1'], trials: 3 }
      defineEval('snapshot', { ...each, assert: ({ trace }) => expect(trace.output).toMatchSnapshot() })
      defineEval('soft', { ...each, async assert({ trial }) { await pause(); expect.soft(trial).not.toBe(2); await pause() } })
      defineEval('resolves', { ...each, assert({ trial }) { expect(1).toBe(1); if (trial === 2) expect(pause()).resolves.toBe(2) } })
      defineEval('count', { ...each, async assert({ expect: own }) { expect.assertions(2); await pause(); expect(1).toBe(1); own(1).toBe(1) } })
      defineEval('in turn', { ...each, concurrent: false, assert() { expect.assertions(1); expect(1).toBe(1) } })`,
  })
  for (const env of [model.env, { CI: 'true' }])
    expect((await run(project, env)).passed).toEqual(['snapshot t1', 'count t1', 'in turn t1'])
  const failed = Object.entries(project.snapshots()).filter(([, text]) => text.includes('"passed":false'))
  expect(failed.map(([file]) => file.replace(/.*\/|--t1-\w+/g, ''))).toEqual([
    'resolves.trial-2.jsonl',
    'soft.trial-2.jsonl',
  ])
})

test('mutate gives each mutant its own soft failures and count of assertions', async () => {
  const model = await startModel(() => 'Order A-1001 costs $12.')
  const evalWith = (name, assert) =>
    `defineEval('${name}', { tasks: names(2), assert({ trace }) { ${assert}(trace.output).toBe('Order A-1001 costs $12.') } })\n`
  const project = createProject({
    'a.eval.ts': HEAD + evalWith('hard', 'expect') + evalWith('soft', 'expect.assertions(1); expect.soft'),
  })
  await project.run([], model.env)
  const [hard, soft] = JSON.parse((await project.cli(['mutate', '--json'])).stdout).evals
  expect(hard.caught).toBeGreaterThan(0)
  expect(soft).toMatchObject({ caught: hard.caught, mutants: hard.mutants })
})
