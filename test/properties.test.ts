import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readRows } from '../src/dataset/rows.ts'
import { Comparer } from '../src/gateway/compare/compare.ts'
import { comparable, requestDifference } from '../src/gateway/compare/request-difference.ts'
import { storedModelCall } from '../src/gateway/requests.ts'
import { readRewrite } from '../src/optimize/rewrite-reply.ts'
import { apiNamed } from '../src/providers/providers.ts'
import { replyReader } from '../src/providers/reply-reader.ts'
import { serverSentEvents } from '../src/providers/server-sent-events.ts'
import { ExchangePacker, unpackExchanges } from '../src/snapshot/exchanges.ts'
import { formatTrace, parseTrace } from '../src/trace/jsonl.ts'
import { canonicalJson, isObject, toJson } from '../src/util/json.ts'

fc.configureGlobal({ seed: 20261225, numRuns: 300 })

const text = fc.string({ unit: 'grapheme' })
const json = fc.jsonValue({ stringUnit: 'grapheme' }).map((value) => JSON.parse(JSON.stringify(value)))
const object = fc.dictionary(fc.stringMatching(/^[a-z]{1,6}$/), json, { noNullPrototype: true })

test('a trace survives write and read', () => {
  const event = fc.oneof(
    fc.record({
      name: fc.constantFrom('prompt', 'user', 'thinking', 'text'),
      data: fc.record({ text: fc.string({ unit: 'binary' }) }),
    }),
    fc.record({ name: fc.constant('tool.call'), data: fc.record({ id: text, name: text, input: json }) }),
    fc.record({
      name: fc.constant('tool.result'),
      data: fc.record({
        id: text,
        output: fc
          .anything({ withBigInt: true, withMap: true, withSet: true, withDate: true, withTypedArray: true })
          .map((value) => toJson(value)),
      }),
    }),
  )
  fc.assert(
    fc.property(fc.array(event), (middle) => {
      const bodies = [
        { name: 'trace.start', data: { version: 1 } },
        ...middle,
        { name: 'trace.end', data: { status: 'completed' } },
      ]
      const events = bodies.map((body, ts) => ({ ...body, ts }))
      expect(canonicalJson(parseTrace(formatTrace(events), 'file'))).toBe(canonicalJson(events))
    }),
  )
})

const request = fc.record({
  model: text,
  metadata: object,
  messages: fc.array(fc.record({ role: fc.constantFrom('user', 'assistant'), content: text, extra: json })),
})
const toRequest = (body) => storedModelCall({ api: apiNamed('anthropic'), body })
const differs = (a, b) =>
  Boolean(requestDifference(comparable(toRequest(a)), comparable(toRequest(b)), new Comparer()))

function reversed(value) {
  if (Array.isArray(value)) return value.map(reversed)
  return isObject(value)
    ? Object.fromEntries(
        Object.entries(value)
          .map(([key, child]) => [key, reversed(child)])
          .reverse(),
      )
    : value
}

/** Every copy of `value` that has one change. */
function mutations(value) {
  if (Array.isArray(value))
    return [
      [...value, 0],
      ...value.flatMap((item, index) => mutations(item).map((changed) => value.with(index, changed))),
    ]
  if (!isObject(value))
    return typeof value === 'string' ? [`${value} `] : [value === 1 ? 2 : 1, String(value)]
  const inner = Object.entries(value).flatMap(([key, child]) =>
    mutations(child).map((changed) => ({ ...value, [key]: changed })),
  )
  return [{ ...value, 'one more': 0 }, ...inner]
}

test('any change to a request makes it stale, and key order never does', () => {
  fc.assert(
    fc.property(request, fc.nat(), (body, choice) => {
      const changed = mutations(body)
      expect([differs(body, reversed(body)), differs(body, changed[choice % changed.length])]).toEqual([
        false,
        true,
      ])
    }),
  )
})

test('requests come out of a snapshot as they went in', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(request, json), { maxLength: 4 }), (pairs) => {
      const events = pairs.flatMap(([body]) =>
        body.messages.map(({ content }) => ({ name: 'user', data: { text: content } })),
      )
      const packer = new ExchangePacker(events)
      const exchanges = pairs.map(([body, response]) => ({
        request: toRequest(body),
        response,
      }))
      for (const exchange of exchanges) events.push({ name: 'exchange', data: packer.pack(exchange) })
      expect(canonicalJson(unpackExchanges(events).map(({ event, ...exchange }) => exchange))).toBe(
        canonicalJson(exchanges),
      )
    }),
  )
})

const toStream = (api, body) =>
  Buffer.concat(api.stream.framesOf(body).map(serverSentEvents.write)).toString()

async function readResponse(api, response) {
  const reader = replyReader(api, '')
  for await (const bytes of response.body) reader.feed(bytes)
  return reader.end()
}

const BODIES = {
  anthropic: ({ thought, said, input }) => ({
    content: [
      { type: 'thinking', thinking: thought, signature: 's' },
      { type: 'text', text: said },
      { type: 'tool_use', id: '1', name: 'f', input },
    ],
    stop_reason: 'tool_use',
    usage: { input_tokens: 3, output_tokens: 4 },
  }),
  openai: ({ thought, said, input }) => ({
    choices: [
      {
        index: 0,
        finish_reason: 'tool_calls',
        message: {
          role: 'assistant',
          reasoning: thought,
          content: said,
          tool_calls: [{ id: '1', function: { name: 'f', arguments: JSON.stringify(input) } }],
        },
      },
    ],
    usage: { prompt_tokens: 3, completion_tokens: 4 },
  }),
  'openai-responses': ({ thought, said, input }) => ({
    status: 'completed',
    output: [
      { type: 'reasoning', summary: [{ type: 'summary_text', text: thought }] },
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: said }] },
      { type: 'function_call', call_id: '1', name: 'f', arguments: JSON.stringify(input) },
    ],
  }),
}
const parts = fc.record({ thought: text, said: text, input: object })

test.for(Object.keys(BODIES))(
  'any chunking of a stream gives the same reply, and any cut is an error: %s',
  async (api) => {
    const format = apiNamed(api)
    await fc.assert(
      fc.asyncProperty(parts, fc.array(fc.nat()), fc.boolean(), async (content, points, crlf) => {
        const body = BODIES[api](content)
        const stream = toStream(format, body)
        const bytes = Buffer.from(crlf ? stream.replaceAll('\n', '\r\n') : stream)
        const cuts = [0, ...points.map((point) => point % bytes.length), bytes.length].sort((a, b) => a - b)
        const chunks = cuts.slice(1).map((end, index) => bytes.subarray(cuts[index], end))
        expect((await readResponse(format, new Response(ReadableStream.from(chunks)))).reply).toEqual(
          format.readReply(body),
        )

        const ending = bytes.lastIndexOf(
          api === 'openai' ? '"tool_calls"}' : api === 'anthropic' ? '"message_stop"' : '"sequence_number"',
        )
        await expect(
          readResponse(format, new Response(bytes.subarray(0, (points[0] ?? 0) % ending))),
        ).rejects.toMatchObject({ code: 'provider' })
      }),
      { numRuns: 100 },
    )
  },
)

/** Valid text with a piece of it replaced. */
const damaged = (valid) =>
  fc
    .tuple(
      fc.nat(valid.length),
      fc.nat(12),
      fc.oneof(text, fc.json(), fc.constantFrom('"', ',', '\n', 'null', '[]', '{}')),
    )
    .map(([at, length, piece]) => valid.slice(0, at) + piece + valid.slice(at + length))

const TASKS = { key: 'input', holds: 'the message', file: 'dataset', rows: 'tasks' }
const SAMPLE = { thought: 'Hm', said: 'Hi', input: { a: 1 } }
const TRACE = formatTrace([
  { name: 'trace.start', ts: 0, data: { version: 1 } },
  { name: 'tools', ts: 0, data: { tools: [{ name: 'f' }] } },
  { name: 'trace.end', ts: 1, data: { status: 'completed' } },
])

test.for([
  ['snapshots', TRACE, (input) => parseTrace(input, 'file')],
  ['tables', 'name,input\n"a,b",c\nd,e\n', (input) => readRows(input, 'a.csv', TASKS)],
  ['JSON datasets', '[{"input":"a"},"b"]', (input) => readRows(input, 'a.json', TASKS)],
  [
    'rewrites',
    '{"prompt":"a","changes":[{"change":"b"}]}',
    (input) => readRewrite({ text: input, truncated: false }),
  ],
  ...Object.entries(BODIES).flatMap(([api, bodyOf]) =>
    [JSON.stringify(bodyOf(SAMPLE)), toStream(apiNamed(api), bodyOf(SAMPLE))].map((valid) => [
      `${api} replies`,
      valid,
      (input) => readResponse(apiNamed(api), new Response(input)),
    ]),
  ),
])("the parser of %s throws only the project's own errors", async ([, valid, parse]) => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(damaged(valid), fc.json(), text), async (input) => {
      const thrown = await (async () => parse(input))().then(
        () => 'nothing',
        (error) => error.name,
      )
      expect(['nothing', 'TracegateError']).toContain(thrown)
    }),
  )
})
