import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const action = (name, description) =>
  tool({ name, description, input: z.object({ amount: z.number() }), run: () => 'done' })

// The prompt lacks the policy: a claim over $100 goes to a manager.
defineEval('expenses', {
  prompt: prompt('./expenses.md'),
  tools: [action('approve', 'Approve a claim'), action('escalate', 'Send a claim to a manager')],
  tasks: [
    { input: 'Taxi to the airport, $38.', expected: 'approve' },
    { input: 'Team lunch, $85.', expected: 'approve' },
    { input: 'Printer paper, $12.', expected: 'approve' },
    { input: 'Hotel for one night, $140.', expected: 'escalate' },
    { input: 'Train ticket, $115.', expected: 'escalate' },
    { input: 'New monitor, $320.', expected: 'escalate' },
    { input: 'Conference fee, $900.', expected: 'escalate' },
  ],
  assert: ({ trace, task }) => expect(trace).toMatchTrajectory([task.expected]),
})
