import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { readDataset } from '../src/dataset/dataset.ts'
import { Comparer } from '../src/gateway/compare/compare.ts'
import { analyzeTrace, readTraces, tool } from '../src/public/core.ts'
import { snapshotted, temporaryFolder } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'

const ID = '7300000000000000123'
const ROUNDED = '7300000000000000000'
const INPUT = `{"post":{"id":${ID}}}`
const schemaWith = (type) => ({
  type: 'object',
  properties: { post: { type: 'object', properties: { id: { type } } } },
})

const raw = (type, text) => ({ raw: (response) => response.setHeader('content-type', type).end(text) })
const usage = { input_tokens: 1, output_tokens: 1 }
const block = { type: 'tool_use', id: 'call_1', name: 'get_post' }
const WHOLE = JSON.stringify({ content: [{ ...block, input: 0 }], stop_reason: 'tool_use', usage }).replace(
  '"input":0',
  `"input":${INPUT}`,
)
const STREAM = [
  { type: 'message_start', message: { content: [], usage } },
  { type: 'content_block_start', index: 0, content_block: { ...block, input: {} } },
  { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: INPUT } },
  { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage },
  { type: 'message_stop' },
]
  .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
  .join('')

const CALLS = {
  'Anthropic, streamed': ['anthropic', raw('text/event-stream', STREAM)],
  'Anthropic, whole': ['anthropic', raw('application/json', WHOLE)],
  'Chat Completions': ['openai', { calls: [['get_post', INPUT]] }],
}

async function loop(name, input) {
  const [api, call] = CALLS[name]
  const model = await startModel(({ step }) => (step === 1 ? call : 'Found it.'))
  const got = []
  const tools = [tool({ name: 'get_post', input, run: ({ post }) => got.push(post.id) && 'A post' })]
  return { model, got, options: { model: { ...model.options, api }, input: `Get post ${ID}`, tools } }
}

function written(name, text) {
  const file = join(temporaryFolder(), name)
  writeFileSync(file, text)
  return file
}

describe('the built-in loop', () => {
  test.for(Object.keys(CALLS))('gives a string field every digit, and echoes them: %s', async (name) => {
    const { model, got, options } = await loop(name, z.object({ post: z.object({ id: z.string() }) }))
    const snapshot = snapshotted()
    for (const run of [snapshot.record, snapshot.replay])
      expect((await run(options)).trace.analysis.findings).toEqual([])
    expect(got).toEqual([ID, ID])
    expect(JSON.stringify(model.requests[1].body.messages[1])).toContain(ID)
  })

  test.for([
    ['z.number', z.object({ post: z.object({ id: z.number() }) })],
    ['z.int, nullable', z.object({ post: z.object({ id: z.int().nullable() }) })],
    ['z.coerce.number', z.object({ post: z.object({ id: z.coerce.number() }) })],
    ['a JSON Schema', schemaWith('integer')],
  ])('names the value and the fix where the field is %s', async ([, input]) => {
    const { model, got, options } = await loop('Chat Completions', input)
    await expect(snapshotted().record(options)).rejects.toThrow(
      `The model called get_post with ${ID} as "post.id", and a number would round it to ${ROUNDED}. Declare that field as a string`,
    )
    expect(got).toEqual([])
    expect(model.requests).toHaveLength(1)
  })
})

describe('an own agent', () => {
  const post = async (url, body) => (await fetch(url, { method: 'POST', body })).text()

  test('gets the same digits on replay, and its model is not blamed', async () => {
    const model = await startModel(() => raw('application/json', WHOLE))
    const seen = []
    async function agent({ input }) {
      const tools = [{ name: 'get_post', input_schema: schemaWith('integer') }]
      const body = JSON.stringify({ model: 'scripted', tools, messages: [{ role: 'user', content: input }] })
      seen.push(await post(`${model.url}/v1/messages`, body))
      return 'Done.'
    }
    const snapshot = snapshotted()
    for (const run of [snapshot.record, snapshot.replay]) {
      const { trace } = await run({ agent, input: `Get post ${ID}` })
      expect(trace.toolCalls[0].input).toEqual({ post: { id: ID } })
      const { findings, hints } = trace.analysis
      expect([...findings, ...hints].filter(({ pattern }) => /misuse|hallucination/.test(pattern))).toEqual(
        [],
      )
    }
    expect(seen).toEqual([WHOLE, WHOLE])
  })

  test('has its REST calls compared by every digit, and a token beside such an id hidden', async () => {
    const token = 'issued-0123456789abcdef'
    const model = await startModel(({ path }) =>
      path === '/accounts' ? raw('application/json', `{"access_token":"${token}","user_id":${ID}}`) : 'Done.',
    )
    const seen = []
    const agentFor = (id) => async () => {
      seen.push(await post(`${model.url}/accounts`, `{"account":${id}}`))
      await post(
        `${model.url}/v1/messages`,
        '{"model":"scripted","messages":[{"role":"user","content":"Go"}]}',
      )
    }
    const snapshot = snapshotted({ http: { record: [`${model.url}/accounts`] } })
    await snapshot.record({ agent: agentFor(ID) })
    expect(readFileSync(snapshot.file, 'utf8')).not.toContain(token)
    await snapshot.replay({ agent: agentFor(ID) })
    expect(seen[1]).toContain(`"user_id":${ID}}`)
    await expect(snapshot.replay({ agent: agentFor('7300000000000000124') })).rejects.toThrow('stale')
  })
})

test('a request that format 1 stored with a rounded integer stays fresh', () => {
  const comparer = new Comparer()
  expect(comparer.same({ seed: Number(ID) }, { seed: ID })).toBe(true)
  expect(comparer.same({ seed: Number(ID) }, { seed: '7400000000000000123' })).toBe(false)
  expect(comparer.same({ seed: ID }, { seed: '7300000000000000124' })).toBe(false)
})

describe('a dataset', () => {
  const FILES = [
    ['a.json', `[\n{"input":"Go","post":${ID}}\n]`],
    ['a.jsonl', `{"input":"Go","post":${ID}}`],
    ['a.csv', `input,post\nGo,${ID}`],
  ]

  test.for([...FILES, ['b.csv', `input,vars\nGo,"{""post"":${ID}}"`]])(
    'keeps the digits in %s',
    ([name, text]) => {
      expect(readDataset(written(name, text))).toEqual([{ input: 'Go', vars: { post: ID } }])
    },
  )

  test.for(FILES)('refuses a schema that would round them in %s', ([name, text]) => {
    for (const post of [z.number(), z.int(), z.coerce.number(), z.coerce.number().int()]) {
      expect(() => readDataset(written(name, text), z.object({ post }))).toThrow(
        `"post" is ${ID}, and a number would round it to ${ROUNDED}. Declare that column as a string`,
      )
    }
  })
})

describe('an imported log', () => {
  const log = JSON.stringify(
    {
      tools: [{ name: 'get_post', input_schema: schemaWith('integer') }],
      messages: [
        { role: 'user', content: `Get post ${ID}` },
        { role: 'assistant', content: [{ ...block, input: 0 }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'call_1', content: 'A post' }] },
        { role: 'assistant', content: 'It is a post.' },
      ],
    },
    null,
    1,
  ).replace('"input": 0', `"input": ${INPUT}`)

  test.for([
    ['on one line', log.replaceAll('\n', '')],
    ['indented', log],
    ['with its last brace indented', log.replace(/\}$/, ' }')],
  ])('keeps the digits %s, and has no finding', async ([, text]) => {
    const traces = []
    for await (const trace of readTraces(written('log.json', text))) traces.push(trace)
    expect(traces[0].toolCalls[0].input).toEqual({ post: { id: ID } })
    expect((await analyzeTrace(traces[0])).findings).toEqual([])
  })
})
