import { captureTrace, prompt, tool } from 'tracegate'
import { describe, expect, test } from 'vitest'

test('several captures, in turn and at once', async () => {
  const first = await captureTrace({ input: 'Hello' })
  const rest = await Promise.all([
    captureTrace({ input: 'Think: kettles?', tools: [tool({ name: 'stock', run: () => 4 })] }),
    captureTrace({ input: 'Hello', prompt: `You said "${first.output}"`, judge: false }),
  ])
  expect([first, ...rest].map(({ output }) => output)).toEqual(['Hi.', 'There are 4.', 'Hi.'])
})

describe('a suite', () => {
  test('one capture with its own options', async () => {
    const trace = await captureTrace({
      input: 'Kettles?',
      expected: 4,
      prompt: prompt('./stock.md'),
      vars: { warehouse: 'West', customer_name: 'Ed' },
      model: { id: 'scripted', api: 'openai' },
      setup: () => ({ kettles: 4 }),
      tools: [tool({ name: 'stock', run: (_, { state }) => state })],
      user: ['Sure?'],
      scorers: [
        { name: 'right', score: ({ trace, expected }) => (trace.output.includes(expected) ? 100 : 0) },
      ],
      signal: new AbortController().signal,
    })
    expect(trace).toMatchObject({
      output: 'Yes, 4.',
      state: { kettles: 4 },
      analysis: { scores: { right: 100 } },
    })
    expect(trace).toScoreAtLeast(20)
  })
})
