import { readFileSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { OpenAIEmbeddings } from '@langchain/openai'
import { describe, expect, test, vi } from 'vitest'
import { captureTrace, tool } from '../src/public/core.ts'
import { askerOf, chatReply, startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'

const usage = { input_tokens: 10, output_tokens: 2 }
const message = { type: 'message', content: [{ type: 'text', text: 'Hi' }], stop_reason: 'end_turn', usage }
const messages = [{ role: 'user', content: 'Aside' }]

/** Each route's path, request and reply. */
const ROUTES = {
  embeddings: [
    '/v1/embeddings',
    { model: 'e', input: ['a'] },
    { data: [{ embedding: [0.5] }], usage: { prompt_tokens: 1 } },
  ],
  completions: [
    '/v1/completions',
    { model: 'm', prompt: 'Aside' },
    { choices: [{ text: 'Hi', finish_reason: 'stop' }] },
  ],
  gemini: [
    '/v1beta/models/gemini-3-flash:generateContent',
    { contents: [{ role: 'user', parts: [{ text: 'Aside' }] }] },
    { candidates: [{ content: { role: 'model', parts: [{ text: 'Hi' }] }, finishReason: 'STOP' }] },
  ],
  vertex: [
    '/v1/projects/p/locations/l/publishers/anthropic/models/claude-haiku-4-5:rawPredict',
    { anthropic_version: 'vertex-2023-10-16', messages },
    message,
  ],
  ollama: [
    '/api/chat',
    { model: 'm', messages, stream: false },
    { message: { role: 'assistant', content: 'Hi' }, done: true, done_reason: 'stop' },
  ],
  slash: ['/v1/chat/completions/', { model: 'm', messages }, chatReply('Hi')],
  storedPrompt: [
    '/v1/responses',
    { prompt: { id: 'pmpt_1' } },
    {
      status: 'completed',
      output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi' }] }],
    },
  ],
  countTokens: ['/v1/messages/count_tokens', { model: 'm', messages }, { input_tokens: 9 }],
}

const ASK = `const post = (path, body) => fetch(process.env.SERVER + path, { method: 'POST', body: JSON.stringify(body) }).then((response) => response.json())
  const ask = async (content) => (await post('/chat/completions', { model: 'scripted', messages: [{ role: 'user', content }] })).choices?.[0].message.content`
const HEAD = `import { captureTrace, defineEval } from 'tracegate'
  import { afterEach, beforeAll, expect, test } from 'vitest'
  ${ASK}\n`
const callsIn = (output) => Number(/This run spent (\d+) calls?/.exec(output)?.[1] ?? 0)

test('every route to a model is recorded, counted, and replayed with no request', async () => {
  const server = await startServer(
    ({ path }) => Object.values(ROUTES).find(([known]) => known === path)?.[2] ?? chatReply('Done.'),
  )
  const project = createProject({
    'a.eval.ts': `${HEAD}import { request } from 'node:http'
      import { json } from 'node:stream/consumers'
      const viaHttp = (path, body) => new Promise((resolve) => request(process.env.SERVER + path, { method: 'POST' }, resolve).end(JSON.stringify(body))).then(json)
      for (const [name, [path, body, reply]] of Object.entries(${JSON.stringify(ROUTES)})) for (const send of [post, viaHttp])
        defineEval(name + ' ' + send.name, {
          setup: () => ({}),
          async agent({ input, state }) { state.got = await send(path, body); return ask(input) },
          tasks: ['Go'],
          assert: ({ state }) => expect(state.got).toEqual(reply),
        })
      defineEval('others', {
        setup: () => ask('From setup'),
        agent: ({ input }) => ask(input),
        scorers: [{ name: 'asks', threshold: 100, score: async () => ((await ask('From a scorer')) ? 100 : 0) }],
        tasks: ['Go'],
        async assert({ state, trace }) { expect([state, await ask('From assert'), trace.steps.length]).toEqual(['Done.', 'Done.', 1]) },
      })`,
  })
  const live = await project.run([], { SERVER: server.url })
  expect(live.output).toMatch(/Tests +17 passed/)
  expect([callsIn(live.output), server.requests.length]).toEqual([36, 36])

  const replay = await project.run([], { SERVER: server.url, CI: 'true' })
  expect(replay.output).toMatch(/Tests +17 passed[\s\S]*This run spent nothing: it called no model/)
  expect(server.requests).toHaveLength(36)
})

describe('outside any run', () => {
  const files = {
    'before.eval.ts': `${HEAD}beforeAll(() => ask('Hi'))\ntest('a', () => {})`,
    'after.eval.ts': `${HEAD}afterEach(() => ask('Hi').catch(() => {}))\ntest('a', () => {})`,
    'plain.eval.ts': `${HEAD}test('a', () => ask('Hi'))`,
    'top.eval.ts': `${HEAD}await ask('Hi')\ntest('a', () => {})`,
    'core.eval.ts': `${HEAD}import * as core from 'tracegate/core'
      test('a', () => core.captureTrace({ input: 'Hi', agent: ({ input }) => ask(input) }).catch(() => {}))`,
  }

  test('a model call is counted and within the budget, and is refused in CI even if that is swallowed', async () => {
    const server = await startServer(() => chatReply('Hello.'))
    const env = { SERVER: server.url }
    const project = createProject(files)
    const local = await project.run([], env)
    expect([local.code, callsIn(local.output), server.requests.length]).toEqual([0, 5, 5])
    expect(local.output).toContain('5 calls, 60 tokens')

    for (const more of [{ CI: 'true' }, { TRACEGATE_MODE: 'replay' }]) {
      const { output } = await project.run([], { ...env, ...more })
      expect(output).toMatch(/called outside any run[\s\S]*http\.allow[\s\S]*Test Files +5 failed/)
    }
    expect(server.requests).toHaveLength(5)

    project.write({ 'vitest.config.ts': config('{ budget: { calls: 2 } }') })
    expect((await project.run([], env)).output).toMatch(/budget of 2 model calls[\s\S]*Test Files +3 failed/)
    expect(server.requests).toHaveLength(7)
  })

  test('`allow` lets it out in CI, and never keeps a call of a run from being recorded', async () => {
    const server = await startServer(() => chatReply('Hello.'))
    const project = createProject({
      'vitest.config.ts': config("{ http: { allow: ['127.0.0.1'] } }"),
      'a.eval.ts': `${HEAD}beforeAll(() => ask('Hi'))
        defineEval('a', { agent: ({ input }) => ask(input), tasks: ['Go'], threshold: 0 })`,
    })
    await project.run([], { SERVER: server.url })
    const { code, output } = await project.run([], { SERVER: server.url, CI: 'true' })
    expect([code, callsIn(output), server.requests.length]).toEqual([0, 1, 3])
  })
})

test('other requests are named, refused with `strict`, and replayed with `record`', async () => {
  const model = await startServer(({ body }) => chatReply(body.messages[0].content))
  const weather = await startServer(() => ({ celsius: 12 }))
  const env = { SERVER: model.url, WEATHER: weather.url }
  const project = createProject({
    'a.eval.ts': `${HEAD}const agent = async () => ask(await fetch(process.env.WEATHER + '/now?city=Paris').then((response) => response.text(), () => 'unknown'))
      defineEval('a', { agent, tasks: ['Go'], threshold: 0, http: JSON.parse(process.env.HTTP ?? '{}') })`,
  })
  const inCI = (http) => project.run([], { ...env, CI: 'true', HTTP: JSON.stringify(http) })
  const flat = ({ output }) => output.replace(/\s+/g, ' ')
  await project.run([], env)
  expect(flat(await inCI({}))).toMatch(
    `This run spent nothing that tracegate can count. The replayed recordings once took 12 tokens, cost unknown. Sent, and not recorded: 1 request to ${weather.host}.`,
  )
  expect(flat(await inCI({ allow: [weather.host], strict: true }))).toMatch(/1 passed.*it called no model/)
  expect(flat(await inCI({ strict: true }))).toContain(`GET ${weather.url}/now was refused`)
  expect(weather.requests).toHaveLength(4)

  weather.answer = () => ({ celsius: 30 })
  expect(flat(await inCI({}))).toContain(
    `GET ${weather.url}/now was sent without being recorded, so its answer may have changed. To replay it too, add http: { record: ['127.0.0.1'] }`,
  )
  const http = { record: [`${weather.url}/now`], strict: true }
  expect((await project.run(['-u'], { ...env, HTTP: JSON.stringify(http) })).code).toBe(0)
  weather.requests.length = 0
  expect([(await inCI(http)).code, weather.requests.length]).toEqual([0, 0])
})

describe("a built-in tool's own calls", () => {
  const callOnce = ({ results }) => (results.length ? 'Done.' : { calls: [['work', {}]] })
  async function withTool(run, more) {
    const model = await startModel(callOnce)
    return { model: model.options, tools: [tool({ name: 'work', run, ...more })] }
  }

  test('are within the budget, even if the tool swallows the refusal', async () => {
    const server = await startServer(() => chatReply('Hi'))
    const ask = askerOf(server)
    const options = await withTool(() =>
      Promise.allSettled(Array.from({ length: 20 }, (_, n) => ask(`${n}`))),
    )
    await expect(snapshotted({ budget: { calls: 3 } }).record(options)).rejects.toMatchObject({
      code: 'budget',
    })
    expect(server.requests).toHaveLength(2)
  })

  test.for([{}, { onReplay: 'recorded' }])('replay, and count as its cost: %j', async (more) => {
    const server = await startServer(({ path }) =>
      path.includes('embed') ? ROUTES.embeddings[2] : chatReply('Hi'),
    )
    const body = JSON.stringify(ROUTES.embeddings[1])
    const embed = () =>
      fetch(`${server.url}/embeddings`, { method: 'POST', body }).then((response) => response.json())
    const options = await withTool(async () => [await embed(), await askerOf(server)('Sum up')], more)
    const snapshot = snapshotted()
    const { trace } = await snapshot.record(options)
    expect(trace.usage).toMatchObject({ calls: 4, inputTokens: 211 })
    expect((await snapshot.replay(options)).trace).toEqual(trace)
    expect(server.requests).toHaveLength(2)
  })

  test("so do its guard's", async () => {
    const server = await startServer(() => chatReply('Not today.'))
    const options = { ...(await withTool(() => 'ok')), guard: () => askerOf(server)('May it?') }
    const snapshot = snapshotted()
    for (const run of [snapshot.record, snapshot.replay])
      expect((await run(options)).trace.toolCalls[0].outputText).toContain('Not today.')
    expect(server.requests).toHaveLength(1)
  })

  test('fail the run when they meet an outage', async () => {
    const ask = askerOf(await startServer((_, response) => response.writeHead(503).end('Down')))
    await expect(snapshotted().record(await withTool(() => ask('Hi')))).rejects.toThrow('has an outage')
  })

  test('replay at once where the tool timed out waiting', async () => {
    const server = await startServer(() => new Promise(() => {}))
    const options = await withTool((_, { signal }) => fetch(server.url, { signal }), { timeout: 50 })
    const snapshot = snapshotted({ http: { record: [server.host] } })
    const { trace } = await snapshot.record(options)
    expect(trace.toolCalls[0].failure).toBe('timeout')
    expect((await snapshot.replay(options)).trace).toEqual(trace)
  })

  test("a test's stub of fetch is still its spy, and what it answers has not gone out", async () => {
    const options = await withTool(() =>
      fetch('http://127.0.0.1:9/orders').then((response) => response.text()),
    )
    const snapshot = snapshotted({ http: { strict: true } })
    const real = fetch
    await captureTrace({ input: 'Go', model: options.model, setup: () => 0 })
    using spy = vi
      .spyOn(globalThis, 'fetch')
      .mockImplementation((url, init) =>
        String(url).endsWith('/orders') ? Promise.resolve(new Response('stubbed')) : real(url, init),
      )
    await snapshot.record(options)
    spy.mockClear()
    expect((await snapshot.replay(options)).trace.toolCalls[0].output).toBe('stubbed')
    expect(fetch).toHaveBeenCalledOnce()
  })
})

test("a new or changed scorer's calls are recorded alone, and a removed one's are dropped by -u", async () => {
  const server = await startServer(() => chatReply('80'))
  const ask = askerOf(server)
  const asking = (question) => ({
    agent: () => ask('Go'),
    checks: {},
    scorers: question ? [{ name: 'grade', score: async () => Number(await ask(question)) }] : [],
  })
  const snapshot = snapshotted()
  await snapshot.record(asking())
  await expect(snapshot.replay(asking('Is it kind?'))).rejects.toMatchObject({ code: 'missing' })
  expect((await snapshot.run(asking('Is it kind?'))).trace.analysis.scores).toEqual({ grade: 80 })
  await expect(snapshot.run(asking('Is it right?'))).rejects.toMatchObject({ code: 'stale' })
  await snapshot.update(asking('Is it right?'))
  expect((await snapshot.replay(asking('Is it right?'))).source).toBe('replayed')
  expect(server.requests.map(({ body }) => body.messages[0].content)).toEqual([
    'Go',
    'Is it kind?',
    'Is it right?',
  ])
  await snapshot.update(asking())
  expect(readFileSync(snapshot.file, 'utf8')).not.toMatch(/kind|right/)
})

test('an outage in "assert" is not kept, and the run before it is', async () => {
  const server = await startServer(({ count }, response) =>
    count === 2 ? response.writeHead(503).end('Down') : chatReply('Hi'),
  )
  const ask = askerOf(server)
  const options = { agent: () => ask('Go'), checks: { assert: () => ask('Is it right?').catch(() => true) } }
  const snapshot = snapshotted()
  expect((await snapshot.record(options)).failure).toMatchObject({ code: 'provider' })
  expect((await snapshot.replay(options)).failure).toMatchObject({ code: 'missing' })
  expect([(await snapshot.run(options)).failure, server.requests.length]).toEqual([undefined, 3])
})

test('no secret is stored from state, a header, a number, Latin-1 text, or a response that a scorer draws on', async () => {
  const [inHeader, inBody] = ['hd81Kq0zP3vLx77A', 'bd55Wm2yT9cRr41B']
  const service = await startServer(({ path }, response) =>
    path === '/csv'
      ? response.setHeader('content-type', 'text/csv').end(Buffer.from('José,123456789', 'latin1'))
      : response.setHeader('x-ticket', inHeader) && { ticket: inBody },
  )
  const bearing = (token) => fetch(service.url, { headers: { authorization: `Bearer ${token}` } })
  async function run(_, { state }) {
    await fetch(service.url, { method: 'POST', body: '{"ssn":123456789}' })
    await Promise.all([bearing(inHeader), fetch(`${service.url}/csv`)])
    Object.assign(state, { password: 'hunter2', user: { accessToken: 'at-secret' } })
  }
  const model = await startModel(({ results }) => (results.length ? 'Done.' : { calls: [['log_in', {}]] }))
  const snapshot = snapshotted({ http: { record: [service.host] }, redact: [/\b\d{9}\b/] })
  await snapshot.record({
    model: model.options,
    setup: () => ({}),
    tools: [tool({ name: 'log_in', sideEffects: true, run })],
    scorers: [{ name: 'asks', score: () => bearing(inBody).then(() => 100) }],
  })
  const text = readFileSync(snapshot.file, 'utf8')
  expect(text).not.toMatch(new RegExp(`${inHeader}|${inBody}|123456789|hunter2|at-secret`))
  expect(text).toContain(Buffer.from('José,[REDACTED', 'latin1').toString('base64').slice(0, -4))
})

test.for([{ order: 5 }, { status: 'x' }, { headers: { 'a b': 'c' } }, { encoding: 'frames' }])(
  'a damaged exchange is named, though the agent would swallow it: %j',
  async (damage) => {
    const ask = askerOf(await startServer(() => chatReply('Hi')))
    const snapshot = snapshotted()
    const agent = () => ask('Go').catch(() => 'Sorry.')
    await snapshot.record({ agent })
    writeFileSync(
      snapshot.file,
      readFileSync(snapshot.file, 'utf8').replace('"keep"', `${JSON.stringify(damage).slice(1, -1)},"keep"`),
    )
    await expect(snapshot.replay({ agent })).rejects.toThrow(/run\.jsonl:\d is corrupt/)
  },
)

describe('calls that the agent does not wait for', () => {
  test('are recorded if they began before it answered', async () => {
    const ask = askerOf(
      await startServer(({ body }) =>
        body.messages[0].content === 'Go' ? chatReply('Hi') : sleep(80, chatReply('A title')),
      ),
    )
    const agent = async () => {
      const answer = await ask('Go')
      void ask('Name this chat')
      return answer
    }
    const snapshot = snapshotted()
    const { trace } = await snapshot.record({ agent })
    expect([trace.output, trace.usage.calls]).toEqual(['Hi', 2])
    expect((await snapshot.replay({ agent })).trace).toEqual(trace)
  })

  test('are refused, with the cause, if they begin later', async () => {
    const server = await startServer(() => chatReply('Hi'))
    let late = Promise.resolve()
    const agent = () => {
      late = sleep(300).then(() => askerOf(server)('Name this chat'))
      return askerOf(server)('Go')
    }
    await snapshotted().record({ agent })
    await expect(late).rejects.toThrow(/began after its agent had answered.*Await background work/)
    expect(server.requests).toHaveLength(1)
  })
})

test('a queue that tests share is named as the cause, in both tests', async () => {
  const ask = askerOf(await startServer(() => sleep(20, chatReply('Hi'))))
  const waiting = []
  const next = () => waiting[0]?.().finally(() => waiting.shift() && next())
  const agent = ({ input }) =>
    new Promise((resolve, reject) => {
      if (waiting.push(() => ask(input).then(resolve, reject)) === 1) next()
    })
  const results = await Promise.allSettled(['One', 'Two'].map((input) => captureTrace({ input, agent })))
  expect(results.map(({ reason }) => reason?.message)).toEqual(
    Array(2).fill(expect.stringMatching(/call for "Two" was made in the run of "One".*AsyncResource\.bind/)),
  )
})

test("so is a library's queue of embeddings, and the remedy that is named works", async () => {
  const server = await startServer(({ path }) =>
    sleep(20, path.includes('embed') ? ROUTES.embeddings[2] : chatReply('Hi')),
  )
  const runAll = (maxConcurrency) => {
    const embeddings = new OpenAIEmbeddings({
      apiKey: 'none',
      encodingFormat: 'float',
      configuration: { baseURL: server.url },
      maxConcurrency,
    })
    const agent = ({ input }) => embeddings.embedQuery(input).then(() => askerOf(server)(input))
    return Promise.all(['One', 'Two', 'Three', 'Four'].map((input) => captureTrace({ input, agent })))
  }
  await expect(runAll(2)).rejects.toThrow('maxConcurrency: Infinity')
  expect((await runAll(Infinity)).map(({ usage }) => usage.calls)).toEqual([2, 2, 2, 2])
})

test('a spy that only watches fetch sees the calls that are replayed', async () => {
  const ask = askerOf(await startServer(() => chatReply('Hi')))
  const agent = () => ask('Go')
  const snapshot = snapshotted()
  await snapshot.record({ agent })
  using spy = vi.spyOn(globalThis, 'fetch')
  await snapshot.replay({ agent })
  expect(spy).toHaveBeenCalledOnce()
})

test('a request that was too long, and that the agent shortened, is recorded', async () => {
  const ask = askerOf(
    await startServer(({ count }, response) =>
      count === 1 ? response.writeHead(400).end('Too long') : chatReply('Hi'),
    ),
  )
  const agent = () => ask('Go on and on').catch(() => ask('Go'))
  const snapshot = snapshotted()
  for (const run of [snapshot.record, snapshot.replay]) expect((await run({ agent })).trace.output).toBe('Hi')
})

test('an empty reply after a call ends the loop and an own agent alike', async () => {
  const model = await startModel(({ results }) => (results.length ? {} : { calls: [['save', {}]] }))
  async function agent({ input }) {
    const send = (...more) =>
      fetch(`${model.url}/v1/messages`, {
        method: 'POST',
        body: JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content: input }, ...more] }),
      }).then((response) => response.json())
    const { content } = await send()
    await send(
      { role: 'assistant', content },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: content[0].id, content: 'ok' }] },
    )
  }
  for (const options of [
    { agent },
    { model: model.options, tools: [tool({ name: 'save', run: () => 'ok' })] },
  ])
    expect((await captureTrace({ input: 'Go', ...options })).status).toBe('completed')
})

test("a capture's signal stops that capture, before it spends, and no other", async () => {
  const model = await startModel(() => ({ text: 'Hello.', delay: 100 }))
  const project = createProject({
    'a.eval.ts': `${HEAD}test('before', () => expect(captureTrace({ input: 'Never', signal: AbortSignal.abort() })).rejects.toThrow('aborted'))
      test('after', async () => {
        const controller = new AbortController()
        await captureTrace({ input: 'One', signal: controller.signal })
        const second = captureTrace({ input: 'Two' })
        controller.abort()
        await second
      })`,
  })
  expect((await project.run([], model.env)).output).toMatch(/Tests +2 passed/)
  expect(model.requests.map(({ input }) => input)).toEqual(['One', 'Two'])
})

test.for([
  [{ record: 'api.example' }, '"record" must be an array'],
  [{ recrod: [] }, 'Did you mean "record"?'],
])('a wrong http option is refused: %j', async ([http, text]) => {
  await expect(captureTrace({ input: 'Go', agent() {}, http })).rejects.toThrow(text)
})
