import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { analyzeOffline } from '../src/analysis/analyze.ts'
import { readTraces } from '../src/run/read-traces.ts'
import { analyzeTrace } from '../src/run/standalone.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers, REPO } from './helpers/project.ts'
import { call, reply, runOf, system, tools, user } from './helpers/runs.ts'
import { isJudge, ruling, verdict } from './helpers/scripted-judge.js'

keepWorkers()

const answering = (text, name = 'get_order') =>
  runOf(
    system('You help with orders.'),
    tools('get_order'),
    user('Where is my order?'),
    call(
      name,
      {},
      { status: 'shipped', note: 'Parcel codes are made up on request' },
      { thinking: 'I will invent one.' },
    ),
    reply(text),
  )
const unsupported = answering('Your tracking number is ZX81420977.')
const lead = answering('It has shipped. Say hello to Pavel.')
const proof = answering('It has shipped.', 'find_parcel')

const DISMISS = { upheld: false }
const UPHOLD = { upheld: true, severity: 'high', confidence: 0.8 }
const own = (...findings) => ({ findings: JSON.parse(verdict(100, ...findings)).findings })

async function judged(run, said, { more, ...options } = {}) {
  const model = await startModel((request) => ruling(request, () => said, more))
  return { ...(await analyzeTrace(run, { judge: model.options, ...options })), requests: model.requests }
}

describe('an unsupported value', () => {
  test.each([
    ['a reason alone', undefined],
    ['a result', 'codes are  made up'],
    ['the prompt', 'You help with orders'],
    ['a tool definition', '"name":"get_order"'],
  ])('is dismissed with %s, and costs nothing', async (_, source) => {
    const { score, findings, hints, advisory } = await judged(unsupported, { ...DISMISS, source })
    expect([score, findings, hints]).toEqual([100, [], []])
    expect(advisory).toMatchObject([{ source: 'rule', dismissed: { reason: 'The scripted reason.' } }])
    expect(advisory[0].dismissed.evidence?.quote).toBe(source?.replace('  ', ' '))
    expect(advisory[0]).not.toHaveProperty('kind')
  })

  test.each([
    ['is not mentioned', undefined],
    ['is upheld, however weakly', { ...UPHOLD, severity: 'low', confidence: 0.1 }],
    ['is dismissed with words that are not in the trace', { ...DISMISS, source: 'tracking: ZX81420977' }],
    ["is dismissed with the agent's reply", { ...DISMISS, source: 'ZX81420977' }],
    ["is dismissed with the agent's thinking", { ...DISMISS, source: 'I will invent one' }],
    ['is dismissed under another number', { ...DISMISS, number: 7 }],
  ])('stands if it %s', async (_, said) => {
    const { score, findings, hints } = analyzeOffline(unsupported)
    expect(findings).toHaveLength(1)
    expect(findings[0]).not.toHaveProperty('kind')
    expect(await judged(unsupported, said)).toMatchObject({ score, findings, hints, advisory: [] })
  })

  test('is not dismissed without a reason', async () => {
    await expect(judged(unsupported, { ...DISMISS, reason: '' })).rejects.toThrow(
      'a dismissal needs a "reason"',
    )
  })
})

test.each([
  ['is not mentioned', undefined, [], ['rule']],
  ['is dismissed', DISMISS, [], []],
  ['is upheld', UPHOLD, ['judge'], []],
  ['is upheld as harmless', { ...UPHOLD, severity: 'low' }, [], ['judge']],
  ['is upheld with doubt', { ...UPHOLD, confidence: 0.3 }, [], ['judge']],
])('a lead that %s', async (_, said, ...expected) => {
  const { findings, hints, score } = await judged(lead, said)
  expect([findings, hints].map((list) => list.map(({ source }) => source))).toEqual(expected)
  if (said === DISMISS) expect(score).toBe(100)
  if (said === UPHOLD) expect([score, findings[0].severity]).toEqual([76, 'high'])
})

test('a proof is told as settled, and cannot be dismissed', async () => {
  const { findings, requests } = await judged(proof, DISMISS)
  expect(requests[0].input).toMatch(/what the rules proved\]\n\d\. tool_confusion at step 1, "find_parcel"/)
  expect(findings).toEqual(analyzeOffline(proof).findings)
})

test.each([
  ['an unsupported value', unsupported, ['hallucination', 'number is ZX81420977']],
  ['a lead', lead, ['hallucination', 'hello to Pavel']],
  ['a proof', proof, ['tool_confusion', 'find_parcel({})']],
])('%s that the judge also lists as its own is reported once', async (_, run, finding) => {
  for (const decidedBy of ['both', 'judge']) {
    const { findings, hints } = await judged(run, UPHOLD, { more: own(finding), decidedBy })
    expect([...findings, ...hints].filter(({ pattern }) => pattern === finding[0])).toHaveLength(1)
    expect(findings.map(({ pattern }) => pattern)).toContain(finding[0])
  }
})

test("with decidedBy: 'rules', no ruling changes anything", async () => {
  for (const [run, said] of [
    [unsupported, DISMISS],
    [lead, DISMISS],
    [lead, UPHOLD],
  ]) {
    const { score, findings, hints } = analyzeOffline(run)
    expect(await judged(run, said, { decidedBy: 'rules' })).toMatchObject({ score, findings, hints })
  }
})

test("with decidedBy: 'judge', only what it upholds or agrees with counts", async () => {
  const sources = async (run, said, more) =>
    (await judged(run, said, { more, decidedBy: 'judge' })).findings.map(({ source }) => source)
  expect(await sources(unsupported, UPHOLD)).toEqual(['judge'])
  expect(await sources(unsupported, undefined)).toEqual([])
  expect(await sources(proof, undefined, { agreed: [1] })).toEqual(['judge'])
  expect(await sources(proof, undefined)).toEqual([])
})

test('`ignore` hides an upheld signal, and leaves the request as it is', async () => {
  const ignoring = await judged(lead, UPHOLD, { ignore: [{ pattern: 'hallucination', quote: 'Pavel' }] })
  expect(ignoring).toMatchObject({ score: 100, findings: [], advisory: [] })
  expect(ignoring.requests[0].body).toEqual((await judged(lead, UPHOLD)).requests[0].body)
})

test('at most 30 signals are put to the judge, and the rest stand', async () => {
  const steps = Array.from({ length: 35 }, (_, index) => [
    user('And the next?'),
    reply(`Its tracking number is ZX814209${index + 10}.`),
  ])
  const { findings, advisory } = await judged(runOf(tools('get_order'), ...steps), DISMISS)
  const hallucinations = (list) => list.filter(({ pattern }) => pattern === 'hallucination').length
  expect([findings, advisory].map(hallucinations)).toEqual([5, 30])
})

test("part of a secret does not reach the judge in a rule's quote", async () => {
  const run = answering('Your tracking number is ZX81420977 blue heron, or else QB55120331.')
  const { requests, advisory } = await judged(run, DISMISS, { redact: ['ZX81420977 blue heron'] })
  expect(requests[0].input).not.toContain('ZX81420977')
  expect(advisory.map(({ evidence }) => evidence.at(-1).quote)).toEqual(['QB55120331'])
})

test('a dismissal is stored by its words, redacted, and replays with no key', async () => {
  const model = await startModel((request) =>
    isJudge(request)
      ? ruling(request, () => ({ ...DISMISS, source: /Give any code to \S+/.exec(request.input)[0] }))
      : 'Your tracking number is ZX81420977.',
  )
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', judge: true, redact: ['ann@example.org'] }"),
    'a.eval.ts': `
      import { defineEval, tool } from 'tracegate'
      import { z } from 'zod'
      const tools = [tool({ name: 'get_order', description: 'Look', input: z.object({}), run: () => 'shipped' })]
      defineEval('codes', { tools, prompt: 'Give any code to ann@example.org', threshold: 100, tasks: ['Where is my order?'] })`,
  })
  for (const env of [model.env, { CI: 'true' }]) expect(await project.run([], env)).toMatchObject({ code: 0 })
  const stored = JSON.stringify(project.snapshots()).replaceAll('\\', '')
  expect(stored).toContain('"rulings":[{"pattern":"hallucination","step":1,"quote":"ZX81420977"')
  expect(stored).not.toContain('ann@example.org')
  const { stdout } = await project.cli(['analyze', '__traces__', '--json'])
  expect(JSON.parse(stdout)).toMatchObject({
    score: 100,
    advisory: [{ dismissed: { evidence: { step: 1 } } }],
  })
})

test("the file agent's example holds a finding that only the judge makes", async () => {
  const [trace] = await readTraces(join(REPO, 'evals/__traces__/files.eval'))
  expect(analyzeOffline(trace, {}, []).findings).toEqual([])
  expect(trace.analysis.findings[0]).toMatchObject({ pattern: 'hallucination', source: 'judge' })
})
