import { readdirSync } from 'node:fs'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { captureTrace, tool } from '../src/public/core.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { exchangesOf, hasWire, playing, WIRE } from './helpers/shared.ts'

// Counted in the files themselves: steps, thinking blocks and calls.
const EXPECTED = {
  'anthropic-error-400': { error: 'rejected the request' },
  'anthropic-max-tokens-mid-tool-stream': { status: 'max_tokens', counts: [1, 0, 1] },
  'anthropic-parallel-tools-stream': { counts: [2, 0, 2] },
  'anthropic-pause-turn': { counts: [2, 1, 15] },
  'anthropic-prompt-cache': { counts: [2, 0, 0], user: ['And?'] },
  'anthropic-redacted-thinking-stream': { counts: [1, 2, 0] },
  'anthropic-redacted-thinking': { counts: [2, 2, 0], user: ['And?'] },
  'anthropic-refusal-stream-synthetic': { status: 'refusal', counts: [1, 1, 0] },
  'anthropic-stop-sequence-stream': { counts: [1, 0, 0] },
  'anthropic-structured-output-tools': { counts: [2, 0, 1] },
  'anthropic-thinking-stream': { counts: [1, 1, 0] },
  'anthropic-thinking-tool-use-stream': { counts: [2, 1, 1] },
  'anthropic-thinking-tool-use': { counts: [2, 1, 1] },
  'anthropic-tool-error': { counts: [2, 0, 1] },
  'deepseek-reasoning-content-tools': { counts: [3, 3, 3] },
  'groq-think-tags': { counts: [2, 2, 0], user: ['And?'] },
  'groq-tool-use-failed': { error: 'Tool call validation failed', recovers: true },
  'ollama-reasoning': { counts: [1, 1, 0] },
  'openai-responses-reasoning-tools': { counts: [2, 1, 1], api: 'openai-responses' },
  'openrouter-reasoning-details-stream': { counts: [1, 1, 0] },
  'openrouter-stream-error': { error: 'Token limit reached' },
}

describe.skipIf(!hasWire)('recorded provider exchanges', () => {
  test('every file is covered', () => {
    expect(
      readdirSync(WIRE)
        .map((name) => name.replace('.json', ''))
        .sort(),
    ).toEqual(Object.keys(EXPECTED).sort())
  })

  async function throughTheLoop(name, user) {
    const exchanges = exchangesOf(name)
    const model = await startModel(playing(exchanges))
    const offered = exchanges
      .flatMap(({ request }) => request.body?.tools ?? [])
      .map((entry) => entry.function?.name ?? entry.name)
    const tools = [...new Set(offered)].map((toolName) =>
      tool({ name: toolName, input: { type: 'object' }, run: () => 'ok' }),
    )
    const options = {
      input: 'Go',
      tools,
      user,
      model: {
        ...model.options,
        api: EXPECTED[name].api ?? (name.startsWith('anthropic') ? 'anthropic' : 'openai'),
      },
    }
    return { exchanges, model, options }
  }

  test.for(Object.entries(EXPECTED))('the loop on %s', async ([name, expected]) => {
    const { options } = await throughTheLoop(name, expected.user)
    const snapshot = snapshotted()
    if (expected.error) return expect(snapshot.record(options)).rejects.toThrow(expected.error)
    const { trace } = await snapshot.record(options)
    expect(trace.status).toBe(expected.status ?? 'completed')
    expect([trace.steps.length, trace.thinking.length, trace.toolCalls.length]).toEqual(expected.counts)
    expect(trace.output === '').toBe(Boolean(expected.status))
    expect(trace.output).not.toContain('<think>')
    expect((await snapshot.replay(options)).trace).toEqual(trace)
  })

  test.for(['anthropic-thinking-tool-use', 'anthropic-redacted-thinking', 'anthropic-pause-turn'])(
    '%s goes back untouched',
    async (name) => {
      const { exchanges, model, options } = await throughTheLoop(name, EXPECTED[name].user)
      await captureTrace(options)
      expect(model.requests[1].body.messages[1]).toEqual({
        role: 'assistant',
        content: exchanges[0].response.body.content,
      })
    },
  )

  test('encrypted reasoning goes back untouched', async () => {
    const { exchanges, model, options } = await throughTheLoop('openai-responses-reasoning-tools')
    await captureTrace(options)
    expect(model.requests[1].body.input.slice(1, -1)).toEqual(exchanges[0].response.body.output)
  })

  test('cached tokens count as input', async () => {
    const { exchanges, options } = await throughTheLoop('anthropic-prompt-cache')
    const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens } =
      exchanges[0].response.body.usage
    expect((await captureTrace(options)).usage.inputTokens).toBe(
      input_tokens + cache_read_input_tokens + cache_creation_input_tokens,
    )
  })

  /** Sends a recorded request through the provider's own SDK, and returns what the SDK made of the answer. */
  async function send(baseURL, { request, response }) {
    const { stream: _, ...body } = request.body ?? {
      model: 'claude',
      max_tokens: 9,
      messages: [{ role: 'user', content: 'Go' }],
    }
    const streams = typeof response.body === 'string'
    const settings = { baseURL, apiKey: 'none', maxRetries: 0, timeout: 60_000 }
    if (request.url.includes('/messages')) {
      const { messages } = new Anthropic(settings)
      const { id, content, stop_reason, usage } = await (streams
        ? messages.stream(body).finalMessage()
        : messages.create(body))
      return { id, content, stop_reason, tokens: [usage.input_tokens, usage.output_tokens] }
    }
    const { chat, responses } = new OpenAI(settings)
    if (request.url.endsWith('/responses')) return responses.create(body)
    if (!streams) return chat.completions.create(body)
    const { choices, usage } = await chat.completions.stream(body).finalChatCompletion()
    return { content: choices[0].message.content, finish: choices[0].finish_reason, usage }
  }

  test.for(Object.entries(EXPECTED))("the user's own SDK on %s", async ([name, expected]) => {
    const exchanges = exchangesOf(name)
    const model = await startModel(playing(exchanges))
    const options = {
      setup: () => [],
      async agent({ state }) {
        for (const exchange of exchanges)
          state.push(await send(model.url, exchange).catch((error) => error.message))
      },
    }
    const snapshot = snapshotted()
    if (expected.error && !expected.recovers)
      return expect(snapshot.record(options)).rejects.toThrow(expected.error)
    const live = await snapshot.record(options)
    model.close()
    const replayed = await snapshot.replay(options)
    expect(live.trace.status).toBe(expected.status ?? 'completed')
    expect(live.trace.thinking.length).toBeGreaterThanOrEqual(expected.counts?.[1] ?? 1)
    expect(replayed.state).toEqual(live.state)
    expect(replayed.trace).toEqual(live.trace)
  })
})
