// tracegate 0.1.0 (commit 2f9d788) recorded these from a scripted server. It let embeddings and node:http through,
// so the snapshots lack those requests. They must stay fresh: never record them again.
import { once } from 'node:events'
import { request } from 'node:http'
import { json } from 'node:stream/consumers'
import { defineEval, tool } from 'tracegate'
import { expect } from 'vitest'

const base = process.env.OPENAI_BASE_URL
const post = { method: 'POST', headers: { 'content-type': 'application/json' } }
const chatBody = (content) => JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content }] })

async function embed(input) {
  const response = await fetch(`${base}/embeddings`, {
    ...post,
    body: JSON.stringify({ model: 'embedder', input }),
  })
  return (await response.json()).data[0].embedding
}

async function chatByFetch(content) {
  const response = await fetch(`${base}/chat/completions`, { ...post, body: chatBody(content) })
  return (await response.json()).choices[0].message.content
}

async function chatByHttp(content) {
  const [response] = await once(request(`${base}/chat/completions`, post).end(chatBody(content)), 'response')
  return (await json(response)).choices[0].message.content
}

defineEval('own agent', {
  agent: async ({ input }) => [await embed(input), await chatByFetch(input), await chatByHttp('Hello again')],
  tasks: ['Hello'],
  assert: ({ trace }) => expect(trace.output).toBe('[[0.5,0.25],"Hi.","Hi."]'),
})

defineEval('built-in loop', {
  tools: [tool({ name: 'search', run: () => embed('kettles') })],
  tasks: ['Call each tool.'],
  assert: ({ trace }) => expect(trace.toolCalls).toMatchObject([{ name: 'search', output: [0.5, 0.25] }]),
})
