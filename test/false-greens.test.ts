import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readPrompt } from '../src/agent/prompt.ts'
import { tool } from '../src/agent/tool.ts'
import { chatReply, startServer } from './helpers/http-server.ts'
import { snapshotted, temporaryFolder } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const callOnce = ({ results }) => (results.length ? 'Done.' : { calls: [['refund', {}]] })

test('a failure on a spy that a replay cannot call stays red until it is recorded again', async () => {
  const model = await startModel(callOnce)
  const project = createProject({
    'a.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
      import { expect, test, vi } from 'vitest'
      const tools = [{ name: 'refund', sideEffects: true, run: (_, { state }) => void state.spy() }]
      const options = { tools, setup: () => ({ spy: vi.fn() }) }
      defineEval('task', { ...options, tasks: ['Go'], assert: ({ state }) => expect(state.spy).not.toHaveBeenCalled() })
      test('plain', async () => expect((await captureTrace({ ...options, input: 'Go' })).state.spy).not.toHaveBeenCalled())
      defineEval('typo', { ...options, tasks: ['Go'], assert: ({ trace }) => expect(trace.output).toContain('Dnoe') })`,
  })
  expect((await project.run([], model.env)).output).toMatch(/Tests +3 failed/)
  project.edit('a.eval.ts', /expect\(state.spy\)/, '/* a comment */ expect(state.spy)')
  project.edit('a.eval.ts', 'Dnoe', 'Done')
  const { output } = await project.run([], { CI: 'true' })
  expect(output).toMatch(/Tests +2 failed \| 1 passed/)
  expect(output).toMatch(/FAIL.*task > Go[\s\S]*Record it again with: npx vitest run a.eval.ts -u/)
  expect(output).toMatch(/To record it again, delete __traces__\/a.eval\/plain-/)

  // The model's replies are reused, so only a change to the check or to the agent turns it green.
  model.requests.length = 0
  expect((await project.run(['-u'], model.env)).output).toMatch(/Tests +2 failed \| 1 passed/)
  project.edit(
    'a.eval.ts',
    'expect(state.spy).not.toHaveBeenCalled() })',
    'expect(state.spy).toBeDefined() })',
  )
  expect((await project.run(['-u'], model.env)).output).toMatch(
    /FAIL.*plain[\s\S]*Tests +1 failed \| 2 passed/,
  )
  expect(model.requests).toHaveLength(0)
})

test('the summary names a fault that was not tried, and a filter after -u pays for nothing', async () => {
  const model = await startModel((request) => (request.input === 'Chat' ? 'Hello.' : callOnce(request)))
  const project = createProject({
    'a.eval.ts': `import { defineEval } from 'tracegate'
      const tools = [{ name: 'refund', run: () => 'ok' }]
      defineEval('a', { prompt: 'Help.', tools, faults: [{ tool: 'refund' }], tasks: ['Chat', 'Refund me'], threshold: 0 })`,
  })
  const { output } = await project.run([], model.env)
  expect(output.replace(/\s+/g, ' ')).toContain(' "Chat": The fault on call 1 of refund was not tried')
  expect(output).not.toMatch(/"Refund me".*not tried/)

  project.edit('a.eval.ts', 'Help.', 'Be brief.')
  model.requests.length = 0
  const swallowed = await project.run(['-u', 'other.eval.ts'], model.env)
  expect(swallowed.output).toContain('Put the filter first: npx vitest run other.eval.ts -u')
  expect([swallowed.code, model.requests]).toEqual([1, []])
})

test('a run stops paying once a recording cannot be written', async () => {
  const model = await startModel(() => 'Done.')
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', concurrency: 1 }"),
    'a.eval.ts': `import { defineEval } from 'tracegate'
      defineEval('a', { tasks: Array.from({ length: 24 }, (_, index) => 'Task ' + index), threshold: 0 })`,
  })
  const { output } = await project.run([], {
    ...model.env,
    FAIL_AT: 'writeFileSync __traces__ 2 ENOSPC',
    NODE_OPTIONS: `--require ${import.meta.dirname}/helpers/fail-at-write.cjs`,
  })
  expect(output).toMatch(/Model calls are stopped.*ENOSPC/)
  expect(output).toMatch(/Tests +23 failed \| 1 passed/)
  expect(model.requests).toHaveLength(2)
})

test('a snapshot that has lost or gained any line is corrupt', async () => {
  const options = {
    model: (await startModel(callOnce)).options,
    tools: [tool({ name: 'refund', run: () => 'ok' })],
    checks: { assert: ({ output }) => !output.includes('Done') },
  }
  const snapshot = snapshotted()
  await snapshot.record(options)
  const lines = readFileSync(snapshot.file, 'utf8').split(/(?<=\n)/)
  const uncounted = [lines[0].replace(/,"events":\d+/, ''), ...lines.slice(1)]
  const damaged = [
    ...lines.map((_, index) => lines.toSpliced(index, 1)),
    ...lines.map((line, index) => lines.toSpliced(index, 0, line)),
    ...[1, 2, 4].flatMap((count) => [lines, uncounted].map((own) => [...own, ...own.slice(-count)])),
  ]
  for (const own of damaged) {
    writeFileSync(snapshot.file, own.join(''))
    await expect(snapshot.replay(options)).rejects.toThrow('is corrupt')
  }
})

test('a hidden value is not held against the schema of its tool', async () => {
  const token = 'ghp_Zx81qW4eR7tY0uI3oP6a'
  const model = await startModel(({ results }) =>
    results.length ? 'Done.' : { calls: [['log_in', { token }]] },
  )
  const input = { type: 'object', properties: { token: { type: 'string', pattern: '^ghp_', minLength: 20 } } }
  const { trace } = await snapshotted().record({
    model: model.options,
    input: `Log in with ${token}`,
    tools: [tool({ name: 'log_in', input, run: () => 'ok' })],
  })
  expect(trace.toolCalls[0].input).toEqual({ token: '[REDACTED]' })
  expect(trace.analysis).toMatchObject({ findings: [], score: 100 })
})

describe('a prompt that an eval names', () => {
  const TEXT =
    'You help with orders.\nAlways look the order up.\nThe limit is $50.\nNever promise a refund.\n'
  async function open() {
    const [server, file, snapshot] = [
      await startServer(() => chatReply('Hi')),
      join(temporaryFolder(), 'p.md'),
      snapshotted(),
    ]
    const options = (text, sent, name = 'prompt') => {
      writeFileSync(file, text)
      const messages = [
        { role: 'system', content: sent },
        { role: 'user', content: 'Go' },
      ]
      const body = JSON.stringify({ model: 'scripted', messages })
      const agent = async () => void (await fetch(`${server.url}/chat/completions`, { method: 'POST', body }))
      return { agent, [name]: name === 'prompt' ? readPrompt(file) : { support: readPrompt(file) } }
    }
    return { server, snapshot, options }
  }

  test.for([
    ['a changed word', TEXT.replace('Never', 'Always')],
    ['an added line', `${TEXT}Be brief.`],
    ['a deleted last line', TEXT.replace('Never promise a refund.', '')],
    ['an amount', TEXT.replace('$50', '$500')],
    ['punctuation', TEXT.replace('up.', 'up!')],
    ['a new text', 'Answer in French.'],
  ])('fails when the agent runs a copy that lacks %s', async ([, edited]) => {
    for (const name of ['prompt', 'prompts']) {
      const { server, snapshot, options } = await open()
      await snapshot.record(options(TEXT, TEXT, name))
      for (const run of [snapshot.replay, snapshot.update])
        await expect(run(options(edited, TEXT, name))).rejects.toThrow('p.md never reached the model')
      expect(server.requests).toHaveLength(1)
      expect((await snapshot.update(options(edited, edited, name))).source).toBe('recorded')
    }
  })

  test('fails in a first recording too, which is kept', async () => {
    const { snapshot, options } = await open()
    await expect(snapshot.run(options(`${TEXT}Be brief.`, TEXT))).rejects.toThrow(
      'No request contains "Be brief."',
    )
    expect((await snapshot.replay(options(TEXT, TEXT))).source).toBe('replayed')
  })

  test.for([
    ['wrapped and indented', TEXT, `Today is Monday.\n${TEXT.replaceAll('\n', '\n    ')}Thanks.`],
    ['filled in', 'Greet {name} at %SHOP% in $CITY on {{ day }}.', 'Greet Ann at Acme in Rome on Monday.'],
    ['without its front matter and comments', `---\nowner: ann\n---\n${TEXT}<!-- a note -->`, TEXT],
    [
      'filled in at other marks',
      'Greet <%= name %>.\nCall [the shop] on DATE.\nThank :name.',
      'Greet Ann.\nCall Acme on Monday.\nThank Ann.',
    ],
    ['without its title and notes', `# Support\n// a note\n${TEXT}`, TEXT],
    ['a template with logic', `${TEXT}{% if vip %}Offer a gift.{% endif %}`, TEXT],
    ["another agent's, which the run never came to", 'You handle refunds.', TEXT, 'prompts'],
  ])('passes when it is %s', async ([, text, sent, name]) => {
    const { snapshot, options } = await open()
    for (const run of [snapshot.record, snapshot.replay])
      expect((await run(options(text, sent, name))).failure).toBeUndefined()
  })
})
