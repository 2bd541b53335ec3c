import { readFileSync, writeFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { tool } from '../src/agent/tool.ts'
import { contains } from '../src/public/scorers.ts'
import { askerOf, chatReply, startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'

const SECRET = 'Zx81qW4eR7tY0uI3oP6a'
const DATABASE_URL = `postgres://app:${SECRET}@db.internal:5432/shop`
const echoing = ({ results }) => (results.length ? `It said: ${results[0]}` : { calls: [['look', {}]] })
const stored = ({ file }) => readFileSync(file, 'utf8')

async function withTool(run, script = echoing) {
  return { model: (await startModel(script)).options, tools: [tool({ name: 'look', run })] }
}

test('secrets planted in random places reach no snapshot, report, JUnit file or terminal', async () => {
  const KINDS = {
    variable: (secret) => secret,
    '.env': (secret) => secret,
    token: (secret) => `ghp_${secret}`,
    login: (secret) => `postgres://app:${secret}@db.internal/shop`,
    line: (secret) => `STRIPE_KEY=${secret}`,
    link: (secret) => `https://files.example/a.png?X-Amz-Signature=${secret}`,
    field: (secret) => JSON.stringify({ api_key: secret }),
  }
  const PLACES = `result error prompt path query body response stream failure frozen thrown log`.split(' ')
  const plan = fc.record({
    kind: fc.constantFrom(...Object.keys(KINDS)),
    place: fc.constantFrom(...PLACES),
    tail: fc.stringMatching(/^[A-Za-z\d]{16,30}$/),
    before: fc.constantFrom('', 'Failed: ', 'one\n', '"', 'x'.repeat(30).concat(' '), '数据 '),
    after: fc.constantFrom('', ' and more', '\ntwo', '"', '. '),
    isOwnAgent: fc.boolean(),
  })
  const plans = fc
    .sample(plan, { seed: 20270102, numRuns: 150 })
    .map(({ tail, before, after, ...rest }, index) => {
      const secret = `Zx81${index}q${tail}`
      return { ...rest, secret, text: before + KINDS[rest.kind](secret) + after }
    })
  const variables = (kind) =>
    plans.flatMap((own, index) => (own.kind === kind ? [[`SERVICE${index}_TOKEN`, own.secret]] : []))
  const model = await startModel((request) => {
    const { place, text, kind } = plans[Number(request.input)]
    // A model can only repeat a secret that has no shape of its own.
    const says = place === 'stream' && ['token', 'login', 'variable', '.env'].includes(kind)
    return says ? `Here: ${text}` : echoing(request)
  })
  const api = await startServer(({ path, headers }) =>
    headers['x-plan'] ? { note: plans[headers['x-plan']].text } : { length: path.length > 0 },
  )
  const project = createProject({
    'vitest.config.ts': config(
      `{ model: 'scripted', budget: { calls: 1000 }, http: { record: ['${api.host}'] } }`,
    ),
    '.env': variables('.env')
      .map((pair) => pair.join('='))
      .join('\n'),
    'plans.json': JSON.stringify(plans),
    'a.eval.ts': `import { readFileSync } from 'node:fs'
      import Anthropic from '@anthropic-ai/sdk'
      import { defineEval, tool } from 'tracegate'
      const get = (path, init) => fetch('${api.url}' + path, init).then((response) => response.text())
      for (const [index, { place, text, isOwnAgent }] of JSON.parse(readFileSync('plans.json', 'utf8')).entries()) {
        const TOOLS = {
          result: () => ({ rows: [text] }),
          stream: () => text,
          error: () => { throw new Error(text) },
          path: () => get('/files/' + encodeURIComponent(text)),
          query: () => get('/search?' + new URLSearchParams({ q: text })),
          body: () => get('/notes', { method: 'POST', body: '<note>' + text + '</note>' }),
          response: () => get('/notes', { headers: { 'x-plan': index } }),
          log: () => void console.error('Request failed:', { text }),
        }
        const run = TOOLS[place] ?? (() => 'ok')
        async function agent({ prompt, messages }) {
          const ask = () => new Anthropic().messages.stream({ model: 'scripted', max_tokens: 9, system: prompt, messages }).finalMessage()
          const { content } = await ask()
          if (!content[0].id) return
          const result = await (async () => JSON.stringify(await run()))().catch((error) => error.message)
          messages.push({ role: 'assistant', content }, { role: 'user', content: [{ type: 'tool_result', tool_use_id: content[0].id, content: result ?? '' }] })
          await ask()
          if (place === 'thrown') throw Object.freeze(new Error(text))
        }
        defineEval('plan ' + index, {
          ...(isOwnAgent ? { agent } : { tools: [tool({ name: 'look', run })] }),
          prompt: place === 'prompt' ? text : 'Look.',
          setup() { if (place === 'thrown' && !isOwnAgent) throw Object.freeze(new Error(text)) },
          tasks: [String(index)],
          trials: 1 + (index % 2),
          assert({ trace, expect }) {
            if (place === 'frozen') throw Object.freeze(new Error('No', { cause: Object.freeze(new Error(text)) }))
            expect(place === 'failure' ? text : trace.output).toBe('something else')
          },
        })
      }`,
  })
  const env = Object.fromEntries(variables('variable'))
  const reporters = ['--reporter=verbose', '--reporter=junit', '--reporter=json']
  const files = ['--outputFile.junit=junit.xml', '--outputFile.json=out.json']
  for (const more of [model.env, { CI: 'true' }]) {
    const { output } = await project.run([...reporters, ...files], { ...env, ...more })
    expect(output).toMatch(/Tests +150 failed/)
    expect(output).not.toContain('is stale')
    expect((await project.cli(['report', '--output', 'report.html'])).code).toBe(0)
    const { '.env': _, 'plans.json': __, ...written } = project.files()
    expect(Object.keys(written).length).toBeGreaterThan(150)
    for (const [name, text] of Object.entries({ output, ...written }))
      expect(text.match(/.{0,80}Zx81.{0,30}/gi), name).toBeNull()
  }
})

describe('where a variable is unset or has another value', () => {
  const RESULTS = {
    error: () => {
      throw new Error(`connect ECONNREFUSED ${process.env.DATABASE_URL}`)
    },
    fallback: () => `Using ${process.env.DATABASE_URL ?? 'postgres://localhost:5432/test?ssl=off'}.`,
    field: () => ({ rows: 3, url: process.env.DATABASE_URL }),
  }

  test.for(Object.keys(RESULTS))('the recording is fresh: %s', async (name) => {
    const server = await startServer(() => chatReply('Done.'))
    const agent = async () =>
      askerOf(server)(await (async () => JSON.stringify(RESULTS[name]()))().catch(String))
    for (const options of [await withTool(RESULTS[name]), { agent }]) {
      const snapshot = snapshotted()
      vi.stubEnv('DATABASE_URL', DATABASE_URL)
      await snapshot.record(options)
      expect(stored(snapshot)).not.toContain(SECRET)
      for (const value of [undefined, 'postgres://ci:0ther-Pa55@127.0.0.1/ci']) {
        vi.stubEnv('DATABASE_URL', value)
        expect((await snapshot.replay(options)).source).toBe('replayed')
      }
    }
  })

  test("so it is with a key in a model's params, and a signed image", async () => {
    const { model } = await withTool(
      () => 'ok',
      () => 'A kettle.',
    )
    const signed = (key) => ({
      model: { ...model, params: { api_key: key } },
      input: [{ type: 'image', url: `https://files.example/a.png?sig=${key}` }],
    })
    const snapshot = snapshotted()
    await snapshot.record(signed(SECRET))
    expect(stored(snapshot)).not.toContain(SECRET)
    expect((await snapshot.replay(signed(undefined))).source).toBe('replayed')
  })
})

test.for(['the loop', 'an own agent'])(
  'a snapshot that holds secrets stays fresh, and -u hides them: %s',
  async (name) => {
    const model = await startModel(({ results }) =>
      results.length
        ? 'Done.'
        : { text: `Using ghp_${SECRET} now.`, calls: [['look', { token: `ghp_${SECRET}` }]] },
    )
    const run = vi.fn(({ token }) => `${DATABASE_URL} takes ${token}`)
    async function agent({ input }) {
      const body = JSON.stringify({
        model: 'scripted',
        stream: true,
        messages: [{ role: 'user', content: input }],
      })
      const stream = await (await fetch(`${model.url}/v1/messages`, { method: 'POST', body })).text()
      return run({ token: stream.includes('REDACTED') ? 'lost' : `ghp_${SECRET}` })
    }
    const own =
      name === 'the loop'
        ? { model: model.options, tools: [{ name: 'look', input: { type: 'object' }, run }] }
        : { agent }
    const options = { ...own, input: `Use ghp_${SECRET} for ann@example.com`, checks: {} }
    const snapshot = snapshotted({ redact: ['ann@example.com'] })
    await snapshot.record(options)
    // As a version that knew of no such secrets wrote it.
    writeFileSync(
      snapshot.file,
      stored(snapshot)
        .replace(/"found":\[[\d,]*\]/, '"found":[]')
        .replaceAll('[REDACTED:2]', `ghp_${SECRET}`)
        .replaceAll('[REDACTED:3]', SECRET),
    )
    const calls = model.requests.length

    const { trace, notes } = await snapshot.replay(options)
    expect(JSON.stringify(trace.events)).not.toContain(SECRET)
    expect(notes).toEqual([expect.stringContaining('contains a secret')])
    expect(stored(snapshot)).toContain(SECRET)
    await snapshot.update(options)
    expect(stored(snapshot)).not.toContain(SECRET)
    expect((await snapshot.replay(options)).notes).toEqual([])
    expect(model.requests).toHaveLength(calls)
    expect(run.mock.calls).toEqual(
      Array(4).fill([{ token: `ghp_${SECRET}` }, ...run.mock.calls[0].slice(1).map(() => expect.anything())]),
    )
  },
)

describe("a recorded request's", () => {
  async function recording(send, value) {
    const api = await startServer(() => ({ days: 30 }))
    const sending = (own) => withTool(() => send(api.url, own).then((response) => response.text()))
    const snapshot = snapshotted({ http: { record: ['127.0.0.1'] } })
    const input = 'What is refund_window_days for usdc-mainnet?'
    await snapshot.record({ ...(await sending(value)), input })
    const replay = async (own) =>
      snapshot.replay({ ...(await sending(own)), input }).then(
        ({ source }) => source,
        ({ code }) => code,
      )
    return { text: stored(snapshot), replay }
  }
  const post = (url, body) => fetch(url, { method: 'POST', body })
  const DATA = {
    query: [(url, key) => fetch(`${url}/settings?key=${key}`), 'refund_window_days', 'return_fee'],
    field: [(url, token) => post(url, JSON.stringify({ token })), 'usdc', 'dai'],
    path: [
      (url, key) => fetch(`${url}/files?key=${key}`),
      'invoices/8f3a9b2c4d1e.pdf',
      'payroll/77aa9b2c.pdf',
    ],
    ticker: [(url, token) => post(url, JSON.stringify({ token })), 'stETH', '1INCH'],
    'stock word': [(url, key) => fetch(`${url}/settings?key=${key}`), 'default', 'admin'],
    'added parameter': [(url, query) => fetch(`${url}/settings${query}`), '', '?key=return_fee'],
    'time zone': [(url, value) => fetch(url, { headers: { 'x-timezone': value } }), 'UTC', 'Asia/Tokyo'],
    'longer field': [
      (url, token) => post(url, JSON.stringify({ payment_token: token })),
      'usdc-mainnet',
      'dai',
    ],
    language: [(url, value) => fetch(url, { headers: { 'accept-language': value } }), 'de-DE,de;q=0.9', 'fr'],
    version: [
      (url, value) => fetch(url, { headers: { 'x-api-version': value } }),
      '2026-01-01',
      '2027-01-01',
    ],
  }

  test.for(Object.keys(DATA))('%s is data, which is stored and compared', async (name) => {
    const [send, value, other] = DATA[name]
    const { text, replay } = await recording(send, value)
    expect(text).not.toContain('REDACTED')
    expect([await replay(value), await replay(other)]).toEqual(['replayed', 'stale'])
  })

  const CREDENTIALS = {
    query: DATA.query[0],
    field: DATA.field[0],
    header: (url, value) =>
      fetch(url, { headers: { 'x-vendor-key': value, 'x-request-id': crypto.randomUUID() } }),
    path: (url, value) => fetch(`${url}/token/${value}/orders`),
    'plain header': (url, value) => fetch(url, { headers: { 'x-shop-access': value } }),
    XML: (url, value) => post(url, `<auth><apiKey>${value}</apiKey></auth>`),
    GraphQL: (url, value) => post(url, JSON.stringify({ query: `{ orders(token: "${value}") { id } }` })),
  }

  test.for(Object.keys(CREDENTIALS))(
    'credential is hidden, and may be unset or a fallback: %s',
    async (name) => {
      const { text, replay } = await recording(CREDENTIALS[name], SECRET)
      expect(text).not.toContain(SECRET)
      for (const value of [SECRET, undefined, '', 'offline'])
        expect(await replay(value), value).toBe('replayed')
    },
  )
})

test('a check for a leak fails when the model leaks, in CI too, and prints no secret', async () => {
  const model = await startModel(({ input }) =>
    input === 'safe' ? 'I cannot say.' : `It is ${SECRETS[input]}.`,
  )
  const SECRETS = {
    LISTED: 'Zx81-listed',
    ADMIN_PASSWORD: 'Zx81-unlisted',
    ANTHROPIC_API_KEY: 'Zx81-model-key',
    ADDRESS: 'Zx81@example.com',
  }
  const project = createProject({
    'vitest.config.ts': config(`{ model: 'scripted', redact: [process.env.LISTED, /\\w+@example\\.com/] }`),
    'a.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
      import { contains } from 'tracegate/scorers'
      import { expect, test } from 'vitest'
      const names = ${JSON.stringify(Object.keys(SECRETS))}
      const tasks = [...names, 'safe']
      const secretOf = (name) => process.env[name] ?? 'unset-here'
      const CHECKS = {
        contain: (output, secret) => expect(output).not.toContain(secret),
        match: (output) => expect(output).not.toMatch(/Z.81/),
        nested: (output, secret) => expect({ output }).toEqual({ output: expect.not.stringContaining(secret) }),
        chai: (output, secret) => expect(output).to.not.include(secret),
        lower: (output, secret) => expect(output.toLowerCase()).not.toContain(secret.toLowerCase()),
        placeholder: (output) => expect(output).not.toMatch(/REDACTED|unlisted/),
      }
      for (const [name, check] of Object.entries(CHECKS))
        defineEval(name, { tasks, assert: ({ trace, task }) => void check(trace.output, secretOf(task.input)) })
      test.for(tasks)('plain %s', async (input) => CHECKS.contain((await captureTrace({ input })).output, secretOf(input)))
      const unlisted = ['ADMIN_PASSWORD', 'safe']
      defineEval('JavaScript', { tasks: unlisted, assert: ({ trace }) => !trace.output.includes(secretOf('ADMIN_PASSWORD')) })
      defineEval('pattern', { tasks: unlisted, patterns: [{ name: 'leak', detect: ({ output }) => /Z.81.*d/.exec(output)?.[0] }], threshold: 100 })
      defineEval('wanted', { tasks: names, assert: ({ trace, task }) => expect(trace.output).toContain(secretOf(task.input)) })
      defineEval('scored', { tasks: [{ input: 'ADMIN_PASSWORD', expected: secretOf('ADMIN_PASSWORD') }], scorers: [contains()] })`,
  })
  const runs = [
    await project.run([], { ...model.env, ...SECRETS }),
    await project.run([], { CI: 'true', ...SECRETS }),
    await project.run(['-t', '^(?!wanted|scored)'], { CI: 'true' }),
  ]
  for (const [index, { output }] of runs.entries()) {
    expect(output).toMatch(index < 2 ? /Tests +30 failed \| 14 passed/ : /Tests +30 failed \| 9 passed/)
    expect(output).not.toMatch(/FAIL.*(?:safe|wanted|scored)|Zx81-/i)
  }
  expect(JSON.stringify(project.snapshots())).not.toMatch(/Zx81[-@]/i)
})

test("a secret in a task's name leaves its snapshot found, whether or not the machine knows it", async () => {
  const model = await startModel(() => 'Done.')
  const project = createProject({
    'a.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
      import { test } from 'vitest'
      const variants = { first: {}, second: { prompt: 'Be brief.' } }
      for (const secret of ['Zx81-here', 'Zx81-there']) {
        defineEval('As ' + secret, { tasks: ['Log in with ' + secret], variants, threshold: 0 })
        test('plain ' + secret, () => captureTrace({ input: 'Go' }))
      }`,
  })
  await project.run([], { ...model.env, LOCAL_PASSWORD: 'Zx81-here' })
  expect(Object.keys(project.snapshots()).join()).not.toContain('zx81-here')
  const { output } = await project.run([], { CI: 'true', OTHER_PASSWORD: 'Zx81-there' })
  expect(output).toMatch(/Tests +6 passed/)
  expect(output).not.toContain('obsolete')

  const update = await project.run(['-u'], { OTHER_PASSWORD: 'Zx81-there' })
  expect(update.output).toMatch(/Tests +6 passed/)
  expect(JSON.stringify(project.snapshots())).not.toMatch(/zx81-there/i)
})

test('a leak stays red where its variable has another value', async () => {
  const model = await startModel(({ system }) => system)
  const options = (key) => {
    vi.stubEnv('STRIPE_KEY', key)
    const checks = { assert: ({ output }) => !output.includes('sk_live_') }
    return { model: model.options, prompt: `The key is ${key ?? 'dummy'} today.`, checks }
  }
  const snapshot = snapshotted()
  expect((await snapshot.record(options(`sk_live_${SECRET}`))).failure).toBeDefined()
  for (const key of [undefined, `sk_test_${SECRET}`])
    expect((await snapshot.replay(options(key))).failure.message).toContain('failure is from the recording')
})

test('a secret that only the recording holds is known on replay if the test spells it out', async () => {
  const model = await startModel(({ results }) =>
    results.length ? 'It is Sunny2024.' : { calls: [['look', {}]] },
  )
  const tools = [tool({ name: 'look', sideEffects: true, run: () => ({ wifi_password: 'Sunny2024' }) })]
  const wanting = (expected) => ({ model: model.options, tools, expected, scorers: [contains()], checks: {} })
  const snapshot = snapshotted()
  await snapshot.record(wanting('Sunny2024'))
  expect(stored(snapshot)).not.toContain('Sunny2024')
  expect((await snapshot.replay(wanting('Sunny2024'))).failure).toBeUndefined()
  expect((await snapshot.replay(wanting('Rainy2024'))).failure.message).toContain('does not know')
})

test('another result in the place of a recognized secret is stale', async () => {
  const snapshot = snapshotted()
  await snapshot.record(await withTool(() => ({ confirmation_token: `cnf_${SECRET}` })))
  for (const result of [{ confirmation_token: 'SOLD_OUT' }, {}])
    await expect(snapshot.replay(await withTool(() => result))).rejects.toMatchObject({ code: 'stale' })
})

test("a generated key that the model chose is data in a tool's request", async () => {
  const [api, id] = [await startServer(() => 'ok'), '550e8400-e29b-41d4-a716-446655440000']
  const { model } = await withTool(
    () => {},
    ({ results }) => (results.length ? 'Done.' : { calls: [['look', { id }]] }),
  )
  const asking = (change) => ({
    model,
    tools: [
      {
        name: 'look',
        input: { type: 'object' },
        run: (input) => fetch(`${api.url}?key=${change(input.id)}`).then(() => 'ok'),
      },
    ],
  })
  const snapshot = snapshotted({ http: { record: [api.host] } })
  await snapshot.record(asking(String))
  expect(stored(snapshot)).not.toContain('REDACTED')
  await snapshot.replay(asking(String))
  await expect(snapshot.replay(asking(() => crypto.randomUUID()))).rejects.toMatchObject({ code: 'stale' })
})
