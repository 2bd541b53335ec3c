import { expect, test } from 'vitest'
import { analyzeOffline } from '../../src/analysis/analyze.ts'
import { readJsonReply } from '../../src/analysis/judge/json-reply.ts'
import { FRAGMENTS } from '../../test/helpers/fragments.ts'
import { call, reply, runOf, system, tools, user } from '../../test/helpers/runs.ts'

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

test.each(FRAGMENTS)('a long run of %j takes linear time', (unit) => {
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
