import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { applyChanges, changesBetween, dataOf } from '../src/gateway/state-changes.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const outcomesIn = (project) =>
  Object.values(project.snapshots()).map((text) => JSON.parse(text.trim().split('\n').at(-1)).data)

test('a snapshot stores the outcome, which only -u refreshes, with no model call', async () => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({
    'a.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
      import { expect, test } from 'vitest'
      const wanted = 'Bye.'
      const scorers = [{ name: 'same', score: ({ trace }) => (trace.output === wanted ? 100 : 25) }]
      defineEval('hard', { tasks: ['Hi'], scorers, assert: ({ trace }) => expect(trace.output).toBe(wanted) })
      test('plain', async () => expect((await captureTrace({ input: 'Hi' })).output).toBe(wanted))
      defineEval('soft', { tasks: ['Hi'], assert: ({ trace, expect }) => { expect.soft(trace.output).toBe(wanted) } })`,
  })
  await project.run([], model.env)
  const failed = { passed: false, failure: expect.stringContaining("expected 'Hello.' to be 'Bye.'") }
  expect(outcomesIn(project)).toEqual([{ ...failed, scorers: { same: 25 } }, failed, failed])

  const before = project.snapshots()
  project.edit('a.eval.ts', 'Bye.', 'Hello.')
  expect((await project.run()).code).toBe(0)
  expect(project.snapshots()).toEqual(before)
  expect((await project.run(['-u'], model.env)).code).toBe(0)
  expect(outcomesIn(project)).toEqual([
    { passed: true, scorers: { same: 100 } },
    { passed: true },
    { passed: true },
  ])
  expect(model.requests).toHaveLength(3)
})

test('what a tool that is not run on replay did to state gives the same verdict in CI', async () => {
  const model = await startModel(({ results }) =>
    results.length ? 'Done.' : { calls: [['refund', { to: 'ann@example.com' }]] },
  )
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', redact: [/ann@example\\.com/] }"),
    'a.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
      import { expect, test } from 'vitest'
      test('plain', async () => {
        const sent = []
        await captureTrace({ input: 'Refund me', tools: [{ name: 'refund', sideEffects: true, run: () => sent.push(1) }] })
        expect(sent).toEqual([])
      })
      defineEval('mended', {
        tools: [{ name: 'refund', sideEffects: true, run: () => 'ok' }],
        scorers: [{ name: 'mood', threshold: 50, score: () => (process.env.ANTHROPIC_BASE_URL ? 0 : 100) }],
        tasks: ['Refund me'],
      })
      class Ledger { #rows = []; push(row) { return this.#rows.push(row) }; get length() { return this.#rows.length } }
      const cases = [['effects', () => [], 0], ['redacted', () => [], 0], ['counted', () => [], 1], ['private', () => new Ledger(), 0]]
      for (const [name, make, count] of cases) defineEval(name, {
        setup: () => ({ refunds: make() }),
        tools: [{ name: 'refund', sideEffects: name !== 'redacted', run: (input, { state }) => state.refunds.push(input) }],
        tasks: ['Refund me'],
        assert: ({ state }) => expect(state.refunds.length).toBe(count),
      })`,
  })
  const runs = [
    await project.run([], model.env),
    await project.run([], { CI: 'true' }),
    await project.run(['-u']),
  ]
  for (const [index, { output }] of runs.entries()) {
    expect(output).toMatch(index ? /Tests +4 failed \| 2 passed/ : /Tests +5 failed \| 1 passed/)
    expect(output).not.toMatch(/FAIL.*counted/)
  }
  expect(runs[1].output).toMatch(/failure is from the recording.*refund is not run on replay/)
  expect(JSON.stringify(project.snapshots())).not.toContain('ann@')
})

test('stored changes never cover what a tool that does run now does', async () => {
  const model = await startModel(({ results }) =>
    results.length
      ? 'Done.'
      : {
          calls: [
            ['email', {}],
            ['charge', {}],
          ],
        },
  )
  const charging = (amount) => ({
    model: model.options,
    setup: () => ({ log: [] }),
    tools: [
      { name: 'email', sideEffects: true, run: (_, { state }) => void state.log.push('emailed') },
      { name: 'charge', run: (_, { state }) => sleep(10).then(() => void state.log.push(amount)) },
    ],
  })
  const snapshot = snapshotted()
  expect((await snapshot.record(charging(10))).state.log).toEqual([10, 'emailed'])
  expect((await snapshot.replay(charging(9999))).state.log).toEqual([9999, 'emailed'])
})

test('any change to plain data can be stored and made again', () => {
  const key = fc.constantFrom('a', 'b', 'c')
  const values = [fc.nat(3), fc.string(), fc.constant(null), fc.bigInt(), fc.date({ noInvalidDate: true })]
  const state = fc.record(
    { data: fc.anything({ key, values, withMap: true, withSet: true }) },
    { noNullPrototype: true },
  )
  fc.assert(
    fc.property(state, state, (before, after) => {
      const changed = structuredClone(before)
      applyChanges(changed, JSON.parse(JSON.stringify(changesBetween(dataOf(before), dataOf(after)))))
      expect(changed).toEqual(after)
    }),
    { seed: 20261225, numRuns: 300 },
  )
})
