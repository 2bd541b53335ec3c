// The same suite for each runner: an agent makes three tool calls and answers, and the test checks both.
import { write } from './workspace.js'

const SHOP_TOOLS = `
const byId = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] }
export const tools = [
  { name: 'get_order', description: 'Look up an order', input: byId, run: ({ id }) => ({ id, status: 'shipped', total: 42.5 }) },
  { name: 'get_customer', description: "Look up an order's customer", input: byId, run: () => ({ name: 'Ann Lee', city: 'Oslo' }) },
  { name: 'get_shipment', description: "Look up an order's shipment", input: byId, run: ({ id }) => ({ tracking: 'ZX9' + id.slice(2), days: 3 }) },
]
export const tasks = (file, count) => Array.from({ length: count }, (_, index) => 'Where is order A-' + (10000 + file * 100 + index) + '?')
`
const SHOP = `${SHOP_TOOLS}
export async function stubAgent(input) {
  const id = /A-\\d+/.exec(input)[0]
  const calls = []
  for (const { name, run } of tools) calls.push({ name, output: await run({ id }) })
  return { calls, output: 'Order ' + id + ' has shipped.' }
}
`

/** What the scripted model says in the recordings. */
export function shopScript({ input, results }) {
  const id = /A-\d+/.exec(input)[0]
  const name = ['get_order', 'get_customer', 'get_shipment'][results.length]
  return name
    ? { thinking: `The user asks about order ${id}. I will call ${name}.`, calls: [[name, { id }]] }
    : {
        text: `Order ${id} ($42.50) has shipped to Ann Lee in Oslo. Its tracking number is ZX9${id.slice(2)}, and it arrives in 3 days.`,
      }
}

// The same shop as an AI SDK agent. The peer gets the same replies from a stubbed fetch.
const SDK_SHOP = `${SHOP_TOOLS}
import { createAnthropic } from '@ai-sdk/anthropic'
import { generateText, jsonSchema, stepCountIs } from 'ai'
export async function agent(prompt, fetch) {
  const { text, steps } = await generateText({
    model: createAnthropic({ apiKey: 'key', fetch })('claude-sonnet-4-5'),
    system: 'You help with orders. Always look the order up first.',
    prompt,
    tools: Object.fromEntries(tools.map(({ name, description, input, run }) => [name, { description, inputSchema: jsonSchema(input), execute: run }])),
    stopWhen: stepCountIs(5),
  })
  return { calls: steps.flatMap((step) => step.toolCalls).map(({ toolName }) => ({ name: toolName })), output: text }
}
${shopScript}
async function stubbedFetch(_url, { body }) {
  const [first, ...rest] = JSON.parse(body).messages
  const { thinking, calls = [], text } = shopScript({ input: first.content[0].text, results: rest.filter(({ role }) => role === 'user') })
  const content = text ? [{ type: 'text', text }] : [{ type: 'thinking', thinking, signature: 'signed' }, ...calls.map(([name, input]) => ({ type: 'tool_use', id: name, name, input }))]
  return Response.json({ type: 'message', id: 'msg', model: 'claude-sonnet-4-5', content, stop_reason: text ? 'end_turn' : 'tool_use', usage: { input_tokens: 100, output_tokens: 20 } })
}
export const stubAgent = (input) => agent(input, stubbedFetch)
`

const STEPS = 30

// Tickets of about 3 KB each, which with the agent's own words make a snapshot of about 100 KB.
const DESK = `
const WORDS = 'the customer reports that a parcel invoice refund address was late missing changed after courier warehouse we checked and confirmed delivery payment on second attempt'.split(' ')
const sentence = (seed) => 'Agent notes ' + Array.from({ length: 14 }, (_, index) => WORDS[(seed * 31 + index * index * 7) % WORDS.length]).join(' ') + '.'
const ticket = (number) => ({
  id: 'T-' + number,
  next: number + 1,
  owner: ['Ann Lee', 'Bo Chen', 'Eva Diaz'][number % 3],
  refund: (number % 89) + 10.5,
  comments: Array.from({ length: 18 }, (_, index) => ({ id: 'C' + (number * 18 + index), at: '2026-03-' + (10 + index), text: sentence(number + index) })),
})
export const tools = [{ name: 'get_order', description: 'Read a ticket', input: { type: 'object', properties: { number: { type: 'number' } }, required: ['number'] }, run: ({ number }) => ticket(number) }]
export const tasks = (file, count) => Array.from({ length: count }, (_, index) => 'Review the tickets from T-' + (100000 + (file * 100 + index) * 100) + ' on. Have they shipped?')
export async function stubAgent(input) {
  const first = Number(/\\d+/.exec(input)[0])
  const calls = []
  for (let step = 0; step < ${STEPS - 1}; step++) calls.push({ name: 'get_order', output: await tools[0].run({ number: first + step }) })
  return { calls, output: 'They have shipped.' }
}
`

/** What the scripted model says in the long recordings. */
export function deskScript({ input, results }) {
  const tickets = results.map((result) => JSON.parse(result))
  const summary = ({ id, owner, refund }) => `Ticket ${id} belongs to ${owner}, and its refund is $${refund}.`
  if (tickets.length === STEPS - 1) return tickets.slice(-8).map(summary).join('\n')
  const last = tickets.at(-1)
  return {
    thinking: `${last ? summary(last) : 'I have no ticket yet.'} The user wants to know about all of them, so I should not answer yet. I will read the next ticket, and note its owner and its refund.`,
    calls: [['get_order', { number: last?.next ?? Number(/\d+/.exec(input)[0]) }]],
  }
}

const LOOP = `prompt: 'You help with orders. Always look the order up first.', tools, maxTurns: ${STEPS}`
const OWN_AGENT = 'agent: async ({ input }) => (await agent(input)).output'

const RUNNERS = {
  bare: {
    config: () => 'export default { test: { include: ["*.eval.ts"] } }',
    file: (tasks) => `import { describe, expect, test } from 'vitest'
      describe('shop', () => test.for(${tasks})('%s', async (input) => {
        const { calls, output } = await stubAgent(input)
        expect(calls.map(({ name }) => name)).toContain('get_order')
        expect(output).toContain('shipped')
      }))`,
  },
  'vitest-evals': {
    config: () => 'export default { test: { include: ["*.eval.ts"] } }',
    file: (tasks) => `import { expect } from 'vitest'
      import { createHarness, describeEval } from 'vitest-evals'
      const harness = createHarness({ name: 'stub', async run({ input }) {
        const { calls, output } = await stubAgent(input)
        const events = [{ type: 'message', role: 'user', content: input }, { type: 'message', role: 'assistant', content: output }]
        return { events, output: { calls, output }, usage: {} }
      } })
      describeEval('shop', { harness }, (it) => it.for(${tasks})('%s', async (input, { run }) => {
        const { calls, output } = (await run(input)).output
        expect(calls.map(({ name }) => name)).toContain('get_order')
        expect(output).toContain('shipped')
      }))`,
  },
  tracegate: {
    config: (options) => `import { tracegate } from 'tracegate/plugin'
      export default { plugins: [tracegate({ model: 'scripted', budget: { calls: 1e6 }, ${options} })] }`,
    file: (tasks, kind) => `import { defineEval } from 'tracegate'
      import { expect } from 'vitest'
      defineEval('shop', { ${kind === 'sdk' ? OWN_AGENT : LOOP}, tasks: ${tasks}, assert({ trace }) {
        expect(trace).toHaveCalledTool('get_order')
        expect(trace).not.toHavePattern('hallucination')
      } })`,
  },
}

/** Writes a project of `files` files with `tasks` tasks in each, and returns its name. */
export function writeSuite(runner, files, tasks, { options = '', kind = 'short' } = {}) {
  const { config, file } = RUNNERS[runner]
  const project = `${runner}-${files}x${tasks}`
  const evals = Array.from({ length: files }, (_, index) => [
    `shop${index}.eval.ts`,
    `import { agent, stubAgent, tasks, tools } from './shop.ts'\n${file(`tasks(${index}, ${tasks})`, kind)}`,
  ])
  write(project, {
    'vitest.config.ts': config(options),
    'shop.ts': { short: SHOP, long: DESK, sdk: SDK_SHOP }[kind],
    ...Object.fromEntries(evals),
  })
  return project
}
