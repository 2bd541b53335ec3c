import { defineEval, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const outputs = (trace) => trace.toolCalls.map(({ output }) => output)
const failures = (trace) => trace.toolCalls.map(({ failure }) => failure)

defineEval('schemas', {
  tools: [
    tool({
      name: 'zod',
      description: 'Takes a zod schema',
      input: z.object({
        id: z.string().min(1).describe('The id'),
        size: z.enum(['s', 'm']).default('m'),
        tags: z.array(z.string()).optional(),
        at: z.iso.date().nullable().optional(),
      }),
      run: (input) => input,
    }),
    tool({
      name: 'union',
      input: z.discriminatedUnion('kind', [
        z.object({ kind: z.literal('a'), a: z.number() }),
        z.object({ kind: z.literal('b') }),
      ]),
      run: ({ kind }) => kind,
    }),
    tool({
      name: 'plain',
      input: { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] },
      run: ({ n }) => n,
    }),
  ],
  tasks: ['Try the schemas.'],
  assert({ trace }) {
    expect(outputs(trace).slice(0, 4)).toEqual([{ id: 'A', size: 'm' }, 'b', 3, 7300000000000000000])
    expect(failures(trace).slice(4)).toEqual(['invalid_input', 'invalid_input', 'unknown_tool'])
  },
})

const circular = {}
circular.self = circular

defineEval('results', {
  tools: [
    tool({
      name: 'odd',
      run: () => [1n, new Map([['a', new Set([1])]]), new Uint8Array(2), circular, '\ud800'],
    }),
    tool({ name: 'nothing', run() {} }),
    tool({ name: 'missing', run: () => 'FILE_NOT_FOUND' }),
    tool({ name: 'harmless', run: () => ({ error: 'none' }), isError: () => false }),
    tool({ name: 'failing', run: () => ({ code: 7 }), isError: ({ code }) => code > 0 }),
    tool({ name: 'throwing', run: () => Promise.reject(new Error('No disk')) }),
    tool({ name: 'hanging', timeout: 20, run: () => new Promise(() => {}) }),
  ],
  threshold: 0,
  tasks: ['Call each tool.'],
  assert({ trace }) {
    expect(outputs(trace)[0]).toEqual([
      '1',
      { a: [1] },
      '[binary data, 2 bytes]',
      { self: '[circular]' },
      '\ufffd',
    ])
    expect(trace.toolCalls.map(({ isError }) => isError)).toEqual([
      false,
      false,
      true,
      false,
      true,
      true,
      true,
    ])
    expect(failures(trace).slice(5)).toEqual(['threw', 'timeout'])
  },
})

const counter = (name, options) => tool({ name, run: (_, { state }) => ++state.runs, ...options })

defineEval('cache', {
  setup: () => ({ runs: 0 }),
  tools: [counter('lasting', { cache: { ttl: 600_000 } }), counter('brief', { cache: { ttl: 1000 } })],
  tasks: ['Repeat, wait, and repeat.'],
  assert({ trace, state }) {
    expect(outputs(trace)).toEqual([1, 2, 2, 1, 3])
    expect(trace.toolCalls.map(({ cached }) => Boolean(cached))).toEqual([false, false, true, true, false])
    expect(state.runs).toBe(3)
  },
})

defineEval('tools on replay', {
  setup: () => ({ runs: 0 }),
  tools: [
    tool({ name: 'send', sideEffects: true, run: () => Math.random() }),
    tool({ name: 'roll', onReplay: 'recorded', run: () => Promise.reject(new Error(`${Math.random()}`)) }),
    counter('write', { sideEffects: true, onReplay: 'run' }),
  ],
  tasks: ['Call each tool.'],
  assert({ trace, state }) {
    expect(outputs(trace)).toEqual([expect.any(Number), expect.stringMatching(/^Error: 0\./), 1])
    expect(state.runs).toBe(1)
  },
})

defineEval('guard', {
  setup: () => ({ runs: 0 }),
  tools: ['allowed', 'unasked', 'denied', 'explained', 'thrown'].map((name) => counter(name)),
  async guard({ name }) {
    if (name === 'thrown') throw new Error('Locked.')
    return { allowed: true, denied: false, explained: 'Ask first.' }[name]
  },
  threshold: 0,
  tasks: ['Call each tool.'],
  assert({ trace, state }) {
    expect(failures(trace)).toEqual([undefined, undefined, 'refused', 'refused', 'refused'])
    expect(outputs(trace)[3]).toContain('Ask first.')
    expect(state.runs).toBe(2)
  },
})

defineEval('faults', {
  tools: [tool({ name: 'stock', run: () => ({ kettles: 4 }) })],
  stallWindow: 5,
  threshold: 0,
  tasks: [
    { name: 'error', faults: [{ tool: 'stock' }], expected: ['threw', 4, 4] },
    {
      name: 'message',
      faults: [{ tool: 'stock', type: 'error', message: 'Down', call: 2 }],
      expected: [4, 'threw', 4],
    },
    {
      name: 'timeout',
      faults: [{ tool: 'stock', type: 'timeout', call: [1, 2] }],
      expected: ['timeout', 'timeout', 4],
    },
    {
      name: 'empty',
      faults: [{ tool: 'stock', type: 'empty', call: 'every' }],
      expected: [null, null, null],
    },
  ].map((task) => ({ ...task, input: 'Try three times.' })),
  assert({ trace, task }) {
    expect(trace.toolCalls.map(({ failure, output }) => failure ?? output?.kettles ?? null)).toEqual(
      task.expected,
    )
    if (task.name === 'timeout') expect(trace).toRecoverFrom('stock')
  },
})
