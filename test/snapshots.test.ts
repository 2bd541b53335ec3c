import { rmSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { recordedProject } from './helpers/recorded-project.ts'
import { supportProject, supportScript } from './helpers/support-agent.js'

keepWorkers()

const EVAL = 'evals/support.eval.ts'

async function recorded(options = '', files = {}) {
  const { model, project } = await recordedProject(
    { ...supportProject(options, { withZod: true }), ...files },
    supportScript,
  )
  return { model, project, before: project.snapshots() }
}

describe('modes', () => {
  test('records once, then replays with no key and no server', async () => {
    const { model, project, before } = await recorded()
    expect(Object.keys(before)).toEqual([
      expect.stringMatching(/^evals\/__traces__\/support\.eval\/support-agent--second-order-\w{8}\.jsonl$/),
      expect.stringMatching(/\/support-agent--where-is-order-a-1001-\w{8}\.jsonl$/),
    ])
    const events = Object.values(before)[0].trim().split('\n').map(JSON.parse)
    expect(events[0]).toMatchObject({ name: 'trace.start', data: { version: 2, model: 'scripted' } })
    expect(events.map(({ name }) => name).join(' ')).toBe(
      'trace.start prompt tools user model.response thinking tool.call tool.result model.response text trace.end outcome',
    )
    model.close()
    const replay = await project.run([], { CI: 'true' })
    expect(replay.code, replay.output).toBe(0)
    expect(replay.output).toMatch(/Tests +2 passed/)
    expect(project.snapshots()).toEqual(before)
  })

  test('an edited prompt is stale, with its line and the command, until -u', async () => {
    const { model, project, before } = await recorded()
    project.edit('prompts/support.md', 'Always look the order up first.', 'Answer as briefly as you can.')
    const stale = await project.run([], model.env)
    expect(stale.code).toBe(1)
    expect(stale.output).toContain(`" is stale: the prompt changed.

  prompts/support.md:2
  - Always look the order up first.
  + Answer as briefly as you can.

Record it again with: npx vitest run evals/support.eval.ts -u`)
    expect(stale.output).toContain(`${EVAL}:16:`)
    expect(model.requests).toHaveLength(0)
    expect(project.snapshots()).toEqual(before)

    expect((await project.run([EVAL, '-u'], { ...model.env, CI: 'true' })).code).toBe(0)
    expect(model.requests).toHaveLength(4)
    expect((await project.run(['-u'], model.env)).code).toBe(0)
    expect(model.requests).toHaveLength(4)
  })

  test('CI and replay mode fail on a missing snapshot, and replay mode outranks -u', async () => {
    const model = await startModel(supportScript)
    const project = createProject(supportProject())
    for (const [args, env] of [
      [[], { CI: 'true' }],
      [['-u'], { TRACEGATE_MODE: 'replay' }],
    ]) {
      const { code, output } = await project.run(args, { ...model.env, ...env })
      expect(code).toBe(1)
      expect(output).toMatch(/is missing.*\n\nRecord it with: npx vitest run evals\/support.eval.ts -u/)
    }
    expect(model.requests).toHaveLength(0)
  })

  test('record mode records fresh snapshots, live mode writes nothing, and another mode is refused', async () => {
    const { model, project, before } = await recorded()
    expect((await project.run([], { ...model.env, TRACEGATE_MODE: 'live' })).code).toBe(0)
    expect(model.requests).toHaveLength(4)
    expect(project.snapshots()).toEqual(before)

    model.script = (request) => (request.results.length ? 'It has shipped.' : supportScript(request))
    expect((await project.run([], { ...model.env, TRACEGATE_MODE: 'record', CI: 'true' })).code).toBe(0)
    expect(Object.values(project.snapshots())[0]).toContain('It has shipped.')

    const typo = await project.run([], { TRACEGATE_MODE: 'repaly' })
    expect(typo.code).toBe(1)
    expect(typo.output).toContain('Did you mean "replay"?')
  })
})

describe('staleness', () => {
  test('a tool runs on replay, and a changed result is stale', async () => {
    const { model, project } = await recorded()
    project.edit(EVAL, "'shipped'", "'lost'")
    const { code, output } = await project.run([], model.env)
    expect(code).toBe(1)
    expect(output).toContain('the result of get_order at step 1 changed')
    expect(output).toMatch(/- +"status": "shipped"\n +\+ +"status": "lost"/)
    expect(output).toContain("onReplay: 'recorded'")
    // The second attempt gets fresh state, or `lookups` would be 2.
    expect((await project.run(['-u'], model.env)).code).toBe(0)
  })

  test('line endings, the endpoint and the key do not count', async () => {
    const { project, before } = await recorded()
    project.edit('prompts/support.md', /\n/g, '\r\n')
    for (const file of Object.keys(before)) project.edit(file, /\n/g, '\r\n')
    project.write({
      'vitest.config.ts': config(
        "{ model: { id: 'scripted', baseURL: 'http://127.0.0.1:9', apiKey: 'other' } }",
      ),
    })
    expect((await project.run([], { CI: 'true' })).code).toBe(0)
  })

  test('fails even if the test catches the error', async () => {
    const project = createProject({
      'a.eval.ts': `import { captureTrace } from 'tracegate'
        import { test } from 'vitest'
        test('swallows', async () => { await captureTrace({ input: 'hi' }).catch(() => {}) })`,
    })
    const { code, output } = await project.run([], { CI: 'true' })
    expect(code).toBe(1)
    expect(output).toContain('The recording of "swallows" is missing')
  })
})

describe('what is kept', () => {
  test('a run that fails its assertions is recorded, and fails the same way for free', async () => {
    const model = await startModel((request) =>
      request.results.length ? 'Your tracking number is ZX81420977.' : supportScript(request),
    )
    const project = createProject(supportProject())
    const live = await project.run([], model.env)
    const replay = await project.run([], { CI: 'true' })
    for (const { code, output } of [live, replay]) {
      expect(code).toBe(1)
      expect(output).toMatch(/Expected no hallucination, found 1 \(critical/)
      expect(output).not.toContain('runTrial')
      expect(output).toMatch(/step 2 +"Your tracking number is ZX81420977."\n +\^{10} /)
      expect(output).toContain(`${EVAL}:22:`)
    }
  })

  test.for([
    ['an outage', httpError(529, 'Overloaded'), 'has an outage'],
    [
      'a cut stream',
      {
        raw: (response) =>
          response.end('event: message_start\ndata: {"type":"message_start","message":{}}\n\n'),
      },
      'broke off',
    ],
  ])('%s is never recorded, and the old snapshot survives', async ([, failure, message]) => {
    const { model, project, before } = await recorded()
    model.script = (request) => (request.results.length ? failure : supportScript(request))
    const { code, output } = await project.run([], { ...model.env, TRACEGATE_MODE: 'record' })
    expect(code).toBe(1)
    expect(output).toContain(message)
    expect(project.snapshots()).toEqual(before)
  })

  test('a corrupt or newer snapshot is an error with its line, even under -u', async () => {
    const { model, project, before } = await recorded()
    const [corrupt, newer] = Object.keys(before)
    project.edit(corrupt, '{"name":"user"', '{"name:"user"')
    project.edit(newer, '"version":2', '"version":3')
    const { code, output } = await project.run(['-u'], model.env)
    expect(code).toBe(1)
    expect(output).toContain(`${corrupt}:4 is corrupt: it is not valid JSON`)
    expect(output).toContain(`${newer}:1 is in trace format 3`)
    expect(model.requests).toHaveLength(0)
  })

  test('obsolete snapshots are listed, and removed only by an unfiltered -u', async () => {
    const other = supportProject()[EVAL]
    const { model, project, before } = await recorded('', {
      'evals/other.eval.ts': other,
      'evals/gone.eval.ts': other,
    })
    project.edit(EVAL, "'Where is order A-1001?', ", '')
    project.edit('evals/other.eval.ts', 'defineEval(', 'defineEval.skip(')
    rmSync(project.path('evals/gone.eval.ts'))

    const listed = await project.run([], model.env)
    expect(listed.code).toBe(0)
    expect(listed.output).toMatch(/3 obsolete snapshots/)
    await project.run(['-t', 'second', '-u'], model.env)
    await project.run([EVAL, '-u'], model.env)
    expect(project.snapshots()).toEqual(before)

    await project.run(['-u'], model.env)
    expect(Object.keys(project.snapshots()).map((file) => file.split('/')[2])).toEqual([
      'other.eval',
      'other.eval',
      'support.eval',
    ])
    expect(model.requests).toHaveLength(0)
  })

  test('any task name makes a safe file name of its own', async () => {
    const names = ['CON', 'con', 'a/b\\c:d*?', '../../up', '北京天气', 'x'.repeat(400), `${'x'.repeat(400)}y`]
    const { before } = await recorded(
      `tasks: ${JSON.stringify(names)}.map((name) => ({ name, input: 'Where is A-1001?' })),`,
    )
    const files = Object.keys(before).map((file) => file.replace('evals/__traces__/support.eval/', ''))
    expect(files).toHaveLength(names.length)
    for (const file of files) expect(file).toMatch(/^[a-z0-9-]{10,80}\.jsonl$/)
  })

  test('keys and redacted text reach no file or log, and replay still works', async () => {
    const model = await startModel(({ input, results }) =>
      results.length
        ? `Sent to ${/\S+@\S+/.exec(input)[0]} as asked`
        : { calls: [['mail', { to: /\S+@\S+/.exec(input)[0] }]] },
    )
    const project = createProject({
      'vitest.config.ts': config(
        "{ model: 'scripted', redact: [/\\w+@example\\.com/, 'hunter2', process.env.UNSET] }",
      ),
      'prompt.md': 'The password is hunter2.',
      'tasks.json': '["Write to ann@example.com now"]',
      'a.eval.ts': `import { dataset, defineEval, prompt, tool } from 'tracegate'
        import { expect } from 'vitest'
        const run = ({ to }) => { if (!to.includes('@')) throw new Error('bad address'); return { to, auth: process.env.ANTHROPIC_API_KEY } }
        defineEval('mail', {
          prompt: prompt('./prompt.md'),
          tools: [tool({ name: 'mail', input: { type: 'object' }, run })],
          tasks: dataset('./tasks.json'),
          assert: ({ trace }) => expect(trace.toolCalls[0].isError).toBe(false),
        })`,
    })
    const live = await project.run(['--reporter=verbose'], model.env)
    const replay = await project.run(['--reporter=verbose'], { CI: 'true' })
    expect([live.code, replay.code], replay.output).toEqual([0, 0])
    expect(model.requests[0].system).toBe('The password is hunter2.')

    model.script = () => httpError(401, `bad key ${model.env.ANTHROPIC_API_KEY}`)
    const refused = await project.run([], { ...model.env, TRACEGATE_MODE: 'record' })
    expect(refused.output).toContain('Set ANTHROPIC_API_KEY')
    const everything = JSON.stringify([project.snapshots(), live.output, replay.output, refused.output])
    expect(everything).not.toMatch(/ann.example|hunter2|sk-test/)
  })
})

test('in CI, nothing passes or spends by a side door', async () => {
  const model = await startModel(supportScript)
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', redact: [/B-\\d+/] }"),
    'tool.eval.ts': `import { defineEval } from 'tracegate'
      const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content: 'Hi' }] })
      const run = () => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body }).then(() => 'ok')
      defineEval('tool', { tools: [{ name: 'get_order', run }], tasks: ['Go'], threshold: 0 })`,
    'checks.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
      import { expect, test } from 'vitest'
      const agent = { tools: [{ name: 'get_order', run: () => 'ok' }], tasks: ['Find B-7'] }
      defineEval('hidden', { ...agent, assert: ({ trace }) => expect(trace).not.toHaveCalledTool('get_order', { id: 'B-7' }) })
      defineEval('match', { ...agent, assert: ({ trace }) => trace.output.match(/refund/) })
      if (process.env.CI) test.fails('expected to fail', () => captureTrace({ input: 'Hi' }))`,
  })
  await project.run([], model.env)
  model.requests.length = 0
  const { output } = await project.run([], { ...model.env, CI: 'true' })
  expect(output).toMatch(/Tests +3 failed \| 1 passed \(4\)/)
  for (const text of ['"redact" hides', 'returned null', 'is missing']) expect(output).toContain(text)
  expect(model.requests).toHaveLength(0)
})
