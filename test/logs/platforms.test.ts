import { expect, test } from 'vitest'
import { captured, countsOf, gistOf, hasShared, read, readShared, recordsOf, samplesLike } from './calls.ts'

test.each(samplesLike(/^lang(?:fuse|smith)-/))('%s is the run that capturing gives', async (name) => {
  expect((await read(recordsOf(name))).map(gistOf)).toEqual([await captured()])
})

test.skipIf(!hasShared).each([
  ['formats/langfuse-openai-agents.json', [2, 1, 140]],
  ['formats/langsmith-run.json', [1, 0, 9]],
])('reads %s', async (file, counts) => {
  expect(countsOf(await readShared(file))).toEqual([counts])
})

const [{ data: observations }] = recordsOf('langfuse-api.jsonl')
const parsed = ({ input, output, ...rest }) => ({
  ...rest,
  input: JSON.parse(input),
  output: output[0] === '{' ? JSON.parse(output) : output,
})
const runs = recordsOf('langsmith-uploads.jsonl').flatMap(({ post = [], patch = [] }) => [...post, ...patch])

/** Langfuse moves the AI SDK's content out of the attributes, and writes each of the others as text. */
function asObservation({
  traceId,
  spanId,
  parentSpanId,
  name,
  startTimeUnixNano,
  endTimeUnixNano,
  attributes,
}) {
  const {
    'ai.prompt.messages': messages,
    'ai.response.text': text,
    'ai.response.toolCalls': calls,
    'ai.toolCall.args': args,
    'ai.toolCall.result': result,
    ...kept
  } = Object.fromEntries(
    attributes.map(({ key, value: { stringValue, intValue, arrayValue } }) => [
      key,
      stringValue ?? JSON.stringify(arrayValue?.values.map((item) => item.stringValue) ?? Number(intValue)),
    ]),
  )
  return {
    id: spanId,
    traceId,
    parentObservationId: parentSpanId ?? null,
    name,
    type: args ? 'TOOL' : 'GENERATION',
    startTime: new Date(startTimeUnixNano / 1e6),
    endTime: new Date(endTimeUnixNano / 1e6),
    input: messages ?? args,
    output: calls
      ? JSON.stringify({ role: 'assistant', content: text, tool_calls: calls })
      : (text ?? result),
    metadata: JSON.stringify({ attributes: kept }),
  }
}

test.each([
  [
    "a trace of Langfuse's API, with parsed content",
    [{ id: 't', htmlPath: '/t', observations: observations.map(parsed) }],
  ],
  [
    'pages of observations that overlap',
    [observations.slice(0, 3), observations.slice(2), []].map((data) => ({ data, meta: {} })),
  ],
  [
    "the AI SDK's spans in Langfuse",
    [recordsOf('spans-ai-sdk-5.jsonl')[0].resourceSpans[0].scopeSpans[0].spans.map(asObservation)],
  ],
  ["a page of LangSmith's API", [{ runs, cursors: {} }]],
  [
    "an export of LangSmith's CLI",
    runs.map(({ id, dotted_order, extra, ...run }) => ({ ...run, run_id: id })),
  ],
  [
    'runs that were uploaded in two pieces',
    [
      { post: runs.map((run) => ({ ...run, outputs: {}, end_time: null })) },
      { patch: runs.map(({ inputs, run_type, ...run }) => run) },
    ],
  ],
])('%s is the same run', async (_, records) => {
  expect((await read(records)).map(gistOf)).toEqual([await captured()])
})

test.each([
  [
    'observations without content',
    observations.map(({ input, output, ...rest }) => rest),
    'input and output',
  ],
  ['an observation of an unknown type', [{ ...observations[0], type: 'THOUGHT' }], 'no known type'],
  ['runs without content', runs.map(({ inputs, outputs, ...run }) => run), 'inputs and outputs'],
  [
    'a root run without its children',
    [{ ...runs.find((run) => !run.parent_run_id), total_tokens: 240 }],
    'whole traces',
  ],
])('%s is noted as unread', async (_, records, what) => {
  expect(await read(records)).toMatchObject([
    { unread: expect.arrayContaining([{ of: expect.any(String), what: expect.stringContaining(what) }]) },
  ])
})

test("Langfuse's list of traces is refused, as it has no observations", async () => {
  const data = [{ id: 't', htmlPath: '/t', input: 'Hi', output: 'Hello', observations: ['a', 'b'] }]
  await expect(read([{ data, meta: {} }])).rejects.toThrow('without their observations')
})
