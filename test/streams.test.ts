import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { packFrames, unpackFrames } from '../src/snapshot/frames.ts'
import { askerOf, chatReply, chatRequest, startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const sse = (data, event) => `${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`
const piece = (content, finish_reason = null) =>
  sse({ choices: [{ index: 0, delta: { content }, finish_reason }] })
const END = `${piece('', 'stop')}${sse({ choices: [], usage: { prompt_tokens: 5, completion_tokens: 9 } })}data: [DONE]\n\n`

/** Writes each part after `gap` ms. A function is awaited instead. */
const streaming = (parts, gap = 0) =>
  startServer(async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
    for (const part of parts) {
      if (typeof part === 'function') await part()
      else response.write(await sleep(gap, part))
    }
    response.end()
  })

const openStream = ({ url }, options) =>
  new OpenAI({ baseURL: url, apiKey: 'none', ...options }).chat.completions.create(
    JSON.parse(chatRequest('Go', { stream: true })),
  )

test("a stream that outlasts the client's timeout for headers is sent once, and reaches the agent as it comes", async () => {
  let heard = () => {}
  const firstHeard = new Promise((resolve) => {
    heard = resolve
  })
  const server = await streaming([piece('One '), () => firstHeard, () => sleep(1200), piece('two.'), END])
  async function agent() {
    for await (const _ of await openStream(server, { timeout: 1000 })) heard()
  }
  const snapshot = snapshotted()
  expect((await snapshot.record({ agent })).trace.output).toBe('One two.')
  expect((await snapshot.replay({ agent })).trace.output).toBe('One two.')
  expect(server.requests).toHaveLength(1)
})

test('a replay gives every event, known or not, and does not store the text again', async () => {
  const words = 'Each word of this reply comes in an event of its own.'.split(/(?= )/)
  const item = {
    type: 'message',
    role: 'assistant',
    content: [{ type: 'output_text', text: words.join('') }],
  }
  const events = [
    { type: 'response.created', response: { container: { id: 'c_1' } } },
    { type: 'response.code_interpreter_call_code.done', code: 'print(1)' },
    { type: 'not.invented.yet', list: [1, null, { a: '😀' }] },
    ...words.map((delta) => ({ type: 'response.output_text.delta', delta })),
    { type: 'response.completed', response: { status: 'completed', output: [item] } },
  ]
  const parts = events.map((event, sequence_number) => sse({ ...event, sequence_number }, event.type))
  const server = await streaming(parts)
  const body = JSON.stringify({ model: 'scripted', input: 'Go', stream: true })
  const options = {
    setup: () => [],
    agent: async ({ state }) =>
      void state.push(await (await fetch(`${server.url}/responses`, { method: 'POST', body })).text()),
  }
  const snapshot = snapshotted()
  for (const run of [snapshot.record, snapshot.replay])
    expect((await run(options)).state).toEqual([parts.join('')])
  expect(/.*"exchange".*/.exec(readFileSync(snapshot.file, 'utf8'))[0]).not.toContain('comes')
})

test('any events come out of a snapshot as they went in', () => {
  const leaf = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.nat(3),
    fc.boolean(),
    fc.constant(null),
  )
  const data = fc.oneof(
    fc.record({
      type: fc.constantFrom('a', 'b'),
      delta: fc.record({ text: leaf }),
      list: fc.array(leaf, { maxLength: 1 }),
    }),
    fc.record({ text: fc.string({ unit: 'binary' }), count: fc.nat(2) }),
    fc.dictionary(fc.string(), fc.jsonValue()),
    fc.string(),
  )
  const throughFile = (value) => JSON.parse(JSON.stringify(value))
  fc.assert(
    fc.property(fc.array(fc.record({ data }), { size: 'medium' }).map(throughFile), (frames) => {
      expect(JSON.stringify(unpackFrames(throughFile(packFrames(frames))))).toBe(JSON.stringify(frames))
    }),
    { seed: 20261225, numRuns: 200 },
  )
})

test('an agent that stops listening gets as far on replay, and the whole reply is paid for', async () => {
  const server = await streaming([piece('One '), piece('two '), () => sleep(600), piece('three.'), END])
  async function agent() {
    const stream = await openStream(server)
    let heard = ''
    const timer = setTimeout(() => stream.controller.abort(), 250)
    for await (const { choices } of stream) heard += choices[0]?.delta.content ?? ''
    clearTimeout(timer)
    return heard
  }
  const snapshot = snapshotted()
  const { trace } = await snapshot.record({ agent })
  expect([trace.output, trace.usage.outputTokens]).toEqual(['One two ', 9])
  expect((await snapshot.replay({ agent })).trace).toEqual(trace)
})

test('a stream that breaks off is an outage, unless the agent tries again', async () => {
  const server = await startServer(({ count }, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    if (count <= 2) response.write(piece('Hal'), () => response.destroy())
    else response.end(piece('Whole.') + END)
  })
  const read = async () => {
    let heard = ''
    for await (const { choices } of await openStream(server)) heard += choices[0]?.delta.content ?? ''
    return heard
  }
  const snapshot = snapshotted()
  await expect(snapshot.record({ agent: () => read().catch(() => 'Sorry.') })).rejects.toThrow('broke off')
  const agent = () => read().catch(async () => `Second try: ${await read()}`)
  for (const run of [snapshot.record, snapshot.replay])
    expect((await run({ agent })).trace.output).toBe('Second try: Whole.')
})

test.for([true, false])(
  'turning streaming on or off keeps a snapshot fresh (recorded with %s)',
  async (stream) => {
    const model = await startModel(() => 'Hello there.')
    const { completions } = new OpenAI({ baseURL: model.url, apiKey: 'none' }).chat
    const request = JSON.parse(chatRequest('Go'))
    const agentOf = (streams) => async () =>
      (await (streams ? completions.stream(request).finalChatCompletion() : completions.create(request)))
        .choices[0].message.content
    const snapshot = snapshotted()
    await snapshot.record({ agent: agentOf(stream) })
    expect((await snapshot.replay({ agent: agentOf(!stream) })).trace.output).toBe('Hello there.')
  },
)

test('a stream that stalls does not hold up the retry, and the summary owns up to its cost', async () => {
  const server = await startServer(({ count }, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    if (count === 1) response.write(piece('Hal'))
    else response.end(piece('Whole.') + END)
  })
  const project = createProject({
    'a.eval.ts': `import { defineEval } from 'tracegate'
      const read = () => fetch('${server.url}/chat/completions', { method: 'POST', body: '${chatRequest('Go', { stream: true })}', signal: AbortSignal.timeout(1500) }).then((response) => response.text())
      defineEval('a', { agent: () => read().catch(read), tasks: ['Go'], assert: ({ trace }) => trace.output.includes('Whole.') })`,
  })
  expect((await project.run()).output).toMatch(
    /1 passed[\s\S]*2 calls, 14 tokens, cost unknown, and an unknown amount on 1 that broke off/,
  )
  expect([(await project.run([], { CI: 'true' })).code, server.requests.length]).toEqual([0, 2])
})

test.for(['stays open', 'breaks'])(
  'a recorded stream that calls no model and %s gives what it gave',
  async (fate) => {
    const ask = askerOf(await startServer(() => chatReply('Hi')))
    const service = await startServer((_, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 12\n\n')
      if (fate === 'breaks') setTimeout(() => response.destroy(), 100)
    })
    async function agent() {
      const reader = (await fetch(service.url)).body.getReader()
      const heard = Buffer.from((await reader.read()).value).toString()
      return [
        heard,
        fate === 'breaks' && (await reader.read().catch(({ message }) => message)),
        await ask('Go'),
      ]
    }
    const snapshot = snapshotted({ http: { record: [service.host] } })
    const { trace } = await snapshot.record({ agent })
    expect(trace.value[0]).toBe('data: 12\n\n')
    expect((await snapshot.replay({ agent })).trace).toEqual(trace)
  },
)
