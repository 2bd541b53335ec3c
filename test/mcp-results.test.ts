import { readFileSync, writeFileSync } from 'node:fs'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { Client as Client2 } from '@modelcontextprotocol/client'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { z as z3 } from 'zod/v3'
import { captureTrace, mcpTools } from '../src/public/core.ts'
import { snapshotted } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { responsesStream } from './helpers/scripted-replies.ts'

const text = (text) => ({ type: 'text', text })
const data = Buffer.from('the bytes of a file').toString('base64')
const image = { type: 'image', mimeType: 'image/png', data }
const blob = (mimeType) => ({ type: 'resource', resource: { uri: 'file:///a', mimeType, blob: data } })

/** One read-only tool, `look`, of a real MCP server. */
const toolsReturning = (result) => toolsRunning(() => result)

async function toolsRunning(run, { inputSchema, Client: McpClient = Client, timeout } = {}) {
  const server = new McpServer({ name: 'test', version: '1.0.0' })
  server.registerTool('look', { inputSchema, annotations: { readOnlyHint: true } }, run)
  const client = new McpClient({ name: 'test', version: '1.0.0' })
  const [near, far] = InMemoryTransport.createLinkedPair()
  await Promise.all([server.connect(far), client.connect(near)])
  onTestFinished(() => client.close())
  return mcpTools(client, { timeout })
}

async function lookingModel(api = 'anthropic', later = []) {
  const { options, requests } = await startModel(({ count }) => {
    const reply = [{ calls: [['look', {}]] }, ...later][count - 1] ?? { text: 'Done.' }
    return api === 'openai-responses' ? responsesStream(reply) : reply
  })
  return { model: { ...options, api }, requests }
}

async function look(tools, api, later) {
  const { model, requests } = await lookingModel(api, later)
  const { toolCalls } = await captureTrace({ input: 'Go', model, tools })
  const { messages, input } = requests.at(-1).body
  return { call: toolCalls[0], sent: (messages ?? input).at(-1) }
}

const url = `data:image/png;base64,${data}`
const source = { type: 'base64', media_type: 'image/png', data }

test.for([
  ['anthropic', { content: [{ content: [text('[image]'), { type: 'image', source }] }] }],
  ['openai', { role: 'user', content: [{ type: 'text' }, { type: 'image_url', image_url: { url } }] }],
  ['openai-responses', { output: [{ text: '[image]' }, { type: 'input_image', image_url: url }] }],
])('an image reaches the model on the %s API', async ([api, expected]) => {
  const { call, sent } = await look(await toolsReturning({ content: [image] }), api)
  expect(sent).toMatchObject(expected)
  expect(call.output).toBe('[image]')
})

test("so does a runnable tool's", async () => {
  const run = () => [{ type: 'image', source }]
  const { sent } = await look([
    betaZodTool({ name: 'look', description: '', inputSchema: z.object({}), run }),
  ])
  expect(sent.content[0].content[1]).toEqual({ type: 'image', source })
})

test('another image in a result makes the recording stale', async () => {
  const [{ model }, snapshot] = [await lookingModel(), snapshotted()]
  await snapshot.record({ model, tools: await toolsReturning({ content: [image] }) })
  const tools = await toolsReturning({ content: [{ ...image, data: btoa('other bytes') }] })
  await expect(snapshot.replay({ model, tools })).rejects.toThrow('the result of look at step 1 changed')
})

test('a model that takes no images is told that there was one', async () => {
  const refusal = httpError(500, 'image input is not supported - hint: you may need to provide the mmproj')
  const { sent } = await look(await toolsReturning({ content: [image] }), 'openai', [refusal])
  expect(sent).toMatchObject({ role: 'tool', content: '[image]' })
})

test.for([
  ['application/zip', '[file:///a: application/zip, 19 bytes]', undefined],
  ['text/csv', '[file:///a: text/csv, 19 bytes]\nthe bytes of a file', undefined],
  ['application/pdf', '[file:///a: application/pdf, 19 bytes]', 'document'],
])('a blob of %s is never base64 as text', async ([type, output, attached]) => {
  const { call, sent } = await look(await toolsReturning({ content: [blob(type)] }))
  expect([call.output, sent.content[0].content[1].type]).toEqual([output, attached])
})

test.for([
  ['{ "n": 5 }', { n: 5 }],
  ['5', { n: 5 }],
  ['The count is a day old.', { text: 'The count is a day old.', structuredContent: { n: 5 } }],
])('structured content beside the text %s', async ([said, output]) => {
  const { call, sent } = await look(
    await toolsReturning({ content: [text(said)], structuredContent: { n: 5 } }),
  )
  expect([call.output, JSON.parse(sent.content[0].content)]).toEqual([output, output])
})

test.for([
  [false, false],
  [undefined, true],
])('"Error:" with isError: %s', async ([isError, expected]) => {
  const { call, sent } = await look(await toolsReturning({ content: [text('Error: disk full')], isError }))
  expect([call.isError, sent.content[0].is_error ?? false]).toEqual([expected, expected])
})

test('an image is not stored, and its run replays', async () => {
  const { model } = await lookingModel()
  const options = { model, tools: await toolsReturning({ content: [image], isError: false }) }
  const snapshot = snapshotted()
  const { trace } = await snapshot.record(options)
  expect(readFileSync(snapshot.file, 'utf8')).not.toContain(data)
  expect((await snapshot.replay(options)).trace).toEqual(trace)
})

test.for([
  [{ content: [blob('application/zip')] }, JSON.stringify(blob('application/zip'))],
  [{ content: [text('A day old.')], structuredContent: { n: 5 } }, { n: 5 }],
  [{ content: [text('Error: disk full')], isError: false }, 'Error: disk full'],
])('a format 1 snapshot of %j is fresh until the result changes', async ([result, output]) => {
  const recorded = [
    ['trace.start', { version: 1, model: 'scripted', settings: {} }],
    ['prompt', { text: '' }],
    ['tools', { tools: [{ name: 'look', schema: { type: 'object', properties: {} } }] }],
    ['user', { text: 'Go' }],
    ['model.response', { stop: 'tool_use' }],
    ['tool.call', { id: 'a', name: 'look', input: {} }],
    ['tool.result', { id: 'a', output }],
    ['model.response', { stop: 'end' }],
    ['text', { text: 'Done.' }],
    ['trace.end', { status: 'completed' }],
  ]
  const snapshot = snapshotted()
  writeFileSync(
    snapshot.file,
    recorded.map(([name, data]) => `${JSON.stringify({ name, ts: 0, data })}\n`).join(''),
  )
  const replay = async (returned) =>
    snapshot.replay({ model: 'scripted', tools: await toolsReturning(returned) })
  expect((await replay(result)).trace.toolCalls[0].output).toEqual(output)
  await expect(replay({ content: [text('Other')] })).rejects.toMatchObject({ code: 'stale' })
})

test.for([
  [1, Client],
  [2, Client2],
])("a tool's timeout cancels its call through version %i of the client", async ([, Client]) => {
  let signal: AbortSignal | undefined
  const hang = (extra) => new Promise(() => ({ signal } = extra))
  await look(await toolsRunning(hang, { Client, timeout: 200 }))
  expect(signal.aborted).toBe(true)
})

test('a draft-07 tuple is sent in the current form, and still checked', async () => {
  const number = z3.number()
  const inputSchema = {
    default: z3.tuple([number, number]),
    rest: z3.tuple([z3.string()]).rest(z3.boolean()),
  }
  const tools = await toolsRunning(() => ({ content: [text('ok')] }), { inputSchema })
  const calls = [1, 'x'].map((second) => ['look', { default: [1, second], rest: ['a', true] }])
  const { options, requests } = await startModel(({ count }) => (count === 1 ? { calls } : 'Done.'))
  const { toolCalls } = await captureTrace({ input: 'Go', model: options, tools })
  const pair = [{ type: 'number' }, { $ref: '#/properties/default/prefixItems/0' }]
  expect(requests[0].body.tools[0].input_schema.properties).toEqual({
    default: { type: 'array', prefixItems: pair, items: { anyOf: pair }, minItems: 2, maxItems: 2 },
    rest: { type: 'array', prefixItems: [{ type: 'string' }], items: { type: 'boolean' }, minItems: 1 },
  })
  expect(toolCalls).toMatchObject([{ output: 'ok' }, { failure: 'invalid_input' }])
})
