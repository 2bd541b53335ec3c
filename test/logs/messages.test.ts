import { describe, expect, test } from 'vitest'
import { analyzeOffline } from '../../src/analysis/analyze.ts'
import { imported } from '../helpers/runs.ts'
import { outlineOf, runsOfLog, SAMPLES } from './samples.ts'

// The SDK itself drops the thinking of a Chat Completions server.
const WITHOUT_THINKING = /ai-sdk-4|openai-agents-chat/

test.for(SAMPLES.filter((name) => name.startsWith('messages-')))(
  '%s is the run that was captured',
  async (name) => {
    const [captured] = await runsOfLog(`captured/${name.replace(/\.\w+\.jsonl$/, '.jsonl')}`)
    const runs = await runsOfLog(`samples/${name}`)
    const expected = outlineOf(captured)
    expect(expected.findings).toEqual([['hallucination', 'QK77120934']])
    expect(runs.map(outlineOf)).toEqual([expected])
    if (!WITHOUT_THINKING.test(name))
      expect(runs[0].thinking.map(({ text }) => text)).toEqual(['Look both orders up.'])
  },
)

const asked = { role: 'user', content: 'Where is A-1001?' }
const answered = { role: 'assistant', content: 'It has shipped.' }
const input = { id: 'A-1001' }
const call = { id: 'c', function: { name: 'get_order', arguments: JSON.stringify(input) } }
const called = { role: 'assistant', tool_calls: [call] }
const result = { role: 'tool', tool_call_id: 'c', content: 'shipped' }
const pythonCall = {
  content: '',
  tool_calls: [{ id: 'c', name: 'get_order', args: input, type: 'tool_call' }],
}
const ui = (...parts) => ({ role: 'assistant', parts })
const uiCall = {
  type: 'tool-get_order',
  toolCallId: 'c',
  input,
  state: 'output-available',
  output: 'shipped',
}
const mastra = (role, parts, metadata) => ({ role, content: { format: 2, parts, metadata } })
const text = (text) => ({ type: 'text', text })

test.for(
  Object.entries({
    "LangChain's pairs and roles": [
      ['human', asked.content],
      { role: 'ai', ...pythonCall },
      { type: 'tool', ...result, artifact: { rows: [1] } },
      { type: 'AIMessageChunk', content: answered.content },
    ],
    "LangChain's calls under an OpenAI role": [asked, { role: 'assistant', ...pythonCall }, result, answered],
    'a call that LangChain left in additional_kwargs': [
      asked,
      { type: 'ai', data: { content: '', additional_kwargs: { tool_calls: [call] } } },
      result,
      answered,
    ],
    'UI parts with no step marks': [
      asked,
      ui(uiCall, { type: 'data-map', data: {} }, text(answered.content)),
    ],
    'a dynamic tool': [
      asked,
      ui({ ...uiCall, type: 'dynamic-tool', toolName: 'get_order' }, text(answered.content)),
    ],
    'UI messages with no parts': [
      asked,
      {
        ...answered,
        toolInvocations: [
          { state: 'result', toolCallId: 'c', toolName: 'get_order', args: input, result: 'shipped' },
        ],
      },
    ],
    "Mastra's signals": [
      mastra('signal', [text(asked.content)], { signal: { type: 'user' } }),
      mastra('signal', [text('The shop is open.')], { signal: { type: 'state' } }),
      mastra('assistant', [
        uiCall,
        { type: 'error', error: { message: 'Overloaded' } },
        text(answered.content),
      ]),
    ],
    "Ollama's messages, which have no ids": [
      asked,
      { role: 'assistant', content: '', tool_calls: [{ function: { name: 'get_order', arguments: input } }] },
      { role: 'tool', content: 'shipped' },
      answered,
    ],
    "Gemini's, as Python dumps them": [
      { role: 'user', parts: [{ text: asked.content, function_call: null }] },
      { role: 'model', parts: [{ text: null, function_call: { id: null, name: 'get_order', args: input } }] },
      {
        role: 'user',
        parts: [{ function_response: { name: 'get_order', response: { output: 'shipped' } } }],
      },
      { role: 'model', parts: [answered.content] },
    ],
    'messages with notes of their own': [
      { ...asked, sentAt: '2026-01-01', feedback: 'This went well' },
      { ...called, content: null, annotations: [], extra: { calls: [call] } },
      result,
      answered,
    ],
    'a reply that is kept as text': { messages: [asked, called, result], response: answered.content },
    'bodies that are kept as text, and a stream': {
      request: { body: JSON.stringify({ messages: [asked, called, result] }) },
      response: {
        body: `data: ${JSON.stringify({ choices: [{ index: 0, delta: answered, finish_reason: 'stop' }] })}\n\n`,
      },
    },
    'a response beside its request': { messages: [asked, called, result], choices: [{ message: answered }] },
  }),
)('reads %s', async ([, log]) => {
  const [run] = await imported([log])
  expect(run).toMatchObject({
    status: 'completed',
    output: answered.content,
    userMessages: [{ text: asked.content }],
    steps: [{}, {}],
    toolCalls: [{ name: 'get_order', input, output: 'shipped' }],
  })
  expect(run.unread).toBeUndefined()
})

test('a call that failed or was denied is an error, and one that the provider ran is marked', async () => {
  const [{ toolCalls, steps }] = await imported([
    [
      asked,
      ui(
        { ...uiCall, state: 'output-error', output: undefined, errorText: 'No luck' },
        { ...uiCall, toolCallId: 'd', state: 'output-denied', output: undefined },
        { ...uiCall, toolCallId: 'e', providerExecuted: true },
      ),
      {
        type: 'hosted_tool_call',
        id: 'ws',
        name: 'web_search_call',
        providerData: { type: 'web_search_call', action: { query: 'q' } },
      },
      answered,
    ],
  ])
  expect(steps).toHaveLength(2)
  expect(toolCalls).toMatchObject([
    { isError: true, output: 'No luck' },
    { isError: true },
    { isError: false, server: true },
    { name: 'web_search', input: { query: 'q' }, server: true },
  ])
})

test('rows of several chats are a trace each', async () => {
  const rows = [asked, answered].flatMap((message) =>
    ['a', 'b'].map((thread_id) => ({ ...message, thread_id })),
  )
  expect(await imported(rows)).toMatchObject(
    ['a', 'b'].map((id) => ({ id, steps: [{}], output: answered.content })),
  )
})

describe('what was not read', () => {
  const invented = { role: 'assistant', content: 'Its tracking number is QK77120934.' }

  test.for([
    [
      [asked, { role: 'assistant', content: [{ type: 'act', with: input }] }, invented],
      'a part of kind "act"',
    ],
    [
      [asked, { role: 'assistant', body: invented.content }],
      'a message of kind "assistant" in an unknown shape (role, body)',
    ],
    [
      [asked, { ...answered, steps: [{ tool: 'get_order', input }] }],
      'the field "steps" of a message may hold tool calls',
    ],
    [[asked, { ...answered, content: JSON.stringify([uiCall]) }], 'saved as JSON text'],
    [[asked, called, invented], 'the result of get_order is missing'],
    [[asked, result, invented], 'a result has no matching call'],
    [[asked, { type: 'item_reference', id: 'msg_1' }], 'only referred to by its id'],
    [[{ type: 'compaction' }, asked, invented], 'replaced by a summary'],
    [{ input: [asked], previous_response_id: 'r', output: [invented] }, 'kept by the provider'],
    [{ messages: [asked, called, result], reply: invented }, 'the field "reply" may hold the reply'],
    [
      { messages: [asked, called, result], response: { words: invented.content } },
      'a response in an unknown shape',
    ],
  ])('leaves a run unscored (%#)', async ([log, what]) => {
    const [run] = await imported([log])
    expect(analyzeOffline(run)).toMatchObject({
      score: 0,
      findings: [],
      unread: expect.arrayContaining([expect.stringContaining(what)]),
      unassessed: {
        hallucination: expect.stringContaining('could not be read'),
        tool_misuse: expect.any(String),
      },
    })
  })

  test('thinking costs only its own pattern', async () => {
    const [run] = await imported([[asked, { type: 'item_reference', id: 'rs_1' }, called, result, invented]])
    const { findings, unassessed, unscored } = analyzeOffline(run)
    expect([findings.map(({ pattern }) => pattern), unscored]).toEqual([['hallucination'], undefined])
    expect(unassessed.incomplete_reasoning).toContain('the thinking was not read')
  })

  test('without the task, a claim with no support is neither found nor ruled out', async () => {
    const [unsupported, supported] = await imported([
      [called, result, invented],
      [called, result, answered],
    ])
    expect(analyzeOffline(unsupported).unassessed.hallucination).toContain("the user's request")
    expect(analyzeOffline(supported).unassessed.hallucination).toBeUndefined()
  })

  test('a picture may support a claim', async () => {
    const parts = [{ text: 'Read this label.' }, { inlineData: { mimeType: 'image/png', data: 'AAAA' } }]
    const [run] = await imported([[{ role: 'user', parts }, invented]])
    expect(analyzeOffline(run).findings).toEqual([])
  })
})
