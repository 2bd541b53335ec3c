import dns from 'node:dns'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { captureTrace, improvePrompt } from '../src/public/core.ts'
import { chatRequest } from './helpers/http-server.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'
import { json } from './helpers/scripted-replies.ts'

const SECRET = 'gw-7Hq2Lm9Xv4Rt8Zp1'
const TOKEN = 'tok-4Fk8Wd2Ns6Yb3Qe7'
const script = (request) => (isJudge(request) ? verdict(100) : '<prompt>Paris</prompt>')

test("the loop, the judge and the rewriter call through Anthropic's SDK, which retries nothing unbudgeted", async () => {
  const model = await startModel(script)
  await captureTrace({ input: 'Go', model: model.options, judge: true })
  await improvePrompt({ prompt: 'Be.', feedback: 'Rude.', model: model.options })
  expect(model.requests.map(({ headers }) => headers['user-agent'].split('/')[0])).toEqual(
    Array(3).fill('Anthropic'),
  )
  const down = await startModel(() => httpError(500, 'Down'))
  const options = { input: 'Go', model: { ...down.options, maxRetries: 5 }, budget: { calls: 2 } }
  await expect(captureTrace(options)).rejects.toThrow('2 model calls is spent')
  expect(down.requests).toHaveLength(2)
})

test('headers come from .env and from the model, reach no file, and a replay loads no client', async () => {
  const model = await startModel(({ headers }) => `Sent ${headers['x-gateway-key']}`)
  const project = createProject({
    '.env': `ANTHROPIC_CUSTOM_HEADERS="anthropic-workspace-id: wrkspc_1\\nX-Team: env\\nX-Gateway-Key: ${SECRET}"`,
    'vitest.config.ts': config(
      `{ model: { id: 'scripted', headers: { 'x-team': 'own', unset: undefined } } }`,
    ),
    'a.eval.ts': `import { defineEval } from 'tracegate'\ndefineEval('a', { tasks: ['Go'], threshold: 1 })`,
    'hooks.js': `export const resolve = (id, context, next) =>
      next(/^(?:@anthropic-ai|undici)/.test(id) ? 'loaded on replay: ' + id : id, context)`,
    'no-clients.js': `import { register } from 'node:module'\nregister('./hooks.js', import.meta.url)`,
  })
  const { code, output } = await project.run([], model.env)
  expect(code, output).toBe(0)
  const [{ headers }] = model.requests
  expect(headers).toMatchObject({ 'anthropic-workspace-id': 'wrkspc_1', 'x-team': 'own' })
  expect(headers).not.toHaveProperty('unset')
  expect(JSON.stringify(project.snapshots())).toContain('Sent [REDACTED')

  project.edit('vitest.config.ts', 'own', 'changed')
  const replay = await project.run([], { CI: 'true', NODE_OPTIONS: '--import ./no-clients.js' })
  expect(replay.code, replay.output).toBe(0)
})

test.for(['anthropic', 'openai'])("on %s, an error does not quote a header's secret", async (api) => {
  const { options } = await startModel(({ headers }) => httpError(401, `Bad ${headers['helicone-auth']}`))
  const failure = (headers) =>
    captureTrace({ input: 'Go', model: { ...options, api, headers } }).catch(({ message }) => message)
  expect(await failure({ 'Helicone-Auth': `Bearer ${SECRET}` })).toContain('Bad Bearer [REDACTED')
  for (const headers of [`X-Odd: ${SECRET}`, { 'X-Odd': `${SECRET}\nmore` }, { [`X-Odd: ${SECRET}`]: 'a' }]) {
    expect(await failure(headers)).toMatch(/"headers"/)
    expect(await failure(headers)).not.toContain(SECRET)
  }
})

test.for(['/v1', '/v1/', '/v1/messages', '/'])('a base URL may end in %s', async (end) => {
  const { url, requests } = await startModel(script)
  await captureTrace({ input: 'Go', model: { id: 'a', baseURL: `${url}/gateway${end}?team=1` } })
  expect(requests[0].path).toBe('/gateway/v1/messages?team=1')
})

test("the user's anthropic-beta is kept beside ours", async () => {
  const { url, requests } = await startModel(script)
  vi.stubEnv('ANTHROPIC_BASE_URL', url)
  vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'Anthropic-Beta: mine')
  await captureTrace({ input: 'Go', model: 'claude-haiku-4-5', tools: [{ name: 'a', run() {} }] })
  expect(requests[0].headers['anthropic-beta']).toBe('mine,interleaved-thinking-2025-05-14')
})

test('a proxy in the environment carries our calls and those of proxy(), except to this machine', async () => {
  const model = await startModel(script)
  const targets = []
  const proxy = createServer().on('connect', ({ url }, socket) => {
    targets.push(url)
    if (url.endsWith(':443')) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    socket.pipe(connect(new URL(model.url).port, '127.0.0.1')).pipe(socket)
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void proxy.close())
  // Nothing can leave this machine, even if the proxy is ignored.
  const { lookup } = dns
  vi.spyOn(dns, 'lookup').mockImplementation((host, ...args) =>
    host === '127.0.0.1' ? lookup(host, ...args) : args.at(-1)(new Error('Not through the proxy')),
  )
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy', 'NO_PROXY']) vi.stubEnv(name, undefined)
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY'])
    vi.stubEnv(name, `http://127.0.0.1:${proxy.address().port}`)
  const at = (baseURL, api) =>
    captureTrace({ input: 'Go', model: { id: 'a', api, baseURL, apiKey: 'key', maxRetries: 0 } })

  await at('http://a.invalid')
  await at('http://b.invalid', 'openai')
  await at(model.url)
  await expect(at('https://c.invalid')).rejects.toThrow('could not be reached')
  const init = { method: 'POST', body: chatRequest('Go') }
  const agent = async ({ proxy }) =>
    (await fetch(`${await proxy('http://d.invalid')}/chat/completions`, init)).text()
  await captureTrace({ input: 'Go', agent })
  expect(targets).toEqual(['a.invalid:80', 'b.invalid:80', 'c.invalid:443', 'd.invalid:80'])

  vi.stubEnv('HTTPS_PROXY', 'not a URL')
  await expect(at('https://e.invalid')).rejects.toThrow('HTTPS_PROXY')
})

const OWN_AGENT = `
  import Anthropic from '@anthropic-ai/sdk'
  import { defineEval } from 'tracegate'
  const client = new Anthropic()
  const agent = async ({ input }) =>
    void (await client.messages.create({ model: 'a', max_tokens: 9, messages: [{ role: 'user', content: input }] }))
  defineEval('own', { agent, tasks: ['Go'], threshold: 1 })`
const FEDERATION = {
  ANTHROPIC_FEDERATION_RULE_ID: 'fdrl_1',
  ANTHROPIC_ORGANIZATION_ID: 'org_1',
  ANTHROPIC_IDENTITY_TOKEN: 'identity',
}
const PROFILE = JSON.stringify({
  organization_id: 'org_1',
  authentication: { type: 'oidc_federation', federation_rule_id: 'fdrl_1' },
})

test.for([
  ['federation', FEDERATION, {}],
  ['a profile', { ANTHROPIC_IDENTITY_TOKEN: 'identity' }, { 'login/configs/default.json': PROFILE }],
])('an agent that signs in by %s records, and replays without it', async ([, login, files]) => {
  const { url, requests } = await startModel(({ path, headers }) =>
    path === '/v1/oauth/token' ? json({ access_token: TOKEN, expires_in: 3600 }) : headers.authorization,
  )
  const project = createProject({ 'a.eval.ts': OWN_AGENT, ...files })
  const env = { ...login, ANTHROPIC_BASE_URL: url, ANTHROPIC_CONFIG_DIR: project.path('login') }
  for (const CI of [undefined, 'true']) {
    const { code, output } = await project.run([], { ...env, CI })
    expect(code, output).toBe(0)
  }
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, `Bearer ${TOKEN}`])
  expect(JSON.stringify(project.snapshots())).not.toContain(TOKEN)
})

test('a profile on disk does not keep another SDK from replaying with no key', async () => {
  const model = await startModel(script)
  const project = createProject({
    'login/configs/default.json': PROFILE,
    'a.eval.ts': `
      import { ChatAnthropic } from '@langchain/anthropic'
      import { defineEval } from 'tracegate'
      const chat = new ChatAnthropic({ model: 'a' })
      defineEval('own', { agent: async ({ input }) => (await chat.invoke(input)).text, tasks: ['Go'], threshold: 1 })`,
  })
  for (const env of [
    model.env,
    { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_CONFIG_DIR: project.path('login') },
  ]) {
    const { code, output } = await project.run([], env)
    expect(code, output).toBe(0)
  }
  expect(model.requests).toHaveLength(1)
})

test('the loop signs in once by federation, and only at the endpoint of the environment', async () => {
  const answer = ({ path }) =>
    path === '/v1/oauth/token' ? json({ access_token: TOKEN, expires_in: 3600 }) : 'Paris'
  const [home, other, closed] = await Promise.all(
    [answer, answer, () => httpError(401, 'No rule')].map(startModel),
  )
  for (const entry of Object.entries({ ...FEDERATION, ANTHROPIC_BASE_URL: home.url })) vi.stubEnv(...entry)
  await captureTrace({ input: 'Go', model: 'a', user: ['And?'] })
  await captureTrace({ input: 'Go', model: other.options })
  expect([...home.requests, ...other.requests].map(({ headers }) => headers.authorization)).toEqual([
    undefined,
    `Bearer ${TOKEN}`,
    `Bearer ${TOKEN}`,
    'Bearer tracegate-replay-only',
  ])
  vi.stubEnv('ANTHROPIC_BASE_URL', closed.url)
  await expect(captureTrace({ input: 'Go', model: 'a' })).rejects.toThrow(/Could not sign in.*status 401/)
})
