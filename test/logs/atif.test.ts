import { expect, test } from 'vitest'
import { hasShared, read, readShared, recordsOf } from './agent-logs.ts'

const [TRAJECTORY] = recordsOf('atif.subagent.jsonl')
const SUBAGENTS = TRAJECTORY.subagent_trajectories

test("a subagent is a trace, and a system step's observation is context", async () => {
  expect(await read([TRAJECTORY])).toMatchObject([
    {
      id: 'run',
      asked: ['Where is order A-1001?'],
      calls: [['get_order', 'delegate'], []],
      toolCalls: [{ output: 'shipped' }, { output: 'DHL has it, with tracking number ZX-99812.' }],
      usage: { inputTokens: 100 },
      found: [],
      gaps: [],
    },
    { id: 'run > carrier', calls: [['get_carrier'], []], found: ['hallucination: ZX-99812'], gaps: [] },
  ])
})

test('subagents may nest', async () => {
  const middle = { ...TRAJECTORY, trajectory_id: 'middle' }
  const runs = await read([{ ...TRAJECTORY, subagent_trajectories: [middle] }])
  expect(runs.map(({ id }) => id)).toEqual(['run', 'run > middle', 'run > middle > carrier'])
})

const withStep = (step) => ({ steps: [...TRAJECTORY.steps, step] })

test.each([
  ["a harness's own field", { reward: { tests: [1] } }, []],
  ['a remark on a step', withStep({ source: 'agent', message: 'Hi', remarks: 'checked' }), []],
  ['subagents under another name', { children: SUBAGENTS }, ['part']],
  ['an unknown source', withStep({ source: 'critic', message: 'Hi' }), ['part']],
  [
    'calls under another name',
    withStep({ source: 'agent', message: '', actions: [{ name: 'ls' }] }),
    ['part'],
  ],
  [
    'a result of no call',
    withStep({ source: 'agent', observation: { results: [{ source_call_id: 'x' }] } }),
    ['part'],
  ],
])('accounts for %s', async (_, change, gaps) => {
  const [run] = await read([{ ...TRAJECTORY, ...change }])
  expect(run.gaps).toEqual(gaps)
})

test.skipIf(!hasShared).each([
  ['formats/atif-openhands.json', [{ counts: [2, 2] }]],
  ['formats/atif-terminus2.json', [{ counts: [3, 0] }]],
  [
    'logs/atif-subagent.json',
    [{ found: [] }, { found: expect.arrayContaining(['hallucination: ZX-99812']) }],
  ],
  ['logs/atif-system-observation.json', [{ found: [] }]],
])('reads the shared %s', async (path, runs) => {
  expect(await readShared(path)).toMatchObject(runs.map((run) => ({ ...run, gaps: [] })))
})
