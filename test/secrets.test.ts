import { cpSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { tool } from '../src/agent/tool.ts'
import { startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, REPO } from './helpers/project.ts'

const EMAIL = /[\w.]{1,64}@example\.com/
const callOnce = ({ results }) => (results.length ? 'Done.' : { calls: [['look', {}]] })
const returning = (result) => [tool({ name: 'look', run: () => result })]

function expectPassed({ code, output }, count) {
  expect(output).toMatch(new RegExp(`Tests +${count} passed \\(${count}\\)`))
  expect(code, output).toBe(0)
}

describe('snapshots that 0.1.0 redacted', () => {
  const TESTS = 20
  const KEYS = {
    OPENAI_API_KEY: 'sk-test-openai-key',
    CRM_TOKEN: 'crm-Zx81-secret',
    GATEWAY_KEY: 'gw-Zx81-secret',
  }
  async function open() {
    const model = await startModel(() => 'No request should come.')
    const project = createProject()
    cpSync(`${REPO}/test/format-1/secrets`, project.root, { recursive: true })
    return { model, project, ci: { CI: 'true', ANTHROPIC_BASE_URL: model.url } }
  }

  test('stay fresh with their keys and without, before -u and after', async () => {
    const { model, project, ci } = await open()
    const names = Object.keys(project.snapshots())
    expectPassed(await project.run([], ci), TESTS)
    expectPassed(await project.run(['-u'], { ...model.env, ...KEYS }), TESTS)
    expectPassed(await project.run([], ci), TESTS)
    expect(Object.keys(project.snapshots())).toEqual(names)
    expect(model.requests).toHaveLength(0)
  })

  test.for([
    ['USER_NOT_FOUND', {}],
    ['usr_pending_review', KEYS],
  ])('are stale when an address becomes %s', async ([FOUND, keys]) => {
    const { project, ci } = await open()
    const { output } = await project.run([], { ...ci, ...keys, FOUND })
    expect(output).toMatch(/Tests +2 failed \| 18 passed/)
    expect(output).toContain('"address > loop" is stale')
    expect(output).toContain('"address > own agent" is stale')
  })
})

describe('in place of a hidden value', () => {
  const TOKEN = 'crm-Zx81-secret'
  async function recording(result) {
    const options = { model: (await startModel(callOnce)).options }
    const redact = [EMAIL, TOKEN]
    const snapshot = snapshotted({ redact })
    await snapshot.record({ ...options, tools: returning(result) })
    return (fresh, list) => {
      redact.splice(0, redact.length, ...list)
      return snapshot.replay({ ...options, tools: returning(fresh) }).then(
        ({ source }) => source,
        ({ code }) => code,
      )
    }
  }

  test("the fallback of an unset variable is fresh, and other text in an address's place is stale", async () => {
    const replay = await recording({ user: 'ann@example.com', crm: TOKEN })
    const inCi = [EMAIL, undefined]
    for (const crm of ['offline-mode', 'NO_CRM', 'undefined', 'x', ''])
      expect(await replay({ user: 'bo@example.com', crm }, inCi), crm).toBe('replayed')
    for (const user of ['USER_NOT_FOUND', 'test-token-1234', 'undefined', ''])
      expect(await replay({ user, crm: 'offline-mode' }, inCi), user).toBe('stale')
    expect(await replay({ user: 'ann@example.com', crm: 'offline-mode' }, [EMAIL, TOKEN])).toBe('stale')
  })

  test('a change under one of several hidden keys is stale', async () => {
    const replay = await recording({ 'ann@example.com': 1, 'bo@example.com': 2 })
    expect(await replay({ 'bo@example.com': 2, 'ann@example.com': 1 }, [EMAIL])).toBe('replayed')
    expect(await replay({ 'ann@example.com': 3, 'bo@example.com': 2 }, [EMAIL])).toBe('stale')
  })

  test('a snapshot that holds a newly listed secret is stale, so that -u replaces it', async () => {
    const replay = await recording(`${TOKEN} and hunter2`)
    expect(await replay(`${TOKEN} and hunter2`, [TOKEN, 'hunter2'])).toBe('stale')
  })
})

test('a REST tool stores no credential, and replays in CI with none set', async () => {
  const VARIABLES = ['HEADER_KEY', 'QUERY_KEY', 'COOKIE', 'PASSWORD', 'CLIENT_SECRET']
  const secrets = Object.fromEntries(VARIABLES.map((name, index) => [name, `Zx81/${index}+given`]))
  const model = await startModel(callOnce)
  const api = await startServer(({ path, headers, bytes }, response) => {
    if (path === '/oauth/token') {
      const tokens = { access_token: 'Zx81-access', refresh_token: 'Zx81-refresh', seen: String(bytes) }
      return response.end(JSON.stringify(tokens, null, 2))
    }
    response.setHeader('set-cookie', ['sid=Zx81-session; Path=/', 'lang=en-GB'])
    response.setHeader('link', `<${path}&page=2>; rel="next"`)
    const { authorization, cookie, 'x-api-key': key } = headers
    return { path, authorization, cookie, key, file: 'https://files.example/a?sig=Zx81-signature-0001' }
  })
  const project = createProject({
    'a.eval.ts': `import { defineEval, tool } from 'tracegate'
      import { expect } from 'vitest'
      const { HEADER_KEY, QUERY_KEY, COOKIE, PASSWORD, CLIENT_SECRET } = process.env
      async function run() {
        const body = new URLSearchParams({ grant_type: 'client_credentials', client_secret: CLIENT_SECRET })
        const token = await (await fetch('${api.url}/oauth/token', { method: 'POST', body })).json()
        const url = '${api.url}/orders?' + new URLSearchParams({ id: 'A-1001', api_key: QUERY_KEY })
        const first = await fetch(url, {
          headers: { authorization: 'Bearer ' + token.access_token, 'x-api-key': HEADER_KEY, cookie: 'session=' + COOKIE },
        })
        const cookie = first.headers.getSetCookie()[0].split(';')[0]
        const second = await fetch(url, { headers: { authorization: 'Basic ' + btoa('ann:' + PASSWORD), cookie } })
        return { url, token, cookie, first: await first.json(), second: await second.text() }
      }
      defineEval('orders', {
        http: { record: ['${api.host}'] },
        tools: [tool({ name: 'look', run })],
        tasks: ['Find A-1001'],
        assert: ({ trace }) => expect(trace.toolCalls[0].output.first.path).toContain('id=A-1001'),
      })`,
  })
  expectPassed(await project.run([], { ...model.env, ...secrets }), 1)
  expect(api.requests[1].headers.authorization).toBe('Bearer Zx81-access')
  const stored = JSON.stringify(project.snapshots())
  expect(stored).not.toContain('Zx81')
  expect(stored).not.toContain(btoa(`ann:${secrets.PASSWORD}`))

  const empty = Object.fromEntries(VARIABLES.map((name) => [name, '']))
  for (const env of [{}, empty, secrets]) expectPassed(await project.run([], { CI: 'true', ...env }), 1)
  expect([api.requests.length, model.requests.length]).toEqual([3, 2])
})

test.for(['/v1/messages', '/v1/chat/completions'])(
  'a secret that is split across the deltas of %s is not stored, and comes back on replay',
  async (path) => {
    const address = 'zx81.qwerty@example.com'
    const model = await startModel(() => ({ text: address, calls: [['look', { to: address }]] }))
    const snapshot = snapshotted({ redact: [EMAIL] })
    const streams = []
    async function agent({ input }) {
      const body = JSON.stringify({
        model: 'scripted',
        stream: true,
        messages: [{ role: 'user', content: input }],
      })
      streams.push(await (await fetch(model.url + path, { method: 'POST', body })).text())
      return 'Done.'
    }
    await snapshot.record({ agent, input: `Write to ${address}` })
    await snapshot.replay({ agent, input: `Write to ${address}` })
    expect(streams[0]).not.toContain(address)
    expect(readFileSync(snapshot.file, 'utf8')).not.toMatch(/zx81|qwerty|example\.com/)
    expect(streams[1].split(address)).toHaveLength(3)
  },
)

test('no failure shows a part of a secret: in the terminal, JUnit, the report or a snapshot', async () => {
  const model = await startModel(callOnce)
  const api = await startServer(() => ({ access_token: 'Zx81-issued-by-the-server-0123456789' }))
  const project = createProject({
    'vitest.config.ts': config(
      `{ model: 'scripted', redact: [process.env.TOKEN, process.env.PEM, ${EMAIL}], http: { record: ['${api.host}'] } }`,
    ),
    'a.eval.ts': `import { captureTrace, defineEval, tool } from 'tracegate'
      import { beforeAll, describe, expect, test, vi } from 'vitest'
      const { TOKEN, PEM, ADDRESS, ANTHROPIC_API_KEY } = process.env
      const long = (secret) => 'The value that we got is ' + secret + ', and more follows'
      const FAILURES = {
        cut: (expect, secret) => expect(long(secret)).toBe('other'),
        'cut with no whole value': (expect, secret) => expect(long(secret)).toHaveLength(2),
        diff: (expect, secret) => expect(long(secret)).toBe(long('Z' + secret.slice(4, 6))),
        object: (expect, secret) => expect({ [secret]: new Set([secret]) }).toEqual({}),
        soft: (expect, secret) => void expect.soft(long(secret)).toBe('other'),
        spy: (expect, secret) => { const spy = vi.fn(); spy(long(secret)); expect(spy).toHaveBeenCalledWith(long('Z')) },
        rejection: (expect, secret) => expect(Promise.reject(new Error(long(secret)))).resolves.toBe(1),
        aggregate: (_, secret) => Promise.any([Promise.reject(new Error(secret))]),
        cause: (_, secret) => { throw new Error('No', { cause: new AggregateError([new Error(secret)], secret) }) },
      }
      async function run(_, { state }) {
        state.issued = (await (await fetch('${api.url}/token')).json()).access_token
        return 'ok'
      }
      const options = { setup: () => ({}), tools: [tool({ name: 'look', run })] }
      const SECRETS = { TOKEN, PEM, ADDRESS, ANTHROPIC_API_KEY, issued: undefined }
      for (const [kind, secret] of Object.entries(SECRETS)) {
        defineEval(kind, {
          ...options,
          tasks: Object.keys(FAILURES),
          assert: ({ expect, task, state }) => FAILURES[task.input](expect, secret ?? state.issued),
        })
        for (const [name, fail] of Object.entries(FAILURES)) {
          test(kind + ' ' + name, async ({ expect }) =>
            fail(expect, secret ?? (await captureTrace({ ...options, input: 'Go' })).state.issued))
        }
      }
      test('unhandled', () => { Promise.reject(new Error(TOKEN)); return new Promise((done) => setTimeout(done, 50)) })
      describe('hook', () => {
        beforeAll(() => FAILURES.cut(expect, TOKEN))
        test('never runs', () => {})
      })`,
  })
  const { output } = await project.run(['--reporter=verbose', '--reporter=junit', '--outputFile=junit.xml'], {
    ...model.env,
    ANTHROPIC_API_KEY: 'Zx81-model-key-0123456789',
    TOKEN: 'Zx81-listed-token-0123456789',
    PEM: 'Zx81-first-line\nZx81-second-line\nZx81-third-line',
    ADDRESS: 'Zx81.a.long.address@example.com',
    NO_COLOR: undefined,
    FORCE_COLOR: '1',
  })
  expect(output).toMatch(/Tests +90 failed \| 1 passed \| 1 skipped/)
  expect(output).toContain('Unhandled Rejection')
  expect(output).toContain("expected 'The value that we got is [REDACTED]…' to be 'other'")
  expect((await project.cli(['report', '--output', 'report.html'])).code).toBe(0)
  const { 'a.eval.ts': source, ...files } = project.files()
  expect(Object.keys(files)).toEqual(expect.arrayContaining(['junit.xml', 'report.html']))
  for (const [name, text] of Object.entries({ output, ...files }))
    expect(text.match(/.{0,80}x81.{0,30}/g), name).toBeNull()
})

test('a failure that holds a secret and an asymmetric matcher keeps its message and its diff', async () => {
  const matchers = [
    'expect.any(Number)',
    'expect.stringContaining(to)',
    'expect.objectContaining({ to })',
    'expect.arrayContaining([expect.not.stringMatching(/o/)])',
    'expect.closeTo(1)',
    'expect.schemaMatching(z.literal(to))',
  ]
  const model = await startModel(() => 'Done.')
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', redact: ['me@example.org'] }"),
    'a.eval.ts': `import { defineEval } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'
const to = ['me', 'example.org'].join('@')
for (const [index, id] of [${matchers}].entries())
  defineEval('matcher ' + index, { tasks: ['Go'], assert: () => expect({ to, id: 'wrong' }).toEqual({ to, id }) })`,
  })
  const { output } = await project.run(
    ['--reporter=default', '--reporter=json', '--outputFile=out.json'],
    model.env,
  )
  const [{ assertionResults }] = JSON.parse(project.read('out.json')).testResults
  expect(assertionResults.map(({ failureMessages }) => failureMessages)).toEqual(
    matchers.map(() => [expect.stringContaining('to deeply equal')]),
  )
  expect(output).toContain('"id": Any<Number>')
  expect(output).toMatch(/"id": StringContaining "\[REDACTED/)
  expect(output + project.read('out.json')).not.toContain('me@example.org')
})

test('a schema that an error carries is redacted like any other field', async () => {
  const model = await startModel(() => 'Done.')
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', redact: ['me@example.org'] }"),
    'a.eval.ts': `import { defineEval } from 'tracegate'
const schema = { '~standard': { version: 1 }, allowed: ['me', 'example.org'].join('@') }
defineEval('schema', { tasks: ['Go'], trials: 2, assert: () => Object.assign(new Error('invalid'), { schema }) })`,
  })
  await project.run(['--reporter=json', '--outputFile=out.json'], model.env)
  expect(project.read('out.json')).not.toContain('me@example.org')
  expect(project.read('out.json')).toContain('"allowed":"[REDACTED')
})
