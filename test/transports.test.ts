import { execFile, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import http2 from 'node:http2'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { gzipSync } from 'node:zlib'
import axios from 'axios'
import { describe, expect, onTestFinished, test } from 'vitest'
import { askerOf, chatReply, chatRequest, startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { REPO } from './helpers/project.ts'

const run = promisify(execFile)

describe('a recorded request', () => {
  const BYTES = Buffer.from([0xff, 0, 0x89, 0xfe])
  const ANSWERS = {
    '/json': (response) =>
      response.setHeader('content-type', 'application/json').setHeader('x-total', '7').end('{"a":1}'),
    '/pretty': (response) => response.end('{\n  "id": 7300000000000000123\n}'),
    '/bytes': (response) => response.end(BYTES),
    '/empty': (response) => response.writeHead(204).end(),
    '/missing': (response) => response.writeHead(404).end('No such city: 北京'),
    '/moved': (response) => response.writeHead(302, { location: '/json' }).end(),
    '/zipped': (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync('small')),
    '/cookies': (response) => response.setHeader('set-cookie', ['a=', 'b=']).writeHead(418, 'Odd').end(),
    '/reset': (response) => response.destroy(),
  }
  const CLIENTS = {
    async fetch(url, data) {
      const response = await fetch(url, data && { method: 'POST', body: data })
      const { status, statusText, url: at, redirected, headers } = response
      return [
        status,
        statusText,
        at,
        redirected,
        headers.getSetCookie(),
        headers.get('x-total'),
        Buffer.from(await response.arrayBuffer()),
      ]
    },
    async axios(url, data) {
      const method = data ? 'POST' : 'GET'
      const response = await axios({
        url,
        method,
        data,
        responseType: 'arraybuffer',
        validateStatus: null,
        proxy: false,
        timeout: 9000,
      })
      return [
        response.status,
        response.statusText,
        response.headers['set-cookie'],
        response.headers['x-total'] ?? null,
        Buffer.from(response.data),
      ]
    },
  }
  async function agentUsing(work) {
    const ask = askerOf(await startServer(() => chatReply('Hi')))
    return {
      setup: () => [],
      async agent({ state }) {
        state.push(await work())
        return ask('Go')
      },
    }
  }

  test.for(Object.keys(CLIENTS))('gives %s on replay what it got', async (name) => {
    const service = await startServer((request, response) => ANSWERS[request.path](response))
    const getAll = () =>
      Promise.all(
        Object.keys(ANSWERS).map((path) =>
          CLIENTS[name](service.url + path).catch(({ name, message, code, cause }) => [
            name,
            message,
            code,
            cause?.name,
            cause?.code,
          ]),
        ),
      )
    const direct = await getAll()
    const options = await agentUsing(getAll)
    const snapshot = snapshotted({ http: { record: [service.host], strict: true } })
    expect((await snapshot.record(options)).state).toEqual([direct])
    service.requests.length = 0
    expect((await snapshot.replay(options)).state).toEqual([direct])
    expect(service.requests).toEqual([])
  })

  test('may replace the body of a Request that was already read', async () => {
    const service = await startServer(({ bytes }) => bytes.toString())
    const options = await agentUsing(async () => {
      const request = new Request(service.url, { method: 'POST', body: 'old' })
      return (await fetch(request, { body: `${await request.text()} and new` })).json()
    })
    const snapshot = snapshotted({ http: { record: [service.host] } })
    expect((await snapshot.record(options)).state).toEqual(['old and new'])
    expect((await snapshot.replay(options)).state).toEqual(['old and new'])
  })

  test('is the same on another port of this machine', async () => {
    const [first, second] = [await startServer(() => 1), await startServer(() => 2)]
    const snapshot = snapshotted({ http: { record: ['127.0.0.1'] } })
    const { state } = await snapshot.record(await agentUsing(() => CLIENTS.axios(first.url)))
    expect((await snapshot.replay(await agentUsing(() => CLIENTS.axios(second.url)))).state).toEqual(state)
  })

  test.for(Object.keys(CLIENTS))('is matched by its body, whatever boundary %s makes up', async (name) => {
    const service = await startServer(({ bytes }) => bytes.length)
    const posting = (note) =>
      agentUsing(() => {
        const form = new FormData()
        form.set('note', note)
        return Promise.all(
          [form, new URLSearchParams({ note }), BYTES].map((data) => CLIENTS[name](service.url, data)),
        )
      })
    const snapshot = snapshotted({ http: { record: [service.url] } })
    const { state } = await snapshot.record(await posting('a'))
    expect((await snapshot.replay(await posting('a'))).state).toEqual(state)
    await expect(snapshot.replay(await posting('b'))).rejects.toThrow('a recorded HTTP request changed')
    expect(service.requests).toHaveLength(3)
  })
})

test.for([
  ['JSON sent as a form', '/a', JSON.stringify({ password: 'SEKRET' }), 'application/x-www-form-urlencoded'],
  ['a form sent as text', '/a', 'grant_type=x&client_secret=SEKRET', 'text/plain'],
  [
    'JSON within a form',
    '/a',
    new URLSearchParams({ payload: '{"api_key":"SEKRET"}' }),
    'application/x-www-form-urlencoded',
  ],
  [
    'a login within JSON',
    '/a',
    JSON.stringify({ auth: { pass: 'SEKRET' }, credentials: { key: 'SEKRET' } }),
    'application/json',
  ],
])('no credential is stored from %s', async ([, path, body, type]) => {
  const service = await startServer(() => chatReply('Hi'))
  const agent = () =>
    fetch(service.url + path, { method: 'POST', body, headers: { 'content-type': type } }).then(() =>
      askerOf(service)('Go'),
    )
  const snapshot = snapshotted({ http: { record: [service.host] } })
  await snapshot.record({ agent })
  expect(readFileSync(snapshot.file, 'utf8')).not.toContain('SEKRET')
})

test.for([
  [
    ['/cards/auth', '{"amount":10}'],
    ['/cards/auth', '{"amount":9999}'],
  ],
  [['/price?token=ETH'], ['/price?token=BTC']],
  [['/issue?key=OPS-12'], ['/issue?key=undefined']],
  [
    ['/a', '{"id":7300000000000000123}'],
    ['/a', '{"id":7300000000000000124}'],
  ],
])('what only looks like a credential is compared: %j', async ([before, after]) => {
  const service = await startServer(() => chatReply('Hi'))
  const sending = ([path, body]) => ({
    agent: () => fetch(service.url + path, { method: 'POST', body }).then(() => askerOf(service)('Go')),
  })
  const snapshot = snapshotted({ http: { record: [service.host] } })
  await snapshot.record(sending(before))
  await expect(snapshot.replay(sending(after))).rejects.toThrow('a recorded HTTP request changed')
})

describe('node:http', () => {
  test('a model call keeps its own agent and headers, and a streamed one replays', async () => {
    const model = await startModel(() => 'Hello there.')
    const pool = new http.Agent({ keepAlive: true })
    onTestFinished(() => pool.destroy())
    const { port } = new URL(model.url)
    const agent = () =>
      new Promise((resolve, reject) => {
        const options = {
          host: '127.0.0.1',
          port,
          path: '/chat/completions',
          method: 'post',
          agent: pool,
          auth: 'me:pw',
        }
        const request = http.request(options, resolve).on('error', reject)
        request.setHeader('x-team', 'a').write(chatRequest('Go', { stream: true }))
        request.end()
      }).then(text)
    const snapshot = snapshotted()
    const { trace } = await snapshot.record({ agent })
    expect(model.requests[0].headers).toMatchObject({
      host: `127.0.0.1:${port}`,
      'x-team': 'a',
      authorization: 'Basic bWU6cHc=',
    })
    expect(Object.keys(pool.freeSockets)).toHaveLength(1)
    expect(trace.steps[0].text).toBe('Hello there.')
    expect((await snapshot.replay({ agent })).trace).toEqual(trace)
    expect(model.requests).toHaveLength(1)
  })

  test('`strict` refuses a request before it leaves', async () => {
    const service = await startServer(() => chatReply('Hi'))
    const agent = async () => {
      await new Promise((resolve) => http.get(`${service.url}/other`, resolve)).then(text)
      return askerOf(service)('Go')
    }
    const snapshot = snapshotted({ http: { strict: true } })
    await snapshot.record({ agent })
    await expect(snapshot.replay({ agent })).rejects.toThrow('/other was refused')
    expect(service.requests).toHaveLength(2)
  })
})

test('a model call over HTTP/2 fails the run before it is sent, with the line that mends it', async () => {
  let streams = 0
  const server = http2.createServer().on('stream', () => streams++)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  const agent = async () => {
    const session = http2.connect(`http://127.0.0.1:${server.address().port}`)
    session.request({ ':method': 'POST', ':path': '/model/amazon.nova-pro-v1:0/converse' }).end('{}')
  }
  await expect(snapshotted().record({ agent: () => agent().catch(() => 'Sorry.') })).rejects.toThrow(
    /goes through HTTP\/2.*requestHandler: new NodeHttpHandler\(\)/,
  )
  expect(streams).toBe(0)
})

describe('proxy()', () => {
  const NODE_CHILD = `import Anthropic from '@anthropic-ai/sdk'
    const stream = new Anthropic().messages.stream({ model: 'scripted', max_tokens: 9, messages: [{ role: 'user', content: process.argv[1] }] })
    console.log(await stream.finalText())`
  const PYTHON_CHILD = `import json, os, sys, urllib.request as web
body = json.dumps({'model': 'scripted', 'messages': [{'role': 'user', 'content': sys.argv[1]}]}).encode()
request = web.Request(os.environ['ANTHROPIC_BASE_URL'] + '/v1/messages', body, {'x-api-key': os.environ['ANTHROPIC_API_KEY']})
print(json.load(web.urlopen(request))['content'][-1]['text'])`
  const hasPython = !spawnSync('python3', ['--version']).error

  test.for([
    ['Node', process.execPath, ['--input-type=module', '-e', NODE_CHILD]],
    ['Python', 'python3', ['-c', PYTHON_CHILD]],
  ])('records and replays an agent in a %s process', async ([name, command, args], { skip }) => {
    skip(name === 'Python' && !hasPython)
    const model = await startModel(({ input }) => ({ thinking: 'Greet.', text: `Hello, ${input}.` }))
    const withKey =
      (key) =>
      async ({ input, proxy }) => {
        const env = {
          PATH: process.env.PATH,
          HOME: process.env.HOME,
          ANTHROPIC_API_KEY: key,
          ANTHROPIC_BASE_URL: await proxy(model.url),
        }
        return (await run(command, [...args, input], { env, cwd: REPO })).stdout.trim()
      }
    const snapshot = snapshotted()
    const { trace } = await snapshot.record({ input: 'Ann', agent: withKey('sk-child-0123456789') })
    expect(trace).toMatchObject({ output: 'Hello, Ann.', thinking: [{ text: 'Greet.' }] })
    expect(JSON.stringify(model.requests[0].headers)).toContain('sk-child')
    expect(readFileSync(snapshot.file, 'utf8')).not.toContain('sk-child')

    expect((await snapshot.replay({ input: 'Ann', agent: withKey('none') })).trace).toEqual(trace)
    await expect(snapshot.replay({ input: 'Bo', agent: withKey('none') })).rejects.toThrow('the task changed')
    expect(model.requests).toHaveLength(1)
  })

  test('leads to one upstream, from loopback, until the run ends', async () => {
    const [upstream, other] = [await startServer(() => chatReply('Hi')), await startServer(() => 'other')]
    let base = ''
    const statuses = []
    async function agent({ proxy }) {
      base = await proxy(`${upstream.url}/v1/`)
      for (const path of [`${other.url}/a`, '/../admin', '/%2e%2e/admin', `//${other.host}/a`]) {
        const response = await new Promise((resolve) =>
          http.get(base, { path, headers: { host: other.host } }, resolve),
        )
        statuses.push(response.resume().statusCode)
      }
      return askerOf({ url: base })('Go')
    }
    const { trace } = await snapshotted().record({ agent })
    expect([new URL(base).hostname, statuses, trace.usage.calls]).toEqual([
      '127.0.0.1',
      [400, 400, 400, 200],
      1,
    ])
    expect(upstream.requests.map(({ path }) => path)).toEqual([
      `/v1//${other.host}/a`,
      '/v1/chat/completions',
    ])
    expect(other.requests).toEqual([])
    await expect(fetch(base)).rejects.toThrow('fetch failed')
    await expect(snapshotted().record({ agent: ({ proxy }) => proxy('api.example') })).rejects.toThrow(
      'takes the base URL',
    )
  })
})
