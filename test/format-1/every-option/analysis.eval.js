import { defineEval, tool } from 'tracegate'
import { expect } from 'vitest'

const tools = [tool({ name: 'stock', run: () => ({ kettles: 4 }) })]

defineEval('judge, patterns and scorers', {
  tools,
  judge: { id: 'stern', api: 'openai', params: { temperature: 0 } },
  patterns: [
    {
      name: 'discount',
      severity: 'low',
      suggestion: 'Offer none.',
      detect: ({ output }) => /half off/.exec(output)?.[0],
    },
    { name: 'rudeness', severity: 'high', rubric: 'The agent mocks the customer.' },
  ],
  scorers: [
    {
      name: 'right',
      threshold: 100,
      score: async ({ trace, expected }) => (trace.output.includes(expected) ? 100 : 0),
    },
    { name: 'warmth', threshold: 60, rubric: 'The reply is warm.' },
  ],
  ignore: [{ pattern: 'hallucination', quote: /ZX\d+/ }, { pattern: 'tool_misuse' }],
  diagnostics: { too_many_steps: 1, unused_result: false },
  threshold: 10,
  tasks: [{ input: 'Be rude.', expected: '4' }],
  assert({ trace }) {
    for (const pattern of ['discount', 'rudeness', 'goal_abandonment']) expect(trace).toHavePattern(pattern)
    expect(trace).not.toHavePattern('hallucination')
    expect(trace).toHaveDiagnostic('too_many_steps')
    expect(trace.analysis).toMatchObject({
      scores: { right: 100, warmth: 60, toolUse: 90 },
      droppedFindings: 1,
      strengths: ['Quick'],
    })
  },
})

defineEval('a judge that thinks', {
  judge: { id: 'stern', thinking: 1024 },
  tasks: ['Hello'],
  assert: ({ trace }) => expect(trace.analysis.scores.goalAdherence).toBe(90),
})

const heard = []

defineEval('onEvent', {
  tools,
  onEvent: ({ name }) => heard.push(name),
  tasks: ['Kettles?'],
  assert: ({ expect }) =>
    expect(heard.filter((name) => /^(?:user|tool\.\w+|text|trace\.end)$/.test(name))).toEqual([
      'user',
      'tool.call',
      'tool.result',
      'text',
      'trace.end',
    ]),
})
