// The snapshots beside this file were written in format 1, from a scripted server. They must replay for ever:
// never record them again, and never change this file in a way that would make them stale.
import { defineEval, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const getOrder = tool({
  name: 'get_order',
  description: 'Look up an order by id',
  input: z.object({ id: z.string(), email: z.email().optional(), count: z.int().nullable().optional() }),
  cache: { ttl: 60_000 },
  run: ({ id }, { uuid }) => ({ id, status: 'shipped', receipt: uuid() }),
})

defineEval('built-in loop', {
  prompt: 'Today is {{today}}. Help with orders.',
  vars: ({ now }) => ({ today: now().toISOString() }),
  tools: [getOrder],
  faults: [{ tool: 'get_order' }],
  user: { goal: 'Find the order' },
  judge: true,
  scorers: [{ name: 'tone', rubric: 'Is polite', threshold: 66 }],
  tasks: ['Where is order A-1001?'],
  assert({ trace }) {
    expect(trace.output).toBe('Order A-1001 has shipped.')
    expect(trace.thinking[0].text).toBe('I should look it up.')
    expect(trace.toolCalls.map(({ failure, cached }) => failure ?? cached)).toEqual([
      'threw',
      'invalid_input',
      'unknown_tool',
      undefined,
      true,
    ])
    expect(trace.analysis.strengths).toEqual(['Kind'])
  },
})

defineEval('own agent', {
  async agent({ input }) {
    const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content: input }] })
    const response = await fetch(`${process.env.OPENAI_BASE_URL ?? 'http://127.0.0.1:9'}/chat/completions`, {
      method: 'POST',
      body,
    })
    return (await response.json()).choices[0].message.content
  },
  tasks: ['Greet me, in a whole sentence.'],
  assert: ({ trace }) => expect(trace.output).toBe('Good morning to you, dear customer.'),
})
