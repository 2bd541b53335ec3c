import { expect, test } from 'vitest'
import { call, reply, runOf, user } from '../../../test/helpers/runs.ts'
import { analyzeOffline } from '../../analysis/analyze.ts'
import { formatFinding, formatScore } from './analysis.ts'

const answering = (text) =>
  runOf(user('Where is A-1001?'), call('get_order', { id: 'A-1001' }, { status: 'shipped' }), reply(text))
const shown = (run) => formatFinding(run, analyzeOffline(run).findings[0])

test('a finding shows its place, with carets under the quote', () => {
  expect(shown(answering('Your tracking number is ZX81420977.'))).toBe(
    `  step 1  get_order({"id":"A-1001"}) -> {"status":"shipped"}
  step 2  "Your tracking number is ZX81420977."
                                   ^^^^^^^^^^ in no tool result, task or prompt

Suggestion: Tell the agent to say so when a tool did not return a detail.`,
  )
})

test.each([
  ['wide characters', '单号是', 6],
  ['an emoji sequence', '👩‍👩‍👧 ', 3],
  ['a combining mark', 'e\u0301 ', 2],
  ['a control character', '\u001b[2J ', 8],
])('the carets allow for %s', (_, lead, columns) => {
  const text = shown(answering(`${lead}ZX81420977`))
  expect(text.split('\n')[2].indexOf('^')).toBe('  step 2  "'.length + columns)
  expect(text).not.toContain('\u001b')
})

test('a long reply and a long loop are cut to what matters', () => {
  expect(shown(answering(`${'word\n'.repeat(500)}ZX81420977${' word'.repeat(500)}`)).length).toBeLessThan(400)
  expect(
    shown(runOf(user('Go.'), ...Array(50).fill(call('search', {}, 'x')))).match(/step \d+/g),
  ).toHaveLength(6)
})

test('the score is explained line by line', () => {
  expect(formatScore(analyzeOffline(answering('Tracking number ZX81420977.')))).toBe(
    `Score 59 of 100 (rules only)
   100  to start with
   -41  hallucination at step 2 (critical, confidence 0.9)`,
  )
})
