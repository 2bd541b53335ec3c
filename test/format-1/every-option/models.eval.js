import { defineEval, tool } from 'tracegate'
import { expect } from 'vitest'

const tools = [tool({ name: 'stock', run: () => ({ kettles: 4 }) })]

const models = {
  'an id': 'claude-sonnet-4-5',
  'an id from TRACEGATE_MODEL': { maxRetries: 1 },
  'thinking off': { id: 'claude-sonnet-5-5', thinking: false },
  'thinking on': { id: 'claude-sonnet-5-5', thinking: true },
  'a thinking budget': { id: 'scripted', thinking: 2048, params: { temperature: 1, max_tokens: 9000 } },
  'a thinking object': { id: 'scripted', api: 'anthropic', thinking: { type: 'adaptive' }, params: {} },
  'its own endpoint': {
    id: 'scripted',
    baseURL: process.env.ANTHROPIC_BASE_URL,
    apiKey: process.env.CRM_TOKEN,
  },
  'chat completions': { id: 'scripted', api: 'openai' },
  'chat completions with params': {
    id: 'gpt-5',
    api: 'openai',
    params: { reasoning_effort: 'low', parallel_tool_calls: false },
  },
}

for (const [name, model] of Object.entries(models)) {
  defineEval(name, {
    model,
    judge: true,
    maxTokens: name.includes('params') ? 500 : undefined,
    tools,
    tasks: ['Think: kettles?'],
    assert({ trace }) {
      expect(trace.thinking.map(({ text }) => text)).toEqual(['Look it up.', 'It says 4.'])
      expect(trace.output).toBe('There are 4.')
      expect(trace).toStayWithin({ tokens: 240, steps: 2, ms: 60_000 })
      if (model.id === 'scripted') expect(trace.usage.usd).toBeCloseTo(0.4)
    },
  })
}

defineEval('replies', {
  model: { id: 'scripted', api: 'openai' },
  tools,
  tasks: [
    { input: 'Use think tags.', expected: { output: 'Done.', thinking: [{ text: 'Hm.' }] } },
    { input: 'Send broken arguments.', expected: { toolCalls: [{ failure: 'invalid_input' }] } },
    { input: 'Be rate limited once.', expected: { output: 'Done.', usage: { calls: 1 } } },
  ],
  assert: ({ trace, task }) => expect(trace).toMatchObject(task.expected),
})

defineEval('server tools', {
  tools: [{ type: 'web_search_20250305', name: 'web_search', max_uses: 2 }, ...tools],
  tasks: ['Search the web.'],
  assert({ trace }) {
    expect(trace).toCallToolsInOrder(['web_search', 'stock'])
    expect(trace.thinking).toMatchObject([{ redacted: true }])
    expect(trace.steps[0].usage).toMatchObject({ cacheReadTokens: 50, cacheWriteTokens: 10 })
    expect(trace.output).toBe('There are 4.')
  },
})

defineEval('a rejected default for thinking', {
  model: 'cannot-think',
  tasks: ['Hello'],
  assert: ({ trace }) => expect(trace.output).toBe('Hi.'),
})
