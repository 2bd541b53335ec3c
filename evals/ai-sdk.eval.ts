import { dataset, defineEval, prompt } from 'tracegate'
import { expect } from 'vitest'
import { answerStockQuestion } from './agents/stock-agent.ts'

defineEval('AI SDK agent', {
  prompt: prompt('../fixtures/prompts/stock.md'),
  agent: ({ prompt, input }) => answerStockQuestion(prompt, input),
  tasks: dataset('../fixtures/data/stock.csv'),
  assert({ trace, task }) {
    expect(trace).toMatchTrajectory([{ name: 'check_stock', input: { product: task.vars?.product } }])
    expect(trace).not.toHavePattern('hallucination')
    expect(trace.output).toContain(task.expected)
  },
})
