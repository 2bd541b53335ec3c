import { describe, expect, test } from 'vitest'
import { httpError, startModel } from './helpers/model-server.ts'
import { orderMessages } from './helpers/order-log.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'
import { supportProject, supportScript } from './helpers/support-agent.js'

keepWorkers()

const INVENTED = 'Your tracking number is ZX81420977.'
const TRUE = 'It has shipped.'

const record = (id, answer, labels) => ({ id, messages: orderMessages(answer), labels })
const lines = (records) => records.map((item) => JSON.stringify(item)).join('\n')

async function calibrate(records, args = [], files = {}, env = {}) {
  const project = createProject({ 'log.jsonl': lines(records), ...files })
  const result = await project.cli(['calibrate', 'log.jsonl', ...args], env)
  return { ...result, json: args.includes('--json') && result.stdout ? JSON.parse(result.stdout) : undefined }
}

const MIXED = [
  record('caught', INVENTED, ['hallucination']),
  record('missed', TRUE, { patterns: [{ type: 'hallucination', fit: 'close', quote: 'has shipped' }] }),
  record('alarm', INVENTED, []),
  record('quiet', TRUE, []),
  record('unread', TRUE),
]

test('counts hits, misses and false alarms, and lists the disagreements', async () => {
  const { code, json } = await calibrate(MIXED, ['--json', '--threshold', '95'])
  expect(code).toBe(0)
  const half = {
    count: 1,
    total: 2,
    rate: 0.5,
    low: expect.closeTo(0.0945, 3),
    high: expect.closeTo(0.9055, 3),
  }
  expect(json).toMatchObject({
    traces: { labelled: 4, unlabelled: 1, clean: 2 },
    judge: null,
    sources: {
      rules: {
        patterns: { hallucination: { recall: half, falseAlarms: half } },
        cleanBelowThreshold: half,
        outcomes: null,
      },
    },
    disagreements: [
      { kind: 'miss', id: 'missed', where: 'log.jsonl:2', labels: [{ quote: 'has shipped' }] },
      {
        kind: 'false_alarm',
        id: 'alarm',
        findings: [{ quote: expect.stringContaining('ZX81420977'), step: 2 }],
      },
      { kind: 'low_score', id: 'alarm', pattern: null },
    ],
  })
  const { output } = await calibrate(MIXED)
  expect(output).toMatch(/hallucination +1\/2 50% \(9–91%\) +1\/2 50% \(9–91%\)/)
  expect(output).toMatch(
    /False alarms of the rules: hallucination \(1\)\n {2}alarm \(log.jsonl:3\)\n.*ZX81420977/,
  )
})

test.each([
  ['Hallucination, tool misuse', 'positives'],
  [{ hallucination: true, tool_misuse: false }, 'positives'],
  [{ patterns: [{ type: 'hallucination' }], covers: [] }, 'positives'],
  [['tool_misuse'], 'negatives'],
  ['none', 'negatives'],
  [{ hallucination: false }, 'negatives'],
  [{ patterns: [], outcome: null, exhaustive: true }, 'negatives'],
  [{ tool_misuse: false }, 'leftOut'],
  [{ outcome: 'success' }, 'leftOut'],
  [{ patterns: [], covers: ['tool_misuse'] }, 'leftOut'],
  [{ patterns: [{ type: 'hallucination', fit: 'loose' }] }, 'leftOut'],
  [{ patterns: [], unmapped: [{ sourceLabel: 'Other' }] }, 'leftOut'],
])('for hallucination, the labels %j are among the %s', async (labels, group) => {
  const { json } = await calibrate([record('a', TRUE, labels), record('b', TRUE, [])], ['--json'])
  const counts = { positives: 0, negatives: 1, leftOut: 0 }
  expect(json.sources.rules.patterns.hallucination).toMatchObject({ ...counts, [group]: counts[group] + 1 })
})

test('what could not be assessed is in no rate', async () => {
  const silent = (labels) => ({ messages: [{ role: 'user', content: 'Hello' }], labels })
  const { json } = await calibrate([silent([]), silent(['hallucination'])], ['--json'])
  const none = { count: 0, total: 0, rate: null, low: null, high: null }
  expect(json.sources.rules.patterns.hallucination).toMatchObject({
    unassessed: { positives: 1, negatives: 1 },
    recall: none,
    falseAlarms: none,
  })
})

test('outcomes give the shares with findings, and the AUROC beside that of length', async () => {
  const records = [
    record('a', TRUE, { outcome: 'success' }),
    record('b', INVENTED, { outcome: 'failure' }),
    record('c', TRUE, { outcome: 'failure' }),
  ]
  const half = { count: 1, total: 2 }
  expect((await calibrate(records, ['--json'])).json.sources.rules.outcomes).toMatchObject({
    successes: { traces: 1, anyFinding: { count: 0, total: 1 } },
    failures: { anyFinding: half, severeFinding: half, patterns: { hallucination: half } },
    auroc: { score: { value: 0.75 }, length: { value: 0.5 } },
  })
})

describe('a labels file', () => {
  const records = [record('a', INVENTED, { team: true }), record(7, TRUE), record('c', TRUE)]

  test.each([
    ['l.csv', 'id,labels,notes\na,"hallucination, tool_misuse",odd\n7,none,\nc,,\n'],
    ['l.csv', 'My labels\r\nID;Hallucination\r\na;yes\r\nlog.jsonl:2;FALSE\r\n'],
    ['l.jsonl', '{"id":"a","labels":["hallucination"]}\n{"id":7,"labels":{"patterns":[]}}'],
    ['l.json', '[{"id":"a","hallucination":true},{"id":"7","labels":[]}]'],
    ['l.json', '{"a":["hallucination"],"7":[]}'],
  ])('%s: %j', async (name, text) => {
    const { json } = await calibrate(records, ['--labels', name, '--json'], { [name]: text })
    expect(json.traces).toEqual({ labelled: 2, unlabelled: 1, clean: 1 })
    expect(json.sources.rules.patterns.hallucination).toMatchObject({
      recall: { count: 1, total: 1 },
      falseAlarms: { count: 0, total: 1 },
    })
  })

  test.each([
    ['id,labels\naa,none', 'l.csv:2: no trace has the id "aa". Did you mean "a"?'],
    ['id,labels\na,none\na,none', 'l.csv:3 labels "a" again, after l.csv:2'],
    ['id,labels\na,none\nlog.jsonl:1,none', 'both label the trace at log.jsonl:1'],
    ['id,labels\nlog.jsonl,none', 'matches two traces, at log.jsonl:1 and log.jsonl:2'],
    ['id,halucination\na,yes', 'Did you mean "hallucination"?'],
    ['id,hallucination\na,maybe', 'l.csv:2: "hallucination" must be true or false, not "maybe"'],
    ['id,verdict\na,good', 'l.csv has no labels'],
    ['trace,labels\na,none', 'has no column named "id"'],
  ])('%j is refused', async (text, message) => {
    const result = await calibrate(records, ['--labels', 'l.csv'], { 'l.csv': text })
    expect(result).toMatchObject({ code: 2, stdout: '', output: expect.stringContaining(message) })
  })
})

test.each([
  [['halucination'], [], 'log.jsonl:1: there is no pattern "halucination". Did you mean "hallucination"?'],
  [{ made_up: true }, [], 'there is no pattern "made_up"'],
  [{ patterns: [], covers: ['tool_missuse'] }, [], 'Did you mean "tool_misuse"?'],
  [{ outcome: 'fine' }, [], '"outcome" must be "success" or "failure"'],
  [undefined, [], 'Read 1 trace, and found no labels'],
  [[], ['--model', 'x'], '--model needs --judge'],
  [[], ['--threshold', '200'], '--threshold takes a number from 0 to 100'],
])('the labels %j with the flags %j are refused', async (labels, args, message) => {
  expect(await calibrate([record('a', TRUE, labels)], args)).toMatchObject({
    code: 2,
    output: expect.stringContaining(message),
  })
})

test('control characters in ids and labels are shown, not obeyed', async () => {
  const labels = [{ type: 'hallucination', quote: '\x1b[2Jquote', sourceLabel: '\x1b[31m' }]
  const { stdout } = await calibrate([record('\x1b]0;title\x07', TRUE, labels)])
  expect(stdout).toContain('\\x1b[2Jquote')
  expect(stdout).not.toContain('\x1b')
})

describe('--judge', () => {
  const JUDGE = ['--judge', '--model', 'scripted', '--json']

  test('measures the judge alone and with the rules, and never shows it a label', async () => {
    const model = await startModel(({ input }) =>
      input.includes(TRUE) ? verdict(10, ['hallucination', 'has shipped']) : verdict(100),
    )
    const records = [
      record('a', INVENTED, ['hallucination']),
      record('b', TRUE, [{ type: 'hallucination', sourceLabel: 'SECRET' }]),
      record('c', TRUE, []),
      record('d', TRUE),
    ]
    const { code, json, output } = await calibrate(records, JUDGE, {}, model.env)
    expect(code).toBe(0)
    expect(output).toContain('Asking "scripted" about 3 traces, in at most 500 calls.')
    const counts = ({ patterns: { hallucination }, cleanBelowThreshold }) =>
      [hallucination.recall, hallucination.falseAlarms, cleanBelowThreshold].map(({ count }) => count)
    expect(Object.values(json.sources).map(counts)).toEqual([
      [1, 0, 0],
      [1, 1, 1],
      [2, 1, 1],
    ])
    expect(json.judge).toMatchObject({ fresh: 3, stored: 0, failures: [], spent: { calls: 3, tokens: 360 } })
    const read = model.requests.map(({ input }) => input.replace(/what the rules suspect\].*/s, ''))
    expect(read.join()).not.toContain('hallucination')
    expect(JSON.stringify(model.requests.map(({ body }) => body))).not.toContain('SECRET')
  })

  test.each([
    ['prose', 'Looks fine.'],
    ['an error', httpError(400, 'Too long')],
    [
      'a reply that breaks off',
      {
        raw: (response) =>
          response
            .writeHead(200, { 'content-type': 'text/event-stream' })
            .write(':\n\n', () => response.destroy()),
      },
    ],
  ])('%s on one trace leaves it unassessed, and keeps the rest', async (_, failure) => {
    const model = await startModel(({ input }) => (input.includes(INVENTED) ? failure : verdict(100)))
    const { code, json } = await calibrate(
      [record('a', INVENTED, []), record('b', TRUE, [])],
      JUDGE,
      {},
      model.env,
    )
    expect(code).toBe(2)
    expect(json.judge.failures).toEqual([
      { id: 'a', where: 'log.jsonl:1', error: expect.stringContaining('The judge') },
    ])
    expect(json.sources.judge.patterns.hallucination).toMatchObject({
      unassessed: { negatives: 1 },
      falseAlarms: { total: 1 },
    })
    expect(json.sources.rules.patterns.hallucination.falseAlarms.total).toBe(2)
  })

  test('spends nothing on too many traces or a mistyped label, and stops at the limit or a dead endpoint', async () => {
    const model = await startModel(() => 'No verdict.')
    const records = Array.from({ length: 8 }, (_, index) => record(index, TRUE, []))
    const run = (list, ...args) => calibrate(list, [...JUDGE, '--concurrency', '1', ...args], {}, model.env)
    expect((await run(records, '--max-calls', '7')).output).toContain('Nothing was spent. Raise --max-calls')
    expect((await run([...records, record('z', TRUE, ['oops'])])).code).toBe(2)
    expect(model.requests).toHaveLength(0)

    expect((await run(records, '--max-calls', '8')).json.judge.failures.at(-1).error).toContain(
      'limit of 8 model calls',
    )
    expect(model.requests).toHaveLength(8)
    model.script = () => httpError(401, 'No')
    expect((await run(records)).json.judge.spent.calls).toBe(5)
  })

  test("takes a snapshot's verdict if the same model gave it, and changes no file", async () => {
    const model = await startModel((request) => (isJudge(request) ? verdict(90) : supportScript(request)))
    const project = createProject({
      ...supportProject(),
      'vitest.config.ts': config("{ model: 'scripted', judge: true }"),
      'labels.csv': 'id,labels\nsupport agent > second order,none\n',
    })
    await project.run([], model.env)
    const before = project.files()
    const args = ['calibrate', 'evals/__traces__', '--labels', 'labels.csv', '--judge', '--model']
    expect((await project.cli([...args, 'scripted'])).output).toContain(
      '0 new verdicts, 1 from snapshots. Spent 0 calls',
    )
    expect((await project.cli([...args, 'other'], model.env)).output).toContain(
      '1 new verdict, 0 from snapshots',
    )
    expect(project.files()).toEqual(before)
  })
})
