// The same suite for each runner: an agent makes three tool calls and answers, and the test checks both.
import { write } from './workspace.js'

const SHOP = `
const byId = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] }
export const tools = [
  { name: 'get_order', description: 'Look up an order', input: byId, run: ({ id }) => ({ id, status: 'shipped', total: 42.5 }) },
  { name: 'get_customer', description: "Look up an order's customer", input: byId, run: () => ({ name: 'Ann Lee', city: 'Oslo' }) },
  { name: 'get_shipment', description: "Look up an order's shipment", input: byId, run: ({ id }) => ({ tracking: 'ZX9' + id.slice(2), days: 3 }) },
]
export const tasks = (file, count) => Array.from({ length: count }, (_, index) => 'Where is order A-' + (10000 + file * 100 + index) + '?')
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
    file: (tasks) => `import { defineEval } from 'tracegate'
      import { expect } from 'vitest'
      defineEval('shop', { prompt: 'You help with orders. Always look the order up first.', tools, tasks: ${tasks}, assert({ trace }) {
        expect(trace).toHaveCalledTool('get_order')
        expect(trace).not.toHavePattern('hallucination')
      } })`,
  },
}

/** Writes a project of `files` files with `tasks` tasks in each, and returns its name. */
export function writeSuite(runner, files, tasks, options = '') {
  const { config, file } = RUNNERS[runner]
  const project = `${runner}-${files}x${tasks}`
  const evals = Array.from({ length: files }, (_, index) => [
    `shop${index}.eval.ts`,
    `import { stubAgent, tasks, tools } from './shop.ts'\n${file(`tasks(${index}, ${tasks})`)}`,
  ])
  write(project, { 'vitest.config.ts': config(options), 'shop.ts': SHOP, ...Object.fromEntries(evals) })
  return project
}
