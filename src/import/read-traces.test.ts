import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { imported } from '../../test/helpers/runs.ts'
import { analyzeOffline } from '../analysis/analyze.ts'

// One run, as each format writes it.
const [TASK, THOUGHT, RESULT, ANSWER] = ['Weather in Oslo?', 'Look it up.', 'Rain', 'It rains.']
const INPUT = { city: 'Oslo' }
const json = JSON.stringify
const toolUse = { type: 'tool_use', id: 'c', name: 'weather', input: INPUT }
const toolResult = { type: 'tool_result', tool_use_id: 'c', content: RESULT }
const chatMessages = [
  { role: 'user', content: TASK },
  {
    role: 'assistant',
    reasoning_content: THOUGHT,
    tool_calls: [{ id: 'c', function: { name: 'weather', arguments: json(INPUT) } }],
  },
  { role: 'tool', tool_call_id: 'c', content: RESULT },
  { role: 'assistant', content: ANSWER },
]
const event = (name, data = {}, ts = 1) => ({ name, ts, data })
const said = (type, second, content, id) => ({
  type,
  sessionId: 's',
  timestamp: `2025-01-01T00:00:0${second}Z`,
  message: { id, content },
})
const span = (second, attributes, traceId = 't') => ({
  trace_id: traceId,
  parent_span_id: 'p',
  start_time: (1.7e9 + second) * 1e9,
  end_time: (1.7e9 + second + 1) * 1e9,
  attributes,
})
const otlp = (spans) => ({
  resourceSpans: [
    {
      scopeSpans: [
        {
          spans: spans.map(({ start_time, end_time, attributes }) => ({
            traceId: 't',
            startTimeUnixNano: String(start_time),
            endTimeUnixNano: String(end_time),
            attributes: Object.entries(attributes).map(([key, stringValue]) => ({
              key,
              value: { stringValue },
            })),
          })),
        },
      ],
    },
  ],
})
const asked = { role: 'user', parts: [{ type: 'text', content: TASK }] }
const called = {
  role: 'assistant',
  parts: [
    { type: 'reasoning', content: THOUGHT },
    { type: 'tool_call', id: 'c', name: 'weather', arguments: INPUT },
  ],
}
const chatSpan = (second, input, output, traceId) =>
  span(
    second,
    {
      'gen_ai.operation.name': 'chat',
      'gen_ai.input.messages': json(input),
      'gen_ai.output.messages': json([output]),
    },
    traceId,
  )
const genAi = (traceId) => [
  chatSpan(0, [asked], called, traceId),
  span(
    2,
    { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'weather', 'gen_ai.tool.call.id': 'c' },
    traceId,
  ),
  chatSpan(
    4,
    [asked, called, { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c', response: RESULT }] }],
    { role: 'assistant', parts: [{ type: 'text', content: ANSWER }] },
    traceId,
  ),
]
const llm = {
  'openinference.span.kind': 'LLM',
  'llm.input_messages.0.message.role': 'user',
  'llm.input_messages.0.message.content': TASK,
}

const FORMATS = {
  tracegate: [
    event('trace.start', { version: 1 }),
    event('user', { text: TASK }),
    event('model.response'),
    event('thinking', { text: THOUGHT }),
    event('tool.call', { id: 'c', name: 'weather', input: INPUT }),
    event('tool.result', { id: 'c', output: RESULT }),
    event('model.response'),
    event('text', { text: ANSWER }),
  ],
  'a ReAct log': [
    event('loop.start', { task: TASK }),
    event('llm.complete', { prompt_tokens: 9, completion_tokens: 2 }, 1.5),
    event('react.step', { step: 1, thought: THOUGHT }, 1.5),
    event('react.tool_call', { tool: 'weather', args: INPUT }, 1.5),
    event('tool.call', { name: 'weather', input: INPUT }, 2),
    event('tool.result', { name: 'weather', result: RESULT }, 8),
    event('react.step', { step: 2 }, 8),
    event('llm.complete', {}, 9),
    event('react.final', { answer: ANSWER }, 9),
    event('loop.done', {}, 9),
  ],
  'OpenAI Chat': [{ messages: chatMessages }],
  'a request with its response': [
    {
      request: { messages: chatMessages.slice(0, 3) },
      response: { choices: [{ message: chatMessages[3] }] },
    },
  ],
  'a bare list of messages': [chatMessages],
  'OpenAI Responses': [
    {
      input: TASK,
      output: [
        { type: 'reasoning', summary: [{ text: THOUGHT }] },
        { type: 'function_call', call_id: 'c', name: 'weather', arguments: json(INPUT) },
        { type: 'function_call_output', call_id: 'c', output: RESULT },
        { type: 'message', role: 'assistant', content: [{ text: ANSWER }] },
      ],
    },
  ],
  'Anthropic Messages': [
    {
      messages: [
        chatMessages[0],
        { role: 'assistant', content: [{ type: 'thinking', thinking: THOUGHT }, toolUse] },
        { role: 'user', content: [toolResult] },
        chatMessages[3],
      ],
    },
  ],
  'Claude Code': [
    { type: 'summary', leafUuid: 'u' },
    said('user', 0, TASK),
    said('assistant', 1, [{ type: 'thinking', thinking: THOUGHT }], 'm1'),
    said('assistant', 2, [toolUse], 'm1'),
    { type: 'something-new' },
    said('user', 5, [toolResult]),
    said('assistant', 6, [{ type: 'text', text: ANSWER }], 'm2'),
  ],
  'GenAI spans, in any order': genAi().toReversed(),
  'GenAI spans as OTLP': [otlp(genAi())],
  'OpenInference spans': [
    span(0, {
      ...llm,
      'llm.output_messages.0.message.contents.0.message_content.type': 'reasoning',
      'llm.output_messages.0.message.contents.0.message_content.text': THOUGHT,
      'llm.output_messages.0.message.tool_calls.0.tool_call.function.name': 'weather',
      'llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments': json(INPUT),
    }),
    span(2, { 'openinference.span.kind': 'TOOL', 'tool.name': 'weather', 'output.value': RESULT }),
    span(4, { ...llm, 'llm.output_messages.0.message.content': ANSWER }),
  ],
  ATIF: [
    {
      schema_version: 'ATIF-v1.5',
      steps: [
        { source: 'user', message: TASK },
        {
          source: 'agent',
          reasoning_content: THOUGHT,
          tool_calls: [{ tool_call_id: 'c', function_name: 'weather', arguments: INPUT }],
          observation: { results: [{ content: RESULT }] },
        },
        { source: 'agent', message: ANSWER },
      ],
    },
  ],
}
const THE_RUN = {
  status: 'completed',
  output: ANSWER,
  userMessages: [{ text: TASK }],
  steps: [{}, {}],
  thinking: [{ text: THOUGHT }],
  toolCalls: [{ name: 'weather', input: INPUT, output: RESULT, isError: false }],
}

test.each([...Object.entries(FORMATS), ['one message a line', chatMessages]])(
  'reads %s',
  async (_, records) => {
    expect(await imported(records)).toMatchObject([{ ...THE_RUN, id: expect.any(String) }])
    expect((await imported(records))[0].unread).toBeUndefined()
  },
)

test.each(['tracegate', 'a ReAct log', 'OpenAI Chat'])(
  'one file may hold several traces of %s, among others',
  async (name) => {
    expect(
      await imported([
        ...FORMATS[name],
        ...FORMATS[name],
        ...FORMATS['Claude Code'],
        ...FORMATS['a ReAct log'],
      ]),
    ).toMatchObject(Array(4).fill(THE_RUN))
  },
)

test('a result goes to the latest call with its id, and both know their message', async () => {
  const [task, call, result] = chatMessages
  const [{ toolCalls }] = await imported([
    { messages: [task, call, result, call, { ...result, content: 'Sun' }] },
  ])
  expect(toolCalls).toMatchObject([
    { output: RESULT, sourceIndex: 1 },
    { output: 'Sun', sourceIndex: 3, resultSourceIndex: 4 },
  ])
})

test("the AI SDK's steps are refused without the object that has their prompt", async () => {
  const steps = [{ content: [{ type: 'text', text: ANSWER }], finishReason: 'stop' }]
  await expect(imported([steps])).rejects.toThrow('Save { system, prompt, steps } instead')
})

describe('a ReAct log', () => {
  test('has its seconds turned into milliseconds', async () => {
    expect(await imported(FORMATS['a ReAct log'])).toMatchObject([
      { ms: 8000, usage: { inputTokens: 9 }, steps: [{ ms: 500, toolCalls: [{ ms: 6000 }] }, {}] },
    ])
  })

  test.for([
    ['react.final', (line) => ({ ...line, data: { said: ANSWER } })],
    ['react.final', (line) => ({ ...line, name: 'react.answer' })],
    ['tool.result', (line) => ({ ...line, data: { name: 'weather', gave: RESULT } })],
    ['react.tool_call', (line) => ({ ...line, data: { tool: 'weather', with: INPUT } })],
  ])('says so when a %s event is in another shape', async ([name, change]) => {
    const [run] = await imported(
      FORMATS['a ReAct log'].map((line) => (line.name === name ? change(line) : line)),
    )
    expect(analyzeOffline(run).unscored).toContain('could not be read')
  })

  test('may count in milliseconds since 1970', async () => {
    const [run] = await imported(
      FORMATS['a ReAct log'].map((line) => ({ ...line, ts: 1.7e12 + line.ts * 1000 })),
    )
    expect(run.ms).toBe(8000)
  })

  test('keeps a real repeat apart from a second record of one call', async () => {
    const attempt = [
      event('react.action', { action: 'weather', action_input: INPUT }),
      event('tool.call', { tool: 'weather' }),
      event('tool.error', { error: 'down' }),
    ]
    const [run] = await imported([...attempt, ...attempt, event('loop.done', { reason: 'max_steps' })])
    expect(run).toMatchObject({
      status: 'max_turns',
      steps: [{}, {}],
      toolCalls: Array(2).fill({ input: INPUT, output: 'down', isError: true }),
    })
  })
})

test("Claude Code's timings are kept, and a subagent is a trace of its own", async () => {
  const side = [said('user', 3, 'Look.'), said('assistant', 4, 'Seen.', 'm9')].map((line) => ({
    ...line,
    isSidechain: true,
  }))
  const lines = FORMATS['Claude Code']
  expect(await imported([...lines.slice(0, 4), ...side, ...lines.slice(4)])).toMatchObject([
    { ...THE_RUN, id: 's', steps: [{ ms: 2000, toolCalls: [{ ms: 3000 }] }, { ms: 1000 }] },
    { id: 's > subagent', output: 'Seen.' },
  ])
})

test('interleaved spans are grouped by trace, and a failed tool span is an error', async () => {
  const [a, b] = [genAi('a'), genAi('b')]
  b[1].status = { code: 'ERROR' }
  const runs = await imported([
    ...a.flatMap((first, index) => [first, b[index]]),
    span(0, { 'http.method': 'GET' }, 'c'),
  ])
  expect(runs).toMatchObject([
    { ...THE_RUN, id: 'a' },
    { id: 'b', toolCalls: [{ isError: true, ms: 1000 }] },
  ])
})

test("a trace with any part replaced is analyzed, or refused with tracegate's own error", async () => {
  const nodesOf = (value) =>
    typeof value === 'object' && value
      ? Object.keys(value).flatMap((key) => [[value, key], ...nodesOf(value[key])])
      : []
  const anything = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, null, [], {}, [null], [{}], { toString: 1 }, '__proto__'),
  )
  const edits = fc.array(fc.tuple(fc.nat(), anything), { minLength: 1, maxLength: 3 })
  async function isHandled(format, edits) {
    const records = JSON.parse(json(format))
    const nodes = nodesOf(records)
    for (const [position, value] of edits) Reflect.set(...nodes[position % nodes.length], value)
    try {
      for (const run of await imported(records)) analyzeOffline(run)
    } catch (error) {
      if (error.name !== 'TracegateError') throw error
    }
  }
  await fc.assert(fc.asyncProperty(fc.constantFrom(...Object.values(FORMATS)), edits, isHandled), {
    seed: 1,
    numRuns: 2000,
  })
})
