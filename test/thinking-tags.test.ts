import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime'
import { NodeHttpHandler } from '@smithy/node-http-handler'
import { expect, test } from 'vitest'
import { contains, exact, jsonMatch, numeric } from '../src/public/scorers.ts'
import { askerOf, chatReply, startServer } from './helpers/http-server.ts'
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
  ['the text', (text) => text, REPLY],
  ['nothing', () => {}, REPLY],
  ['the text within its own', (text) => `Queue:${text}`, `Queue:${REPLY}`],
  ['an object', (queue) => ({ queue }), JSON.stringify({ queue: REPLY })],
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
  ['a</thinking> Yes', 'Yes'],
  ['a\n```\nb\n</think> Yes', 'Yes'],
  ['Okay, <thinking>a</thinking> yes', 'Okay,  yes'],
  ['Yes <thinking>a</thinking>', 'Yes'],
  ['Yes <thinking> or no? </thinking>', 'Yes'],
  ['Yes\n<thinking>a', 'Yes'],
  ['<THINKING type="x">a</thinking> Yes', 'Yes'],
  ['<thought>a</thought> Yes', 'Yes'],
  ['[THINK]a[/THINK] Yes', 'Yes'],
  ['<reasoning>a</reasoning> Yes'],
  ['The parser strips the closing </think> tag.'],
  ['It ends with "</think>".'],
  ['Wrap it in <think>...</think> tags.'],
  ['Read [think](https://a.example) first.'],
  ['<thinking>a</thinking>', '', 'empty'],
  ['<thinking>a', '', 'empty'],
  ['Put it between <thinking> and </thinking>.'],
  ['`<thinking>` opens it, and `</think>` does not close it.'],
  ['Like so:\n```xml\n<thinking>a</thinking>\n```'],
  ['{"template":"<thinking>a</thinking>"}'],
])('the answer of %j', async ([reply, output = reply, status = 'completed']) => {
  const { options } = await startModel(() => reply)
  for (const api of ['anthropic', 'openai']) {
    const { trace } = await snapshotted().record({ model: { ...options, api } })
    expect(trace, api).toMatchObject({ output, status })
  }
})

test.for([
  [exact(), '<thinking>No.</thinking> Yes', 'Yes', 100],
  [numeric(), '7 <thinking>The answer is 8</thinking>', 7, 100],
  [jsonMatch(), '{"a":1} <thinking>{"a":2}</thinking>', { a: 1 }, 100],
  [contains(), '<reasoning>Billing? No.</reasoning> shipping', 'billing', 0],
  [contains(), '<reasoning>Billing? No.</reasoning> shipping', '<reasoning>', 100],
])('a scorer reads what an agent returned without its thinking, case %$', async (row) => {
  const [scorer, output, expected, score] = row
  const server = await startServer(() => chatReply(output))
  const agent = () => askerOf(server)('Go')
  const { trace } = await snapshotted().record({ agent, expected, scorers: [scorer] })
  expect(trace).toMatchObject({ output, analysis: { scores: { [scorer.name]: score } } })
})

test('a simulated user does not say what it thinks', async () => {
  const { options } = await startModel(({ system }) => (system.includes('You play') ? REPLY : 'Hello'))
  const { trace } = await snapshotted().record({ model: options, user: { goal: 'Ask', maxTurns: 1 } })
  expect(trace.userMessages.map(({ text }) => text)).toEqual(['Go', 'shipping'])
})
