import { captureTrace, defineEval, tool } from 'tracegate'
import { expect, test } from 'vitest'

const { env } = process

const RESULTS = {
  overlap: 'It is pin-12345-x.',
  'URL encoding': '/login?user=ann%40example.com&password=open%2Fsesame',
  'escaped slash': '{"password":"open\\/sesame"}',
  'Basic header': `Authorization: Basic ${btoa('ann:open/sesame')}`,
  'object keys': { 'ann@example.com': 1, 'bo%40example.com': 2, 'cy@example.com': 3 },
  'model key': { key: env.OPENAI_API_KEY },
  'unset variable': { crm: env.CRM_TOKEN ?? 'offline-mode' },
  address: { user: env.FOUND ?? 'ann@example.com' },
}

/** The model calls "echo" with the last word of the task. */
async function agent({ input, state }, key, result) {
  const messages = [{ role: 'user', content: input }]
  const ask = async () => {
    const response = await fetch(`${env.ANTHROPIC_BASE_URL}/v1/messages`, {
      method: 'POST',
      headers: { 'x-api-key': key },
      body: JSON.stringify({ model: 'scripted', metadata: { 'dee@example.com': 'owner' }, messages }),
    })
    return (await response.json()).content
  }
  const content = await ask()
  const [{ id, input: given }] = content
  state.word = given.word
  messages.push(
    { role: 'assistant', content },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: JSON.stringify(result) }] },
  )
  return (await ask())[0].text
}

const setup = () => ({})

for (const [name, result] of Object.entries(RESULTS)) {
  defineEval(name, { tools: [tool({ name: 'echo', run: () => result })], tasks: ['loop'] })
  defineEval(name, { setup, agent: (context) => agent(context, 'none', result), tasks: ['own agent'] })
}

const gatewayKey = env.GATEWAY_KEY ?? 'offline-gateway'

defineEval('credential in a header', {
  setup,
  agent: (context) => agent(context, gatewayKey, { gatewayKey }),
  tasks: ['own agent'],
})

defineEval('numbering', {
  setup,
  agent: (context) => agent(context, 'none', 'ok'),
  tasks: [{ name: 'own agent', input: 'Not ann%40example.com but bo@example.com' }],
  assert: ({ state }) => expect(state.word).toBe('bo@example.com'),
})

const tools = [tool({ name: 'echo', run: () => 'ok' })]

defineEval('name with ann%40example.com', { tools, tasks: ['bo%40example.com too'] })

test('cy%40example.com in a plain test', async () => {
  expect((await captureTrace({ tools, input: 'loop' })).status).toBe('completed')
})
