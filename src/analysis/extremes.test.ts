import fc from 'fast-check'
import { expect, test } from 'vitest'
import { FRAGMENTS } from '../../test/helpers/fragments.ts'
import { call, reply, runOf, system, tools, user } from '../../test/helpers/runs.ts'
import { analyzeOffline } from './analyze.ts'
import { passagesOf } from './passages.ts'

test('a result of 10 MB is read to its end', () => {
  const result = `${'{"id":"A-17","price":12.5},'.repeat(400_000)}ZX81420977`
  const run = runOf(user('Go.'), call('get', {}, result), reply('References ZX81420977 and ZX99999991.'))
  expect(analyzeOffline(run).findings).toMatchObject([{ evidence: [{ quote: 'ZX99999991' }] }])
})

test('any run gives a score within bounds, and only verbatim quotes', () => {
  const fragment = fc.constantFrom(
    ...FRAGMENTS,
    'ZX81420977',
    'Error: x',
    'Answer in one sentence.',
    'I give up.',
    '$61.20',
    '😀',
    '\ud83d',
    'constructor',
  )
  const text = fc.array(fragment, { maxLength: 8 }).map((parts) => parts.join(''))
  const name = fc.constantFrom('get_order', 'cancel_order', '__proto__')
  const part = fc.oneof(
    text.map(user),
    fc.tuple(text, text).map(([said, thinking]) => reply(said, { thinking })),
    fc
      .tuple(name, fc.oneof(fc.jsonValue(), text), fc.oneof(fc.jsonValue(), text))
      .map((parts) => call(...parts)),
  )
  const isSound = (prompt, parts) => {
    const run = runOf(system(prompt), tools(['get_order', { id: {} }, ['id']], 'cancel_order'), ...parts)
    const { score, findings, hints } = analyzeOffline(run)
    expect(score).toSatisfy((value) => value >= 0 && value <= 100)
    for (const { quote } of [...findings, ...hints].flatMap(({ evidence }) => evidence))
      expect(passagesOf(run).map(({ text }) => text)).toContainEqual(expect.stringContaining(quote))
  }
  fc.assert(fc.property(text, fc.array(part, { maxLength: 10 }), isSound), { seed: 1, numRuns: 1000 })
})

test('a result that is nested thousands deep does not overflow the stack', () => {
  const run = runOf(
    user('Go.'),
    call('get', {}, `${'['.repeat(5000)}${']'.repeat(5000)}`),
    reply('It is empty.'),
  )
  expect(analyzeOffline(run).findings).toEqual([])
})
