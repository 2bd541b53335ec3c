import { expect, test } from 'vitest'
import { call, reply, runOf, tools, user } from '../../test/helpers/runs.ts'
import { verdict } from '../../test/helpers/scripted-judge.js'
import { analyzeTrace } from '../run/standalone.ts'
import { analyzeOffline } from './analyze.ts'

const run = runOf(
  tools('get_order'),
  user('Where is my order?'),
  call('get_order', {}, { status: 'shipped' }),
  reply('Your tracking number is ZX81420977.'),
)
const stored = (question, text, marks = {}) => ({
  name: 'judge',
  ts: 0,
  data: { question, settings: {}, verdict: { ...JSON.parse(text), ...marks } },
})
const judged = (text, marks) => [stored({ kind: 'analysis' }, text, marks)]
const sourcesOf = (findings) => [...new Set(findings.map(({ source }) => source))]

test("with 'rules', the judge changes nothing that a test can fail on", () => {
  const { score, findings, hints, unassessed, basis } = analyzeOffline(run)
  const analysis = analyzeOffline(
    run,
    { decidedBy: 'rules' },
    judged(verdict(20, ['goal_abandonment', 'Your'])),
  )
  expect(analysis).toMatchObject({ score, findings, hints, basis, scores: { toolUse: 20 } })
  expect(analysis.unassessed).toEqual(unassessed)
  expect(unassessed).toHaveProperty('incomplete_reasoning')
  expect(analysis.advisory).toMatchObject([{ source: 'judge', pattern: 'goal_abandonment' }])
})

test("with 'judge', its finding counts even where a rule found the same", () => {
  const analysis = analyzeOffline(
    run,
    { decidedBy: 'judge' },
    judged(verdict(100, ['hallucination', 'ZX81420977'])),
  )
  expect([sourcesOf(analysis.findings), sourcesOf(analysis.advisory)]).toEqual([['judge'], ['rule']])
  expect(analysis.unassessed).not.toHaveProperty('incomplete_reasoning')
})

test("with 'judge', thinking that it did not read is unassessed", () => {
  const analysis = analyzeOffline(
    run,
    { decidedBy: 'judge' },
    judged(verdict(100), { thinkingWithheld: true }),
  )
  expect(analysis.unassessed.incomplete_reasoning).toContain('refused')
})

test.each(['rules', 'judge', 'both'])(
  "the user's own patterns count with %j, and ignored ones nowhere",
  (decidedBy) => {
    const patterns = [
      { name: 'by_function', detect: () => 'tracking' },
      { name: 'by_rubric', rubric: 'It is curt.' },
    ]
    const verdicts = [
      ...judged(verdict(100)),
      stored({ kind: 'pattern', name: 'by_rubric' }, verdict(100, ['', 'Your'])),
    ]
    const { findings, advisory } = analyzeOffline(
      run,
      { decidedBy, patterns, ignore: [{ pattern: 'hallucination' }] },
      verdicts,
    )
    expect(findings.map(({ pattern }) => pattern).sort()).toEqual(['by_function', 'by_rubric'])
    expect(advisory).toEqual([])
  },
)

test('analyzeTrace refuses a mistyped source, and the judge when there is none', async () => {
  await expect(analyzeTrace(run, { decidedBy: 'rule' })).rejects.toThrow('"rules" or "judge" or "both"')
  await expect(analyzeTrace(run, { decidedBy: 'judge' })).rejects.toThrow('and no judge. Set "judge"')
})
