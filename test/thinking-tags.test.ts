import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime'
import { NodeHttpHandler } from '@smithy/node-http-handler'
import { expect, test } from 'vitest'
import { contains } from '../src/public/scorers.ts'
import { startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { responsesStream } from './helpers/scripted-replies.ts'

const THOUGHT = 'It could be "billing".\nNo.'
const REPLY = `<thinking>${THOUGHT}</thinking> shipping`
const SCORED = { expected: 'billing', scorers: [contains()], checks: {} }

async function expectThinkingApart(options, output = 'shipping') {
  const { record, replay } = snapshotted()
  for (const run of [record, replay]) {
    const { trace, failure } = await run({ ...options, ...SCORED })
    expect(trace).toMatchObject({ output, thinking: [{ text: THOUGHT }], steps: [{ text: 'shipping' }] })
    expect(failure.message).toContain('The answer lacks "billing"')
  }
}

test.for(['anthropic', 'openai', 'openai-responses'])('the loop, streaming on %s', async (api) => {
  const { options } = await startModel(() =>
    api.endsWith('responses') ? responsesStream({ text: REPLY }) : REPLY,
  )
  await expectThinkingApart({ model: { ...options, api } })
})

test.for([
  ['the text', (text) => text, 'shipping'],
  ['nothing', () => {}, 'shipping'],
  ['the text within its own', (text) => `Queue:${text}`, 'Queue: shipping'],
  ['an object', (queue) => ({ queue }), '{"queue":" shipping"}'],
])('an agent on Nova that returns %s', async ([, answer, output]) => {
  const { url } = await startServer(() => ({
    output: { message: { role: 'assistant', content: [{ text: REPLY }] } },
    stopReason: 'end_turn',
  }))
  const client = new BedrockRuntimeClient({
    endpoint: url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'made-up', secretAccessKey: 'made-up' },
    requestHandler: new NodeHttpHandler(),
  })
  async function agent({ input }) {
    const messages = [{ role: 'user', content: [{ text: input }] }]
    const reply = await client.send(new ConverseCommand({ modelId: 'amazon.nova-pro-v1:0', messages }))
    return answer(reply.output.message.content[0].text)
  }
  await expectThinkingApart({ agent }, output)
})

test.for([
  ['<think>a</think>\n<thinking>b</thinking>\nYes', 'Yes'],
  ['Let me see. <thinking>a `b` c</thinking> Yes', 'Let me see.  Yes'],
  ['Yes\n<Thinking>a</Thinking>', 'Yes'],
  ['a</think>Yes', 'Yes'],
  ['<thinking>a</thinking>', '', 'empty'],
  ['<thinking>a', '', 'empty'],
  ['Put it between <thinking> and </thinking>.'],
  ['`<thinking>` opens it, and `</think>` does not close it.'],
  ['Like so:\n```xml\n<thinking>a</thinking>\n```'],
  ['{"template":"<thinking>a</thinking>"}'],
])('the answer of %j', async ([reply, output = reply, status = 'completed']) => {
  const { options } = await startModel(() => reply)
  expect((await snapshotted().record({ model: options })).trace).toMatchObject({ output, status })
})

test('a simulated user does not say what it thinks', async () => {
  const { options } = await startModel(({ system }) => (system.includes('You play') ? REPLY : 'Hello'))
  const { trace } = await snapshotted().record({ model: options, user: { goal: 'Ask', maxTurns: 1 } })
  expect(trace.userMessages.map(({ text }) => text)).toEqual(['Go', 'shipping'])
})
