export const STARTER_EVAL = 'evals/orders.eval.ts'
const STARTER_PROMPT = 'evals/prompts/orders.md'

export const STARTER_FILES: Record<string, string> = {
  [STARTER_EVAL]: `import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const STATUSES: Record<string, string> = { 'A-1001': 'shipped', 'B-2002': 'waiting for payment' }

const getOrder = tool({
  name: 'get_order',
  description: 'Look up an order by its id',
  input: z.object({ id: z.string() }),
  run: ({ id }) => (id in STATUSES ? { id, status: STATUSES[id] } : { error: \`There is no order \${id}\` }),
})

// Each task is one test. Its first run calls the model and is saved in __traces__; later runs replay it.
defineEval('order support', {
  prompt: prompt('./prompts/orders.md'),
  tools: [getOrder],
  tasks: ['Where is order A-1001?', 'What is the status of order B-2002?'],
  threshold: 70,
  assert({ trace }) {
    expect(trace).toHaveCalledTool('get_order')
    expect(trace).not.toHavePattern('hallucination')
  },
})
`,
  [STARTER_PROMPT]: `You answer customers' questions about their orders.
Always look the order up with get_order first.
Say only what the tool returned. If it returned an error, say so.
`,
}
