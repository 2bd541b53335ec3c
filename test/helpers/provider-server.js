// One scripted conversation in each provider's own shape: two calls of one tool, then an answer.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { encodeEventStreamMessage } from '@copilotkit/aimock'

export const THINKING = 'Look both up.'
export const ANSWER = 'It is 12 °C in Paris and 20 °C in Rome.'
const name = 'get_weather'
const CALLS = ['Paris', 'Rome'].map((city) => ({ id: `call_${city}`, input: { city } }))
const VECTOR = [0.25, -0.5, 0.75]

const halves = (text) => [text.slice(0, 7), text.slice(7)]
const inputHalves = ({ input }) => halves(JSON.stringify(input))

const sse = (events, nameOf) => ({
  type: 'text/event-stream',
  chunks: events.map(
    (data) => `${nameOf ? `event: ${nameOf(data)}\n` : ''}data: ${JSON.stringify(data)}\n\n`,
  ),
})
const eventStream = (events) => ({
  type: 'application/vnd.amazon.eventstream',
  chunks: events.map(([type, payload]) => encodeEventStreamMessage(type, { ...payload, p: 'abcde' })),
})
const asChunks = (events) =>
  eventStream(
    events.map((event) => ['chunk', { bytes: Buffer.from(JSON.stringify(event)).toString('base64') }]),
  )

function gemini({ answers, url }) {
  const calls = CALLS.map(({ input }, index) => ({
    functionCall: { name, args: input },
    ...(!index && { thoughtSignature: 'c2lnbmVk' }),
  }))
  const reply = (parts, finishReason) => ({
    candidates: [{ content: { role: 'model', parts }, finishReason, index: 0 }],
    modelVersion: 'gemini-2.5-flash',
    usageMetadata: finishReason && {
      promptTokenCount: 100,
      cachedContentTokenCount: 40,
      candidatesTokenCount: 20,
      thoughtsTokenCount: 10,
      totalTokenCount: 130,
    },
  })
  if (!url.pathname.includes('stream'))
    return reply(answers ? [{ text: ANSWER }] : [{ text: THINKING, thought: true }, ...calls], 'STOP')
  const parts = answers
    ? halves(ANSWER).map((text) => ({ text }))
    : [...halves(THINKING).map((text) => ({ text, thought: true })), ...calls]
  const events = parts.map((part, index) => reply([part], index === parts.length - 1 ? 'STOP' : undefined))
  if (url.searchParams.get('alt') === 'sse') return sse(events)
  const items = events.map((event, index) => (index ? '\n,\r\n' : '[') + JSON.stringify(event, null, 2))
  return { type: 'application/json; charset=UTF-8', chunks: [...items, '\n]'] }
}

function interactions({ answers, body }) {
  const opening = { id: answers ? 'second' : 'first', model: body.model, status: 'in_progress' }
  const usage = {
    total_input_tokens: 100,
    total_cached_tokens: 40,
    total_output_tokens: 20,
    total_thought_tokens: 10,
  }
  const interaction = { ...opening, status: answers ? 'completed' : 'requires_action', usage }
  const text = (text) => ({ type: 'text', text })
  const steps = answers
    ? [[{ type: 'model_output' }, { content: [text(ANSWER)] }, halves(ANSWER).map(text)]]
    : [
        [
          { type: 'thought' },
          { summary: [text(THINKING)] },
          halves(THINKING).map((piece) => ({ type: 'thought_summary', content: text(piece) })),
        ],
        ...CALLS.map((call) => [
          { type: 'function_call', id: call.id, name, arguments: {} },
          { arguments: call.input },
          inputHalves(call).map((piece) => ({ type: 'arguments_delta', arguments: piece })),
        ]),
      ]
  if (!body.stream) return { ...interaction, steps: steps.map(([start, rest]) => ({ ...start, ...rest })) }
  const events = [
    { event_type: 'interaction.created', interaction: opening },
    ...steps.flatMap(([step, , deltas], index) => [
      { event_type: 'step.start', index, step },
      ...deltas.map((delta) => ({ event_type: 'step.delta', index, delta })),
      { event_type: 'step.stop', index },
    ]),
    { event_type: 'interaction.completed', interaction },
  ]
  return sse(events, ({ event_type }) => event_type)
}

function anthropic({ answers, url }) {
  const blocks = answers
    ? [
        [
          { type: 'text', text: '' },
          { text: ANSWER },
          halves(ANSWER).map((text) => ({ type: 'text_delta', text })),
        ],
      ]
    : [
        [
          { type: 'thinking', thinking: '', signature: '' },
          { thinking: THINKING, signature: 'signed' },
          [
            ...halves(THINKING).map((thinking) => ({ type: 'thinking_delta', thinking })),
            { type: 'signature_delta', signature: 'signed' },
          ],
        ],
        ...CALLS.map((call) => [
          { type: 'tool_use', id: call.id, name, input: {} },
          { input: call.input },
          inputHalves(call).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
        ]),
      ]
  const usage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 30 }
  const message = {
    id: 'msg',
    type: 'message',
    role: 'assistant',
    model: 'claude-sonnet-4-6',
    content: [],
    usage,
  }
  const stop = { stop_reason: answers ? 'end_turn' : 'tool_use', stop_sequence: null }
  if (!url.pathname.includes('stream'))
    return { ...message, ...stop, content: blocks.map(([start, rest]) => ({ ...start, ...rest })) }
  const events = [
    { type: 'message_start', message },
    ...blocks.flatMap(([content_block, , deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: stop, usage: { output_tokens: 30 } },
    { type: 'message_stop' },
  ]
  return url.pathname.includes('/invoke') ? asChunks(events) : sse(events, ({ type }) => type)
}

function converse({ answers, url }) {
  const stopReason = answers ? 'end_turn' : 'tool_use'
  const usage = { inputTokens: 60, cacheReadInputTokens: 40, outputTokens: 30, totalTokens: 130 }
  const metadata = { usage, metrics: { latencyMs: 5 } }
  const blocks = answers
    ? [[{ text: ANSWER }, halves(ANSWER).map((text) => ({ text }))]]
    : [
        [
          { reasoningContent: { reasoningText: { text: THINKING, signature: 'signed' } } },
          [...halves(THINKING).map((text) => ({ text })), { signature: 'signed' }].map(
            (reasoningContent) => ({
              reasoningContent,
            }),
          ),
        ],
        ...CALLS.map((call) => [
          { toolUse: { toolUseId: call.id, name, input: call.input } },
          inputHalves(call).map((input) => ({ toolUse: { input } })),
          { toolUse: { toolUseId: call.id, name } },
        ]),
      ]
  if (!url.pathname.endsWith('stream'))
    return {
      output: { message: { role: 'assistant', content: blocks.map(([block]) => block) } },
      stopReason,
      ...metadata,
    }
  return eventStream([
    ['messageStart', { role: 'assistant' }],
    ...blocks.flatMap(([, deltas, start], contentBlockIndex) => [
      ...(start ? [['contentBlockStart', { contentBlockIndex, start }]] : []),
      ...deltas.map((delta) => ['contentBlockDelta', { contentBlockIndex, delta }]),
      ['contentBlockStop', { contentBlockIndex }],
    ]),
    ['messageStop', { stopReason }],
    ['metadata', metadata],
  ])
}

function llama({ url }) {
  if (!url.pathname.endsWith('stream'))
    return { generation: ANSWER, prompt_token_count: 7, generation_token_count: 3 }
  const [first, second] = halves(ANSWER)
  const metrics = { inputTokenCount: 7, outputTokenCount: 3 }
  return asChunks([
    { generation: first },
    { generation: second, 'amazon-bedrock-invocationMetrics': metrics },
  ])
}

function aiGateway({ answers, headers }) {
  const [type, text] = answers ? ['text', ANSWER] : ['reasoning', THINKING]
  const calls = (answers ? [] : CALLS).map(({ id, input }) => ({
    type: 'tool-call',
    toolCallId: id,
    toolName: name,
    input: JSON.stringify(input),
  }))
  const ending = {
    finishReason: { unified: answers ? 'stop' : 'tool-calls' },
    usage: {
      inputTokens: { total: 100, noCache: 60, cacheRead: 40 },
      outputTokens: { total: 30, text: 20, reasoning: 10 },
    },
  }
  if (headers['ai-language-model-streaming'] !== 'true')
    return { content: [{ type, text }, ...calls], ...ending }
  return sse([
    { type: 'stream-start', warnings: [] },
    { type: `${type}-start`, id: '0' },
    ...halves(text).map((delta) => ({ type: `${type}-delta`, id: '0', delta })),
    { type: `${type}-end`, id: '0' },
    ...calls,
    { type: 'finish', ...ending },
  ])
}

function ollama({ answers, body, url }) {
  const isChat = url.pathname === '/api/chat'
  const line = ({ content = '', ...rest }) => ({
    model: body.model,
    ...(isChat ? { message: { role: 'assistant', content, ...rest } } : { response: content, ...rest }),
    done: false,
  })
  const ending = { done: true, done_reason: 'stop', prompt_eval_count: 100, eval_count: 30 }
  const tool_calls = CALLS.map(({ input }) => ({ function: { name, arguments: input } }))
  const calls = isChat && !answers
  if (body.stream === false)
    return { ...line(calls ? { thinking: THINKING, tool_calls } : { content: ANSWER }), ...ending }
  const pieces = calls
    ? [...halves(THINKING).map((thinking) => ({ thinking })), { tool_calls }]
    : halves(ANSWER).map((content) => ({ content }))
  const lines = [...pieces.map(line), { ...line({}), ...ending }]
  return { type: 'application/x-ndjson', chunks: lines.map((item) => `${JSON.stringify(item)}\n`) }
}

function cohere({ answers, body }) {
  const usage = {
    billed_units: { input_tokens: 100, output_tokens: 30 },
    tokens: { input_tokens: 900, output_tokens: 45 },
  }
  const ending = { finish_reason: answers ? 'COMPLETE' : 'TOOL_CALL', usage }
  const call = ({ id }, json) => ({ id, type: 'function', function: { name, arguments: json } })
  const message = answers
    ? { content: [{ type: 'text', text: ANSWER }] }
    : { tool_plan: THINKING, tool_calls: CALLS.map((item) => call(item, JSON.stringify(item.input))) }
  if (!body.stream) return { message: { role: 'assistant', ...message }, ...ending }
  const event = (type, message, index = 0) => ({ type, index, delta: { message } })
  const written = answers
    ? [
        event('content-start', { content: { type: 'text', text: '' } }),
        ...halves(ANSWER).map((text) => event('content-delta', { content: { text } })),
        event('content-end'),
      ]
    : [
        ...halves(THINKING).map((tool_plan) => event('tool-plan-delta', { tool_plan })),
        ...CALLS.flatMap((item, index) => [
          event('tool-call-start', { tool_calls: call(item, '') }, index),
          ...inputHalves(item).map((json) =>
            event('tool-call-delta', { tool_calls: { function: { arguments: json } } }, index),
          ),
          event('tool-call-end', undefined, index),
        ]),
      ]
  const start = event('message-start', { role: 'assistant', content: [], tool_plan: '', tool_calls: [] })
  return sse([start, ...written, { type: 'message-end', delta: ending }], ({ type }) => type)
}

const ROUTES = [
  [/^\/token$/, () => ({ access_token: 'ya29.secret-token', expires_in: 3600 })],
  [/^\/weather$/, ({ url }) => ({ celsius: url.searchParams.get('city') === 'Paris' ? 12 : 20 })],
  [/enerateContent$/, gemini],
  [/\/interactions$/, interactions],
  [/:countTokens$/, () => ({ totalTokens: 7 })],
  [/:embedContent$/, () => ({ embedding: { values: VECTOR } })],
  [/:batchEmbedContents$/, ({ body }) => ({ embeddings: body.requests.map(() => ({ values: VECTOR })) })],
  [
    /:predict$/,
    () => ({
      predictions: [{ embeddings: { values: VECTOR, statistics: { token_count: 7, truncated: false } } }],
    }),
  ],
  [/count-tokens:rawPredict$/, () => ({ input_tokens: 7 })],
  [/awPredict$|claude.*\/invoke/, anthropic],
  [/\/converse/, converse],
  [/\/count-tokens$/, () => ({ inputTokens: 7 })],
  [/titan.*\/invoke$/, () => ({ embedding: VECTOR, inputTextTokenCount: 7 })],
  [/llama.*\/invoke/, llama],
  [/^\/rerank$/, () => ({ results: [{ index: 0, relevanceScore: 0.5 }] })],
  [/\/language-model$/, aiGateway],
  [/\/embedding-model$/, () => ({ embeddings: [VECTOR], usage: { tokens: 7 } })],
  [/\/reranking-model$/, () => ({ ranking: [{ index: 0, relevanceScore: 0.5 }] })],
  [/^\/api\/(?:chat|generate)$/, ollama],
  [/^\/api\/embed$/, () => ({ embeddings: [VECTOR], prompt_eval_count: 7 })],
  [/^\/api\/embeddings$/, () => ({ embedding: VECTOR })],
  [/^\/v2\/chat$/, cohere],
  [/^\/v2\/embed$/, () => ({ embeddings: { float: [VECTOR] }, meta: { billed_units: { input_tokens: 7 } } })],
  [
    /^\/v2\/rerank$/,
    () => ({ results: [{ index: 0, relevance_score: 0.5 }], meta: { billed_units: { search_units: 1 } } }),
  ],
  [/^\/v1\/rerank$/, () => ({ data: [{ index: 0, relevance_score: 0.5 }], usage: { total_tokens: 7 } })],
]

/** `requests` lists all that came, as `{ path, body }`. */
export async function listenAsProviders() {
  const requests = []
  const server = createServer(async (request, response) => {
    const { headers } = request
    const url = new URL(request.url, 'http://127.0.0.1')
    const body = await json(request).catch(() => ({}))
    requests.push({ path: url.pathname, body })
    const route = ROUTES.find(([path]) => path.test(url.pathname))?.[1]
    if (!route) return response.writeHead(404).end()
    // Only a request that holds the calls names the second city.
    const answers = JSON.stringify(body).includes('Rome')
    const reply = route({ url, headers, body, answers })
    response.writeHead(200, { 'content-type': reply.chunks ? reply.type : 'application/json' })
    for (const chunk of reply.chunks ?? [JSON.stringify(reply)]) response.write(chunk)
    response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  }
}
