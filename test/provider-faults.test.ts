import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { captureTrace, improvePrompt, tool } from '../src/public/core.ts'
import { snapshotted } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'
import { events, json, responsesStream } from './helpers/scripted-replies.ts'

const APIS = ['anthropic', 'openai', 'openai-responses']
const echo = tool({ name: 'echo', input: z.object({ text: z.string() }), run: ({ text }) => text })
const callEcho = { calls: [['echo', { text: 'hi' }]] }

/** Plays `replies` in order, and then answers "Done." */
async function serve(replies) {
  return startModel(({ count, path }) => {
    const reply = replies[count - 1] ?? { text: 'Done.' }
    return path.includes('/responses') && !reply.raw ? responsesStream(reply) : reply
  })
}

async function play(replies, options = {}) {
  const { requests, options: endpoint } = await serve(replies)
  for (const name of ['ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL']) vi.stubEnv(name, endpoint.baseURL)
  const model = { ...endpoint, ...options.model }
  const trace = await captureTrace({ input: 'Go', tools: [echo], ...options, model })
  return { trace, requests, bodies: requests.map(({ body }) => body) }
}

/** The first requests of the agent and of a judge that shares the agent's model. */
async function judgeRequest(model) {
  const { requests, options } = await serve([{ text: 'Done.' }, httpError(401, 'Enough')])
  const capturing = captureTrace({ input: 'Go', tools: [echo], judge: true, model: { ...options, ...model } })
  await expect(capturing).rejects.toThrow('Enough')
  return { agent: requests[0].body, judge: requests[1].body }
}

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })
const message = (fields) =>
  json({ type: 'message', content: [{ type: 'text', text: 'Hi' }], stop_reason: 'end_turn', ...fields })

describe('OpenAI Responses', () => {
  const model = { id: 'gpt-5.6', api: 'openai-responses' }

  test('runs the loop, with summaries, deltas, and encrypted reasoning sent back', async () => {
    const deltas = { text: '', thinking: '' }
    const onEvent = ({ name, data }) => {
      if (name === 'delta') deltas[data.type] += data.text
    }
    const options = { model, prompt: 'Be brief.', maxTokens: 900, onEvent }
    const { trace, bodies } = await play([{ thinking: 'First echo.', ...callEcho }], options)
    expect(trace).toMatchObject({ status: 'completed', output: 'Done.', thinking: [{ text: 'First echo.' }] })
    expect(deltas).toEqual({ thinking: 'First echo.', text: 'Done.' })
    expect(bodies[1]).toMatchObject({
      instructions: 'Be brief.',
      store: false,
      include: ['reasoning.encrypted_content'],
      reasoning: { summary: 'auto' },
      max_output_tokens: 900,
      tools: [{ type: 'function', name: 'echo', strict: false, parameters: { required: ['text'] } }],
      input: [
        { role: 'user', content: 'Go' },
        { type: 'reasoning', encrypted_content: 'sealed' },
        { type: 'function_call', call_id: 'call_0' },
        { type: 'function_call_output', call_id: 'call_0', output: 'hi' },
      ],
    })
  })

  test.for([[{ type: 'container_reference', container_id: 'c' }], [null]])(
    "a shell that the server ran, in %j, is the server's own call",
    async ([environment]) => {
      const items = [
        { type: 'shell_call', call_id: 'sh', action: { commands: ['ls'] }, environment },
        { type: 'shell_call_output', call_id: 'sh', output: [{ stdout: 'a.txt' }] },
      ]
      const reply = { items, text: 'One file.' }
      const options = { model, tools: [{ type: 'shell', name: 'shell' }], user: ['And?'] }
      const loop = (await play([reply], options)).trace

      const output = [...items, { type: 'message', role: 'assistant', content: 'One file.' }]
      const usage = { input_tokens: 1, output_tokens: 1 }
      const { url } = await serve([json({ output, usage }), json({ output: output.slice(2), usage })])
      const { responses } = new OpenAI({ baseURL: url, apiKey: 'none' })
      const history = []
      async function agent({ input }) {
        history.push({ role: 'user', content: input })
        history.push(...(await responses.create({ model: model.id, input: history })).output)
      }
      for (const trace of [loop, await captureTrace({ input: 'Go', agent, user: ['And?'] })]) {
        expect(trace.toolCalls).toMatchObject([{ server: true, output: expect.stringContaining('a.txt') }])
        expect(trace.events.filter(({ name }) => name === 'tool.result')).toHaveLength(1)
        expect([trace.status, trace.steps.length, trace.usage.usd]).toEqual(['completed', 2, undefined])
      }
    },
  )

  test('background: true is refused before it is paid for, unless it streams', async () => {
    const { url, requests } = await serve([])
    const { responses } = new OpenAI({ baseURL: url, apiKey: 'none' })
    const request = { model: model.id, input: 'Go', background: true }
    await expect(captureTrace({ input: 'Go', agent: () => responses.create(request) })).rejects.toThrow(
      'background: true',
    )
    expect(requests).toEqual([])
    async function agent() {
      for await (const _ of await responses.create({ ...request, stream: true }));
    }
    expect((await captureTrace({ input: 'Go', agent })).output).toBe('Done.')
  })

  test('asks a judge for structured output, and plays the user', async () => {
    const { judge } = await judgeRequest(model)
    expect(judge.text.format).toMatchObject({ type: 'json_schema', strict: true, schema: { type: 'object' } })
    expect(judge).not.toHaveProperty('reasoning')
    const replies = ['Hello', 'And then?', 'Bye', '[DONE]'].map((text) => ({ text }))
    const { bodies } = await play(replies, { model, user: { goal: 'Chat' } })
    expect(bodies[2].input.at(-1)).toEqual({ role: 'user', content: 'And then?' })
  })

  test('serves the rewriter, and the command line', async () => {
    const { options, url, requests } = await serve([{ text: '<prompt>Be kind.</prompt>' }])
    const rewritten = await improvePrompt({
      prompt: 'Be.',
      feedback: 'Rude.',
      model: { ...options, ...model },
    })
    expect(rewritten).toMatchObject({ prompt: expect.stringContaining('Be kind.') })
    const flags = ['--model', model.id, '--api', model.api, '--base-url', url]
    const { code, output } = await createProject().cli(['capture', 'Go', ...flags])
    expect(code, output).toBe(0)
    expect(requests.map(({ path }) => path)).toEqual(['/responses', '/responses'])
  })

  test('asks for no reasoning where there is none, and no summary where it is refused', async () => {
    const [plain] = (await play([], { model: { ...model, id: 'gpt-4.1' } })).bodies
    expect([plain.reasoning, plain.include]).toEqual([undefined, undefined])
    const unverified = httpError(400, 'Your organization must be verified to generate reasoning summaries.')
    const [, again] = (await play([unverified], { model })).bodies
    expect([again.reasoning, again.include]).toEqual([undefined, ['reasoning.encrypted_content']])
  })

  test('thinking: false finds the least effort, and a budget is refused', async () => {
    const refusal = httpError(400, "Unsupported value: 'none' is not supported with the 'gpt-5' model.")
    const { bodies } = await play([refusal], { model: { ...model, thinking: false } })
    expect(bodies.map(({ reasoning }) => reasoning)).toEqual([{ effort: 'none' }, { effort: 'minimal' }])
    await expect(play([], { model: { ...model, thinking: 2000 } })).rejects.toThrow("effort: 'low'")
  })

  test('is the fix for a refusal on Chat Completions, and changing to it leaves recordings fresh', async () => {
    const refusal = httpError(
      400,
      "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    )
    await expect(play([refusal], { model: { api: 'openai' } })).rejects.toThrow("api: 'openai-responses'")

    const { options, requests } = await serve([])
    const params = { reasoning_effort: 'low', max_completion_tokens: 500 }
    const on = (api) => ({ model: { ...options, api, params } })
    const snapshot = snapshotted()
    await snapshot.record(on('openai'))
    expect((await snapshot.replay(on('openai-responses'))).source).toBe('replayed')
    await snapshot.record(on('openai-responses'))
    expect(requests[1].body).toMatchObject({ reasoning: { effort: 'low' }, max_output_tokens: 500 })
    expect(Object.keys(requests[1].body)).not.toContain('reasoning_effort')
  })
})

describe.for(APIS)('on the %s API', (api) => {
  const retrying = { model: { api, maxRetries: 1 } }

  test('an overload inside a stream is retried, and a mistake is not', async () => {
    const failing = (type) => events({ type: 'error', error: { type, message: 'Not now' } })
    const { trace, requests } = await play([failing('overloaded_error')], retrying)
    expect([trace.output, trace.steps.length, requests.length]).toEqual(['Done.', 1, 2])
    await expect(play([failing('invalid_request_error')], retrying)).rejects.toThrow('Not now')
  })

  test('a stream that breaks off is retried, whatever fake timers there are', async () => {
    vi.useFakeTimers()
    onTestFinished(() => vi.useRealTimers())
    expect((await play([events({ type: 'ping' })], retrying)).trace.output).toBe('Done.')
  })

  test('a Retry-After longer than the timeout fails at once, as a rate limit', async () => {
    const limited = json({ error: { message: 'Slow down' } }, 429, { 'retry-after': '3600' })
    await expect(play([limited], { ...retrying, timeout: 2000 })).rejects.toThrow(
      /rate limit.*wait of 3600 s/,
    )
  })

  test.for([
    [400, { type: 'invalid_request_error', message: 'Your credit balance is too low to access the API.' }],
    [429, { type: 'insufficient_quota', message: 'You exceeded your current quota.' }],
    [402, { message: 'Payment required' }],
  ])('no credit, as a %i, is named and not retried', async ([status, error]) => {
    await expect(play([json({ error }, status)], retrying)).rejects.toThrow(/has no credit left.*Add credit/)
  })

  const capped = { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } }

  test.for([
    [429, capped, 'has reached a spending limit'],
    [429, { code: 'project_spend_limit_exceeded' }, 'has reached a spending limit'],
    [400, { message: 'You have reached your specified API usage limits.' }, 'has reached a spending limit'],
    [403, { message: 'Request not allowed' }, 'denied access'],
    [400, { message: 'anthropic-workspace-id is required' }, 'ANTHROPIC_CUSTOM_HEADERS'],
  ])(
    'a %i with %j gives its cause and its request id, and is not retried',
    async ([status, error, cause]) => {
      const reply = json({ error }, status, {
        [api === 'anthropic' ? 'request-id' : 'x-request-id']: 'req_7',
      })
      const { message } = await play([reply], retrying).catch((error) => error)
      expect(message).toContain(cause)
      expect(message).toContain(`HTTP ${status}, request req_7`)
    },
  )

  test('an error body that is an array gives its message', async () => {
    const body = [{ error: { code: 400, message: 'API key not valid.', status: 'INVALID_ARGUMENT' } }]
    await expect(play([json(body, 400)], { model: { api } })).rejects.toThrow(
      '(HTTP 400: API key not valid.)',
    )
  })

  test.for([[{}], [{ thinking: 'Nothing to add.' }]])(
    'the empty reply %j is not sent back',
    async ([empty]) => {
      const { bodies } = await play([callEcho, empty], { model: { api }, user: ['And?'] })
      const [before, after] = [bodies[1], bodies[2]].map(({ messages, input }) => messages ?? input)
      expect(after).toEqual([...before, { role: 'user', content: 'And?' }])
    },
  )

  test("a union as a tool's input is sent as one object, and still checked as a union", async () => {
    const input = z.discriminatedUnion('action', [
      z.object({ action: z.literal('open'), id: z.string() }).meta({ id: `Open-${api}` }),
      z.object({ action: z.literal('search'), query: z.string() }),
    ])
    const calls = [{ action: 'open', id: '1' }, { action: 'open' }].map((value) => ['act', value])
    const tools = [tool({ name: 'act', input, run: () => 'ok' })]
    const { trace, bodies } = await play([{ calls }], { model: { api }, tools })
    const [offered] = bodies[0].tools
    const sent = offered.input_schema ?? offered.parameters ?? offered.function.parameters
    expect(sent).toMatchObject({
      type: 'object',
      required: ['action'],
      properties: { action: { anyOf: [{ const: 'open' }, { const: 'search' }] }, id: {}, query: {} },
    })
    expect(sent).not.toHaveProperty('oneOf')
    expect(trace.toolCalls).toMatchObject([{ output: 'ok' }, { failure: 'invalid_input' }])
    expect(trace.events.find(({ name }) => name === 'tools').data.tools[0].schema.oneOf).toHaveLength(2)
  })

  test('the judge inherits no settings for tools', async () => {
    const params = { parallel_tool_calls: false, tool_choice: 'auto', seed: 1 }
    const { agent, judge } = await judgeRequest({ api, params })
    expect(agent).toMatchObject(params)
    expect(Object.keys(params).filter((name) => name in judge)).toEqual(['seed'])
  })

  test.for([undefined, '', ' '])(
    "beside a baseURL, apiKey: %j never becomes the environment's",
    async (apiKey) => {
      for (const name of ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY']) vi.stubEnv(name, 'sk-of-another-provider')
      const { requests } = await play([], { model: { api, apiKey } })
      expect(JSON.stringify(requests[0].headers)).not.toContain('sk-of-another-provider')
      const leftOut = await play([], { model: { api } })
      expect(leftOut.requests[0].headers.authorization).toBe('Bearer sk-of-another-provider')
      // With no calls to spend, nothing is sent even if the check fails.
      const model = { id: 'x', api, baseURL: 'https://models.invalid', apiKey }
      await expect(captureTrace({ input: 'Go', model, budget: { calls: 0 } })).rejects.toThrow(
        '"apiKey" is empty',
      )
    },
  )
})

test('a union with no object in it is refused by name', async () => {
  const tools = [tool({ name: 'either', input: z.union([z.string().min(1), z.number().min(1)]), run() {} })]
  await expect(play([], { tools })).rejects.toThrow('The input of tool "either" must describe an object')
})

describe('Anthropic', () => {
  test.for(['', 'X-Team: evals\nAuthorization: Basic abc\nno colon'])(
    'a request has the headers that the SDK would send, with ANTHROPIC_CUSTOM_HEADERS=%j',
    async (custom) => {
      vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', custom)
      const [{ headers }] = (await play([], { model: { apiKey: 'my-key' } })).requests
      const sdk = new Anthropic({ apiKey: 'my-key', baseURL: 'http://127.0.0.1' })
      const { req } = await sdk.buildRequest({ method: 'post', path: '/v1/messages' })
      const meant = [...req.headers].filter(([name]) => !/^x-stainless-|^user-agent$/.test(name))
      expect(meant.map(([name]) => name)).toContain('anthropic-version')
      expect(headers).toMatchObject(Object.fromEntries(meant))
    },
  )

  test('a reply that the provider stopped is not said to have run out of tokens', async () => {
    const stopped = { text: '{', stop: 'schema_enforcement_failed' }
    const judging = play([{ text: 'Done.' }, ...Array(4).fill(stopped)], { judge: true })
    await expect(judging).rejects.toThrow('schema_enforcement_failed')
    const { options } = await serve(Array(4).fill(stopped))
    const rewriting = improvePrompt({ prompt: 'Be.', feedback: 'Rude.', model: options })
    await expect(rewriting).rejects.toThrow('schema_enforcement_failed')
  })

  const adaptive = { type: 'adaptive', display: 'summarized' }

  test.for([
    ['claude-haiku-4-5', { type: 'disabled' }],
    ['claude-sonnet-5', { type: 'disabled' }],
    ['claude-sonnet-5-5', { type: 'between_tools' }],
    ['claude-sonnet-5-6', adaptive, { effort: 'low' }],
    ['claude-opus-5-5', adaptive, { effort: 'low' }],
    ['claude-fable-5-1', adaptive, { effort: 'low' }],
  ])('thinking: false on %s asks for the least that it allows', async ([id, thinking, effort]) => {
    const [body] = (await play([], { model: { id, thinking: false } })).bodies
    expect([body.thinking, body.output_config]).toEqual([thinking, effort])
  })

  test('and on an unknown model, for the least that it does not reject', async () => {
    const refusals = ['disabled', 'between_tools'].map((type) =>
      httpError(400, `"thinking.type.${type}" is not supported for this model.`),
    )
    const { bodies } = await play([...refusals, callEcho], {
      model: { id: 'claude-opus-9', thinking: false },
    })
    expect(bodies.map(({ thinking }) => thinking.type)).toEqual([
      'disabled',
      'between_tools',
      'adaptive',
      'adaptive',
    ])
  })

  test("a server tool's container is sent back for the rest of the run", async () => {
    const opening = events(
      { type: 'message_start', message: { content: [], container: { id: 'container_1' } } },
      {
        type: 'content_block_start',
        index: 0,
        content_block: { type: 'tool_use', id: 'a', name: 'echo', input: {} },
      },
      { type: 'message_delta', delta: { stop_reason: 'tool_use', container: null } },
      { type: 'message_stop' },
    )
    const tools = [echo, { type: 'code_execution_20250825', name: 'code_execution' }]
    const { bodies } = await play([opening, callEcho], { tools })
    expect(bodies.map(({ container }) => container)).toEqual([undefined, 'container_1', 'container_1'])
    expect(bodies[0].tools[1]).toEqual(tools[1])
  })

  test('the loop asks Claude for prompt caching, unless that is useless, refused or turned off', async () => {
    const model = { id: 'claude-sonnet-5-5' }
    const asked = async (...args) => (await play(...args)).bodies.map((body) => body.cache_control?.type)
    expect(await asked([callEcho], { model })).toEqual(['ephemeral', 'ephemeral'])
    expect(await asked([], { model, tools: [], user: ['And?'] })).toEqual([undefined, 'ephemeral'])
    expect(await asked([], {})).toEqual([undefined])
    expect(await asked([], { model: { ...model, params: { cache_control: undefined } } })).toEqual([
      undefined,
    ])
    const refusal = httpError(400, 'cache_control: Extra inputs are not permitted')
    expect(await asked([refusal], { model })).toEqual(['ephemeral', undefined])
  })
})

describe('Chat Completions', () => {
  const model = { api: 'openai' }
  const thought = (text) => ({ type: 'thinking', thinking: [{ type: 'text', text }] })
  const call = { id: 'a', type: 'function', function: { name: 'echo', arguments: '{"text":"hi"}' } }
  const whole = [thought('Let me think.'), { type: 'text', text: 'It is Paris.' }]

  test.for([
    ['whole', json({ choices: [{ message: { content: whole }, finish_reason: 'stop' }] })],
    [
      'streamed',
      events(
        ...[
          '',
          [thought('Let me')],
          [thought(' think.'), { type: 'text', text: 'It' }],
          ' is',
          ' Paris.',
        ].map((content) => chunk({ content })),
        chunk({ content: '' }, 'stop'),
      ),
    ],
  ])('content as a list of thinking and text, %s, loses neither', async ([, reply]) => {
    const { trace, bodies } = await play([reply], { model, user: ['And?'] })
    expect([trace.thinking[0].text, trace.steps[0].text]).toEqual(['Let me think.', 'It is Paris.'])
    expect(bodies[1].messages[1].content).toEqual(whole)
  })

  test.for([
    {},
    { index: 0 },
    { index: 1 },
    { id: 'a' },
    { index: 1, function: { name: '', arguments: '' } },
  ])('a delta with only a signature and %j joins its call', async (piece) => {
    const signature = { extra_content: { google: { thought_signature: 'signed' } } }
    const reply = events(
      chunk({ tool_calls: [call] }),
      chunk({ tool_calls: [{ ...piece, ...signature }] }, 'stop'),
    )
    const { bodies } = await play([reply], { model })
    expect(bodies[1].messages[1].tool_calls).toEqual([{ ...call, ...signature }])
  })

  test('with no finish_reason, a whole call before [DONE] is read, and half a call is not', async () => {
    const { trace } = await play([events(chunk({ tool_calls: [call] }), '[DONE]')], { model })
    expect(trace.toolCalls).toMatchObject([{ name: 'echo', output: 'hi' }])
    const half = { ...call, function: { name: 'echo', arguments: '{"te' } }
    for (const reply of [
      events(chunk({ tool_calls: [half] }), '[DONE]'),
      events(chunk({ tool_calls: [call] })),
    ])
      await expect(play([reply], { model })).rejects.toThrow('broke off')
  })

  test('the limit on tokens goes under one name', async () => {
    const limits = (body) => [body.max_tokens, body.max_completion_tokens]
    const { judge } = await judgeRequest({ ...model, params: { max_completion_tokens: 700 } })
    expect(limits(judge)).toEqual([undefined, 700])
    const refusal = httpError(
      400,
      "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    )
    const { bodies } = await play([refusal], { model: { ...model, params: { max_tokens: 5 } }, maxTokens: 9 })
    expect(bodies.map(limits)).toEqual([
      [9, undefined],
      [undefined, 9],
    ])
  })

  test.for(['', '/', '/chat/completions'])('an Azure URL that ends in "%s" keeps its query', async (end) => {
    const { url, requests } = await serve([])
    const baseURL = `${url}/openai/deployments/mine${end}?api-version=2024-10-21`
    await captureTrace({ input: 'Go', model: { ...model, id: 'mine', baseURL, apiKey: 'azure-key' } })
    expect(requests[0]).toMatchObject({
      path: '/openai/deployments/mine/chat/completions?api-version=2024-10-21',
      headers: { 'api-key': 'azure-key' },
    })
  })

  test("the SDK's variables still become headers", async () => {
    vi.stubEnv('OPENAI_PROJECT_ID', 'proj_1')
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Team: evals\nX-Url: http://a')
    const [{ headers }] = (await play([], { model })).requests
    expect(headers).toMatchObject({ 'openai-project': 'proj_1', 'x-team': 'evals', 'x-url': 'http://a' })
  })

  test('a tool name that is too long is named', async () => {
    const name = 'n'.repeat(65)
    const refusal = httpError(400, "Invalid 'tools[0].function.name': string too long.")
    await expect(play([refusal], { model, tools: [tool({ name, run() {} })] })).rejects.toThrow(
      `Rename the tool "${name}": OpenAI takes names of up to 64 characters.`,
    )
  })
})

describe('usage', () => {
  const chat = (usage) => json({ choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }], usage })
  const tokens = { prompt_tokens: 200, completion_tokens: 40 }

  test.for([
    [{ total_tokens: 4240 }, { totalTokens: 4240, outputTokens: 4040, thinkingTokens: 4000 }],
    [
      { total_tokens: 240, completion_tokens_details: { reasoning_tokens: 30 } },
      { totalTokens: 240, thinkingTokens: 30 },
    ],
    [{ prompt_tokens_details: { cache_write_tokens: 150 } }, { inputTokens: 200, cacheWriteTokens: 150 }],
    [{ prompt_cache_hit_tokens: 128 }, { inputTokens: 200, cacheReadTokens: 128 }],
    [
      { total_tokens: 1240, prompt_tokens_details: { cached_tokens: 1000 } },
      { inputTokens: 1200, outputTokens: 40 },
    ],
  ])('%j is counted', async ([fields, expected]) => {
    const { trace } = await play([chat({ ...tokens, ...fields })], { model: { id: 'gpt-5', api: 'openai' } })
    expect(trace.usage).toMatchObject(expected)
  })

  test("Anthropic's searches, hour-long cache and compaction are priced", async () => {
    const usd = async (fields, prices) => {
      const reply = message({ usage: { input_tokens: 0, output_tokens: 0, ...fields } })
      return (await play([reply], { model: { id: 'claude-haiku-4-5' }, prices })).trace.usage.usd
    }
    const searches = { server_tool_use: { web_search_requests: 3 } }
    expect(await usd(searches)).toBeCloseTo(0.03, 6)
    expect(await usd(searches, { 'claude-haiku-4-5': { input: 1, output: 1, webSearch: 5 } })).toBeCloseTo(
      0.015,
      6,
    )
    const cache = { cache_creation_input_tokens: 1000, cache_creation: { ephemeral_1h_input_tokens: 1000 } }
    expect(await usd(cache)).toBeCloseTo(0.002, 6)
    expect(await usd({ iterations: [{ type: 'compaction', input_tokens: 1000 }] })).toBeCloseTo(0.001, 6)
  })

  test("OpenAI's searches are counted from the reply's items", async () => {
    const items = ['search', 'open_page'].map((type) => ({
      type: 'web_search_call',
      id: type,
      action: { type },
    }))
    const tools = [{ type: 'web_search', name: 'web_search' }]
    const model = { id: 'gpt-5', api: 'openai-responses' }
    const { trace, bodies } = await play([{ items, text: 'Found' }], { model, tools })
    expect(bodies[0].tools).toEqual([{ type: 'web_search' }])
    expect(trace.usage.usd).toBeCloseTo(0.01 + (100 * 1.25 + 20 * 10) / 1e6, 6)
  })
})

test("an unset apiKey in the plugin's options is still unset in the worker", async () => {
  const { env, url, requests } = await serve([])
  const project = createProject({
    'vitest.config.ts': config(`{ model: { id: 'scripted', baseURL: '${url}', apiKey: process.env.UNSET } }`),
    'a.eval.ts': `import { defineEval } from 'tracegate'\ndefineEval('a', { prompt: 'Be brief.', tasks: ['Go'], threshold: 1 })`,
  })
  const { code, output } = await project.run([], env)
  expect(code, output).toBe(0)
  expect(JSON.stringify(requests[0].headers)).not.toContain(env.ANTHROPIC_API_KEY)
})

test("a timeout while the user's own client waits out a Retry-After names the rate limit", async () => {
  const { url } = await serve([json({ error: { message: 'Slow down' } }, 429, { 'retry-after': '3600' })])
  const { messages } = new Anthropic({ baseURL: url, apiKey: 'none' })
  const agent = ({ input, signal }) =>
    messages.create({ model: 'x', max_tokens: 9, messages: [{ role: 'user', content: input }] }, { signal })
  await expect(captureTrace({ input: 'Go', agent, timeout: 2000 })).rejects.toThrow(
    /rate limit.*wait of 3600 s/,
  )
})
