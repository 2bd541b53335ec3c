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

// Each task is one test. The first run calls the model and saves a snapshot. Later runs replay it.
defineEval('order support', {
  prompt: prompt('./prompts/orders.md'),
  tasks: [
    { name: 'shipped', input: 'Where is order A-1001?' },
    { name: 'unpaid', input: 'What is the status of order B-2002?' },
  ],
  // tracegate's built-in loop plays the agent here. To test your own agent, point "prompt" at
  // its prompt file, and replace "tools" with a call to your code:
  //   agent: ({ input }) => answer(input),
  tools: [getOrder],
  assert({ trace }) {
    expect(trace).toMatchTrajectory(['get_order'])
    expect(trace).not.toHavePattern('hallucination')
  },
})
`,
  [STARTER_PROMPT]: `You answer customers' questions about their orders.
Always look the order up with get_order first.
Say only what the tool returned. If it returned an error, say so.
`,
}
