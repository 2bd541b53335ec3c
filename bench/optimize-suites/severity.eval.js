import { defineEval, prompt } from 'tracegate'
import { expect } from 'vitest'

// The prompt does not say what the priorities mean: P1 is money or security, P2 a broken feature, P3 looks.
defineEval('severity', {
  prompt: prompt('./severity.md'),
  tasks: [
    { input: 'Customers are charged twice at checkout.', expected: 'P1' },
    { input: 'Anyone can read the invoices of other accounts.', expected: 'P1' },
    { input: 'The search box returns no results.', expected: 'P2' },
    { input: 'Photos cannot be uploaded to reviews.', expected: 'P2' },
    { input: 'The logo is blurry on tablets.', expected: 'P3' },
    { input: 'There is a typo in the footer.', expected: 'P3' },
    { input: 'One coupon takes off 2 cents too much.', expected: 'P1' },
  ],
  assert: ({ trace, task }) => expect(trace.output.trim()).toBe(task.expected),
})
