import { readFileSync, statSync } from 'node:fs'
import Anthropic from '@anthropic-ai/sdk'
import { LLMock } from '@copilotkit/aimock'
import { describe, expect, onTestFinished, test } from 'vitest'
import { captureTrace, readTraces, tool } from '../src/public/core.ts'
import { snapshotted } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'
import { orderIn, supportScript } from './helpers/support-agent.js'

test('agents on real SDKs record against an independent server, streamed or not, and replay with no key', async () => {
  const mock = new LLMock({ host: '127.0.0.1', port: 0 })
  mock.on({ hasToolResult: true }, { content: 'It is 12 degrees in Paris.', reasoning: 'The tool said 12.' })
  mock.on({ userMessage: 'Paris' }, { toolCalls: [{ name: 'get_weather', arguments: '{"city":"Paris"}' }] })
  const url = await mock.start()
  onTestFinished(() => mock.stop())
  const project = createProject({
    'vitest.config.ts': config('{}'),
    'agents.js': readFileSync(new URL('helpers/sdk-agents.js', import.meta.url), 'utf8'),
    'sdks.eval.ts': `import { defineEval } from 'tracegate'
      import { expect } from 'vitest'
      import { agents } from './agents.js'
      for (const [name, agent] of Object.entries(agents)) for (const stream of [false, true])
        defineEval(name + (stream ? ' streamed' : ''), {
          prompt: 'Report the weather.',
          agent: (context) => agent(context, stream),
          tasks: ['Weather in Paris?'],
          assert({ trace }) {
            expect(trace).toHaveCalledTool('get_weather', { city: 'Paris' })
            expect(trace).not.toHavePattern()
          },
        })`,
  })
  const env = { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1` }
  const live = await project.run([], {
    ...env,
    ANTHROPIC_API_KEY: 'sk-ant-secret-1234',
    OPENAI_API_KEY: 'sk-secret-5678',
  })
  expect(live.output).toMatch(/Tests +16 passed/)
  const calls = mock.getRequests().length

  const replay = await project.run([], { ...env, CI: 'true' })
  expect(replay.output).toMatch(/Tests +16 passed/)
  expect(mock.getRequests()).toHaveLength(calls)
  expect(JSON.stringify(project.snapshots())).not.toContain('secret')

  const traces = await readTraces(project.path('__traces__'))
  expect(traces).toHaveLength(16)
  for (const trace of traces) {
    expect(trace).toMatchObject({
      prompt: 'Report the weather.',
      input: 'Weather in Paris?',
      output: 'It is 12 degrees in Paris.',
      steps: { length: 2 },
      tools: [{ name: 'get_weather' }],
      thinking: [{ text: 'The tool said 12.', step: 2 }],
      toolCalls: [{ name: 'get_weather', input: { city: 'Paris' }, output: { city: 'Paris', celsius: 12 } }],
    })
  }
})

test('50 concurrent tasks never mix, together or alone', async () => {
  const model = await startModel((request) => {
    const reply = supportScript(request)
    return { ...(typeof reply === 'string' ? { text: reply } : reply), delay: Math.random() * 60 }
  })
  const project = createProject({
    'vitest.config.ts': config('{ concurrency: 50 }'),
    'many.eval.ts': `import Anthropic from '@anthropic-ai/sdk'
      import { captureTrace, defineEval } from 'tracegate'
      import { expect, test } from 'vitest'
      const client = new Anthropic()
      const tools = [{ name: 'get_order', input_schema: { type: 'object' }, parse: (input) => input,
        run: ({ id }) => new Promise((resolve) => setTimeout(resolve, Math.random() * 30, id + ' shipped')) }]
      const agent = async ({ input }) => {
        await client.beta.messages.toolRunner({ model: 'scripted', max_tokens: 99, tools, messages: [{ role: 'user', content: input }] })
      }
      const check = (trace, id) => expect([trace.toolCalls.map((call) => call.output), trace.output]).toEqual([[id + ' shipped'], 'Order ' + id + ' has shipped.'])
      const ids = (letter) => Array.from({ length: 50 }, (_, index) => letter + '-' + (100 + index))
      defineEval('orders', { agent, tasks: ids('A'), assert: ({ trace, task }) => check(trace, task.input) })
      test.concurrent.for(ids('B'))('plain %s', async (id) => check(await captureTrace({ agent, input: id }), id))`,
  })
  expect((await project.run([], model.env)).output).toMatch(/Tests +100 passed/)
  expect(model.peak).toBeGreaterThan(8)
  model.close()
  expect((await project.run([], { CI: 'true' })).output).toMatch(/Tests +100 passed/)
  expect((await project.run(['-t', 'A-137|B-121'], { CI: 'true' })).output).toMatch(
    /Tests +2 passed \| 98 skipped/,
  )
})

describe('with a hand-written loop', () => {
  const schema = { type: 'object', properties: { id: { type: 'string' } } }
  const lookUp = ({ id }) => ({ id, status: 'shipped' })

  const agentOn =
    (
      model,
      { stream = false, run = lookUp, system = 'Help.', extra = {}, maxRetries = 0, apiKey = 'none' } = {},
    ) =>
    async ({ messages: history }) => {
      const { messages: api } = new Anthropic({ baseURL: model.url, apiKey, maxRetries })
      const messages = [...history]
      for (;;) {
        const request = {
          model: 'scripted',
          max_tokens: 99,
          system,
          messages,
          tools: [{ name: 'get_order', input_schema: schema }],
          ...extra,
        }
        const { content } = await (stream ? api.stream(request).finalMessage() : api.create(request))
        const call = content.find(({ type }) => type === 'tool_use')
        if (!call) return content.at(-1).text
        const result = { type: 'tool_result', tool_use_id: call.id, content: JSON.stringify(run(call.input)) }
        messages.push({ role: 'assistant', content }, { role: 'user', content: [result] })
      }
    }
  const essence = ({ steps, usage, output, prompt, tools }) =>
    JSON.parse(
      JSON.stringify({ steps, usage, output, prompt, tools }, (key, value) =>
        key === 'ms' ? undefined : value,
      ),
    )

  test('streamed, unstreamed and built-in runs give equal traces', async () => {
    const model = await startModel(supportScript)
    const builtIn = await captureTrace({
      input: 'Go',
      prompt: 'Help.',
      model: model.options,
      tools: [tool({ name: 'get_order', input: schema, run: lookUp })],
    })
    for (const stream of [false, true]) {
      expect(essence(await captureTrace({ input: 'Go', agent: agentOn(model, { stream }) }))).toEqual(
        essence(builtIn),
      )
    }
  })

  test.for([
    ['the prompt changed\n\n  - Help.\n  + Hinder.', { system: 'Hinder.' }],
    ['the model changed', { extra: { model: 'other' } }],
    ["the request's parameters changed", { extra: { max_tokens: 5 } }],
    ["a tool's result changed", { run: () => 'lost' }],
  ])('stale, even if the agent swallows it: %s', async ([message, changes]) => {
    const model = await startModel(supportScript)
    const snapshot = snapshotted()
    await snapshot.record({ agent: agentOn(model) })
    const agent = (context) => agentOn(model, changes)(context).catch(() => 'Sorry.')
    await expect(snapshot.replay({ agent })).rejects.toThrow(message.replace('changed\n', 'changed.\n'))
    expect(model.requests).toHaveLength(2)
  })

  test('fewer calls than were recorded are stale, and a reworked answer is fresh', async () => {
    const model = await startModel(() => 'Hello.')
    const snapshot = snapshotted()
    const once = agentOn(model)
    const twice = (context) => once(context).then(() => once(context))
    await snapshot.record({ agent: twice })
    await expect(snapshot.replay({ agent: once })).rejects.toThrow('leaves out 1 recorded model call')
    expect(
      (await snapshot.replay({ agent: async (context) => `${await twice(context)}!` })).trace.output,
    ).toBe('Hello.!')
  })

  test('an outage fails the run even if the agent swallows it, and a retry that works does not', async () => {
    const model = await startModel(({ count }) => (count <= 2 ? httpError(529, 'Overloaded') : 'Hello.'))
    const snapshot = snapshotted()
    await expect(
      snapshot.record({ agent: (context) => agentOn(model)(context).catch(() => 'Sorry.') }),
    ).rejects.toThrow('has an outage')
    const retrying = { agent: agentOn(model, { maxRetries: 1 }) }
    await snapshot.record(retrying)
    expect((await snapshot.replay(retrying)).trace.output).toBe('Hello.')
    expect(model.requests).toHaveLength(3)
  })

  test('other requests pass through, and an agent with no model call is told why', async () => {
    const other = await startModel(() => ({ raw: (response) => response.end('pong') }))
    const answers = []
    const agent = async () => {
      const response = await fetch(`${other.url}/channels/1/messages`, {
        method: 'POST',
        body: '{"text":"hi"}',
      })
      answers.push(await response.text())
    }
    await expect(captureTrace({ input: 'Go', agent })).rejects.toThrow(/no model call[\s\S]*global fetch/)
    expect([answers, other.requests[0].body]).toEqual([['pong'], { text: 'hi' }])
  })

  test('faults, turns and maxTurns reach it too', async () => {
    const model = await startModel(({ results, input }) =>
      results.at(-1)?.includes('shipped') ? 'Shipped.' : { calls: [['get_order', { id: orderIn(input) }]] },
    )
    const snapshot = snapshotted()
    const options = {
      agent: agentOn(model),
      faults: [{ tool: 'get_order', message: 'Down' }],
      user: ['Again'],
    }
    const { trace } = await snapshot.record(options)
    expect(model.requests[1].results).toEqual(['Error: Down'])
    expect(trace.toolCalls.slice(0, 2).map(({ isError }) => isError)).toEqual([true, false])
    expect(trace.userMessages.map(({ text }) => text)).toEqual(['Go', 'Again'])
    expect((await snapshot.replay(options)).trace).toEqual(trace)

    const endless = { agent: agentOn(model, { run: () => 'pending' }), maxTurns: 3 }
    expect((await snapshot.record(endless)).trace).toMatchObject({
      status: 'max_turns',
      steps: { length: 3 },
    })
    expect((await snapshot.replay(endless)).trace.status).toBe('max_turns')
  })

  test("redacted values are kept out of the file, and given back to the agent's own tools", async () => {
    const model = await startModel(supportScript)
    const snapshot = snapshotted({ redact: [/A-\d+/] })
    const seen = []
    const options = {
      input: 'Find A-77',
      agent: agentOn(model, { stream: true, run: ({ id }) => seen.push(id) && id }),
    }
    await snapshot.record(options)
    await snapshot.replay(options)
    expect(seen).toEqual(['A-77', 'A-77'])
    expect(readFileSync(snapshot.file, 'utf8')).not.toContain('A-77')
  })

  test('the snapshot holds each message once', async () => {
    const sizeAt = async (steps) => {
      const model = await startModel(({ step }) =>
        step < steps ? { calls: [['get_order', { id: `${step}` }]] } : 'Done.',
      )
      const snapshot = snapshotted()
      await snapshot.record({
        agent: agentOn(model, { system: 'A prompt that is long enough to be worth sharing.' }),
      })
      expect(readFileSync(snapshot.file, 'utf8').split('long enough')).toHaveLength(2)
      return statSync(snapshot.file).size
    }
    expect((await sizeAt(100)) / (await sizeAt(10))).toBeLessThan(11)
  })
})

describe('with bare fetch', () => {
  const asker =
    (model) =>
    async (content, fields = {}, path = '') => {
      const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content }], ...fields })
      const response = await fetch(`${model.url}${path}/chat/completions`, { method: 'POST', body })
      return (await response.json()).choices?.[0].message.content
    }

  test('an agent that throws on a reply is recorded, and once mended it replays for free', async () => {
    const ask = asker(await startModel(() => 'not JSON'))
    const snapshot = snapshotted()
    const agent = async () => JSON.parse(await ask('Go'))
    for (const run of [snapshot.record, snapshot.replay]) {
      expect(await run({ agent })).toMatchObject({
        trace: { status: 'threw' },
        thrown: { name: 'SyntaxError' },
      })
    }
    expect((await snapshot.replay({ agent: () => ask('Go') })).trace.status).toBe('completed')
    await expect(captureTrace({ input: 'Go', agent })).rejects.toThrow(SyntaxError)
  })

  test.for([0, 80])('a truncated answer counts whichever call finishes last (%i ms)', async (delay) => {
    const ask = asker(
      await startModel(({ input }) =>
        input === 'Answer' ? { text: 'It is a lo', stop: 'length', delay } : { text: 'A title', delay: 40 },
      ),
    )
    const snapshot = snapshotted()
    const agent = async () => (await Promise.all([ask('Answer'), ask('Title')]))[0]
    for (const run of [snapshot.record, snapshot.replay])
      expect((await run({ agent })).trace.status).toBe('max_tokens')
  })

  test('running out of turns does not hide an outage', async () => {
    const ask = asker(await startModel(({ count }) => (count === 1 ? httpError(503, 'Down') : 'Hello.')))
    const agent = () =>
      ask('One')
        .then(() => ask('Two'))
        .then(() => ask('Three'))
    await expect(snapshotted().record({ agent, maxTurns: 1 })).rejects.toThrow('has an outage')
  })

  test('an agent that throws fails a plain test that catches the error', async () => {
    const model = await startModel(() => 'Hello.')
    const project = createProject({
      'a.eval.ts': `import { captureTrace } from 'tracegate'
        import { test } from 'vitest'
        const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content: 'Hi' }] })
        const agent = () => fetch('${model.url}/chat/completions', { method: 'POST', body }).then(() => JSON.parse('{'))
        test('swallows', () => captureTrace({ input: 'Hi', agent }).catch(() => {}))
        test('allowed', () => captureTrace({ input: 'Hi', agent, allowStatus: ['threw'] }).catch(() => {}))`,
    })
    expect((await project.run()).output).toMatch(/swallows\nSyntaxError[\s\S]*Tests +1 failed \| 1 passed/)
  })

  test('a rejected request is not forgiven by an unrelated one', async () => {
    const ask = asker(
      await startModel(({ count }) =>
        count === 1 ? httpError(400, 'Your credit balance is too low') : 'Hello.',
      ),
    )
    const agent = () => ask('Go').then(() => ask('Go', { model: 'other' }))
    await expect(snapshotted().record({ agent })).rejects.toThrow('credit balance')
  })

  test("an MCP server's token is not stored, a deployment is compared, and a fault must name a tool", async () => {
    const ask = asker(await startModel(() => 'Hello.'))
    const snapshot = snapshotted()
    const on = (deployment) => ({
      agent: () =>
        ask(
          'Go',
          { mcp_servers: [{ name: 'crm', authorization_token: 'tok-123' }] },
          `/deployments/${deployment}`,
        ),
    })
    await snapshot.record(on('large'))
    expect(readFileSync(snapshot.file, 'utf8')).not.toContain('tok-123')
    await expect(snapshot.replay(on('small'))).rejects.toMatchObject({ code: 'stale' })
    await expect(snapshot.record({ ...on('large'), faults: [{ tool: 'serach' }] })).rejects.toThrow(
      'not one of its tools',
    )
  })
})
