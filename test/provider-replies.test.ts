// Replies and requests that the scripted conversation of providers.test.ts does not hold.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock'
import { createGoogleGenerativeAI } from '@ai-sdk/google'
import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime'
import { encodeEventStreamFrame, encodeEventStreamMessage, LLMock } from '@copilotkit/aimock'
import { createGateway, generateText, stepCountIs, streamText, tool } from 'ai'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { loadTariff } from '../src/providers/prices.ts'
import { APIS, apiNamed } from '../src/providers/providers.ts'
import { snapshotted } from './helpers/in-process.ts'
import { ANSWER, listenAsProviders } from './helpers/provider-server.js'

const SSE = 'text/event-stream'
const EVENT_STREAM = 'application/vnd.amazon.eventstream'
const sse = (...events) => events.map((data) => `data: ${JSON.stringify(data)}\n\n`).join('')

/** Records one request that is answered with `reply`, and checks that a replay reads the same. */
async function exchange(path, { body = {}, headers, reply, type = 'application/json' }) {
  const bytes = typeof reply === 'string' || Buffer.isBuffer(reply) ? reply : JSON.stringify(reply)
  const server = createServer((_, response) => response.writeHead(200, { 'content-type': type }).end(bytes))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}${path}`
  async function agent() {
    await (await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) })).arrayBuffer()
  }
  const snapshot = snapshotted()
  const { trace } = await snapshot.record({ agent })
  server.close().closeAllConnections()
  expect((await snapshot.replay({ agent })).trace.steps).toEqual(trace.steps)
  return { trace, step: trace.steps.at(-1), stored: readFileSync(snapshot.file, 'utf8') }
}

describe('Gemini', () => {
  const WHOLE = '/v1beta/models/gemini-3-pro-preview:generateContent'
  const STREAM = '/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse'
  const piece = (parts, rest) => ({ candidates: [{ content: { role: 'model', parts }, ...rest }] })
  const whole = (parts, rest) => piece(parts, { finishReason: 'STOP', ...rest })
  const bothWays = (reply) =>
    Promise.all([exchange(WHOLE, { reply }), exchange(STREAM, { reply: sse(reply), type: SSE })])

  test.for([
    [{ promptFeedback: { blockReason: 'PROHIBITED_CONTENT' } }, 'refusal'],
    [{ candidates: [{ finishReason: 'SAFETY' }] }, 'refusal'],
    [whole([{ text: 'It is' }], { finishReason: 'MAX_TOKENS' }), 'max_tokens'],
    [{ candidates: [{ finishReason: 'MALFORMED_FUNCTION_CALL' }] }, 'stopped'],
  ])('%j ends a run as %s', async ([reply, status]) => {
    for (const { trace } of await bothWays(reply)) expect(trace.status).toBe(status)
  })

  test('code that it ran and searches that it made are calls with results', async () => {
    const source = { title: 'Weather', uri: 'https://weather.example' }
    const parts = [
      { executableCode: { language: 'PYTHON', code: '1/0' } },
      { codeExecutionResult: { outcome: 'OUTCOME_FAILED', output: 'ZeroDivisionError' } },
      { text: 'No.', thoughtSignature: 'c2lnbmVk' },
    ]
    const groundingMetadata = { webSearchQueries: ['a', 'b'], groundingChunks: [{ web: source }] }
    const usageMetadata = { promptTokenCount: 5, toolUsePromptTokenCount: 20, candidatesTokenCount: 3 }
    for (const { step } of await bothWays({ ...whole(parts, { groundingMetadata }), usageMetadata })) {
      expect(step).toMatchObject({
        stop: 'end',
        thinking: [{ redacted: true }],
        usage: { inputTokens: 25, outputTokens: 3, webSearches: 2 },
        toolCalls: [
          { name: 'google_search', server: true, input: { queries: ['a', 'b'] }, output: [source] },
          { name: 'code_execution', server: true, output: 'ZeroDivisionError', isError: true },
        ],
      })
    }
  })

  test('arguments that are streamed in pieces make one call', async () => {
    const call = (functionCall) => piece([{ functionCall: { willContinue: true, ...functionCall } }])
    const reply = sse(
      call({ name: 'plan' }),
      call({ partialArgs: [{ jsonPath: '$.stops[0].city', stringValue: 'Par', willContinue: true }] }),
      call({ partialArgs: [{ jsonPath: '$.stops[0].city', stringValue: 'is' }] }),
      call({
        partialArgs: [
          { jsonPath: "$['max days']", numberValue: 0 },
          { jsonPath: '$.stops[1]', nullValue: 'NULL_VALUE' },
        ],
      }),
      whole([{ functionCall: {} }]),
    )
    const { step } = await exchange(STREAM, { reply, type: SSE })
    expect(step.toolCalls.map(({ name, input }) => [name, input])).toEqual([
      ['plan', { stops: [{ city: 'Paris' }, null], 'max days': 0 }],
    ])
  })

  test('results go to their calls by id where they have one, and by order otherwise', async () => {
    const calls = (name) => [1, 2].map((n) => ({ functionCall: { id: name + n, name, args: { n } } }))
    const result = (name, n, id) => ({ functionResponse: { id, name, response: { output: n } } })
    const contents = [
      { role: 'user', parts: [{ text: 'Go' }] },
      { role: 'model', parts: calls('a') },
      { role: 'user', parts: [result('a', 2, 'a2'), result('a', 1, 'a1')] },
      { role: 'model', parts: calls('b') },
      { role: 'user', parts: [result('b', 1), result('b', 2)] },
    ]
    const { trace } = await exchange(WHOLE, { body: { contents }, reply: whole([{ text: 'Done' }]) })
    expect(trace.toolCalls.map(({ input, output }) => `${input.n}${output}`)).toEqual([
      '11',
      '22',
      '11',
      '22',
    ])
  })

  test("a tool's schema becomes a JSON Schema, and a hosted tool's credentials and project are not stored", async () => {
    const days = { type: 'ARRAY', minItems: '1', items: { type: 'INTEGER', enum: ['1'], nullable: true } }
    const tools = [
      {
        functionDeclarations: [
          { name: 'plan', parameters: { type: 'OBJECT', properties: { days, headers: {} } } },
        ],
      },
      { mcpServers: [{ streamableHttpTransport: { headers: { 'x-key': 'own-secret' } } }] },
    ]
    const body = { tools, cachedContent: 'projects/own-project/locations/eu/cachedContents/7' }
    const { trace, stored } = await exchange(WHOLE, { body, reply: whole([{ text: 'Done' }]) })
    expect(trace.tools[0].schema.properties).toEqual({
      days: { type: 'array', minItems: 1, items: { type: ['integer', 'null'], enum: [1, null] } },
      headers: {},
    })
    expect(stored).toContain('"cachedContents/7"')
    expect(stored).not.toContain('own-')
  })
})

describe("the AI SDK's gateway", () => {
  const call = (version, reply, body) =>
    exchange(`/v${version}/ai/language-model`, {
      body,
      reply,
      headers: { 'ai-language-model-id': 'google/gemini-2.5-flash' },
    })
  const content = [{ type: 'text', text: 'Done' }]

  test.for([
    [{ inputTokens: 100, outputTokens: 30, totalTokens: 130 }],
    [{ inputTokens: 100, outputTokens: 20, totalTokens: 130 }],
  ])('AI SDK 5 counts thinking within or beside the output: %j', async ([counts]) => {
    const usage = { ...counts, reasoningTokens: 10, cachedInputTokens: 40 }
    expect((await call(1, { content, finishReason: 'length', usage })).step).toMatchObject({
      stop: 'max_tokens',
      usage: { inputTokens: 100, outputTokens: 30, thinkingTokens: 10, cacheReadTokens: 40 },
    })
  })

  test("AI SDK 7's own parts are skipped, and the user's own keys are not stored", async () => {
    const searched = [
      { type: 'custom', kind: 'google.state' },
      { type: 'tool-call', toolCallId: '1', toolName: 'search', input: '{}', providerExecuted: true },
      { type: 'tool-result', toolCallId: '1', result: 'Searching', preliminary: true },
      { type: 'tool-result', toolCallId: '1', result: 'Found' },
    ]
    const providerOptions = { gateway: { byok: { google: [{ apiKey: 'own-secret' }] } } }
    const reply = { content: [...searched, ...content], finishReason: { unified: 'stop' } }
    const { step, stored } = await call(4, reply, { providerOptions })
    expect(step).toMatchObject({ stop: 'end', text: 'Done', toolCalls: [{ server: true, output: 'Found' }] })
    expect(stored).not.toContain('own-secret')
  })
})

describe('Ollama', () => {
  const messages = [{ role: 'user', content: 'Go' }]

  test.for([
    ['http://localhost:11434/api/chat', { model: 'qwen3', messages }, 'ollama'],
    ['https://ollama.com/api/chat', { model: 'qwen3', messages }, 'ollama'],
    ['http://gpu/api/chat', { model: 'qwen3:8b', messages }, 'ollama'],
    ['http://gpu/api/chat', { model: 'qwen3', messages, stream: false }, 'ollama'],
    ['http://gpu/api/embeddings', { model: 'nomic', input: 'Go' }, 'openai-embeddings'],
    ['http://localhost:3000/api/chat', { messages }, undefined],
    ['http://localhost:3000/api/chat', { model: 'gpt-5', messages }, undefined],
    ['http://localhost:3000/api/chat', { id: '7', model: 'qwen3:8b', messages }, undefined],
    [
      'http://localhost:3000/api/chat',
      { model: 'qwen3:8b', messages: [{ role: 'user', parts: [] }] },
      undefined,
    ],
    ['http://localhost:3000/api/generate', { prompt: 'Go' }, undefined],
  ])('%s with %j belongs to %s', ([address, body, name]) => {
    const url = new URL(address)
    const api = APIS.find(
      ({ path, recognize }) => path.test(url.pathname) && recognize({ url, body, headers: new Headers() }),
    )
    expect(api?.name).toBe(name)
  })

  test('results with no name follow the order of their calls, and thinking is taken out of the text', async () => {
    const history = [
      { role: 'assistant', tool_calls: ['a', 'b'].map((name) => ({ function: { name, arguments: {} } })) },
      ...['first', 'second'].map((content) => ({ role: 'tool', content })),
    ]
    const { trace } = await exchange('/api/chat', {
      body: { model: 'qwen3', stream: false, messages: [...messages, ...history] },
      reply: { message: { content: '<think>Hm</think>Done' }, done: true },
    })
    expect(trace).toMatchObject({
      thinking: [{ text: 'Hm' }],
      output: 'Done',
      toolCalls: [
        { name: 'a', output: 'first' },
        { name: 'b', output: 'second' },
      ],
    })
  })
})

test('Converse gives redacted thinking, cited text, a guardrail and both kinds of cache write', async () => {
  const delta = (contentBlockIndex, delta) =>
    encodeEventStreamMessage('contentBlockDelta', { contentBlockIndex, delta })
  const usage = {
    inputTokens: 5,
    outputTokens: 3,
    cacheWriteInputTokens: 30,
    cacheDetails: [{ ttl: '1h', inputTokens: 20 }],
  }
  const reply = Buffer.concat([
    delta(0, { reasoningContent: { redactedContent: 'aGlkZGVu' } }),
    delta(1, { text: 'It says ' }),
    delta(2, { citation: { title: 'Note' } }),
    delta(2, { text: 'no.' }),
    encodeEventStreamMessage('messageStop', { stopReason: 'guardrail_intervened' }),
    encodeEventStreamMessage('metadata', { usage }),
  ])
  const { step } = await exchange('/model/amazon.nova-pro-v1%3A0/converse-stream', {
    reply,
    type: EVENT_STREAM,
  })
  expect(step).toMatchObject({
    thinking: [{ redacted: true }],
    text: 'It says no.',
    stop: 'refusal',
    usage: { inputTokens: 35, cacheWriteTokens: 30, longCacheWriteTokens: 20 },
  })
})

test("AWS's client on its default HTTP/2 fails the run with the change to make", async () => {
  const server = await listenAsProviders()
  onTestFinished(server.close)
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' }
  const client = new BedrockRuntimeClient({
    endpoint: server.url,
    region: 'test',
    credentials,
    defaultsMode: 'standard',
    maxAttempts: 1,
  })
  onTestFinished(() => client.destroy())
  const agent = () => client.send(new ConverseCommand({ modelId: 'amazon.nova-pro-v1:0', messages: [] }))
  await expect(snapshotted().record({ agent })).rejects.toThrow('requestHandler: new NodeHttpHandler()')
})

const exception = encodeEventStreamFrame(
  { ':exception-type': 'throttlingException', ':message-type': 'exception' },
  Buffer.from('{"message":"Slow down"}'),
)
const error = { message: 'Slow down' }

test.for([
  ['/v1/models/m:streamGenerateContent?alt=sse', SSE, sse({ candidates: [{}] }), sse({ error })],
  [
    '/v1/models/m:streamGenerateContent',
    'application/json',
    '[{"candidates":[{}]}',
    `,${JSON.stringify({ error })}]`,
  ],
  [
    '/v1beta/interactions',
    SSE,
    sse({ event_type: 'interaction.created' }),
    sse({ event_type: 'error', error }),
  ],
  ['/model/m/converse-stream', EVENT_STREAM, encodeEventStreamMessage('messageStart', {}), exception],
  ['/language-model', SSE, sse({ type: 'stream-start' }), sse({ type: 'error', error })],
  ['/api/chat', 'application/x-ndjson', '{"message":{},"done":false}\n', '{"error":"Slow down"}\n'],
  [
    '/v2/chat',
    SSE,
    sse({ type: 'message-start' }),
    sse({ type: 'message-end', delta: { error: 'Slow down' } }),
  ],
])(
  'a stream from %s that ends early, or in an error, fails the run',
  async ([path, type, start, failure]) => {
    const request = {
      type,
      body: { model: 'm', stream: true, input: 'Go', messages: [{ role: 'user', content: 'Go' }] },
      headers: { 'ai-language-model-id': 'm', 'ai-language-model-streaming': 'true' },
    }
    await expect(exchange(path, { ...request, reply: start })).rejects.toThrow('broke off')
    const reply = Buffer.concat([Buffer.from(start), Buffer.from(failure)])
    await expect(exchange(path, { ...request, reply })).rejects.toThrow('Slow down')
  },
)

describe('on the AI SDK', () => {
  const MODELS = {
    Gemini: (url) =>
      createGoogleGenerativeAI({ apiKey: 'test', baseURL: `${url}/v1beta` })('gemini-2.5-flash'),
    Converse: (url) =>
      createAmazonBedrock({ apiKey: 'test', region: 'test', baseURL: url })('amazon.nova-pro-v1:0'),
    gateway: (url) => createGateway({ apiKey: 'test', baseURL: url })('openai/gpt-5'),
  }
  const tools = { get_weather: tool({ inputSchema: z.object({ city: z.string() }), execute: () => 12 }) }
  const agentOn = (model, run) => ({
    agent: async () => (await run({ model, tools, prompt: 'Weather?', stopWhen: stepCountIs(3) })).text,
  })

  test.for(['Gemini', 'Converse', 'gateway'])(
    'a recording of %s serves a client that starts or stops streaming',
    async (name) => {
      const server = await listenAsProviders()
      onTestFinished(server.close)
      const ways = [generateText, streamText].map((run) => agentOn(MODELS[name](server.url), run))
      for (const [recorded, replayed] of [ways, ways.toReversed()]) {
        const snapshot = snapshotted()
        await snapshot.record(recorded)
        expect((await snapshot.replay(replayed)).trace.output).toBe(ANSWER)
      }
      expect(server.requests).toHaveLength(4)
    },
  )

  test.for(['Gemini', 'Converse'])("an independent server's %s is read, streamed or not", async (name) => {
    const mock = new LLMock({ host: '127.0.0.1', port: 0 })
    mock.on({ hasToolResult: true }, { content: ANSWER })
    mock.on(
      { userMessage: 'Weather' },
      { toolCalls: [{ name: 'get_weather', arguments: '{"city":"Paris"}' }], finishReason: 'stop' },
    )
    const model = MODELS[name](await mock.start())
    onTestFinished(() => mock.stop())
    for (const run of [generateText, streamText]) {
      expect((await snapshotted().record(agentOn(model, run))).trace).toMatchObject({
        steps: [{ stop: 'tool_use' }, { stop: 'end', text: ANSWER }],
        toolCalls: [{ name: 'get_weather', input: { city: 'Paris' }, outputText: '12' }],
      })
    }
  })
})

test.for([
  ['claude-sonnet-4-5@20250929', 0.3],
  ['global.anthropic.claude-sonnet-4-6', 0.3],
  ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 0.33],
  ['amazon.nova-pro-v1:0', 0.08],
  ['anthropic/claude-sonnet-4.5', 0.3],
  ['openai/text-embedding-3-small', 0.002],
  ['openai/gpt-oss-20b', undefined],
  ['deepseek-r1:8b', undefined],
])('100,000 input tokens of %s cost %s', async ([model, usd]) => {
  expect((await loadTariff())(model, { inputTokens: 1e5, outputTokens: 0 })).toEqual(usd ?? { model })
})

test('every API has a name of its own', () => {
  expect(APIS.map(({ name }) => apiNamed(name))).toEqual(APIS)
})

test('no reader fails on JSON of another shape', () => {
  const keys =
    `candidates content contents parts text functionCall functionResponse partialArgs jsonPath tools
    functionDeclarations parameters type enum messages message role output toolUse toolResult delta start usage steps
    step input prompt tool_calls function done finishReason stopReason status results predictions`.split(
      /\s+/,
    )
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(null, true, 1, 'model', 'tool'),
      fc.array(tie('object'), { maxLength: 2 }),
      tie('object'),
    ),
    object: fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 8, noNullPrototype: true }),
  }))
  fc.assert(
    fc.property(object, (body) => {
      for (const { normalize, readReply, conversation, stream } of APIS) {
        for (const read of [
          normalize,
          readReply,
          conversation?.readHead,
          conversation?.readMessage,
          stream?.framesOf,
        ])
          expect(() => read?.(body)).not.toThrow()
      }
    }),
  )
})

test("Cohere's plan is thinking, and its text parts are joined as they are", async () => {
  const content = [
    { type: 'text', text: 'It ships ' },
    { type: 'text', text: 'today.' },
  ]
  const { step } = await exchange('/v2/chat', {
    body: { model: 'command-a', messages: [{ role: 'user', content: 'Go' }] },
    reply: { finish_reason: 'COMPLETE', message: { tool_plan: 'Answer.', content } },
  })
  expect([step.thinking.map(({ text }) => text), step.text]).toEqual([['Answer.'], 'It ships today.'])
})
