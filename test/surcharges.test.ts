import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { chatReply, startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const TOKENS = { input_tokens: 10_000, output_tokens: 1000 }
const ADVICE = { type: 'advisor_message', model: 'claude-fable-5', input_tokens: 20_000, output_tokens: 2000 }

const message = (usage, blocks = []) => ({
  type: 'message',
  role: 'assistant',
  content: [...blocks, { type: 'text', text: 'Hi' }],
  stop_reason: 'end_turn',
  usage: { ...TOKENS, ...usage },
})
const chat = (fields, usage) => ({
  ...chatReply('Hi'),
  usage: { prompt_tokens: 10_000, completion_tokens: 1000, ...usage },
  ...fields,
})
const response = (...items) => ({
  status: 'completed',
  output: [...items, { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi' }] }],
  usage: TOKENS,
})
const apiOf = (reply) => (reply.choices ? 'openai' : reply.output ? 'openai-responses' : 'anthropic')

const OWN = { input: 1, output: 10 }
const FOR_AN_HOUR = {
  cache_creation_input_tokens: 100_000,
  cache_creation: { ephemeral_1h_input_tokens: 100_000 },
}
const AUDIO = {
  prompt_tokens_details: { audio_tokens: 10_000 },
  completion_tokens_details: { audio_tokens: 1000 },
}
const SEARCHES = { server_tool_use: { web_search_requests: 3 } }
const CODE = { type: 'code_interpreter_call', id: 'ci_1', code: '1 + 1', status: 'completed' }
const FALLBACK = [
  { type: 'message', model: 'claude-sonnet-5-5', ...TOKENS },
  { type: 'fallback_message', model: 'claude-opus-5', ...TOKENS },
]

// What is billed, the model, its reply, the dollars, and the user's prices.
const CALLS = [
  ['an advisor', 'claude-haiku-4-5', message({ iterations: [ADVICE] }), 0.315],
  [
    'an advisor of no known price',
    'claude-haiku-4-5',
    message({ iterations: [{ ...ADVICE, model: 'new' }] }),
  ],
  ['a fallback', 'claude-sonnet-5-5', message({ iterations: FALLBACK }), 0.105],
  ['fast mode', 'claude-opus-5-5', message({ speed: 'fast' }), 0.12],
  ['fast mode of no known price', 'claude-fable-5', message({ speed: 'fast' })],
  ['one region', 'claude-opus-5-5', message({ inference_geo: 'us' }), 0.066],
  ['no surcharge', 'claude-opus-5-5', message({ inference_geo: 'global', service_tier: 'standard' }), 0.06],
  [
    'code execution',
    'claude-opus-5-5',
    message({}, [{ type: 'server_tool_use', name: 'bash_code_execution' }]),
  ],
  ['priority', 'gpt-5', chat({ service_tier: 'priority' }), 0.045],
  ['a tier of no known price', 'gpt-5', chat({ service_tier: 'ultrafast' })],
  ['a dearer model behind a name', 'gpt-5-mini', chat({ model: 'gpt-5' }), 0.0225],
  ['the model behind a deployment', 'my-deployment', chat({ model: 'gpt-5-2025-08-07' }), 0.0225],
  ['audio', 'gpt-audio', chat({}, AUDIO), 0.384],
  ['audio of no known price', 'gpt-4o-audio-preview', chat({}, AUDIO)],
  ['a model that always searches', 'gpt-4o-search-preview', chat()],
  ['a code interpreter', 'gpt-5', response(CODE)],
  ['a charge that the endpoint reports', 'gpt-5', chat({}, { cost: 0.5 }), 0.5],
  ['a charge below the price', 'gpt-5', chat({}, { cost: 0 }), 0.0225],
  ['a charge for a model of no known price', 'new', chat({}, { cost: { total_cost: 0.5 } }), 0.5],
  ['a charge in ticks', 'gpt-5', chat({}, { cost_in_usd_ticks: 5e9 }), 0.5],
  [
    "a fee on top of the user's own key",
    'gpt-5',
    chat({}, { cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } }),
    0.75,
  ],
  ['own: an advisor', 'mine', message({ iterations: [ADVICE] }), 0.32, { mine: OWN }],
  [
    "own: the advisor's",
    'claude-haiku-4-5',
    message({ iterations: [ADVICE] }),
    0.055,
    { [ADVICE.model]: OWN },
  ],
  ['own: priority', 'gpt-5', chat({ service_tier: 'priority' }), 0.04, { 'gpt-5': OWN }],
  ['own: a tier that is left out', 'mine', message({ speed: 'fast' }), undefined, { mine: OWN }],
  ['own: a tier', 'mine', message({ speed: 'fast' }), 0.02, { mine: OWN, 'mine:fast': OWN }],
  ['own: a long prompt', 'gpt-5.6', chat({}, { prompt_tokens: 300_000 }), 0.615, { 'gpt-5.6': OWN }],
  ['own: a cache write', 'mine', message({ cache_creation_input_tokens: 100_000 }), 0.145, { mine: OWN }],
  ['own: a cache write for an hour', 'mine', message(FOR_AN_HOUR), 0.22, { mine: OWN }],
  ['own: searches at the listed fee', 'claude-opus-5', message(SEARCHES), 0.05, { 'claude-opus-5': OWN }],
  ['own: searches of no known fee', 'mine', message(SEARCHES), undefined, { mine: OWN }],
  ['own: a hosted tool', 'gpt-5', response(CODE), 0.05, { 'gpt-5': { ...OWN, hostedTool: 30 } }],
]

function ownAgent(model, api, baseURL) {
  const options = { baseURL, apiKey: 'key', maxRetries: 0 }
  const messages = [{ role: 'user', content: 'Go' }]
  return async () => {
    if (api === 'anthropic') await new Anthropic(options).messages.create({ model, messages, max_tokens: 9 })
    else if (api === 'openai') await new OpenAI(options).chat.completions.create({ model, messages })
    else await new OpenAI(options).responses.create({ model, input: 'Go' })
    return 'Hi'
  }
}

test.for(CALLS)('the cost of a call, recorded and replayed: %s', async ([, id, reply, usd, prices]) => {
  const { url } = await startServer(() => reply)
  const api = apiOf(reply)
  for (const options of [{ model: { id, api, baseURL: url } }, { agent: ownAgent(id, api, url) }]) {
    const { record, replay } = snapshotted({ prices })
    expect((await record(options)).trace.usage.usd).toBe(usd)
    expect((await replay(options)).trace.usage.usd).toBe(usd)
  }
})

describe('on other APIs', () => {
  const gemini = (usage) => ({
    candidates: [{ content: { parts: [{ text: 'Hi' }] } }],
    usageMetadata: { promptTokenCount: 10_000, candidatesTokenCount: 1000, ...usage },
  })
  const converse = (fields) => ({
    output: { message: { content: [{ text: 'Hi' }] } },
    stopReason: 'end_turn',
    usage: { inputTokens: 10_000, outputTokens: 1000 },
    ...fields,
  })
  const FLASH = '/v1beta/models/gemini-2.5-flash'
  const NOVA = '/model/amazon.nova-pro-v1:0/converse'

  test.for([
    [`${FLASH}:generateContent`, gemini({ trafficType: 'ON_DEMAND' }), 0.0055],
    [`${FLASH}:generateContent`, gemini({ trafficType: 'ON_DEMAND_PRIORITY' }), undefined],
    [
      `${FLASH}:generateContent`,
      gemini({ promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 1e4 }] }),
      0.0125,
    ],
    [
      `${FLASH}-image:generateContent`,
      gemini({ candidatesTokensDetails: [{ modality: 'IMAGE', tokenCount: 1000 }] }),
      0.033,
    ],
    [NOVA, converse({ serviceTier: { type: 'default' } }), 0.0112],
    [NOVA, converse({ serviceTier: { type: 'priority' } }), undefined],
    [NOVA, converse({ performanceConfig: { latency: 'optimized' } }), undefined],
  ])('%s, case %$', async ([path, reply, usd]) => {
    const { url } = await startServer(() => reply)
    const body = JSON.stringify({ contents: [], messages: [] })
    const agent = async () => (await fetch(url + path, { method: 'POST', body })).text()
    expect((await snapshotted().record({ agent })).trace.usage.usd).toBe(usd)
  })
})

test.for([
  ['0.5', 0.5],
  ['None', undefined],
])("LiteLLM's header reports a charge of %s", async ([header, usd]) => {
  const { url } = await startServer((_, response) => {
    response.setHeader('x-litellm-response-cost', header)
    return chat()
  })
  expect((await snapshotted().record({ agent: ownAgent('alias', 'openai', url) })).trace.usage.usd).toBe(usd)
})

test('the reply decides the tier, and the request does where the reply is silent', async () => {
  const server = await startServer(() => chat({ service_tier: 'default' }))
  const model = { id: 'gpt-5', api: 'openai', baseURL: server.url, params: { service_tier: 'priority' } }
  expect((await snapshotted().record({ model })).trace.usage.usd).toBe(0.0225)
  server.answer = () => chat()
  expect((await snapshotted().record({ model })).trace.usage.usd).toBe(0.045)
})

test.for([
  [{ speed: 'fast' }, "prices: { 'claude-fable-5:fast': { input, output, cacheRead } }"],
  [{ tools: [{ type: 'advisor_20260301', name: 'advisor', model: 'new' }] }, 'the price of "new" is unknown'],
])('budget.usd refuses a request for %j before it is sent', async ([params, advice]) => {
  const { url, requests } = await startServer(() => message())
  const model = { id: 'claude-fable-5', baseURL: url, params }
  await expect(snapshotted({ budget: { usd: 1 } }).record({ model })).rejects.toThrow(advice)
  expect(requests).toEqual([])
})

test('budget.usd stops a run at the real cost, and after a fee that it cannot know', async () => {
  const server = await startServer(() => message({ iterations: [ADVICE] }))
  const project = createProject({
    'vitest.config.ts': config(
      `{ model: { id: 'claude-haiku-4-5', baseURL: '${server.url}' }, concurrency: 1, budget: { usd: 0.5 } }`,
    ),
    'a.eval.ts': `
      import { defineEval } from 'tracegate'
      defineEval('a', { threshold: 1, tasks: ['1', '2', '3', '4', '5'].map((input) => ({ input })) })`,
  })
  expect((await project.run()).output).toContain('budget of $0.5 is spent')
  expect(server.requests).toHaveLength(2)

  server.answer = () => message({}, [{ type: 'server_tool_use', name: 'code_execution' }])
  expect((await project.run()).output).toContain('the hostedTool price of "claude-haiku-4-5" is unknown')
  expect(server.requests).toHaveLength(3)
})

test('budget.usd counts the usage that a stream gave before it broke off', async () => {
  const start = { type: 'message_start', message: { ...message(), content: [], stop_reason: null } }
  const { url, requests } = await startServer((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`event: message_start\ndata: ${JSON.stringify(start)}\n\n`)
  })
  const model = { id: 'claude-opus-5-5', baseURL: url }
  await expect(snapshotted({ budget: { usd: 0.05 } }).record({ model })).rejects.toThrow('$0.05 is spent')
  expect(requests).toHaveLength(1)
})
