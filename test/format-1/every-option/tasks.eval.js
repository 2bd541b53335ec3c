import { dataset, defineEval, prompt, tool } from 'tracegate'
import { describe, expect } from 'vitest'
import { z } from 'zod'

const stock = tool({ name: 'stock', run: () => ({ kettles: 4, toasters: 7 }) })

for (const [extension, warehouse] of [
  ['csv', /North warehouse for Ada|South warehouse for Lee, Jo/],
  ['tsv', /East warehouse for Bo/],
  ['json', /\{"aisle":2\} warehouse for Cy/],
  ['jsonl', /7300000000000000000 warehouse for Di/],
]) {
  defineEval(`${extension} dataset`, {
    prompt: prompt('./stock.md'),
    tools: [stock],
    tasks: dataset(`./stock.${extension}`, z.looseObject({ expected: z.coerce.number() })),
    assert({ trace, task }) {
      expect(trace.prompt).toMatch(warehouse)
      expect(trace.output).toContain(`${task.expected}`)
      expect(trace.toolCalls[0].isError).toBe(task.name === 'toasters')
    },
  })
}

describe('outer', () => {
  defineEval('names', {
    tasks: [
      'Hello',
      '你好',
      'Hello: a long input with "quotes", a / slash,\r\nand a second line, which goes on and on',
    ],
    judge: false,
    assert({ trace }) {
      expect(trace.output).toBe('Hi.')
      expect(trace.analysis.basis).toBe('rules only')
    },
  })
})

defineEval('task options', {
  prompt: 'Greet {{who}} in {{place}}.',
  vars: { who: 'all', place: 'Oslo' },
  tools: [stock],
  user: ['Never said.'],
  faults: [{ tool: 'stock', message: 'Never forced.' }],
  threshold: 100,
  tasks: [
    {
      name: 'replace those of the eval',
      input: 'Kettles?',
      expected: { count: 4 },
      vars: { who: 'Ada' },
      threshold: 10,
      holdout: true,
      user: ['Sure?', 'Really?'],
      faults: [],
    },
  ],
  assert({ trace, task }) {
    expect(trace.prompt).toBe('Greet Ada in Oslo.')
    expect(trace.steps.map(({ text }) => text)).toEqual(['', 'There are 4.', 'Yes, 4.', 'Still 4.'])
    expect(trace.toolCalls[0].output.kettles).toBe(task.expected.count)
  },
})

defineEval('trials', {
  trials: 3,
  passRate: 0.6,
  tasks: ['Toss a coin.'],
  assert: ({ trace }) => trace.output === 'Heads.',
})

defineEval('simulated user', {
  tasks: [
    { name: 'reaches its goal', input: 'Kettles?', user: { goal: 'Be sure' }, expected: 3 },
    {
      name: 'runs out of turns',
      input: 'Kettles?',
      user: { goal: 'Never stop', persona: 'Curt', maxTurns: 2, model: { id: 'person', api: 'openai' } },
      expected: 4,
    },
  ],
  tools: [stock],
  assert: ({ trace, task }) => expect(trace.steps).toHaveLength(task.expected),
})

defineEval('dates and ids', {
  prompt: `Now is {{now}}, run {{run}}, request id: {{request}}, in /home/{{home}}.`,
  vars: ({ now, uuid }) => ({
    now: now().toISOString(),
    run: uuid(),
    request: Math.random(),
    home: process.pid,
  }),
  setup: async ({ now, uuid }) => ({ id: uuid(), at: now().getTime(), seen: [] }),
  tools: [
    tool({
      name: 'stock',
      run(_, { state, uuid, now }) {
        state.seen.push(uuid())
        return { ...state, time: now(), log: `request id: ${Math.random()}` }
      },
    }),
  ],
  normalize: [/request id: [\d.e-]+/, (text) => text.replace(/\/home\/\d+/g, '~')],
  timeout: 120_000,
  tasks: ['Kettles?'],
  assert({ trace, state }) {
    expect(trace.toolCalls[0].output).toMatchObject(state)
    expect(state.seen).toHaveLength(1)
    expect(trace.prompt).toContain(new Date(state.at).toISOString())
  },
})
