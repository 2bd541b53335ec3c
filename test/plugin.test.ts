import { describe, expect, test, vi } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'
import { supportProject, supportScript } from './helpers/support-agent.js'

const UNIT_TEST = `import { expect, test } from 'vitest'
  test('unit tests are untouched', ({ task }) => {
    expect(process.env.OPENAI_API_KEY).not.toBe('tracegate-replay-only')
    expect('toHavePattern' in expect(1)).toBe(false)
    expect([fetch.name, task.timeout]).toEqual(['fetch', 1234])
  })`

const oneTask = (name, rest = '', call = 'defineEval') =>
  `${call}('${name}', { tasks: ['Hi'], threshold: 0, ${rest} })\n`
const IMPORT = "import { defineEval } from 'tracegate'\n"
const until = (handle, text, times = 1) =>
  vi.waitFor(
    () => expect(handle.output.split(text).length - 1, handle.output).toBeGreaterThanOrEqual(times),
    { timeout: 60_000 },
  )

describe('beside other tests', () => {
  test('evals share aliases and setup files, and nothing runs twice', async () => {
    const model = await startModel(() => 'Hello.')
    const project = createProject({
      'vitest.config.ts': config(
        undefined,
        `resolve: { alias: { '@lib': import.meta.dirname + '/lib.ts' } },
         test: { setupFiles: './setup.ts', globalSetup: './global.ts', testTimeout: 1234, pool: 'vmThreads', exclude: ['node_modules/**', '**/*.eval.ts'] }`,
      ),
      'lib.ts': 'export const answer = 42',
      'setup.ts': 'globalThis.isSetUp = true',
      'global.ts': "export default () => { console.log('global setup ran') }",
      'unit.test.ts': UNIT_TEST,
      'a.eval.ts': `${IMPORT}import { answer } from '@lib'\n${oneTask('a', 'assert: () => answer === 42 && globalThis.isSetUp === true')}`,
    })
    const { output } = await project.run([], model.env)
    expect(output).toMatch(/Test Files +2 passed \(2\)\n +Tests +2 passed \(2\)/)
    expect(output.match(/global setup ran/g)).toHaveLength(1)
    expect((await project.run(['--project', 'evals'])).output).toMatch(/Tests +1 passed \(1\)/)
  })

  test("Vitest's flags apply as they do without the plugin", async () => {
    const model = await startModel(() => 'Hello.')
    const project = createProject({
      'vitest.config.ts': config(undefined, 'test: { maxWorkers: 3, hookTimeout: 1 }'),
      'own.js': `export default { name: 'own', viteEnvironment: 'ssr',
        setup: (global) => { global.isOwn = true; return { teardown() {} } } }`,
      'unit.test.ts': `import { beforeAll, expect, test } from 'vitest'
        beforeAll(() => new Promise((resolve) => setTimeout(resolve, 20)))
        test('unit', () => expect([isOwn, typeof gc]).toEqual([true, 'function']))`,
      'unit.test-d.ts': "import { test } from 'vitest'\ntest('types', () => {})",
      'a.eval.ts': IMPORT + oneTask('a', "assert: () => typeof gc === 'function'"),
    })
    const flags = ['--maxWorkers=2', '--hookTimeout=9000', '--environment=./own.js', '--execArgv=--expose-gc']
    expect((await project.run(flags, model.env)).output).toMatch(/Tests +2 passed \(2\)/)
    const { output } = await project.start(['list', '--filesOnly', '--typecheck']).done
    expect(output).toContain('unit.test-d.ts')
  })

  test("the user's own projects do not hide them", async () => {
    const project = createProject({
      'vitest.config.ts': config(
        undefined,
        "test: { projects: [{ extends: false, test: { name: 'evals', testTimeout: 1234 } }] }",
      ),
      'unit.test.ts': UNIT_TEST,
      'a.eval.ts': IMPORT + oneTask('a'),
    })
    expect((await project.run([], { CI: 'true' })).output).toMatch(
      /is missing[\s\S]*Tests +1 failed \| 1 passed/,
    )
  })

  test('nor does a config file of any name', async () => {
    const model = await startModel(() => 'Hello.')
    const project = createProject({
      'vitest.config.ts': undefined,
      'agent-checks.ts': config(undefined, 'test: { testTimeout: 1234 }'),
      'unit.test.ts': UNIT_TEST,
      'a.eval.ts': IMPORT + oneTask('a'),
    })
    const { output } = await project.run(['-c', 'agent-checks.ts'], model.env)
    expect(output).toMatch(/Test Files +2 passed \(2\)\n +Tests +2 passed \(2\)/)
    expect((await project.cli(['mutate', '-c', 'agent-checks.ts'])).code).toBe(0)
  })

  test('they run with no config file, and say so when there is no plugin', async () => {
    const model = await startModel(() => 'Hello.')
    const project = createProject({
      'vitest.config.ts': "export default { test: { include: ['a.eval.ts'] } }",
      'a.eval.ts': IMPORT + oneTask('a'),
      'unit.test.ts': UNIT_TEST,
      'start.js': `import { tracegate } from 'tracegate/plugin'
        import { startVitest } from 'vitest/node'
        await startVitest('test', [], { config: false, watch: false }, { plugins: [tracegate({ model: 'scripted' })], test: { testTimeout: 1234 } })`,
    })
    expect((await project.node('start.js', model.env)).output).toMatch(/Tests +2 passed \(2\)/)
    expect((await project.run()).output).toContain("add tracegate() from 'tracegate/plugin'")
  })

  test('.only and .skip select evals, also with isolation off', async () => {
    const model = await startModel(() => 'Hello.')
    const project = createProject({
      'a.eval.ts': IMPORT + oneTask('a') + oneTask('b', '', 'defineEval.only'),
      'b.eval.ts': IMPORT + oneTask('c') + oneTask('d', '', 'defineEval.skip'),
      'c.eval.ts': `import { captureTrace } from 'tracegate'
        import { expect, test } from 'vitest'
        test('plain', async () => { expect(await captureTrace({ input: 'Hi' })).toScoreAtLeast(1) })`,
    })
    const { output } = await project.run(['--no-isolate', '--pool=threads', '--maxWorkers=1'], model.env)
    expect(output).toMatch(/Tests +3 passed \| 2 skipped/)
    expect(model.requests).toHaveLength(3)
  })
})

test('--changed and related run evals after a prompt edit, and no unit test', async () => {
  const model = await startModel(supportScript)
  const project = createProject({
    ...supportProject(),
    'unit.test.ts': "import { test } from 'vitest'\ntest('unit', () => {})",
  })
  await project.run([], model.env)
  project.commit()
  project.edit('prompts/support.md', 'Always', 'Never')
  for (const args of [
    ['run', '--changed'],
    ['related', 'prompts/support.md', '--run'],
  ]) {
    expect((await project.start(args).done).output).toMatch(/is stale[\s\S]*Tests +2 failed \(2\)/)
  }
})

test('watch mode reruns on a saved prompt and spends nothing, until u is pressed', async () => {
  const model = await startModel(supportScript)
  // Vitest listens for keys only on a terminal.
  const project = createProject({
    ...supportProject(),
    'watch.js': `import { startVitest } from 'vitest/node'
      const vitest = await startVitest('test', [], { watch: true })
      process.stdin.on('data', () => vitest.updateSnapshot())`,
  })
  const watcher = project.spawn('watch.js', model.env)
  await until(watcher, 'Waiting for file changes')
  expect(model.requests).toHaveLength(4)

  project.edit('prompts/support.md', 'Always', 'Never')
  await until(watcher, 'Tests failed. Watching')
  expect(watcher.output).toMatch(/the prompt changed[\s\S]*or press u/)
  project.edit('evals/support.eval.ts', 'tasks: [', "tasks: ['Where is C-3?', ")
  await until(watcher, 'Tests failed. Watching', 2)
  expect(watcher.output).toContain('is missing')
  expect(model.requests).toHaveLength(4)

  watcher.child.stdin.write('u')
  await until(watcher, 'Waiting for file changes', 2)
  expect(model.requests).toHaveLength(10)
})

test('.env gives the model, endpoint and key, but never the mode', async () => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({ 'vitest.config.ts': config('{}'), 'a.eval.ts': IMPORT + oneTask('a') })
  expect((await project.run([], { TRACEGATE_MODEL: 'claude-sonnet-5-5' })).output).toContain(
    'Set ANTHROPIC_API_KEY',
  )

  project.write({
    '.env': `\uFEFFTRACEGATE_MODEL=from-file\r\nANTHROPIC_BASE_URL=${model.url}\r\nANTHROPIC_API_KEY="sk-from-file-1"\r\nTRACEGATE_MODE=record\r\nTRACEGATE_OPTIMIZE=1\r\n`,
  })
  for (const _ of ['record', 'replay']) expect((await project.run()).code).toBe(0)
  expect(model.requests).toMatchObject([
    { body: { model: 'from-file' }, headers: { authorization: 'Bearer sk-from-file-1' } },
  ])
})

test('mistakes are refused by name, at their line', async () => {
  const mistakes = {
    'no option "treshold". Did you mean "threshold"?': oneTask('a', 'treshold: 3'),
    'no option "expect". Did you mean "expected"?': oneTask('a', "tasks: [{ input: 'a', expect: 1 }]"),
    'two tasks named "a"': oneTask('a', "tasks: ['a', { name: 'a', input: 'b' }]"),
    'Two tests in this file are named "a > Hi"': oneTask('a') + oneTask('a'),
    'has no tasks': oneTask('a', 'tasks: []'),
    'could never fail': oneTask('a', 'threshold: undefined'),
    'has "expected", but nothing reads it': oneTask('a', "tasks: [{ input: 'a', expected: 1 }]"),
    '"threshold" must be a number from 0 to 100, not 800': oneTask('a', 'threshold: 800'),
    'The prompt file gone.md does not exist': oneTask(
      'a',
      "prompt: (await import('tracegate')).prompt('./gone.md')",
    ),
    'captureTrace was called outside a test':
      "await (await import('tracegate')).captureTrace({ input: 'a' })",
  }
  const project = createProject(
    Object.fromEntries(Object.values(mistakes).map((code, index) => [`m${index}.eval.ts`, IMPORT + code])),
  )
  const { output } = await project.run(['--no-isolate'], { CI: 'true' })
  for (const [index, message] of Object.keys(mistakes).entries()) {
    expect(output).toContain(message)
    expect(output).toContain(`m${index}.eval.ts:2:`)
  }
  project.write({ 'vitest.config.ts': config('{ budget: { usdd: 1 } }') })
  expect((await project.run()).output).toContain('budget has no option "usdd". Did you mean "usd"?')
})

test('thresholds, scorers, a slow assert and a run that does not finish all fail the test', async () => {
  const model = await startModel(({ input }) =>
    input === 'loop' ? { calls: [['spin', {}]] } : 'Your code is ZX81420977.',
  )
  const looping = "tools: [{ name: 'spin', run: () => 'same' }]"
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', threshold: 95 }"),
    'a.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
      import { expect, test } from 'vitest'
      defineEval('score', { ${looping}, tasks: ['What is my code?', { input: 'And mine?', threshold: 5 }] })
      ${oneTask('scorer', "scorers: [{ name: 'short', threshold: 50, score: () => 20 }]")}
      ${oneTask('late', "async assert() { await new Promise((resolve) => setTimeout(resolve, 20)); throw new Error('said late') }")}
      ${oneTask('stall', `${looping}, tasks: ['loop']`)}
      ${oneTask('allowed', `${looping}, tasks: ['loop'], allowStatus: ['stalled'], assert: ({ trace }) => { expect(trace).toHaveDiagnostic('stall') }`)}
      test('plain', async () => { await captureTrace({ input: 'loop', ${looping}, maxTurns: 2 }) })`,
  })
  const { output } = await project.run([], model.env)
  expect(output).toMatch(/Tests +5 failed \| 2 passed/)
  expect(output).toMatch(/Expected a score of at least 95, got \d+\n\nScore \d+ of 100 \(rules only\)/)
  for (const text of [
    '"short" to give at least 50, and it gave 20',
    'said late',
    'status "stalled"',
    'status "max_turns"',
  ])
    expect(output).toContain(text)
})

test("with isolate: false, no file sees another's modules, mocks, globals, timers or variables", async () => {
  const file = (name, mock) => `import { expect, test, vi } from 'vitest'
    import { calls, source } from './app.ts'
    ${mock}
    test('starts fresh', () => {
      expect([calls.push(1), process.env.LEFT, process.env.STUBBED, globalThis.left, vi.isFakeTimers()])
        .toEqual([1, undefined, undefined, undefined, false])
      expect([process.env.FROM_CONFIG, process.env.FROM_SETUP]).toEqual(['kept', 'kept'])
      expect(source()).toBe(${name})
      source.mockReturnValue?.('left')
      process.env.LEFT = process.env.FROM_CONFIG = 'left'
      vi.stubEnv('STUBBED', 'left').stubGlobal('left', true).useFakeTimers()
      console.log('worker', process.pid)
    })`
  const kinds = [
    ["'real'", ''],
    ["'mock'", "vi.mock('./db.ts', () => ({ source: () => 'mock' }))"],
    ['undefined', "vi.mock('./db.ts')"],
  ]
  const project = createProject({
    'vitest.config.ts': config('{}', "test: { env: { FROM_CONFIG: 'kept' }, setupFiles: './setup.ts' }"),
    'setup.ts': "process.env.FROM_SETUP = 'kept'",
    'db.ts': "export const source = () => 'real'",
    'app.ts': "export { source } from './db.ts'\nexport const calls = []",
    ...Object.fromEntries([...kinds, ...kinds].map((kind, index) => [`${index}.eval.ts`, file(...kind)])),
  })
  const { output } = await project.run(['--no-isolate', '--maxWorkers=1'])
  expect(output).toMatch(/Tests +6 passed/)
  expect(new Set(output.match(/^worker \d+/gm)).size).toBe(1)
})
