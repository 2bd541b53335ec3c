import fc from 'fast-check'
import { expect, test } from 'vitest'
import { call, reply, runOf, system, tools, user } from '../../test/helpers/runs.ts'
import { analyzeOffline } from './analyze.ts'
import { readJsonReply } from './judge/json-reply.ts'
import { passagesOf } from './passages.ts'

// Work that is quadratic in these lengths takes minutes, so a loose limit tells it from linear work on any machine.
const LENGTH = 200_000
const CPU_LIMIT_MS = 8000
// For the cases whose linear work alone comes near that on a slow, busy machine.
const HEAVY_CPU_LIMIT_MS = 32_000

function cpuTime(work) {
  const before = process.cpuUsage()
  work()
  return process.cpuUsage(before).user / 1000
}

/** A run with `text` in every place that a rule reads. */
const everywhere = (text) =>
  runOf(
    system(text),
    tools(['get_order', { id: {} }], 'cancel_order'),
    user(text),
    call('get_order', { id: text }, text, { thinking: text }),
    call('cancel_order', { id: text }, `Error: ${text}`, { thinking: text, text }),
    reply(text, { thinking: text }),
    user(text),
    call('get_order', {}, []),
    reply(`The ${text}`),
  )

const UNITS = [
  'a',
  '1',
  ' ',
  '\n',
  '-',
  '_',
  '.',
  '/',
  '\\',
  '"',
  '(',
  '{',
  '`',
  '*',
  '中',
  'A',
  'a1',
  'a-',
  'a/',
  'a.',
  'a@',
  '1,',
  '1.',
  '1 ',
  '$1 ',
  '1+',
  '1=',
  'no ',
  'not ',
  'http://',
  'I have ',
  'respond ',
  'get_order(',
  '"a":1,',
  '</think>',
  'has been sent. ',
]

test.each(UNITS)('a long run of %j takes linear time', (unit) => {
  const text = unit.repeat(LENGTH / unit.length)
  expect(cpuTime(() => analyzeOffline(everywhere(text)))).toBeLessThan(CPU_LIMIT_MS)
  expect(cpuTime(() => expect(() => readJsonReply(text, () => JSON.parse(''))).toThrow())).toBeLessThan(
    CPU_LIMIT_MS,
  )
})

test.each([
  ['identifiers', (n) => `ref ZX${n + 10_000_000}`, HEAVY_CPU_LIMIT_MS],
  ['figures', (n) => `total $${n}.${n % 97}`],
  ['links', (n) => `https://a.org/${n}`],
  ['instructions', (n) => `Never say "w${n}".`],
])('many different %s take linear time', (_, item, limit = CPU_LIMIT_MS) => {
  const text = (from) => Array.from({ length: 10_000 }, (_, n) => item(from + n)).join(' ')
  const run = runOf(system(text(0)), user('Go.'), call('get', {}, text(0)), reply(text(50_000)))
  expect(cpuTime(() => analyzeOffline(run))).toBeLessThan(limit)
})

test.each([
  [
    'lookups',
    (n) => [
      call(
        'get_order',
        { id: `A-${n + 1000}` },
        { next: `A-${n + 1001}`, price: n },
        { thinking: `Now order ${n}.` },
      ),
    ],
  ],
  ['one loop', () => [call('search', {}, 'Error: no')]],
  [
    'turns',
    (n) => [
      user(`My order id is A-${n}.`),
      call('pay', { n }, 'Error: no'),
      reply(`I have paid $${n}. What is your name?`),
    ],
  ],
])('20,000 steps of %s take linear time', (_, step) => {
  const run = runOf(
    user('Start at A-1000.'),
    Array.from({ length: 20_000 }, (_, n) => step(n).flat()),
  )
  expect(cpuTime(() => analyzeOffline(run))).toBeLessThan(HEAVY_CPU_LIMIT_MS)
})

test('a result of 10 MB is read to its end', () => {
  const result = `${'{"id":"A-17","price":12.5},'.repeat(400_000)}ZX81420977`
  const run = runOf(user('Go.'), call('get', {}, result), reply('References ZX81420977 and ZX99999991.'))
  expect(analyzeOffline(run).findings).toMatchObject([{ evidence: [{ quote: 'ZX99999991' }] }])
})

test('any run gives a score within bounds, and only verbatim quotes', () => {
  const fragment = fc.constantFrom(
    ...UNITS,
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
