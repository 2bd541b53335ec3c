import { describe, expect, test } from 'vitest'
import { runsOf } from '../../src/import/read-traces.ts'
import {
  captured,
  countsOf,
  gistOf,
  hasShared,
  linesOf,
  patternsIn,
  read,
  readShared,
  recordsOf,
  samplesLike,
} from './calls.ts'
import {
  ANSWER,
  ASKED,
  assistant,
  CHAT,
  call,
  chat,
  messages,
  result,
  span,
  text,
  tool,
  user,
} from './spans.ts'

test.each(samplesLike(/^spans-/))('%s is the run that capturing gives', async (name) => {
  const expected = await captured(name.includes('team'))
  expect(expected).toMatchObject({ findings: ['hallucination'], calls: [{}, {}] })
  expect((await read(recordsOf(name))).map(gistOf)).toEqual([expected])
})

test.skipIf(!hasShared).each([
  ['formats/openinference-openai-agents.json', [5, 4, 1228]],
  ['formats/openinference-otlp-rag-agent.json', [1, 0, 629]],
  ['formats/openinference-smolagents.json', [2, 2, 6256]],
  ['formats/otel-genai-openai-agents.json', [8, 5, 1870]],
  ['formats/otel-genai-pydantic-ai.json', [2, 1, 1251]],
  ['formats/strands-adk_live_spans.json', [2, 1, 379]],
  ['formats/strands-openai_agents_genai_adot_spans.json', [3, 3, 692]],
  ['formats/langfuse-agno.json', [2, 1, 826]],
  ['formats/any-agent-openai.json', [3, 2, 1020]],
  ['formats/vercel-v6-all-spans.json', [1, 0, 14], [1, 0, 50], [1, 0, 63], [1, 0, 15]],
  ['logs/ai-sdk-spans-honest.json', [2, 1, 0]],
  ['logs/ai-sdk-spans-invented.json', [2, 1, 0, 'hallucination']],
  ['logs/spans-dropped-attributes.jsonl', [1, 0, 0]],
  ['logs/spans-server-tool.json', [1, 1, 0]],
  [
    'logs/spans-without-content.json',
    [1, 0, 100, { of: 'content', what: expect.stringContaining('CONTENT_MODE') }],
  ],
])('reads %s', async (file, ...traces) => {
  expect(countsOf(await readShared(file))).toEqual(traces)
})

const ANSWERED = [...ASKED, assistant(call('c1')), result('c1', { tracking: 'ZX81420977' })]
const LOOP = [chat(0, ASKED, assistant(call('c1'))), chat(2, ANSWERED, ANSWER)]
const FAILED = { status: { code: 2, message: 'Overloaded' } }

describe('one run of two steps', () => {
  const agent = { ...CHAT, ...messages(ASKED, ANSWER), 'gen_ai.operation.name': 'invoke_agent' }
  const whole = { spanId: 'root', parentSpanId: undefined, endTime: 1.7e12 + 3000 }
  const twins = LOOP.map((one, index) => ({
    ...one,
    attributes: { ...one.attributes, 'gen_ai.response.id': `r${index}` },
  }))

  test.each([
    ["within an agent's span", [...LOOP, span(0, agent, whole)]],
    ['within a span that passes for a model call', [...LOOP, chat(0, ASKED, ANSWER, whole)]],
    [
      "with the provider's own empty span in each",
      [...LOOP, ...[0, 2].map((at) => span(at, CHAT, { spanId: `i${at}`, parentSpanId: `s${at}` }))],
    ],
    ['logged by two tracers', [...twins, ...twins.map((one) => ({ ...one, spanId: `${one.spanId}b` }))]],
    [
      "with the provider's own empty span beside each",
      [...twins, ...twins.map((one) => ({ ...one, spanId: `${one.spanId}b`, attributes: CHAT }))],
    ],
    [
      "with the provider's own empty spans in other traces",
      [...[0, 2].map((at) => span(at, CHAT, { traceId: `t${at}`, parentSpanId: undefined })), ...LOOP],
    ],
    ['exported twice', [...LOOP, ...LOOP]],
    ['with a request that failed and was sent again', [...LOOP, chat(1, ANSWERED, undefined, FAILED)]],
    [
      'whose history has another id for the call',
      [LOOP[0], chat(2, [...ASKED, assistant(call('fc_1')), ANSWERED[2]], ANSWER)],
    ],
    ['whose reply has no id for the call', [chat(0, ASKED, assistant(call())), LOOP[1]]],
    [
      "whose result is only in the tool's span",
      [LOOP[0], tool(1, { 'gen_ai.tool.call.result': 'ZX81420977' }), chat(2, ASKED, ANSWER)],
    ],
    [
      "followed by a tool of the program's own",
      [...LOOP, tool(3, { 'gen_ai.tool.name': 'send_mail', 'gen_ai.tool.call.result': 'sent' })],
    ],
    [
      'with each span in a trace of its own',
      [span(0, agent, whole), LOOP[1], tool(1, { 'gen_ai.tool.call.id': 'c1' }), LOOP[0]].map(
        (one, index) => ({ ...one, traceId: `t${index}`, parentSpanId: undefined }),
      ),
    ],
    [
      'among spans of no concern',
      [
        ...LOOP,
        span(5, { 'db.system': 'redis' }, { traceId: 'u' }),
        span(6, { ...CHAT, 'gen_ai.operation.name': 'embeddings' }),
      ],
    ],
    [
      'whose parents go in a circle',
      LOOP.map((one, index) => ({ ...one, parentSpanId: LOOP[1 - index].spanId })),
    ],
  ])('%s', async (_, spans) => {
    const runs = await read(spans)
    expect(countsOf(runs)).toEqual([[2, 1, 20]])
    expect(runs[0]).toMatchObject({
      status: 'completed',
      toolCalls: [{ outputText: expect.stringContaining('ZX81420977') }],
    })
  })
})

test("a chat's earlier turns are history: no steps, no findings, and still a source", async () => {
  const next = [...ANSWERED, assistant('It costs $48.20.'), user('And the tracking number?')]
  const guard = chat(0, [{ role: 'system', parts: [text('Is this abuse?')] }, next.at(-1)], assistant('no'))
  const [alone, guarded] = await read([
    chat(1, next, ANSWER),
    ...[guard, chat(1, next, ANSWER)].map((one) => ({ ...one, traceId: 'u' })),
  ])
  expect(countsOf([alone, guarded])).toEqual([
    [1, 0, 10],
    [2, 0, 20],
  ])
  expect(alone).toMatchObject({
    input: 'And the tracking number?',
    history: [{ role: 'user' }, { toolCalls: [{ name: 'get_order' }] }],
  })
  expect(guarded.steps.map(({ aside }) => aside)).toEqual([true, undefined])
})

test("a thread's later turn continues the conversation, under its prompt", async () => {
  const turn = (second, said, reply, more) =>
    span(second, {
      ...CHAT,
      ...messages([user(said)], assistant(reply)),
      'anthropic.beta': ['message-threads-2026-08-12'],
      ...more,
    })
  const [run] = await read([
    turn(1, 'Hi', '{"a":1}', { 'gen_ai.system_instructions': 'Always answer in JSON.' }),
    turn(2, 'Again', 'Hello there.'),
  ])
  expect([run.steps.map(({ agent }) => agent), patternsIn(run)]).toEqual([
    ['agent', 'agent'],
    ['instruction_drift'],
  ])
})

test('of two spans of one call, the one that kept its structure is read', async () => {
  const flat = (second, prompt, completion) =>
    span(
      second,
      { ...CHAT, 'gen_ai.prompt': prompt, 'gen_ai.completion': completion },
      { spanId: `f${second}`, parentSpanId: `s${second}` },
    )
  const inner = [
    flat(1, 'user: Where?', 'None'),
    flat(2, 'user: Where?\nassistant: None\ntool: shipped', 'Shipped.'),
  ]
  const outer = [
    chat(1, [user('Where?')], assistant(call('a'))),
    chat(2, [user('Where?'), assistant(call('a')), result('a', 'shipped')], assistant('Shipped.')),
  ]
  expect(countsOf(await read([...inner, ...outer]))).toEqual([[2, 1, 20]])
  expect((await read(inner))[0].unread).toMatchObject([{ what: expect.stringContaining('one text') }])
})

test('turns within one trace are all steps', async () => {
  const [run] = await read([
    ...LOOP,
    chat(4, [...ANSWERED, ANSWER, user('Thanks')], assistant('You are welcome.')),
  ])
  expect([run.steps.length, run.userMessages.length, run.history]).toEqual([3, 2, undefined])
})

test('a tool that the provider ran awaits no result', async () => {
  const [run] = await read([
    chat(0, ASKED, assistant(call('s1', 'web_search'), ...result('s1', 'ZX81420977').parts, ...ANSWER.parts)),
  ])
  expect(run).toMatchObject({ status: 'completed', toolCalls: [{ server: true, output: 'ZX81420977' }] })
  expect(patternsIn(run)).toEqual([])
})

test("a tool's span gives the failure, and a request that failed gives the result", async () => {
  const [threw] = await read([LOOP[0], tool(1, {}, FAILED)])
  expect(threw.toolCalls).toMatchObject([{ isError: true, output: 'Overloaded', ms: 500 }])
  const [cut] = await read([LOOP[0], chat(2, ANSWERED, undefined, FAILED)])
  expect(cut).toMatchObject({ status: 'incomplete', toolCalls: [{ output: { tracking: 'ZX81420977' } }] })
  expect(await read([chat(0, ASKED, undefined, FAILED)])).toMatchObject([
    { status: 'threw', input: 'Where is order A-1?' },
  ])
})

test("log records are read before their spans, or with none, and so is the console's form of a span", async () => {
  const [spans, logs] = recordsOf('spans-log-records.jsonl')
  expect(countsOf(await read([logs, spans]))).toEqual([[2, 2, 200, 'hallucination']])
  expect(countsOf(await read([logs]))).toEqual([[2, 2, 0, 'hallucination']])
  const printed = LOOP.map(({ spanId, startTime, attributes }) => ({
    traceId: 't',
    id: spanId,
    timestamp: startTime * 1000,
    duration: 5e5,
    attributes,
  }))
  expect(await read(printed.toReversed())).toMatchObject([
    { steps: [{ ms: 500 }, { ms: 500 }], status: 'completed' },
  ])
})

test.each([
  ['a span with no messages', [span(0, CHAT)], 'has no messages'],
  ['a span with no reply', [chat(0, ASKED)], 'has no reply'],
  ['spans without their log records', recordsOf('spans-log-records.jsonl').slice(0, 1), 'in the same file'],
  [
    'an event with no content',
    [span(0, CHAT, { events: [{ name: 'gen_ai.choice' }] })],
    'CAPTURE_MESSAGE_CONTENT',
  ],
  [
    'messages that were cut',
    [span(0, { ...LOOP[1].attributes, 'gen_ai.input.messages': '[{"role":"user","par' })],
    'truncated',
  ],
  ['dropped attributes', [chat(0, ASKED, ANSWER, { droppedAttributesCount: 2 })], 'COUNT_LIMIT'],
  ['an unknown part', [chat(0, ASKED, assistant('Done.', { type: 'action', tool: 'refund' }))], '"action"'],
  [
    'an unknown operation',
    [span(0, { ...LOOP[0].attributes, 'gen_ai.operation.name': 'think' })],
    'missing from the log',
  ],
  ["an agent's span alone", [span(0, { 'gen_ai.operation.name': 'invoke_agent' })], 'missing from the log'],
  [
    'an HTTP span alone',
    [span(0, { 'url.full': 'https://api.example/v1/chat/completions' })],
    'missing from the log',
  ],
  ["a tool's span alone", [tool(0, {})], 'the model call that asked for it is missing'],
  [
    'a lost result',
    [LOOP[0], chat(2, [...ASKED, assistant(call('c1')), user('Go on')], ANSWER)],
    'result of get_order',
  ],
  ['a lost call', [chat(0, ASKED, assistant('One moment.')), LOOP[1]], 'lacks the call'],
  ['a result of no call', [chat(0, [...ASKED, ANSWERED[2]], ANSWER)], 'has no matching call'],
  [
    'attributes in an unknown place',
    [{ traceId: 't', spanId: 's', tags: LOOP[0].attributes }],
    'unknown shape',
  ],
])('%s is noted as unread', async (_, spans, what) => {
  const [run, ...others] = await read(spans)
  expect([run.unread?.map((note) => note.what).join(), others]).toEqual([expect.stringContaining(what), []])
})

describe("Mastra's spans", () => {
  const records = recordsOf('spans-mastra.jsonl')
  const changed = (from, to) =>
    records.map((record) => JSON.parse(JSON.stringify(record).replaceAll(from, to)))

  test('have their thinking in chunks', async () => {
    const [run] = await read(changed("chunk: 'text'", "chunk: 'reasoning'"))
    expect(run.thinking).toMatchObject([{ step: 1, text: 'I will look them up.' }, { step: 2 }])
  })

  test('may have a schema cut short, which is then not used, or a result, which is unread', async () => {
    expect(countsOf(await read(changed('"required":["id"]', '"required":["[MaxDepth]"]')))).toEqual([
      [2, 2, 200, 'hallucination'],
    ])
    const [run] = await read(changed('"status":"shipped"', '"lines":["[…12 more items]"]'))
    expect(run.unread).toMatchObject([{ what: expect.stringContaining('serializationOptions') }])
  })
})

test('an OTLP document in another shape is refused', async () => {
  await expect(read([{ resourceSpans: [{ librarySpans: [{ spans: LOOP }] }] }])).rejects.toThrow(
    '"scopeSpans" must be a list',
  )
})

test('traces come out before the log has been read', async () => {
  let written = 0
  function* endless() {
    for (;;) yield* LOOP.map((one) => ({ ...one, traceId: `t${written++ >> 1}`, parentSpanId: undefined }))
  }
  const { value } = await runsOf(linesOf(endless()), 'log').next()
  expect([value.id, value.steps.length, written < 1000]).toEqual(['t0', 2, true])
})
