import { readFileSync, statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { tool } from '../src/public/core.ts'
import { snapshotted } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'

const callOnce = ({ results }) => (results.length ? 'Done.' : { calls: [['book', { day: '2026-03-01' }]] })
const book = (changes) =>
  tool({
    name: 'book',
    description: 'Books',
    input: z.object({ day: z.string() }),
    run: () => 'ok',
    ...changes,
  })

async function recording(options, script = callOnce) {
  const model = await startModel(script)
  const snapshot = snapshotted()
  const base = { model: model.options, prompt: 'Be kind.', tools: [book()], ...options }
  const { trace } = await snapshot.record(base)
  model.requests.length = 0
  const using = (mode) => (changes) => snapshot[mode]({ ...base, ...changes })
  return {
    model,
    trace,
    file: snapshot.file,
    replay: using('replay'),
    update: using('update'),
    run: using('run'),
    record: using('record'),
  }
}

test('replay gives the very trace that was recorded', async () => {
  const { trace, replay } = await recording()
  const events = []
  expect((await replay({ onEvent: (event) => events.push(event) })).trace).toEqual(trace)
  expect(events).toEqual(trace.events)
})

test.for([
  ['the task', { input: 'Stop' }],
  ['the model', { model: 'other' }],
  ['the settings', { model: { id: 'scripted', params: { top_k: 1 } } }],
  ['the settings', { maxTokens: 50 }],
  ['the settings', { faults: [{ tool: 'book' }] }],
  ['the list of tools', { tools: [] }],
  ['the tool "book"', { tools: [book({ description: 'Reserves' })] }],
  ['the tool "book"', { tools: [book({ input: z.object({ day: z.string().optional() }) })] }],
  ['the result of book at step 1', { tools: [book({ run: () => 'full' })] }],
  ['the result of book at step 1', { tools: [book({ isError: () => true })] }],
  ['the result of book at step 1', { guard: () => false }],
])('a change to %s is stale', async ([what, changes]) => {
  const { replay } = await recording()
  await expect(replay(changes)).rejects.toMatchObject({
    code: 'stale',
    message: expect.stringContaining(`${what} changed`),
  })
})

test("another spelling of a schema, and the library's own wording, are not", async () => {
  const input = z.object({ day: z.number().int(), to: z.email().nullable(), note: z.string().nullable() })
  const { replay, file } = await recording({ tools: [book({ input })] })
  const respelt = {
    required: ['note', 'to', 'day'],
    additionalProperties: {},
    type: 'object',
    properties: {
      note: { type: ['null', 'string'] },
      day: { type: 'integer' },
      to: { anyOf: [{ format: 'email', type: 'string' }, { type: 'null' }] },
    },
  }
  // The input is invalid, and the JSON Schema validator words that differently from zod.
  expect(readFileSync(file, 'utf8')).toContain('invalid_input')
  expect((await replay({ tools: [book({ input: respelt })] })).source).toBe('replayed')
})

test('a tool with side effects runs only while recording', async () => {
  let runs = 0
  const { replay } = await recording({ tools: [book({ sideEffects: true, run: () => ++runs })] })
  expect((await replay()).trace.toolCalls[0].output).toBe(1)
  expect(runs).toBe(1)
  await expect(replay({ guard: () => 'No.' })).rejects.toMatchObject({ code: 'stale' })
})

test('a cache entry that expired while recording expires on replay too', async () => {
  const tools = [book({ cache: { ttl: 30 }, run: (_, { state }) => ++state.count })]
  const script = ({ step }) => (step < 3 ? { calls: [['book', { day: 'a' }]], delay: 60 } : 'Done.')
  const { replay } = await recording({ tools, setup: () => ({ count: 0 }) }, script)
  expect((await replay()).state).toEqual({ count: 2 })
})

test('a 10 MB result records and replays', async () => {
  const { replay } = await recording({ tools: [book({ run: () => 'row 12345 ok\n'.repeat(810_000) })] })
  expect((await replay()).trace.toolCalls[0].output.length).toBeGreaterThan(10 * 2 ** 20)
})

test('a snapshot grows in step with its run', async () => {
  const sizeAt = async (steps) => {
    const script = ({ step }) => (step < steps ? { calls: [['book', { day: `day ${step}` }]] } : 'Done.')
    return statSync((await recording({ maxTurns: steps }, script)).file).size
  }
  expect((await sizeAt(200)) / (await sizeAt(20))).toBeLessThan(10.5)
})

describe('volatile values', () => {
  test('the recorded clock and ids come back, and differ between recordings', async () => {
    const { trace, replay, record } = await recording({
      prompt: 'It is {{now}}. Request {{id}}.',
      vars: ({ now, uuid }) => ({ now: now().toISOString(), id: uuid() }),
      tools: [book({ run: (_, { uuid }) => [uuid(), uuid()] })],
    })
    const ids = [trace.prompt.slice(-37, -1), ...trace.toolCalls[0].output]
    expect(new Set(ids.map((id) => z.uuidv4().parse(id))).size).toBe(3)
    expect((await replay()).trace).toEqual(trace)
    expect((await record()).trace.toolCalls[0].output).not.toEqual(trace.toolCalls[0].output)
  })

  test('a normalizer added later hides only what it matches', async () => {
    const { replay } = await recording({ prompt: 'Today is 2026-01-05.', input: 'Book 2026-03-01' })
    const tomorrow = { prompt: 'Today is 2026-01-06.', normalize: [/Today is [\d-]+/] }
    expect((await replay(tomorrow)).source).toBe('replayed')
    await expect(replay({ ...tomorrow, input: 'Book 2026-03-02' })).rejects.toThrow('the task changed')
  })
})

describe('conversations', () => {
  test('fixed turns are sent in order, and any change to them is stale', async () => {
    const { trace, replay } = await recording(
      { user: ['And then?', 'Thanks'] },
      ({ last }) => `You said ${last}`,
    )
    expect(trace.steps.map(({ text }) => text)).toEqual([
      'You said Go',
      'You said And then?',
      'You said Thanks',
    ])
    expect((await replay()).trace).toEqual(trace)
    for (const user of [['And then?'], ['And then?', 'No'], ['And then?', 'Thanks', 'Bye']]) {
      await expect(replay({ user })).rejects.toMatchObject({ code: 'stale' })
    }
  })

  test('a simulated user is recorded like the rest', async () => {
    const user = { persona: 'Terse', goal: 'Get a refund' }
    const script = ({ system, last }) =>
      system.includes('Get a refund') ? (last.includes('Refund it') ? '[DONE]' : 'Refund it') : 'Sure.'
    const { trace, replay, model } = await recording({ user }, script)
    expect(trace.userMessages.map(({ text }) => text)).toEqual(['Go', 'Refund it'])
    expect(trace.usage.calls).toBe(2)
    expect((await replay()).trace).toEqual(trace)
    await expect(replay({ user: { ...user, goal: 'Complain' } })).rejects.toThrow('Complain')
    expect(model.requests).toHaveLength(0)
  })
})

describe('the judge', () => {
  const scores = { reasoningClarity: 80, goalAdherence: 80, toolUse: 80, errorRecovery: 80 }
  const verdict = JSON.stringify({
    findings: [],
    scores,
    strengths: ['Kind'],
    weaknesses: [],
    recommendations: [],
    score: 66,
    reason: 'Fine',
  })
  const judging = (reply) => (request) => (request.body.tools ? callOnce(request) : reply)
  const scorers = (rubric) => [{ name: 'tone', rubric }]

  test('replays from the snapshot, and a changed rubric records only its own call', async () => {
    const { trace, replay, update, run, model } = await recording(
      { judge: true, scorers: scorers('Is polite') },
      judging(verdict),
    )
    expect(trace.analysis).toMatchObject({ basis: 'rules and judge', scores: { tone: 66 } })
    expect((await replay()).trace.analysis).toEqual(trace.analysis)

    const changed = { scorers: scorers('Is warm') }
    await expect(run(changed)).rejects.toThrow(/a rubric[\s\S]*\+ +"rubric": "Is warm"/)
    await update(changed)
    expect(model.requests).toHaveLength(1)
    expect(JSON.stringify(model.requests[0].body)).toContain('Is warm')
    expect((await replay(changed)).source).toBe('replayed')
  })

  test('turned on later, it is missing in CI and recorded alone otherwise', async () => {
    const { replay, run, model } = await recording({}, judging(verdict))
    await expect(replay({ judge: true })).rejects.toThrow(
      `The judge's verdict in the recording of "test" is missing`,
    )
    await run({ judge: true })
    expect(model.requests).toHaveLength(1)
  })

  test.for([
    [httpError(503, 'Down'), 'provider'],
    ['Looks good to me!', 'unreadable-reply'],
  ])('that fails is an error, and the old snapshot survives', async ([reply, code]) => {
    const { record, model, file } = await recording({ judge: true }, judging(verdict))
    const before = readFileSync(file, 'utf8')
    model.script = judging(reply)
    await expect(record()).rejects.toMatchObject({ code })
    expect(readFileSync(file, 'utf8')).toBe(before)
  })
})

describe('with redaction', () => {
  const redact = [/\w+@example\.com/]
  const script = ({ results }) =>
    results.length ? 'Done.' : { calls: [['book', { day: 'eve@example.com' }]] }

  test('a guard that has changed its mind about a secret is stale', async () => {
    const snapshot = snapshotted({ redact })
    const options = {
      model: (await startModel(script)).options,
      input: 'Ask eve@example.com',
      tools: [book()],
    }
    const guard = ({ input }) => !input.day.startsWith('eve')
    await snapshot.record({ ...options, guard })
    expect((await snapshot.replay({ ...options, guard })).source).toBe('replayed')
    await expect(snapshot.replay(options)).rejects.toMatchObject({ code: 'stale' })
  })

  test.for(['{"to":"bo@example.com","role":"admin"}', '{"to":"undefined"}'])(
    'a placeholder does not hide %s',
    async (changed) => {
      const snapshot = snapshotted({ redact })
      const options = { model: (await startModel(callOnce)).options }
      await snapshot.record({ ...options, tools: [book({ run: () => '{"to":"bo@example.com"}' })] })
      await expect(
        snapshot.replay({ ...options, tools: [book({ run: () => changed })] }),
      ).rejects.toMatchObject({ code: 'stale' })
    },
  )

  test('secrets reach neither a scorer, through `expected`, nor the fields of an error', async () => {
    const snapshot = snapshotted({ redact })
    const options = { model: (await startModel(() => 'bo@example.com')).options, expected: 'bo@example.com' }
    const scorers = [{ name: 'same', score: ({ trace, expected }) => (trace.output === expected ? 100 : 0) }]
    expect((await snapshot.record({ ...options, scorers })).trace.analysis.scores.same).toBe(100)
    const setup = () => Promise.reject(Object.assign(new Error('No'), { config: { to: 'bo@example.com' } }))
    await expect(snapshot.record({ ...options, setup })).rejects.toMatchObject({
      config: { to: '[REDACTED]' },
    })
  })
})

test('the current effect of a tool applies to its recorded calls, and makes no recording stale', async () => {
  const script = ({ results }) =>
    results.length ? 'I have placed your order.' : { calls: [['view_cart', {}]] }
  const cart = (changes) => [tool({ name: 'view_cart', run: () => ({ items: 2 }), ...changes })]
  const { trace, replay } = await recording({ tools: cart() }, script)
  const patternsOf = ({ analysis }) => analysis.findings.map(({ pattern }) => pattern)
  expect(patternsOf(trace)).toEqual(['hallucination'])
  for (const declared of [{ sideEffects: true }, { annotations: { destructiveHint: true } }])
    expect(patternsOf((await replay({ tools: cart(declared) })).trace)).toEqual([])
  // An MCP server's tool counts as having side effects when nothing is known of it.
  expect(patternsOf((await replay({ tools: cart({ sideEffects: true, annotations: {} }) })).trace)).toEqual([
    'hallucination',
  ])
})
