import Anthropic from '@anthropic-ai/sdk'
import OpenAI, { AzureOpenAI } from 'openai'
import { expect, test } from 'vitest'
import { APIS } from '../src/providers/providers.ts'
import { totalSpend } from '../src/trace/view.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { events, json } from './helpers/scripted-replies.ts'

const CHAT_TOKENS = 120
const settings = (baseURL) => ({ baseURL, apiKey: 'none', maxRetries: 0 })
const openai = (url) => new OpenAI(settings(url))
const post = (url, body) =>
  fetch(url, { method: 'POST', body: JSON.stringify(body) }).then((reply) => reply.json())
async function all(stream) {
  const seen = []
  for await (const event of await stream) seen.push(event)
  return seen
}

const vector = Buffer.from(new Float32Array([0.5, -1]).buffer).toString('base64')
const embedded = json({
  data: [{ index: 0, embedding: vector }],
  usage: { prompt_tokens: 1000, total_tokens: 1000 },
})
const completion = { model: 'gpt-3.5-turbo-instruct', prompt: 'The capital of France is' }
const completed = { prompt_tokens: 5, completion_tokens: 2 }
const usage = { input_tokens: 30, output_tokens: 10 }
const answer = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Paris' }] }
const picture = { model: 'gpt-image-1', prompt: 'A cat' }

// `step` is the text of the step that the call makes, if it makes one.
const ROUTES = {
  embeddings: {
    call: (url) => openai(url).embeddings.create({ model: 'text-embedding-3-small', input: 'cat' }),
    reply: embedded,
    spent: { tokens: 1000, usd: 0.00002 },
  },
  "Azure's embeddings": {
    call: (endpoint) =>
      new AzureOpenAI({
        endpoint,
        apiKey: 'none',
        apiVersion: '2024-10-21',
        deployment: 'mine',
      }).embeddings.create({ input: 'cat' }),
    reply: embedded,
    spent: { tokens: 1000 },
  },
  "Voyage's embeddings": {
    call: (url) => post(`${url}/v1/embeddings`, { model: 'voyage-3', input: ['cat'] }),
    reply: json({ data: [{ embedding: [1] }], usage: { total_tokens: 1000 } }),
    spent: { tokens: 1000, usd: 0.00006 },
  },
  'legacy completions': {
    call: (url) => openai(url).completions.create(completion),
    reply: json({ choices: [{ index: 0, text: 'Paris', finish_reason: 'stop' }], usage: completed }),
    spent: { tokens: 7 },
    step: 'Paris',
  },
  'streamed legacy completions': {
    call: (url) =>
      all(openai(url).completions.create({ ...completion, prompt: [completion.prompt], stream: true })),
    reply: events(
      { choices: [{ text: 'Pa' }] },
      { choices: [{ text: 'ris', finish_reason: 'stop' }], usage: completed },
      '[DONE]',
    ),
    spent: { tokens: 7 },
    step: 'Paris',
  },
  'a stored prompt': {
    call: (url) => openai(url).responses.create({ prompt: { id: 'pmpt_1', variables: { land: 'France' } } }),
    reply: json({ object: 'response', model: 'gpt-5', status: 'completed', output: [answer], usage }),
    spent: { tokens: 40, usd: 0.0001375 },
    step: 'Paris',
  },
  "OpenAI's token count": {
    call: (url) => openai(url).responses.inputTokens.count({ model: 'gpt-5', input: 'cat' }),
    reply: json({ object: 'response.input_tokens', input_tokens: 9 }),
    spent: { tokens: 0, usd: 0 },
  },
  "Anthropic's token count": {
    call: (url) =>
      new Anthropic(settings(url)).messages.countTokens({
        model: 'claude-sonnet-5-5',
        messages: [{ role: 'user', content: 'cat' }],
      }),
    reply: json({ input_tokens: 9 }),
    spent: { tokens: 0, usd: 0 },
  },
  compaction: {
    call: (url) => openai(url).responses.compact({ model: 'gpt-5', input: 'cat' }),
    reply: json({
      object: 'response.compaction',
      output: [{ type: 'compaction', encrypted_content: 'sealed' }],
      usage,
    }),
    spent: { tokens: 40, usd: 0.0001375 },
  },
  moderation: {
    call: (url) => openai(url).moderations.create({ input: 'cat' }),
    reply: json({ results: [{ flagged: false }] }),
    spent: { tokens: 0, usd: 0 },
  },
  "Mistral's moderation": {
    call: (url) => post(`${url}/v1/moderations`, { model: 'mistral-moderation-latest', input: 'cat' }),
    reply: json({ results: [{ categories: {} }], usage: { prompt_tokens: 4, total_tokens: 4 } }),
    spent: { tokens: 4 },
  },
  images: {
    call: (url) => openai(url).images.generate(picture),
    reply: json({ data: [{ b64_json: 'Y2F0' }], usage }),
    spent: { tokens: 40, usd: 0.00055 },
  },
  'streamed images': {
    call: (url) => all(openai(url).images.generate({ ...picture, stream: true })),
    reply: events(
      { type: 'image_generation.partial_image', b64_json: 'Yw==' },
      { type: 'image_generation.completed', b64_json: 'Y2F0', usage },
    ),
    spent: { tokens: 40, usd: 0.00055 },
  },
}

test.for(Object.entries(ROUTES))(
  '%s: recorded, paid for, and replayed with no request',
  async ([, route]) => {
    const model = await startModel(({ count }) => (count === 1 ? route.reply : 'Done.'))
    const options = {
      setup: () => [],
      async agent({ state }) {
        state.push(await route.call(model.url))
        await openai(model.url).chat.completions.create({
          model: 'free',
          messages: [{ role: 'user', content: 'Go' }],
        })
      },
    }
    const snapshot = snapshotted({ prices: { free: { input: 0, output: 0 } } })
    const live = await snapshot.record(options)
    const { totalTokens, usd } = totalSpend(live.trace.events)
    expect({ tokens: totalTokens - CHAT_TOKENS, usd }).toMatchObject(route.spent)
    expect(live.trace.steps.map(({ text }) => text)).toEqual(route.step ? [route.step, 'Done.'] : ['Done.'])
    const replayed = await snapshot.replay(options)
    expect(replayed.state).toEqual(live.state)
    expect(model.requests).toHaveLength(2)
  },
)

test.for([
  ['/v1/surveys/7/responses', { input: 'Very satisfied' }],
  ['/v1/responses', { prompt: { id: 'question-3' }, answer: 'Yes' }],
  ['/courses/3/completions', { prompt: 'Well done', user: 4 }],
  ['/forum/moderations', { input: 'post-9' }],
  ['/videos/embeddings', { input: 'https://example.com/video' }],
  ['/cars/images/generations', { model: 'Golf', year: 2020 }],
])('a service at %s is no model', ([path, body]) => {
  const request = { url: new URL(path, 'https://shop.example'), headers: new Headers(), body }
  const candidates = APIS.filter((api) => api.path.test(path))
  expect(candidates).not.toEqual([])
  expect(candidates.filter((api) => api.recognize(request))).toEqual([])
})
