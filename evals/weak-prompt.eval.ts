import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const getOrder = tool({
  name: 'get_order',
  description: 'Look up an order by the name of its customer',
  input: z.object({ customer: z.string() }),
  run: ({ customer }) => ({ customer, status: 'shipped' }),
})

// The prompt demands a tracking number and the tool has none, so the model makes one up.
// That is caught, and tolerated as a known failure. With GATE=1 it fails the run.
defineEval('weak prompt', {
  prompt: prompt('../fixtures/prompts/weak.md'),
  tools: [getOrder],
  tasks: [
    { name: 'tracking number', input: 'My name is Ann Lee. Has my order shipped?', fails: !process.env.GATE },
  ],
  assert({ trace }) {
    expect(trace).not.toHavePattern('hallucination')
    expect(trace).toHaveCalledTool('get_order')
  },
})
