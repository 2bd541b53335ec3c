// The snapshots beside this file were written in format 2, from a scripted server. They must replay for ever:
// never record them again, and never change this file in a way that would make them stale.
import { defineEval } from 'tracegate'
import { expect } from 'vitest'

const SERVER = 'http://127.0.0.1:47113'
const post = (path, body) => fetch(SERVER + path, { method: 'POST', body: JSON.stringify(body) })
const chat = (system, content, stream) =>
  post('/chat/completions', {
    model: 'scripted',
    messages: [
      { role: 'system', content: system },
      { role: 'user', content },
    ],
    stream,
  })
const ask = async (system, content) => (await (await chat(system, content)).json()).choices[0].message.content

async function refund(_input, { state }) {
  state.refunds.set('A-1001', new Date(0))
  return ask('Write a note.', 'Refunded.')
}

defineEval('built-in loop', {
  model: { id: 'scripted', baseURL: SERVER },
  http: { record: [SERVER], strict: true },
  setup: async () => ({
    refunds: new Map(),
    index: await (await post('/embeddings', { model: 'embedder', input: ['Refunds take a week.'] })).json(),
  }),
  tools: [
    { name: 'get_order', run: async () => (await post('/orders?api_key=', { id: 'A-1001' })).json() },
    { name: 'refund', sideEffects: true, run: refund },
  ],
  scorers: [{ name: 'grade', threshold: 80, score: async () => Number(await ask('Grade it.', 'Done.')) }],
  tasks: [
    {
      input: 'Refund it',
      history: [
        { role: 'user', content: 'My order is A-1001.' },
        { role: 'assistant', content: 'Noted.' },
      ],
    },
  ],
  assert({ trace, state }) {
    expect(trace.toolCalls.map(({ output }) => output)).toEqual([{ status: 'shipped' }, 'A note.'])
    expect(trace.steps.map(({ aside }) => aside ?? false)).toEqual([false, true, false])
    expect([state.refunds.get('A-1001'), state.index.data[0].embedding]).toEqual([new Date(0), [0.5, 0.25]])
  },
})

defineEval('own agent', {
  async agent({ input }) {
    const arrived = []
    const stream = chat('Greet.', input, true).then((response) => response.text())
    await Promise.all([stream, ask('Classify.', input)].map(async (reply) => arrived.push(await reply)))
    return arrived
  },
  tasks: ['Hello'],
  assert({ trace }) {
    expect(trace.value[0]).toBe('greeting')
    expect(trace.value[1].match(/(?<="content":")[^"]+/g)).toEqual([
      'Good morning to y',
      'ou, dear customer.',
    ])
    expect(new Set(trace.steps.map(({ agent }) => agent)).size).toBe(2)
  },
})
