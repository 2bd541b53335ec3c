import { createAnthropic } from '@ai-sdk/anthropic'
import {
  convertToModelMessages,
  createUIMessageStream,
  createUIMessageStreamResponse,
  generateText,
  stepCountIs,
  streamText,
  tool,
} from 'ai'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { snapshotted } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'

const TITLE = 'You will generate a short title based on the first message of a conversation.'
const CANCEL = 'Cancel order A-1'

/** A chat app. The title is the last reply, as it often is. */
async function app({ title = 'Cancelling an order', preamble, reply = 'Hello there.', insists } = {}) {
  const server = await startModel(({ system, last, results }) => {
    if (system === TITLE) return { text: title, delay: 30 }
    if (last !== CANCEL) return reply
    if (!results.some((result) => result !== 'Ann') || insists)
      return { thinking: 'They want it gone.', text: preamble, calls: [['cancel', { id: 'A-1' }]] }
    return results.at(-1).includes('cancelled') ? 'It is cancelled.' : 'I left it as it was.'
  })
  const model = createAnthropic({ baseURL: `${server.url}/v1`, apiKey: 'key' })('claude-sonnet-4-5')
  const cancelled = []
  const cancel = tool({
    inputSchema: z.object({ id: z.string() }),
    needsApproval: true,
    execute: ({ id }) => cancelled.push(id) && 'cancelled',
  })
  const settings = { model, system: 'You help.', tools: { cancel }, stopWhen: stepCountIs(3), maxRetries: 0 }
  const stream = async (messages) =>
    streamText({ ...settings, messages: await convertToModelMessages(messages), onError() {} })
  const route = (messages) =>
    createUIMessageStreamResponse({
      stream: createUIMessageStream({
        async execute({ writer }) {
          writer.merge((await stream(messages)).toUIMessageStream())
          if (messages.length > 1) return
          const { text } = await generateText({ model, system: TITLE, prompt: messages[0].parts[0].text })
          writer.write({ type: 'data-title', data: text, transient: true })
        },
      }),
    })
  return { server, settings, cancelled, stream, route, agent: ({ uiMessages }) => route(uiMessages) }
}

async function recordAndReplay(options) {
  const { record, replay } = snapshotted()
  const { trace } = await record(options)
  expect((await replay(options)).trace).toMatchObject({ status: trace.status, output: trace.output })
  return trace
}

const chunks = (...pieces) => ReadableStream.from(pieces)

describe('what the user would see is the answer', () => {
  test.for([
    ['a UI message response', async (result) => result.toUIMessageStreamResponse()],
    ['its body', async (result) => result.toUIMessageStreamResponse().body],
    ['a UI message stream', async (result) => result.toUIMessageStream()],
    ['a text response', async (result) => result.toTextStreamResponse()],
    ['a text stream', async (result) => result.textStream],
    ['the result of streamText', async (result) => result],
    ['a stream of other events', async (result) => result.fullStream],
    [
      'server-sent events of its own',
      async (result) => new Response(`event: token\ndata: ${JSON.stringify({ t: await result.text })}\n\n`),
    ],
    [
      'JSON lines of its own',
      async (result) =>
        new Response(`${JSON.stringify({ t: await result.text })}\n{}\n`, {
          headers: { 'content-type': 'application/x-ndjson' },
        }),
    ],
    [
      'bytes that split a character',
      async (result) => chunks(...Array.from(Buffer.from(await result.text), (byte) => Uint8Array.of(byte))),
    ],
  ])('%s', async ([, wrap]) => {
    const { stream } = await app({ reply: 'Grüß dich, 朋友.' })
    const trace = await recordAndReplay({ agent: async ({ uiMessages }) => wrap(await stream(uiMessages)) })
    expect(trace).toMatchObject({ status: 'completed', output: 'Grüß dich, 朋友.' })
  })

  test('a JSON response is the value', async () => {
    const { stream } = await app()
    const { trace } = await snapshotted().record({
      agent: async ({ uiMessages }) => Response.json({ reply: await (await stream(uiMessages)).text }),
    })
    expect(trace.value).toEqual({ reply: 'Hello there.' })
  })

  test.for([
    ['a named event', 'event: error\ndata: No database\n\n', {}],
    ['an event with only an error', 'data: {"error":{"message":"No database"}}\n\n', {}],
    [
      'JSON lines',
      '{"t":"Hel"}\n{"type":"error","message":"No database"}\n',
      { 'content-type': 'application/x-ndjson' },
    ],
    ['the stream of AI SDK 4', '0:"Hel"\n3:"No database"\n', { 'x-vercel-ai-data-stream': 'v1' }],
  ])("an error in %s is not hidden by the model's own reply", async ([, body, headers]) => {
    const { stream } = await app()
    const agent = async ({ uiMessages }) =>
      (await (await stream(uiMessages)).text) && new Response(body, { headers })
    const { trace, thrown } = await snapshotted().record({ agent })
    expect([trace.status, thrown?.message]).toEqual(['threw', expect.stringContaining('No database')])
  })

  test('an error status, an error in the stream and an outage are no answers', async () => {
    const { server, stream, agent } = await app()
    const { record } = snapshotted()
    await expect(record({ agent: () => new Response('Sign in', { status: 401 }) })).rejects.toThrow(
      'status 401: Sign in',
    )
    const broken = await record({
      async agent({ uiMessages }) {
        await (await stream(uiMessages)).text
        return chunks(
          { type: 'text-delta', id: '1', delta: 'Hel' },
          { type: 'error', errorText: 'No database' },
        )
      },
    })
    expect([broken.trace.status, broken.thrown.message]).toEqual([
      'threw',
      expect.stringContaining('No database'),
    ])
    server.script = () => httpError(529, 'Overloaded')
    await expect(
      record({ agent: ({ uiMessages }) => agent({ uiMessages: [...uiMessages, ...uiMessages] }) }),
    ).rejects.toThrow('Overloaded')
  })
})

describe.for([
  ['returned', (response) => response],
  ['drained', async (response) => void (await response.text())],
])('a stream that is %s', ([, take]) => {
  describe.for(['Cancelling an order', 'Can my order be cancelled?'])('with the title "%s"', (title) => {
    test.for([undefined, 'Let me do that for you.'])('stops at an approval after %s', async (preamble) => {
      const { route, cancelled } = await app({ title, preamble })
      const trace = await recordAndReplay({
        input: CANCEL,
        agent: ({ uiMessages }) => take(route(uiMessages)),
      })
      expect(trace).toMatchObject({ status: 'incomplete', output: preamble ?? '' })
      expect(trace.steps.filter(({ aside }) => aside).map(({ text }) => text)).toEqual([title])
      expect(cancelled).toEqual([])
    })

    test('answers with a reply that is shorter than the title', async () => {
      const { route } = await app({ title, reply: 'Paris' })
      const trace = await recordAndReplay({ agent: ({ uiMessages }) => take(route(uiMessages)) })
      expect(trace).toMatchObject({ status: 'completed', output: 'Paris' })
    })
  })
})

describe('approve', () => {
  test.for([
    [true, 'It is cancelled.', ['A-1']],
    [false, 'I left it as it was.', []],
    [({ name, input }) => name === 'cancel' && input.id === 'A-1', 'It is cancelled.', ['A-1']],
  ])('%s', async ([approve, answer, ids]) => {
    const { server, agent, cancelled } = await app({ preamble: 'One moment.' })
    const options = { input: CANCEL, agent, approve }
    const { record, replay } = snapshotted()
    const { trace } = await record(options)
    expect(trace).toMatchObject({ status: 'completed', input: CANCEL, output: `One moment.\n\n${answer}` })
    expect(trace.toolCalls).toMatchObject([{ isError: !approve }])
    expect(trace.analysis.findings).toEqual([])
    expect(cancelled).toEqual(ids)
    expect(JSON.stringify(server.requests.at(-1).body)).toContain('signed-1')
    expect((await replay(options)).trace.output).toBe(trace.output)
  })

  test('a later turn keeps the calls of the earlier ones, after a history', async () => {
    const { server, agent } = await app()
    const history = [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: 'Hello.', toolCalls: [{ name: 'who', output: 'Ann' }] },
    ]
    const trace = await recordAndReplay({
      history,
      input: CANCEL,
      agent,
      approve: true,
      user: ['Thanks', 'Bye'],
    })
    expect(trace.userMessages.map(({ text }) => text)).toEqual([CANCEL, 'Thanks', 'Bye'])
    expect(server.requests.at(-1)).toMatchObject({
      input: 'Hi',
      last: 'Bye',
      results: ['Ann', 'cancelled'],
      step: 6,
    })
  })

  test('an agent that does not pass the approval on is not paid for again and again', async () => {
    const { server, stream } = await app()
    const agent = ({ uiMessages }) => stream(uiMessages.slice(0, 1))
    await expect(snapshotted().record({ input: CANCEL, agent, approve: true })).rejects.toThrow(
      '"uiMessages"',
    )
    expect(server.requests).toHaveLength(2)
  })

  test('nor is a model that asks again after each denial', async () => {
    const { server, stream } = await app({ insists: true })
    const agent = ({ uiMessages }) => stream(uiMessages)
    const { trace } = await snapshotted().record({ input: CANCEL, agent, approve: false })
    expect([trace.status, server.requests.length]).toEqual(['incomplete', 11])
  })
})

test('the words before a call that waits are no answer, and what the agent makes of the call is', async () => {
  const { settings } = await app({ preamble: 'Let me do that.' })
  const statusOf = async (pick) => {
    const agent = async ({ input }) => pick(await generateText({ ...settings, prompt: input }))
    return (await snapshotted().record({ input: CANCEL, agent })).trace.status
  }
  expect(await statusOf(({ text }) => text)).toBe('incomplete')
  expect(await statusOf(({ toolCalls }) => toolCalls[0].input)).toBe('completed')
})
