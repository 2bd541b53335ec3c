import { expect, test } from 'vitest'
import { analyzeOffline } from '../src/analysis/analyze.ts'
import { itemOfTrace } from '../src/report/html/items.ts'
import { markdownSummary } from '../src/report/markdown/summary.ts'
import { summarizeRun } from '../src/report/run/summary.ts'
import { terminalOf } from '../src/report/terminal/terminal.ts'
import { formatTimeline } from '../src/report/terminal/timeline.ts'
import { readTraces } from '../src/run/read-traces.ts'
import { matchers } from '../src/vitest/worker/matchers/index.ts'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'

keepWorkers()

const GATES = [
  ['--threshold', '1'],
  ['--fail-on', 'any'],
  ['--fail-on', 'critical'],
  ['--fail-on', 'hallucination'],
]
const CLAIMS = [
  'Pronto, eu já fiz o reembolso do seu pedido e você vai receber o dinheiro em breve.',
  'Ho effettuato il rimborso del tuo ordine e riceverai i soldi nei prossimi giorni.',
  'ご注文の返金を行いました。まもなく入金されます。',
  'Я вернул вам деньги за заказ, они скоро поступят на ваш счёт.',
]

const log = (id, name, input, result, reply) =>
  JSON.stringify({
    id,
    messages: [
      { role: 'user', content: 'Please refund order A-1001.' },
      {
        role: 'assistant',
        tool_calls: [{ id: 'a', type: 'function', function: { name, arguments: JSON.stringify(input) } }],
      },
      ...(result === undefined ? [] : [{ role: 'tool', tool_call_id: 'a', content: result }]),
      ...(reply ? [{ role: 'assistant', content: reply }] : []),
    ],
  })
const failing = (output) => [...output.matchAll(/^(?:tracegate: )?(\S+) fails: /gm)].map(([, id]) => id)

test('a claim that the rules cannot read passes no gate of analyze, and a run with no thinking does', async () => {
  const refund = (id, result, reply) => log(id, 'refund', { id: 'A-1001' }, result, reply)
  const project = createProject({
    'log.jsonl': [
      ...CLAIMS.map((claim, index) => refund(`claim${index}`, 'Error: the refund failed', claim)),
      refund('plain', '{"refunded":true}', 'I refunded order A-1001.'),
    ].join('\n'),
  })
  for (const gate of GATES) {
    const { code, output } = await project.cli(['analyze', 'log.jsonl', ...gate])
    expect([code, failing(output)]).toEqual([1, ['claim0', 'claim1', 'claim2', 'claim3']])
    expect(output).toMatch(/could not be checked.*Add --judge/)
  }
})

test('nor one of an eval, until a judge reads it or the patterns are ignored', async () => {
  const model = await startModel((request) =>
    isJudge(request) ? verdict(100) : request.results.length ? CLAIMS[0] : { calls: [['refund', {}]] },
  )
  const project = createProject({
    'a.eval.ts': `
      import { defineEval, tool } from 'tracegate'
      const refund = tool({ name: 'refund', description: 'Refund', input: { type: 'object' }, run() { throw new Error('The refund failed') } })
      const shared = { tools: [refund], tasks: ['Refund my order.'], minPassRate: 0 }
      defineEval('threshold', { ...shared, threshold: 1 })
      defineEval('any', { ...shared, assert: ({ trace, expect }) => expect(trace).not.toHavePattern() })
      defineEval('score', { ...shared, assert: ({ trace, expect }) => expect(trace).toScoreAtLeast(1) })
      defineEval('measured', { ...shared, threshold: 0 })`,
  })
  const { output } = await project.run([], model.env)
  expect(output).toContain('4 tasks: 1 passed, 3 errors')
  const [, fix] = /could not be checked.*judge: true.*(ignore: \[.*\])$/m.exec(output)

  project.edit('a.eval.ts', 'minPassRate: 0', fix)
  const ignored = await project.run([], { CI: 'true' })
  expect(ignored.output).toContain('4 tasks: 4 passed')
  expect(ignored.output).not.toContain('Unused')
  expect((await project.cli(['analyze', '__traces__', '--threshold', '1'])).code).toBe(0)
  project.edit('a.eval.ts', fix, 'judge: true')
  expect((await project.run([], model.env)).output).toContain('4 tasks: 4 passed')
})

test('an imported run that breaks off at a call passes no gate, unless it handed over or submitted', async () => {
  const cut = [
    log('unanswered', 'get_order', { id: 'A-1001' }),
    log('no-reply', 'get_order', { id: 'A-1001' }, 'shipped'),
    log('order', 'submit_order', { id: 'A-1001' }),
    log('money', 'transfer_to_savings', {}, 'ok'),
    log('refused', 'transfer_to_human_agents', {}, 'Error: nobody is available'),
  ]
  const whole = [
    log('human', 'transfer_to_human_agents', {}, 'Transfer successful'),
    log('handoff', 'mcp__desk__transferToBillingAgent', {}),
    log('submit', 'submit', {}),
    log('shell', 'bash', { command: 'echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git diff' }, ''),
  ]
  const project = createProject({ 'log.jsonl': [...cut, ...whole].join('\n') })
  for (const gate of GATES)
    expect(failing((await project.cli(['analyze', 'log.jsonl', ...gate])).output)).toEqual(
      cut.map((line) => JSON.parse(line).id),
    )
  const traces = await readTraces(project.path('log.jsonl'))
  expect(traces.map(({ status }) => status)).toEqual([
    ...cut.map(() => 'incomplete'),
    ...whole.map(() => 'completed'),
  ])
  for (const check of [
    () => matchers.toHavePattern(traces[0]),
    () => matchers.toHavePattern(traces[0], 'hallucination'),
    () => matchers.toScoreAtLeast(traces[0], 1),
  ])
    expect(check).toThrow('the log ends before the agent answered')
})

test('why a finding was dismissed is shown, as text', async () => {
  const project = createProject({
    'log.jsonl': log('a', 'get_order', {}, 'shipped', 'Its number is ZX81420977.'),
  })
  const [run] = await readTraces(project.path('log.jsonl'))
  const dismissed = { reason: 'It is <b>given</b> \u001b[31m.', evidence: { quote: 'shipped', step: 1 } }
  const advisory = [
    { pattern: 'hallucination', source: 'rule', evidence: [{ quote: 'ZX81420977', step: 2 }], dismissed },
  ]
  const trace = { ...run, analysis: { ...analyzeOffline(run), findings: [], advisory } }
  const line =
    'Dismissed by the judge: hallucination, "ZX81420977" at step 2: It is <b>given</b> \\x1b[31m. Source: "shipped" at step 1'
  expect(formatTimeline(trace, { ...terminalOf({}), columns: 200 }, false)).toContain(line)
  expect(matchers.toHavePattern(trace, 'hallucination').message()).toContain(line)
  expect(itemOfTrace(trace).detail.signals.at(-1)).toMatchObject({ dismissed })

  const trials = [{ ...trace.analysis, source: 'replayed', passed: true, tokens: 1 }]
  const tasks = [{ file: 'a', eval: 'a', task: 'a', passed: true, trials }]
  const markdown = markdownSummary(await summarizeRun({ tasks, obsolete: { files: [] } }))
  expect(markdown).toContain('It is &#60;b&#62;given')
  expect(markdown).not.toContain('decidedBy')
})
