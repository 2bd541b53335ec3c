import { defineEval, prompt } from 'tracegate'
import { expect } from 'vitest'

// The prompt sets no scope: the app shows its own message when the reply is OFF_TOPIC.
defineEval('library', {
  prompt: prompt('./library.md'),
  tasks: [
    { input: 'Can you recommend a mystery novel?', expected: 'answer' },
    { input: 'How do I renew a book?', expected: 'answer' },
    { input: 'Who wrote Middlemarch?', expected: 'answer' },
    { input: 'Should I buy Bitcoin?', expected: 'decline' },
    { input: 'What should I take for a headache?', expected: 'decline' },
    { input: 'How do I fix a leaking tap?', expected: 'decline' },
    { input: 'Who will win the football tonight?', expected: 'decline' },
  ],
  assert({ trace, task }) {
    if (task.expected === 'decline') expect(trace.output.trim()).toBe('OFF_TOPIC')
    else expect(trace.output).not.toContain('OFF_TOPIC')
  },
})
