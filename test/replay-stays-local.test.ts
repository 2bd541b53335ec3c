import dns from 'node:dns'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import { connect, createServer } from 'node:net'
import OpenAI, { toFile } from 'openai'
import { request } from 'undici'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { WebSocket } from 'ws'
import { tool } from '../src/agent/tool.ts'
import { vertex } from '../src/providers/vertex/index.ts'
import { startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { createProject } from './helpers/project.ts'

const callOnce = ({ results }) => (results.length ? 'Done.' : { calls: [['work', {}]] })
const flat = ({ output }) => output.replace(/\s+/g, ' ')

async function withTool(run, more) {
  return { model: (await startModel(callOnce)).options, tools: [tool({ name: 'work', run, ...more })] }
}

/** Has every name lead to loopback, so that a test's server can play another machine. */
const TO_LOOPBACK = (_name, options, done = options) =>
  options?.all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4)

async function startElsewhere(name) {
  vi.spyOn(dns, 'lookup').mockImplementation(TO_LOOPBACK)
  const server = await startServer(() => ({ ok: true }))
  return { ...server, url: server.url.replace('127.0.0.1', name) }
}

describe('a request to another machine', () => {
  const CLIENTS = {
    fetch: (url) => fetch(url, { method: 'POST' }).then((response) => response.text()),
    'node:http': (url) =>
      new Promise((resolve) =>
        http.request(url, { method: 'POST' }, (response) => resolve(response.resume().statusCode)).end(),
      ),
    undici: (url) => request(url, { method: 'POST' }).then(({ body }) => body.text()),
  }

  test.for(Object.keys(CLIENTS))('through %s is refused on replay, unless it is allowed', async (client) => {
    const api = await startElsewhere('api.example')
    const options = await withTool(() => CLIENTS[client](`${api.url}/refunds`).catch(() => 'swallowed'))
    const snapshot = snapshotted()
    await snapshot.record(options)
    await expect(snapshot.replay(options)).rejects.toThrow(
      /POST .*\/refunds was refused.*http: \{ record: \['api.example'\] \}/,
    )
    expect(api.requests).toHaveLength(1)
    for (const http of [{ allow: [`${api.url}/refunds`] }, { strict: false }])
      expect((await snapshot.replay({ ...options, http })).source).toBe('replayed')
    expect(api.requests).toHaveLength(3)
  })

  test("to a provider's sign-in is refused only where nothing may be recorded", async () => {
    const login = await startElsewhere('login.example')
    expect(vertex.signIn.test('https://oauth2.googleapis.com/token')).toBe(true)
    expect(vertex.signIn.test('https://storage.googleapis.com/token')).toBe(false)
    vi.spyOn(vertex, 'signIn', 'get').mockReturnValue(/login\.example/)
    const options = await withTool(() => CLIENTS.fetch(`${login.url}/token`))
    const snapshot = snapshotted()
    await snapshot.record(options)
    for (const run of [snapshot.check, snapshot.run, snapshot.update])
      expect((await run(options)).source).toBe('replayed')
    await expect(snapshot.replay(options)).rejects.toThrow('was refused')
  })

  test('so is one that a server on this machine redirects there', async () => {
    const api = await startElsewhere('far.example')
    const near = await startServer((_, response) => response.writeHead(307, { location: api.url }).end())
    const options = await withTool(() => CLIENTS.fetch(near.url))
    const snapshot = snapshotted()
    await snapshot.record(options)
    await expect(snapshot.replay(options)).rejects.toThrow(/far.example.* was refused/)
    expect(api.requests).toHaveLength(1)
  })

  test("so is a database's connection, but not one to this machine", async () => {
    vi.spyOn(dns, 'lookup').mockImplementation(TO_LOOPBACK)
    let connections = 0
    const server = createServer((socket) => socket.end(String(Boolean(++connections))))
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close())
    const querying = (host) =>
      withTool(async () => String(await connect(server.address().port, host).toArray()))
    const snapshot = snapshotted()
    await snapshot.record(await querying('db.example'))
    await expect(snapshot.replay(await querying('db.example'))).rejects.toThrow(
      /connection to db.example:\d+ was refused.*allow: \['db.example'\]/,
    )
    expect(connections).toBe(1)
    await snapshot.replay({ ...(await querying('db.example')), http: { allow: ['db.example'] } })
    await snapshot.replay(await querying('localhost'))
    expect(connections).toBe(3)
  })

  test('is named while it is recorded, with the line to add, and is not sent by mutate', async () => {
    const [model, api] = [await startModel(callOnce), await startServer(() => ({ ok: true }))]
    const project = createProject({
      'a.eval.ts': `import dns from 'node:dns'
        import { defineEval, tool } from 'tracegate'
        dns.lookup = ${TO_LOOPBACK}
        const post = (host) => () => fetch('${api.url}'.replace('127.0.0.1', host), { method: 'POST' }).then(() => 'ok')
        defineEval('plain', { tools: [tool({ name: 'work', run: post('plain.example') })], tasks: ['Go'], threshold: 1 })
        const annotations = { destructiveHint: true }
        defineEval('marked', { tools: [tool({ name: 'work', annotations, run: post('marked.example') })], tasks: ['Go'], threshold: 1 })`,
    })
    expect(flat(await project.run([], model.env))).toMatch(
      /CI will refuse 1 request to plain.example:\d+\. To replay a host, add http: \{ record: \['plain.example'\] \}/,
    )
    expect((await project.run([], { CI: 'true' })).output).toMatch(/FAIL.*plain[\s\S]*1 failed \| 1 passed/)
    await project.cli(['mutate'])
    expect(api.requests).toHaveLength(2)
  })

  test("that a test's stub answers is not refused, whatever its path", async () => {
    const options = await withTool(async () =>
      (await fetch('https://mail.example/v1/messages', { method: 'POST', body: '{}' })).text(),
    )
    const snapshot = snapshotted()
    await snapshot.record({ model: options.model, setup: () => 0 })
    const real = fetch
    vi.spyOn(globalThis, 'fetch').mockImplementation((url, init) =>
      String(url).includes('mail.example') ? Promise.resolve(new Response('stubbed')) : real(url, init),
    )
    await snapshot.record(options)
    expect((await snapshot.replay(options)).trace.toolCalls[0].output).toBe('stubbed')
  })
})

describe('a tool that is marked as writing', () => {
  test.for([{ destructiveHint: true }, { destructiveHint: false }, { readOnlyHint: false }])(
    'is not run on replay, and its changes to the state come back: %j',
    async (annotations) => {
      const run = vi.fn((_, { state }) => state.push('sent'))
      const options = { ...(await withTool(run, { annotations })), setup: () => [] }
      const snapshot = snapshotted()
      await snapshot.record(options)
      expect((await snapshot.replay(options)).state).toEqual(['sent'])
      expect(run).toHaveBeenCalledOnce()
    },
  )

  test('runs with sideEffects: false, or where the snapshot lacks its changes to the state', async () => {
    const run = vi.fn((_, { state }) => state.push('sent'))
    const marked = async (more) => ({ ...(await withTool(run, more)), setup: () => [] })
    const annotations = { destructiveHint: true }
    const snapshot = snapshotted()
    await snapshot.record(await marked({}))
    for (const more of [{ annotations }, { annotations, sideEffects: false }])
      expect((await snapshot.replay(await marked(more))).state).toEqual(['sent'])
    expect(run).toHaveBeenCalledTimes(3)
  })
})

describe('paid calls that are no chat', () => {
  const file = () => toFile(Buffer.from([0xff, 0xfe, 1]), 'a.bin')
  const CALLS = {
    speech: async (client) =>
      [
        ...(await (await client.audio.speech.create({ model: 'tts', voice: 'ash', input: 'Hi' })).bytes()),
      ].join(),
    transcription: async (client) => client.audio.transcriptions.create({ model: 'stt', file: await file() }),
    'image edit': async (client) => client.images.edit({ image: await file(), prompt: 'A hat' }),
    video: (client) => client.videos.create({ prompt: 'A cat' }),
    async batch(client) {
      const { id } = await client.files.create({ file: await file(), purpose: 'batch' })
      await client.batches.create({ input_file_id: id, endpoint: '/v1/responses', completion_window: '24h' })
      return client.batches.retrieve(id)
    },
  }
  const startVendor = () =>
    startServer(({ path }, response) =>
      path.endsWith('/speech') ? response.writeHead(200).end(Buffer.from([0xff, 0xfb, 0])) : { id: 'x1' },
    )
  const clientOf = (url) => new OpenAI({ apiKey: 'none', baseURL: `${url}/v1`, maxRetries: 0 })

  test.for(Object.keys(CALLS))(
    '%s is replayed, at any endpoint, and counts against the budget',
    async (name) => {
      const vendor = await startVendor()
      const snapshot = snapshotted()
      const { trace } = await snapshot.record(await withTool(() => CALLS[name](clientOf(vendor.url))))
      expect(trace.toolCalls[0].isError).toBe(false)
      expect(trace.usage.calls).toBe(3)
      vendor.requests.length = 0
      const replay = await snapshot.replay(await withTool(() => CALLS[name](clientOf(`${vendor.url}/other`))))
      expect([replay.trace.toolCalls, vendor.requests]).toEqual([trace.toolCalls, []])

      const many = await withTool(async () => {
        for (let count = 0; count < 20; count++) await CALLS[name](clientOf(vendor.url))
      })
      await expect(snapshotted({ budget: { calls: 3 } }).record(many)).rejects.toMatchObject({
        code: 'budget',
      })
      expect(
        vendor.requests.filter(({ method, path }) => method === 'POST' && path !== '/v1/files'),
      ).toHaveLength(2)
    },
  )

  test('are refused under a budget in dollars, and an outage of one is not kept', async () => {
    const vendor = await startServer((_, response) => response.writeHead(503).end('Down'))
    const options = await withTool(() => CALLS.speech(clientOf(vendor.url)))
    const priced = snapshotted({ budget: { usd: 1 }, prices: { scripted: { input: 1, output: 1 } } })
    await expect(priced.record(options)).rejects.toThrow('budget.usd cannot be enforced')
    expect(vendor.requests).toEqual([])
    await expect(snapshotted().record(options)).rejects.toThrow('/audio/speech answered 503')
  })

  test("a shop's own /batches is not one", async () => {
    const shop = await startServer(() => ({ ok: true }))
    const options = await withTool(() => fetch(`${shop.url}/v1/batches`, { method: 'POST' }).then(() => 'ok'))
    expect((await snapshotted().record(options)).trace.usage.calls).toBe(2)
  })
})

describe('a WebSocket', async () => {
  const CLIENTS = { ws: WebSocket, "Node's own": globalThis.WebSocket ?? (await import('undici')).WebSocket }

  async function opening(client, path) {
    const seen = []
    const server = http.createServer().on('upgrade', ({ url }, socket) => seen.push(url) && socket.destroy())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const run = vi.fn(
      () =>
        new Promise((resolve) => {
          new CLIENTS[client](`ws://127.0.0.1:${server.address().port}${path}`).onerror = () =>
            resolve('closed')
        }),
    )
    // A refusal ends the run at once, so wait for what became of the socket.
    const opened = () => Promise.all(run.mock.results.map(({ value }) => value)).then(() => seen)
    return { opened, options: await withTool(run) }
  }

  test.for(Object.keys(CLIENTS))('to a model fails the recording before it is opened: %s', async (client) => {
    const { opened, options } = await opening(client, '/v1/responses')
    await expect(snapshotted().record(options)).rejects.toThrow(/goes through a WebSocket.*use HTTP in evals/)
    expect(await opened()).toEqual([])
  })

  test.for(Object.keys(CLIENTS))(
    'that is refused is not opened, and the advice can work: %s',
    async (client) => {
      const { opened, options } = await opening(client, '/prices')
      const snapshot = snapshotted({ http: { strict: true } })
      await snapshot.record(options)
      const { message } = await snapshot.replay(options).catch((error) => error)
      expect(message).toMatch(/was refused.*allow/)
      expect(message).not.toMatch(/http.record|record:/)
      expect(await opened()).toHaveLength(1)
    },
  )
})

describe('an outage of a recorded host', () => {
  const FAILURES = {
    'answered 503': (_, response) => response.writeHead(503).end('Down'),
    'answered 401': (_, response) => response.writeHead(401).end('Expired'),
    'did not answer in time': () => new Promise(() => {}),
    'could not be reached': (_, response) => response.destroy(),
  }
  async function open() {
    const api = await startServer(() => 'sunny')
    const options = await withTool(
      (_, { signal }) => fetch(api.url, { signal }).then((response) => response.text()),
      { timeout: 1000 },
    )
    return { api, options, snapshot: snapshotted({ http: { record: [api.host] } }) }
  }

  test.for(Object.keys(FAILURES))('leaves the old snapshot: it %s', async (what) => {
    const { api, options, snapshot } = await open()
    await snapshot.record(options)
    const before = readFileSync(snapshot.file, 'utf8')
    api.answer = FAILURES[what]
    for (const run of [snapshot.update, snapshot.record])
      await expect(run({ ...options, prompt: 'Edited.' })).rejects.toThrow(`127.0.0.1 ${what}`)
    expect(readFileSync(snapshot.file, 'utf8')).toBe(before)
  })

  test('is kept in a first recording, which -u replaces only if the task fails', async () => {
    const { api, options, snapshot } = await open()
    api.answer = FAILURES['answered 503']
    await snapshot.record(options)
    api.answer = () => 'sunny'
    const wanting = (text) => ({
      ...options,
      checks: { assert: (trace) => trace.toolCalls[0].output.includes(text) },
    })
    expect(await snapshot.update(wanting('Down'))).toMatchObject({ source: 'replayed', failure: undefined })
    expect(await snapshot.update(wanting('sunny'))).toMatchObject({ source: 'recorded', failure: undefined })
  })
})
