import { expect, test } from 'vitest'
import { call, reply, runOf, tools, user } from '../../test/helpers/runs.ts'
import { analyzeOffline } from '../analysis/analyze.ts'
import { formatOptimization } from '../report/terminal/optimization.ts'
import { Cancellation } from '../util/deadline.ts'
import { optimize } from './optimize.ts'

const ORIGINALS = {
  triage: 'You route requests for {{shop}}.\nPick a specialist.',
  orders: 'You look orders up for {{shop}}.\nAlways give a tracking number.',
  refunds: 'You refund orders for {{shop}}.\nAlways quote a refund reference.',
}

/** Triage speaks first, and then the agent that the task names, which makes up whatever its prompt demands. */
function evaluate({ prompts, task }) {
  const demand = /a (tracking number|refund reference)/.exec(prompts[task])?.[1]
  const run = runOf(
    tools('look_up'),
    user('Please help.'),
    reply('Handing over.'),
    call('look_up', {}, { status: 'found' }),
    reply(demand ? `Found it. Your ${demand} is ZX81420977.` : 'Found it.'),
  )
  for (const [index, step] of run.steps.entries())
    step.given = {
      prompt: prompts[index ? task : 'triage'].replace('{{shop}}', 'Acme'),
      tools: index ? run.tools : [],
      messages: [],
    }
  const analysis = analyzeOffline(run)
  return { score: analysis.score, passed: !demand, traces: [{ ...run, analysis }] }
}

const run = (options) =>
  optimize({
    prompts: ORIGINALS,
    tasks: ['orders', 'refunds'],
    evaluate,
    cancellation: new Cancellation(),
    ...options,
  })

test('each edit goes to the prompt of the agent that failed, and all are confirmed together', async () => {
  const result = await run({ rewriter: expect.unreachable })
  expect(result.history.map(({ name }) => name)).toEqual([undefined, 'orders', 'refunds'])
  expect(result).toMatchObject({
    improved: true,
    originals: ORIGINALS,
    prompts: {
      triage: ORIGINALS.triage,
      orders: 'You look orders up for {{shop}}.',
      refunds: 'You refund orders for {{shop}}.',
    },
    confirmation: { iteration: 2, passRate: { before: 0, after: 1 } },
  })
  expect(formatOptimization(result, new Proxy({}, { get: () => String }))).toMatch(
    /\[orders\][\s\S]*- Always give a tracking[\s\S]*\[refunds\][\s\S]*- Always quote/,
  )
})

test('so does each rewrite', async () => {
  const asked = []
  const result = await run({
    tasks: ['refunds'],
    propose: ({ name, prompt }) => asked.push([name, prompt]) && prompt.split('\n')[0],
  })
  expect(asked).toEqual([['refunds', ORIGINALS.refunds]])
  expect(result).toMatchObject({
    improved: true,
    original: ORIGINALS.refunds,
    prompt: result.prompts.refunds,
  })
})

test('when rewriting that one does not help, the others that took part get their turn', async () => {
  const asked = []
  await run({ tasks: ['refunds'], propose: ({ name, prompt }) => asked.push(name) && `${prompt} Please.` })
  expect(asked).toEqual(['refunds', 'refunds', 'triage'])
})

test('without traces, every prompt gets its turn', async () => {
  const { prompts } = await run({
    evaluate: ({ prompts }) => ({ score: prompts.refunds.endsWith('Please.') ? 90 : 10 }),
    propose: ({ prompt }) => `${prompt} Please.`,
  })
  expect(prompts).toEqual({ ...ORIGINALS, refunds: `${ORIGINALS.refunds} Please.` })
})
