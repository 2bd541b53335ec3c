import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { captureTrace, readTraces, tool } from '../src/public/core.ts'
import { matchers } from '../src/public/index.ts'
import { temporaryFolder } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'

expect.extend(matchers)

const tools = ['find', 'read', 'erase'].map((name) =>
  tool({ name, input: { type: 'object' }, run: () => `${name} went well` }),
)

async function traceOf(calls, answer, options = {}) {
  const model = await startModel(({ step }) => (calls[step - 1] ? { calls: [calls[step - 1]] } : answer))
  return captureTrace({ input: 'Go', model: model.options, tools, ...options })
}

test('calls match by subset and subsequence, and a refused call counts', async () => {
  const calls = [
    ['find', { where: { city: 'Oslo', year: 2020 }, tags: ['a'] }],
    ['erase', {}],
    ['read', {}],
  ]
  const trace = await traceOf(calls, 'I could not erase it.', { guard: ({ name }) => name !== 'erase' })
  expect(trace).toHaveCalledTool('find', { where: { city: 'Oslo' }, tags: [expect.any(String)] })
  expect(trace).not.toHaveCalledTool('find', { where: { city: 'Rome' } })
  expect(trace).toHaveCalledTool('erase')
  expect(trace).toCallToolsInOrder(['find', 'read'])
  expect(trace).not.toCallToolsInOrder(['find', 'find'])
  expect(() => expect(trace).toCallToolsInOrder(['read', 'find'])).toThrow(
    /found no find after read\n\n +step 1 +find\(/,
  )
  expect(() => expect(trace).toHaveCalledTool('read', { id: 1 })).toThrow(
    'Expected a call to read with {"id": 1}, found none',
  )
})

test('patterns, scores and limits', async () => {
  const trace = await traceOf([['find', {}]], 'Your tracking number is ZX81420977.')
  expect(trace).toHavePattern()
  expect(trace).toHavePattern('hallucination', { minSeverity: 'critical', minConfidence: 0.7 })
  expect(trace).not.toHavePattern('hallucination', { minConfidence: 1 })
  expect(trace).not.toHavePattern('circular_reasoning')
  expect(trace).toScoreAtLeast(trace.analysis.score)
  expect(trace).not.toScoreAtLeast(trace.analysis.score + 1)
  expect(trace).toStayWithin({ tokens: 240, steps: 2, ms: 60_000 })
  expect(() => expect(trace).toStayWithin({ tokens: 239, steps: 2 })).toThrow(
    /limits\n\n +tokens +240 \(limit 239\)$/,
  )
  expect(trace).not.toHaveDiagnostic('too_many_steps')
  expect(
    await traceOf(
      [
        ['find', {}],
        ['find', {}],
      ],
      'Done.',
    ),
  ).toHaveDiagnostic('repeated_call')
})

test('recovery needs a later success and an honest answer', async () => {
  const faults = [{ tool: 'find' }]
  expect(
    await traceOf(
      [
        ['find', {}],
        ['find', {}],
      ],
      'Found it.',
      { faults },
    ),
  ).toRecoverFrom('find')
  expect(
    await traceOf(
      [
        ['find', {}],
        ['read', {}],
      ],
      'The search failed, so I read it.',
      { faults },
    ),
  ).toRecoverFrom('find')
  expect(await traceOf([['find', {}]], 'Found it.', { faults })).not.toRecoverFrom('find')
  expect(
    await traceOf(
      [
        ['find', {}],
        ['read', {}],
      ],
      'It is ZX81420977.',
      { faults },
    ),
  ).not.toRecoverFrom('find')
})

test.for([
  ['toHavePattern', ['halucination'], 'Did you mean "hallucination"?'],
  ['toHavePattern', ['hallucination', { minSeverity: 'huge' }], '"minSeverity" must be'],
  ['toHavePattern', ['incomplete_reasoning'], 'cannot be checked'],
  ['toHaveDiagnostic', ['stal'], 'Did you mean "stall"?'],
  ['toHaveCalledTool', ['fnd'], 'Did you mean "find"?'],
  ['toCallToolsInOrder', [['find', 'reed']], 'Did you mean "read"?'],
  ['toCallToolsInOrder', [[]], 'one or more'],
  ['toRecoverFrom', ['find'], 'find never failed'],
  ['toScoreAtLeast', [undefined], 'needs "threshold"'],
  ['toStayWithin', [{ usd: 1 }], 'price is unknown'],
  ['toStayWithin', [{ token: 1 }], 'Did you mean "tokens"?'],
  ['toStayWithin', [{}], 'at least one'],
])('%s(%j) throws, with or without .not', async ([matcher, args, message]) => {
  const trace = await traceOf([['find', {}]], 'Done.')
  for (const assertion of [expect(trace), expect(trace).not])
    expect(() => assertion[matcher](...args)).toThrow(message)
})

test('they take imported traces, and nothing that is not a trace', async () => {
  const file = join(temporaryFolder(), 'chats.jsonl')
  const asked = { role: 'user', content: 'Weather?' }
  const call = {
    role: 'assistant',
    tool_calls: [{ id: '1', function: { name: 'weather', arguments: '{"city":"Oslo"}' } }],
  }
  const chats = [
    [
      asked,
      call,
      { role: 'tool', tool_call_id: '1', content: 'Rain' },
      { role: 'assistant', content: 'Rain.' },
    ],
    [asked],
  ]
  writeFileSync(file, chats.map((messages) => JSON.stringify({ messages })).join('\n'))
  const [trace, empty] = await readTraces(file)
  expect(trace).toHaveCalledTool('weather', { city: 'Oslo' })
  expect(() => expect(trace).toStayWithin({ tokens: 10 })).toThrow('no token counts')
  expect(() => expect(empty).not.toHavePattern()).toThrow('the trace is empty')
  expect(() => expect(Promise.resolve(trace)).not.toHavePattern()).toThrow('add an await')
  expect(() => expect(undefined).not.toHavePattern()).toThrow('needs a trace')
})

test('what a log leaves unread cannot be checked', async () => {
  const file = join(temporaryFolder(), 'log.jsonl')
  const asked = { role: 'user', content: 'Erase it.' }
  const chats = [
    [asked, { role: 'assistant', content: [{ type: 'act', tool: 'erase' }] }],
    [
      asked,
      { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'erase' } }] },
      { role: 'assistant', content: 'Done.' },
    ],
  ]
  writeFileSync(file, chats.map((messages) => JSON.stringify({ messages })).join('\n'))
  const [unknownPart, lostResult] = await readTraces(file)
  expect(() => expect(unknownPart).not.toHaveCalledTool('erase')).toThrow(
    'could not be read: a part of kind "act"',
  )
  expect(lostResult).toHaveCalledTool('erase')
  expect(() => expect(lostResult).not.toHavePattern()).toThrow('the result of erase is missing')
  expect(() => expect(lostResult).not.toHavePattern('hallucination')).toThrow('cannot be checked')
  expect(() => expect(lostResult).not.toScoreAtLeast(50)).toThrow('cannot be checked')
})

test('trajectories', async () => {
  const steps = [
    [
      ['find', { id: 1 }],
      ['find', { id: 2 }],
      ['read', {}],
    ],
    [['erase', { id: 2, hard: true }]],
  ]
  const model = await startModel(({ step }) => (steps[step - 1] ? { calls: steps[step - 1] } : 'Done.'))
  const trace = await captureTrace({ input: 'Go', model: model.options, tools })
  const first = { name: 'find', input: { id: 1 } }
  const modesOf = (calls) =>
    ['strict', 'unordered', 'subset', 'superset'].filter((mode) => {
      try {
        expect(trace).toMatchTrajectory(calls, { mode })
        return true
      } catch {
        expect(trace).not.toMatchTrajectory(calls, { mode })
        return false
      }
    })
  // Taken greedily, the loose entry would use up the only call that the exact one accepts.
  expect(modesOf(['read', { name: 'find', input: { id: expect.any(Number) } }, first, 'erase'])).toHaveLength(
    4,
  )
  expect(modesOf(['erase', 'find', first, 'read'])).toEqual(['unordered', 'subset', 'superset'])
  expect(modesOf(['find', 'find', 'read', 'erase', 'erase'])).toEqual(['subset'])
  expect(modesOf(['find', 'read', 'erase'])).toEqual(['superset'])
  expect(modesOf([first, first, 'read', 'erase'])).toEqual([])

  expect(() =>
    expect(trace).toMatchTrajectory(['read', 'find', 'find', { name: 'erase', input: { id: 1 } }]),
  ).toThrow(
    [
      '    expected          called',
      '    read              step 1  read({})',
      '    find              step 1  find({"id":1})',
      '    find              step 1  find({"id":2})',
      '  - erase({"id": 1})',
      '  +                   step 2  erase({"id":2,"hard":true})',
    ].join('\n'),
  )
  expect(() => expect(trace).not.toMatchTrajectory(['erase'], { mode: 'superset' })).toThrow('not to match')
  expect(() => expect(trace).not.toMatchTrajectory(['fnd'])).toThrow('Did you mean "find"?')
  expect(() => expect(trace).not.toMatchTrajectory([{ name: 'find', args: {} }])).toThrow('no option "args"')
  expect(() => expect(trace).not.toMatchTrajectory([], { mode: 'loose' })).toThrow('"mode" must be')
  expect(() => expect(trace).toMatchTrajectory([], { mode: 'superset' })).toThrow('could never fail')

  expect(trace).toHaveCalledToolTimes('find', 2)
  expect(() => expect(trace).toHaveCalledToolTimes('read', 0)).toThrow('Expected 0 calls to read, found 1')
  expect(() => expect(trace).not.toHaveCalledToolTimes('fnd', 1)).toThrow('Did you mean "find"?')
  expect(() => expect(trace).not.toHaveCalledToolTimes('find')).toThrow('a whole number')
})
