import { defineEval, prompt } from 'tracegate'
import { expect } from 'vitest'
import { APIS, ask, runAgent } from './own-agent.js'

const texts = (trace) => trace.steps.map(({ text }) => text)

for (const [name, api] of Object.entries(APIS)) {
  for (const stream of [false, true]) {
    defineEval(`${name}${stream ? ', streamed' : ''}`, {
      prompt: 'Report the stock.',
      setup: () => ({ calls: [] }),
      agent: (context) => runAgent(api, context, { stream }),
      tasks: ['Kettles and toasters?'],
      assert({ trace, state }) {
        expect(state.calls).toEqual([{ item: 'kettles' }, { item: 'toasters' }])
        expect(trace).toHaveCalledTool('stock', { item: 'toasters' })
        expect(trace).toMatchObject({
          prompt: 'Report the stock.',
          tools: [{ name: 'stock' }],
          thinking: [{ text: 'It says 4 and 7.' }],
          output: 'There are 4 and 7.',
        })
      },
    })
  }

  defineEval(`${name} with faults`, {
    agent: (context) => runAgent(api, context),
    faults: [
      { tool: 'stock', message: 'Down' },
      { tool: 'stock', type: name === 'chat' ? 'empty' : 'timeout', call: 2 },
    ],
    judge: false,
    threshold: 0,
    tasks: ['Kettles and toasters?'],
    assert: ({ trace }) =>
      expect(trace.toolCalls).toMatchObject([
        { failure: 'threw', output: 'Error: Down' },
        name === 'chat' ? { output: null } : { failure: 'timeout' },
      ]),
  })
}

defineEval('concurrent calls', {
  async agent() {
    const replies = await Promise.all([
      ask(APIS.anthropic, 'Be slow.'),
      ask(APIS.chat, 'Hello', { stream: true }),
    ])
    return { replies: replies.map(({ text }) => text) }
  },
  tasks: ['Ask two models.'],
  assert({ trace }) {
    expect(trace.output).toBe('{"replies":["At last.","Hi."]}')
    expect(texts(trace)).toEqual(['Hi.', 'At last.'])
  },
})

defineEval('identical calls in turn', {
  agent: async ({ input }) => `${(await ask(APIS.chat, input)).text} ${(await ask(APIS.chat, input)).text}`,
  tasks: ['Count.'],
  assert: ({ trace }) => expect(trace.output).toBe('One. Two.'),
})

defineEval('identical calls at once', {
  async agent({ input }) {
    const replies = await Promise.all([ask(APIS.anthropic, input), ask(APIS.anthropic, input)])
    return replies.map(({ text }) => text).sort()
  },
  tasks: ['Count at once.'],
  assert: ({ trace }) => expect(trace.output).toBe('["One.","Two."]'),
})

defineEval('two system prompts', {
  prompt: prompt('./stock.md'),
  vars: { warehouse: 'North' },
  async agent(context) {
    const { text } = await ask(APIS.chat, 'Classify.', { system: 'Name the topic.', max_tokens: 1 })
    await runAgent(APIS.anthropic, { ...context, prompt: context.prompt.replace('{{customerName}}', text) })
  },
  tasks: ['Kettles?'],
  assert({ trace }) {
    expect(texts(trace)).toEqual(['Stock', '', 'There are 4.'])
    expect(trace.output).toBe('There are 4.')
  },
})

defineEval('a corrected 400', {
  setup: () => ({ errors: [] }),
  async agent({ input, state }) {
    await ask(APIS.chat, input, { temperature: 9 }).catch(({ message }) => state.errors.push(message))
    return (await ask(APIS.chat, input)).text
  },
  tasks: ['Hello'],
  assert({ trace, state }) {
    expect(state.errors).toEqual(['400: Too hot'])
    expect(texts(trace)).toEqual(['Hi.'])
  },
})

defineEval('a retried outage', {
  agent: async ({ input }) => (await ask(APIS.chat, input).catch(() => ask(APIS.chat, input))).text,
  tasks: ['Be down once.'],
  assert: ({ trace }) => expect(texts(trace)).toEqual(['Done.']),
})

defineEval('several turns', {
  setup: () => ({ calls: [] }),
  agent: (context) => runAgent(APIS.chat, context),
  maxTurns: 2,
  judge: true,
  tasks: [
    { name: 'fixed', input: 'Kettles?', user: ['Sure?'] },
    { name: 'simulated', input: 'Kettles?', user: { goal: 'Be sure' } },
  ],
  assert({ trace, state }) {
    expect(texts(trace)).toEqual(['', 'There are 4.', 'Yes, 4.'])
    expect(state.calls).toHaveLength(1)
  },
})

defineEval('dates and ids', {
  agent: async ({ input, now, uuid }) =>
    (await ask(APIS.anthropic, input, { system: `${now().toISOString()} ${uuid()} process ${process.pid}` }))
      .text,
  normalize: [/process \d+/],
  trials: 2,
  tasks: ['Hello'],
  assert: ({ trace }) => expect(trace.prompt).toMatch(/^\d{4}-\S+Z [\da-f-]{36} process/),
})

defineEval('an Azure deployment', {
  agent: (context) =>
    runAgent(APIS.chat, context, {
      path: '/openai/deployments/shop/chat/completions?api-version=2024-10-21',
      model: undefined,
    }),
  tasks: ['Kettles?'],
  assert: ({ trace }) => expect(texts(trace)).toEqual(['', 'There are 4.']),
})

defineEval('other forms of request', {
  async agent({ input }) {
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } }
    const server = {
      type: 'url',
      name: 'crm',
      url: 'https://crm.example',
      authorization_token: `${Math.random()}`,
    }
    await ask(APIS.anthropic, [{ role: 'user', content: [image, { type: 'text', text: input }] }], {
      path: '/v1/messages?beta=true',
      mcp_servers: [server],
      stop_sequences: null,
    })
    await ask(APIS.responses, [], { input, previous_response_id: 'resp_1', store: true })
  },
  tasks: ['Hello'],
  assert: ({ trace }) => expect(texts(trace)).toEqual(['Hi.', 'Hi.']),
})
