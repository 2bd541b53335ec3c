import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { readTraces } from '../src/public/core.ts'
import { config, openProject } from './helpers/project.ts'
import { ANSWER, listenAsProviders, THINKING } from './helpers/provider-server.js'

const EVALS = `import { mkdirSync, writeFileSync } from 'node:fs'
import { defineEval } from 'tracegate'
import { expect } from 'vitest'
import { agents, ollamaGenerate, otherCalls, ragAgent } from './agents.js'

mkdirSync(process.env.SEEN, { recursive: true })
function define(name, run, options) {
  defineEval(name, {
    prompt: 'Report the weather.',
    tasks: ['Weather in two capitals?'],
    agent: async (context) => writeFileSync(process.env.SEEN + '/' + name, JSON.stringify(await run(context))),
    assert: ({ trace }) => expect(trace.status).toBe('completed'),
    ...options,
  })
}

for (const [name, agent] of Object.entries({ ...agents, generate: ollamaGenerate, rag: ragAgent })) {
  define(name, (context) => agent(context, false))
  define(name + ' streamed', (context) => agent(context, true))
}
for (const [name, agent] of Object.entries(agents))
  define('fault ' + name, agent, { faults: [{ tool: 'get_weather', call: 2, message: 'No station in Rome' }] })
for (const [name, call] of Object.entries(otherCalls))
  define('other ' + name, async (context) => [await call(), await ollamaGenerate(context, false)])
`

const AGENTS = 16
const OTHER_CALLS = 21
const ALL_PASSED = new RegExp(`Tests +${3 * AGENTS + 4 + OTHER_CALLS} passed`)

const server = await listenAsProviders()
const project = openProject({
  'vitest.config.ts': config(
    `{ http: { record: ['${server.url}/weather'], allow: ['${server.url}/token'], strict: true } }`,
  ),
  'agents.js': readFileSync(new URL('helpers/provider-agents.js', import.meta.url), 'utf8'),
  'providers.eval.ts': EVALS,
  'google.json': JSON.stringify({
    type: 'external_account_authorized_user',
    client_id: 'client',
    client_secret: 'secret-client',
    refresh_token: 'secret-refresh',
    token_url: `${server.url}/token`,
  }),
})
// No SDK may find this machine's credentials, or ask a metadata server for any.
const offline = {
  SERVER_URL: server.url,
  HOME: project.root,
  METADATA_SERVER_DETECTION: 'none',
  AWS_EC2_METADATA_DISABLED: 'true',
}
let traces = []

beforeAll(async () => {
  const { output } = await project.run([], {
    ...offline,
    SEEN: 'recorded',
    WEATHER_KEY: 'secret-weather-key',
    GEMINI_API_KEY: 'secret-gemini-key',
    GOOGLE_GENERATIVE_AI_API_KEY: 'secret-google-key',
    AI_GATEWAY_API_KEY: 'secret-gateway-key',
    COHERE_API_KEY: 'secret-cohere-key',
    GOOGLE_APPLICATION_CREDENTIALS: project.path('google.json'),
    GOOGLE_CLOUD_PROJECT: 'own-project',
    GOOGLE_VERTEX_PROJECT: 'own-project',
    ANTHROPIC_VERTEX_PROJECT_ID: 'own-project',
    GOOGLE_CLOUD_LOCATION: 'europe-west4',
    GOOGLE_VERTEX_LOCATION: 'europe-west4',
    CLOUD_ML_REGION: 'europe-west4',
    AWS_ACCESS_KEY_ID: 'secret-aws-id',
    AWS_SECRET_ACCESS_KEY: 'secret-aws-key',
    AWS_REGION: 'eu-west-1',
  })
  expect(output).toMatch(ALL_PASSED)
  const read = await readTraces(project.path('__traces__'))
  traces = read.map((trace) => [trace.events[0].data.eval, trace])
}, 240_000)

afterAll(() => {
  server.close()
  project.remove()
})

const named = (pattern) => traces.filter(([name]) => pattern.test(name))
const exchangesOf = ({ events }) => events.filter(({ name }) => name === 'exchange').map(({ data }) => data)

test.for([
  ['in CI', 'ci', { CI: 'true' }],
  ['on a machine that could record', 'local', {}],
])('every SDK replays %s with no credentials, and sees what it saw', async ([, folder, env]) => {
  const [requests, snapshots] = [server.requests.length, project.snapshots()]
  const { output } = await project.run([], { ...offline, ...env, SEEN: folder })
  expect(output).toMatch(ALL_PASSED)
  expect(server.requests).toHaveLength(requests)
  expect(project.snapshots()).toEqual(snapshots)
  for (const [name] of traces)
    expect(JSON.parse(project.read(`${folder}/${name}`)), name).toEqual(
      JSON.parse(project.read(`recorded/${name}`)),
    )
})

test('each chat API gives its prompt, tools, thinking, calls, results, usage and price', () => {
  const chats = named(/^(?!fault|other|generate|rag)/)
  expect(chats).toHaveLength(2 * AGENTS)
  for (const [name, trace] of chats) {
    const api = name === 'gemini rest streamed' ? 'gemini-array' : name.split(' ')[0]
    const usage = {
      inputTokens: 100,
      outputTokens: 30,
      ...(!/ollama|cohere/.test(api) && { cacheReadTokens: 40 }),
      ...(/gemini|gateway/.test(api) && { thinkingTokens: 10 }),
    }
    expect.soft(exchangesOf(trace), name).toMatchObject([{ api }, { api }])
    expect.soft(trace, name).toMatchObject({
      status: 'completed',
      prompt: 'Report the weather.',
      userMessages: [{ text: 'Weather in two capitals?' }],
      tools: [
        {
          name: 'get_weather',
          description: 'Current weather',
          schema: { type: 'object', required: ['city'] },
        },
      ],
      thinking: [{ text: THINKING, step: 1 }],
      toolCalls: [
        { name: 'get_weather', input: { city: 'Paris' }, output: { celsius: 12 } },
        { name: 'get_weather', input: { city: 'Rome' }, output: { celsius: 20 } },
      ],
      steps: [
        { stop: 'tool_use', usage },
        { stop: 'end', usage },
      ],
      output: ANSWER,
    })
    expect.soft(trace.usage.usd > 0, name).toBe(api !== 'ollama')
  }
})

test("Ollama's generate is one step", () => {
  const step = { text: ANSWER, stop: 'end', usage: { inputTokens: 100, outputTokens: 30 } }
  const trace = { prompt: 'Report the weather.', input: 'Weather in two capitals?', steps: [step] }
  expect(named(/^generate/).map(([, trace]) => trace)).toMatchObject([trace, trace])
})

test('a fault replaces one result of two, in each API', () => {
  const faulted = named(/^fault/)
  expect(faulted).toHaveLength(AGENTS)
  for (const [name, { toolCalls }] of faulted)
    expect
      .soft(toolCalls, name)
      .toMatchObject([{ output: { celsius: 12 }, isError: false }, { isError: true }])
  const sent = server.requests
    .map(({ body }) => JSON.stringify(body))
    .filter((text) => text.includes('No station'))
  expect(sent.map((text) => text.match(/celsius/g).length)).toEqual(Array(AGENTS).fill(1))
})

test('embeddings, reranking and token counts are recorded, and make no step', () => {
  const others = named(/^other/)
  expect(others).toHaveLength(OTHER_CALLS)
  for (const [name, trace] of others) {
    const [exchange] = exchangesOf(trace)
    expect.soft(exchange.api, name).toBe(name.split(' ')[1])
    expect.soft(trace.steps, name).toHaveLength(1)
    const isCounted = /predict|invoke|gateway-embed|ollama-embeddings sdk$|cohere|voyage/.test(name)
    expect.soft(exchange.usage?.inputTokens, name).toBe(isCounted ? 7 : 0)
  }
})

test("a RAG agent's embeddings and REST calls are in its snapshot", () => {
  const runs = named(/^rag/)
  expect(runs).toHaveLength(2)
  for (const [, trace] of runs) {
    expect(exchangesOf(trace).map(({ api }) => api)).toEqual([
      'gemini-embeddings',
      'gemini-embeddings',
      'gemini',
      'http',
      'http',
      'gemini',
    ])
    expect(trace.toolCalls.map(({ output }) => output)).toEqual([{ celsius: 12 }, { celsius: 20 }])
  }
})

test('no snapshot holds a credential, a project, a region or base64', () => {
  const text = Object.values(project.snapshots()).join('')
  expect(
    text.match(/.{0,80}(?:secret-|own-project|europe-west4|eu-west-1|user-agent|"eyJ).{0,40}/g),
  ).toBeNull()
})
