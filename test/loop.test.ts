import { syncBuiltinESMExports } from 'node:module'
import timers, { setTimeout as sleep } from 'node:timers/promises'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { captureTrace, mcpTools, tool } from '../src/public/core.ts'
import { httpError, startModel } from './helpers/model-server.ts'

const echo = tool({ name: 'echo', input: z.object({ text: z.string() }), run: ({ text }) => text })

/** Plays `replies` in order, and then answers "Done." */
async function play(replies, options = {}) {
  const model = await startModel(({ count }) => replies[count - 1] ?? 'Done.')
  const trace = await captureTrace({
    input: 'Go',
    tools: [echo],
    ...options,
    model: { ...model.options, ...options.model },
  })
  return { trace, requests: model.requests }
}

describe.for(['anthropic', 'openai'])('on the %s API', (api) => {
  test('captures thinking, text, calls, results, usage and the ending', async () => {
    const events = []
    const { trace, requests } = await play(
      [
        { thinking: 'First echo.', text: 'One moment.', calls: [['echo', { text: 'hi' }]] },
        { thinking: 'It said hi.', text: 'hi it is' },
      ],
      {
        prompt: 'Be {{tone}}.',
        vars: { tone: 'brief' },
        model: { api },
        onEvent: (event) => events.push(event),
      },
    )
    expect(trace).toMatchObject({
      status: 'completed',
      output: 'hi it is',
      thinking: [
        { text: 'First echo.', step: 1 },
        { text: 'It said hi.', step: 2 },
      ],
      steps: [{ text: 'One moment.' }, { text: 'hi it is' }],
      toolCalls: [{ name: 'echo', input: { text: 'hi' }, output: 'hi', isError: false }],
      usage: { inputTokens: 200, outputTokens: 40, usd: undefined },
    })
    expect(requests[1]).toMatchObject({ system: 'Be brief.', results: ['hi'], body: { stream: true } })
    expect(JSON.stringify(requests[1].body.messages)).toContain('First echo.')
    const streamed = events.filter(({ name, data }) => name === 'delta' && data.type === 'text')
    expect(streamed.map(({ data }) => data.text)).toEqual(['One m', 'oment.', 'hi i', 't is'])
    expect(events.filter(({ name }) => name !== 'delta')).toEqual(trace.events)
  })

  test('never runs a call from a truncated reply', async () => {
    let runs = 0
    const stop = api === 'openai' ? 'length' : 'max_tokens'
    const { trace } = await play([{ calls: [['count', {}]], stop }], {
      model: { api },
      tools: [tool({ name: 'count', run: () => ++runs })],
    })
    expect([trace.status, runs]).toEqual(['max_tokens', 0])
  })

  test('honours Retry-After, and reports a lasting rate limit as one', async () => {
    const limited = httpError(429, 'Slow down', { 'retry-after-ms': '', 'retry-after': '1' })
    const wait = vi.spyOn(timers, 'setTimeout').mockResolvedValue(undefined)
    syncBuiltinESMExports()
    onTestFinished(() => {
      wait.mockRestore()
      syncBuiltinESMExports()
    })
    expect((await play([limited], { model: { api, maxRetries: 1 } })).trace.status).toBe('completed')
    expect(wait.mock.calls.map(([ms]) => ms)).toEqual([1000])
    await expect(play([limited], { model: { api } })).rejects.toMatchObject({
      code: 'provider',
      message: expect.stringContaining('rate limit'),
    })
  })

  test('counts retries against the budget', async () => {
    const model = await startModel(() => httpError(500, 'Down'))
    const capturing = captureTrace({
      input: 'Go',
      model: { ...model.options, api, maxRetries: 9 },
      budget: { calls: 2 },
    })
    await expect(capturing).rejects.toMatchObject({ code: 'budget' })
    expect(model.requests).toHaveLength(2)
  })

  test.for([
    ['hangs', { raw() {} }, 'timeout'],
    ['resets', { raw: (response) => response.destroy() }, 'provider'],
    ['answers 200 with a page', { raw: (response) => response.end('<html>Welcome</html>') }, 'provider'],
    ['answers 200 with other JSON', { raw: (response) => response.end('{"ok":true}') }, 'provider'],
    ['answers 200 with nothing', { raw: (response) => response.end() }, 'provider'],
    [
      'fails within its stream',
      { raw: (response) => response.end('data: {"type":"error","error":{"message":"Overloaded"}}\n\n') },
      'provider',
    ],
  ])('a server that %s is an error', async ([, reply, code]) => {
    const timeout = code === 'timeout' ? 500 : undefined
    await expect(play([reply], { model: { api }, timeout })).rejects.toMatchObject({
      name: 'TracegateError',
      code,
    })
  })
})

test("an error in llama.cpp's stream is passed on in its own words", async () => {
  const raw = (response) =>
    response.end('event: error\ndata: {"code":500,"message":"Failed to parse","type":"server_error"}\n\n')
  await expect(play([{ raw }])).rejects.toThrow('reported an error in its reply: Failed to parse')
})

test('a whole stream with no message_start is read, as llama.cpp sends for Chinese', async () => {
  const events = [
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: '故宫' } },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 4 } },
    { type: 'message_stop' },
  ]
  const raw = (response) => response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''))
  expect((await play([{ raw }])).trace).toMatchObject({ status: 'completed', output: '故宫' })
})

describe('thinking', () => {
  test.for([
    ['claude-sonnet-5-5', { type: 'adaptive', display: 'summarized' }],
    ['claude-opus-4-7', { type: 'adaptive', display: 'summarized' }],
    ['claude-haiku-4-5-20251001', { type: 'enabled', budget_tokens: 4096 }],
    ['claude-3-5-haiku-latest', undefined],
    ['MiniMax-M3', { type: 'adaptive' }],
    ['qwen3:1.7b', { type: 'enabled', budget_tokens: 4096 }],
  ])('%s is asked in its own form', async ([id, thinking]) => {
    const [{ body, headers }] = (await play([], { model: { id } })).requests
    expect(body.thinking).toEqual(thinking)
    expect(body).not.toHaveProperty('temperature')
    expect(headers['anthropic-beta']).toBe(
      id.includes('haiku-4-5') ? 'interleaved-thinking-2025-05-14' : undefined,
    )
  })

  test('an empty signed block goes back untouched', async () => {
    const { requests } = await play([{ thinking: '', calls: [['echo', { text: 'a' }]] }])
    expect(requests[1].body.messages[1].content[0]).toEqual({
      type: 'thinking',
      thinking: '',
      signature: 'signed-1',
    })
  })

  test('a model that cannot think is asked again without, unless the user asked for it', async () => {
    const refusal = httpError(400, '"tiny" does not support thinking')
    const { trace, requests } = await play([refusal])
    expect(trace.status).toBe('completed')
    expect(requests[1].body).not.toHaveProperty('thinking')
    await expect(play([refusal], { model: { thinking: true } })).rejects.toThrow('does not support thinking')
  })
})

describe('calls', () => {
  test('run concurrently, with results in call order', async () => {
    const finished = []
    const wait = tool({
      name: 'wait',
      input: z.object({ ms: z.number() }),
      run: ({ ms }) => sleep(ms).then(() => finished.push(ms) && ms),
    })
    const { requests } = await play(
      [
        {
          calls: [
            ['wait', { ms: 200 }],
            ['wait', { ms: 1 }],
          ],
        },
      ],
      { tools: [wait] },
    )
    expect(finished).toEqual([1, 200])
    expect(requests[1].results).toEqual(['200', '1'])
  })

  test('whatever goes wrong comes back to the model as an observation', async () => {
    const ran = []
    const tools = [
      echo,
      tool({
        name: 'plain',
        input: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] },
        run: () => ran.push('plain'),
      }),
      tool({ name: 'erase', run: () => ran.push('erase') }),
      tool({ name: 'throws', run: () => Promise.reject(new Error('disk on fire')) }),
      tool({
        name: 'hangs',
        timeout: 20,
        run: (_, { signal }) =>
          new Promise(() => signal.addEventListener('abort', () => ran.push('aborted'))),
      }),
      tool({ name: 'nothing', run() {} }),
      tool({ name: 'missing', run: () => 'FILE_NOT_FOUND' }),
      tool({ name: 'own', run: () => ({ error: 'harmless' }), isError: () => false }),
    ]
    const calls = [['nope', {}], ['echo', { text: 1 }], ...tools.slice(1).map(({ name }) => [name, {}])]
    const { trace, requests } = await play([{ calls }], {
      tools,
      guard: ({ name }) => name !== 'erase' || 'Ask first.',
    })
    expect(requests[1].results).toEqual([
      expect.stringContaining('no tool named "nope". The tools are: echo, plain'),
      expect.stringContaining('invalid input for echo. text:'),
      expect.stringContaining('required property "n"'),
      'Error: the call to erase was refused. Ask first.',
      'Error: disk on fire',
      'Error: hangs timed out after 20 ms.',
      '(The tool returned nothing.)',
      'FILE_NOT_FOUND',
      '{"error":"harmless"}',
    ])
    const errors = [true, true, true, true, true, true, false, true, false]
    expect(trace.toolCalls.map(({ isError }) => isError)).toEqual(errors)
    expect(requests[1].body.messages[2].content.map(({ is_error }) => is_error ?? false)).toEqual(errors)
    expect(ran).toEqual(['aborted'])
  })

  test('arguments that are not JSON are refused, and kept in the trace', async () => {
    const { trace } = await play([{ calls: [['echo', '{"text": oops']] }], { model: { api: 'openai' } })
    expect(trace.toolCalls).toMatchObject([{ input: '{"text": oops', failure: 'invalid_input' }])
  })

  test('the cache serves repeats whatever their key order, until they expire, and never an error', async () => {
    const runs = []
    const run = ({ a }) => (runs.push(a) && a ? { a } : { error: 'zero' })
    const tools = [tool({ name: 'sum', input: { type: 'object' }, cache: { ttl: 1000 }, run })]
    const same = [
      ['sum', { a: 1, b: 2 }],
      ['sum', { b: 2, a: 1 }],
      ['sum', { a: 0 }],
    ]
    const { trace } = await play([{ calls: same }, { calls: [same[2]] }, { calls: [same[0]], delay: 1100 }], {
      tools,
    })
    expect(runs).toEqual([1, 0, 0, 1])
    expect(trace.events.flatMap(({ name }) => name.match(/(?<=cache\.).*/) ?? [])).toEqual([
      'miss',
      'hit',
      'miss',
      'miss',
      'miss',
    ])
    expect(() => tool({ name: 'pay', sideEffects: true, cache: { ttl: 1 }, run })).toThrow(
      /sideEffects.*"cache"/,
    )
  })

  test('values that JSON cannot hold are converted or named', async () => {
    const odd = {
      big: 10n ** 20n,
      bytes: new Uint8Array(3),
      half: 'a\ud800',
      map: new Map([['k', new Set([1])]]),
      nan: Number.NaN,
    }
    odd.self = odd
    const { trace } = await play([{ calls: [['odd', {}]] }], {
      tools: [tool({ name: 'odd', run: () => odd })],
    })
    expect(trace.toolCalls[0].output).toEqual({
      big: '100000000000000000000',
      bytes: '[binary data, 3 bytes]',
      half: 'a\ufffd',
      map: { k: [1] },
      nan: 'NaN',
      self: '[circular]',
    })
    const deep = Array.from({ length: 5000 }).reduce((inner) => [inner], [])
    await expect(
      play([{ calls: [['deep', {}]] }], { tools: [tool({ name: 'deep', run: () => deep })] }),
    ).rejects.toThrow('nested more than 200')
  })

  test('faults hit the given call, and the tool does not run', async () => {
    const faults = [
      { tool: 'echo', message: 'Down' },
      { tool: 'echo', call: 2, type: 'timeout' },
      { tool: 'echo', call: [3], type: 'empty' },
    ]
    const { requests } = await play([{ calls: ['a', 'b', 'c', 'd'].map((text) => ['echo', { text }]) }], {
      faults,
    })
    expect(requests[1].results).toEqual([
      'Error: Down',
      'Error: echo timed out.',
      '(The tool returned nothing.)',
      'd',
    ])
    await expect(play([], { faults: [{ tool: 'ecko' }] })).rejects.toThrow('Did you mean "echo"?')
  })

  test("the Anthropic SDK's runnable tools work as they are", async () => {
    const double = betaZodTool({
      name: 'double',
      description: 'Doubles',
      inputSchema: z.object({ n: z.number() }),
      run: ({ n }) => [{ type: 'text', text: `${n * 2}` }],
    })
    const { trace, requests } = await play(
      [
        {
          calls: [
            ['double', { n: 4 }],
            ['double', { n: 'x' }],
          ],
        },
      ],
      { tools: [double] },
    )
    expect(requests[0].body.tools[0]).toMatchObject({ name: 'double', input_schema: { required: ['n'] } })
    expect(trace.toolCalls).toMatchObject([{ output: '8' }, { failure: 'invalid_input' }])
  })

  test('so do those of an MCP server', async () => {
    const tools = await mcpTools({
      command: process.execPath,
      args: [`${import.meta.dirname}/helpers/mcp-server.js`],
    })
    onTestFinished(tools.close)
    expect([...tools]).toMatchObject([
      { name: 'math_add', sideEffects: false },
      { name: 'launch', sideEffects: true },
    ])
    const { trace } = await play(
      [
        {
          calls: [
            ['math_add', { a: 2, b: 3 }],
            ['launch', {}],
          ],
        },
      ],
      { tools },
    )
    expect(trace.toolCalls).toMatchObject([
      { output: '5', isError: false },
      { output: 'Error: No fuel', isError: true },
    ])
    await expect(mcpTools({ command: 'no-such-program' })).rejects.toThrow('did not start')
  })
})

describe('endings', () => {
  const again = { calls: [['echo', { text: 'same' }]] }
  test.for([
    ['stalled', 3, Array(9).fill(again), { stallWindow: 2 }],
    ['max_turns', 3, [1, 2, 3, 4].map((n) => ({ calls: [['echo', { text: `${n}` }]] })), { maxTurns: 3 }],
    ['refusal', 1, [{ text: 'Par', stop: 'refusal' }], {}],
    ['stopped', 1, [{ ...again, stop: 'model_context_window_exceeded' }], {}],
    ['empty', 1, [{}], {}],
    ['completed', 2, [{ text: 'Searching', stop: 'pause_turn' }], {}],
    ['completed', 1, [{ text: 'Hi', stop: 'stop_sequence' }], {}],
  ])('%s after %i', async ([status, steps, replies, options]) => {
    const { trace } = await play(replies, options)
    expect([trace.status, trace.steps.length]).toEqual([status, steps])
  })
})

describe('set-up errors', () => {
  test.for([
    [{ model: 'claude-sonnet-5-5' }, 'Set ANTHROPIC_API_KEY'],
    [{ model: { id: 'gpt-5', api: 'openai' } }, 'Set OPENAI_API_KEY'],
    [{}, 'TRACEGATE_MODEL'],
    [{ maxTurn: 3 }, 'no option "maxTurn". Did you mean "maxTurns"?'],
    [{ maxTurns: 0 }, '"maxTurns" must be a whole number from 1 up, not 0'],
    [{ model: { id: 'x', baseUrl: '' } }, 'Did you mean "baseURL"?'],
    [{ model: 'x', prompt: 'Hi {{nmae}}', vars: { name: 'Al' } }, '{{nmae}}, which has no value'],
    [{ tools: [echo, echo] }, 'two tools named "echo"'],
    [{ model: 'x', tools: [{ name: 'a', input: { id: z.string() }, run() {} }] }, 'tool "a"'],
    [{ agent() {}, tools: [] }, '"tools", which only applies to the built-in loop'],
  ])('%j', async ([options, message]) => {
    await expect(captureTrace({ input: 'Go', ...options })).rejects.toThrow(message)
  })

  test('a dollar cap is refused on an unknown price, and kept on a known one', async () => {
    await expect(play([], { budget: { usd: 1 } })).rejects.toThrow('the price of "scripted" is unknown')
    const prices = { scripted: { input: 1000, output: 5000 } }
    expect((await play([], { prices })).trace.usage.usd).toBeCloseTo(0.2)
    await expect(
      play([{ calls: [['echo', { text: 'a' }]] }], { prices, budget: { usd: 0.1 } }),
    ).rejects.toThrow('budget of $0.1 is spent')
    expect((await play([], { model: { id: 'claude-haiku-4-5' } })).trace.usage.usd).toBeCloseTo(0.0002, 6)
  })
})

test('a long run leaves no listeners behind for Node to warn of', async () => {
  const warn = vi.spyOn(process, 'emitWarning')
  const replies = Array.from({ length: 12 }, (_, index) => ({ calls: [['echo', { text: `${index}` }]] }))
  expect((await play(replies, { maxTurns: 13 })).requests).toHaveLength(13)
  expect(warn).not.toHaveBeenCalled()
})
