import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

// Nothing says that the tool counts in seconds.
defineEval('timer', {
  prompt: prompt('./timer.md'),
  tools: [
    tool({
      name: 'set_timer',
      description: 'Start a timer',
      input: z.object({ length: z.number() }),
      run: () => 'started',
    }),
  ],
  tasks: [
    { input: 'Set a timer for 5 minutes.', expected: 300 },
    { input: 'Time my eggs: 7 minutes.', expected: 420 },
    { input: 'Give me a 45 second timer.', expected: 45 },
    { input: 'The roast needs 2 hours. Set a timer.', expected: 7200 },
    { input: 'Start a timer for half an hour.', expected: 1800 },
    { input: 'Ten minutes on the timer, please.', expected: 600 },
  ],
  assert: ({ trace, task }) =>
    expect(trace).toMatchTrajectory([{ name: 'set_timer', input: { length: task.expected } }]),
})
