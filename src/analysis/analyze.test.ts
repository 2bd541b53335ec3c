import { describe, expect, test } from 'vitest'
import { call, ended, reply, runOf, tools, user } from '../../test/helpers/runs.ts'
import { analyzeOffline, analyzeRun, quickScore } from './analyze.ts'
import { checkAnalysisOptions } from './options.ts'
import { PATTERN_NAMES } from './patterns.ts'
import { scoreLines, totalOf } from './score.ts'

const answering = (text) =>
  runOf(user('Where is A-1001?'), call('get_order', { id: 'A-1001' }, { status: 'shipped' }), reply(text))
const good = answering('It has shipped.')
const invented = answering('Tracking number ZX81420977, reference QB55120331.')

describe('the score', () => {
  test('is 100 for a clean run, however long', () => {
    const steps = Array.from({ length: 50 }, (_, page) => call('list_pages', { page }, `page ${page}`))
    expect([good, runOf(user('Read it all.'), ...steps, reply('Read.'))].map(quickScore)).toEqual([100, 100])
  })

  test('charges the severity’s points times confidence, and half as much for a repeat', () => {
    const { score, breakdown } = analyzeOffline(invented)
    expect(breakdown.map(({ points }) => points)).toEqual([100, -45, -22])
    expect(score).toBe(33)
  })

  test('is lowered a little by a hint, and by at most 10 for any number of them', () => {
    const hints = PATTERN_NAMES.map((pattern) => ({
      pattern,
      severity: 'critical',
      confidence: 0.4,
      evidence: [],
    }))
    expect([hints.slice(0, 1), hints].map((some) => totalOf(scoreLines(good, [], some, [])))).toEqual([
      97, 90,
    ])
  })

  test('is lowered by an unfinished run, and is 0 for an empty one', () => {
    expect(quickScore(runOf(user('Go.'), call('search', {}, 'x'), ended('max_turns')))).toBe(60)
    expect(quickScore(runOf(user('Go.')))).toBe(0)
  })

  test('stops at 0, and its lines still add up', () => {
    const patterns = ['a', 'b', 'c'].map((name) => ({ name, severity: 'critical', detect: () => true }))
    expect(analyzeOffline(good, { patterns }).breakdown.map(({ points }) => points)).toEqual([
      100, -45, -45, -45, 35,
    ])
  })
})

test('says what it could not assess', () => {
  expect(Object.keys(analyzeOffline(good).unassessed)).toEqual(['incomplete_reasoning', 'slow_step'])
  expect(analyzeOffline(runOf(tools('a'), user('Go.'))).unassessed.hallucination).toMatch(/no model reply/)
  expect(analyzeOffline(good, { patterns: [{ name: 'rude', rubric: 'Rude.' }] }).unassessed.rude).toMatch(
    /no judge/,
  )
})

test.each([
  [{ pattern: 'hallucination' }, []],
  [{ pattern: 'hallucination', quote: 'ZX814' }, ['QB55120331']],
  [{ pattern: 'hallucination', quote: /^QB/g }, ['ZX81420977']],
  [{ pattern: 'tool_misuse', quote: 'ZX814' }, ['ZX81420977', 'QB55120331']],
])('ignore %o leaves %o', (entry, quotes) => {
  const { findings, score } = analyzeOffline(invented, { ignore: [entry] })
  expect(findings.map(({ evidence }) => evidence[0].quote)).toEqual(quotes)
  expect(score === 100).toBe(quotes.length === 0)
})

describe('a custom pattern', () => {
  const detecting = (detect) => analyzeOffline(good, { patterns: [{ name: 'terse', detect }] })

  test.each([
    [
      'a quote',
      'has  shipped',
      [{ evidence: [{ quote: 'has shipped', step: 2 }], severity: 'medium', confidence: 1 }],
    ],
    [
      'a match',
      { quote: 'shipped', step: 2, confidence: 0.2 },
      [{ evidence: [{ step: 2 }], confidence: 0.2 }],
    ],
    ['words that are not in the trace', 'Too short', [{ description: 'Too short', evidence: [] }]],
    ['several things', [true, false, null], [{ pattern: 'terse' }]],
    ['nothing', undefined, []],
  ])('may return %s', (_, detected, findings) => {
    expect(detecting(() => detected)).toMatchObject({ findings, patterns: expect.arrayContaining(['terse']) })
  })

  test.each([
    [async () => true, /returned a promise/],
    [() => 3, /returned 3/],
    [() => ({ qoute: 'x' }), /Did you mean "quote"/],
    [() => JSON.parse('{'), /"terse" threw/],
  ])('that misbehaves is an error (%#)', (detect, message) => {
    expect(() => detecting(detect)).toThrow(message)
  })
})

describe('a scorer', () => {
  test('gets the analyzed trace and what is expected', async () => {
    const score = async ({ trace, expected }) =>
      trace.output.includes(expected) ? trace.analysis.score - 1 : 0
    const analysis = await analyzeRun(good, { scorers: [{ name: 'says', score }], expected: 'shipped' })
    expect(analysis).toMatchObject({ score: 100, scores: { says: 99 } })
  })

  test.each([[true], ['90'], [Number.NaN], [101], [undefined]])('may not return %o', async (value) => {
    await expect(analyzeRun(good, { scorers: [{ name: 's', score: () => value }] })).rejects.toThrow(
      /Return a number from 0 to 100/,
    )
  })

  test('with a rubric is never skipped for want of a judge', async () => {
    await expect(analyzeRun(good, { scorers: [{ name: 's', rubric: 'Kind.' }] })).rejects.toThrow(/no judge/)
  })
})

test.each([
  [{ patterns: [{ name: 'x' }] }, /either "detect" or "rubric"/],
  [{ patterns: [{ name: 'x', rubric: 'r' }] }, /no judge/],
  [{ patterns: [{ name: 'hallucination', detect() {} }] }, /name is taken/],
  [{ scorers: [{ name: 'x', score() {}, threshold: 101 }] }, /from 0 to 100/],
  [{ scorers: [{ name: 'toolUse', score() {} }] }, /name is taken/],
  [{ ignore: [{ pattern: 'halucination' }] }, /Did you mean "hallucination"/],
  [{ diagnostics: { slowStep: 1 } }, /Did you mean "slow_step"/],
  [{ diagnostics: { stall: 0 } }, /above 0/],
])('refuses the options %j', (options, message) => {
  expect(() => checkAnalysisOptions('eval "e"', options, false)).toThrow(message)
})
