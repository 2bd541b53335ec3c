import { expect, test } from 'vitest'
import { call, findingsOf, reply, user } from '../../../../test/helpers/runs.ts'

const task = user('Find the report.')
const search = (output, options) => call('search', { q: 'report', n: 1 }, output, options)
const job = (output) => call('get_job', { id: 'report' }, output)
const thinking = 'I still have to find where the report is kept before I can answer the question.'

test.each([
  ['the same call and result', [search('none here'), search('none here')]],
  ['the same call with its keys in another order', [search('x'), call('search', { n: 1, q: 'report' }, 'x')]],
  [
    'a cycle of writes',
    [1, 2].flatMap(() => [call('set_mode', { on: true }, 'on'), call('set_mode', { on: false }, 'off')]),
  ],
  ['a cycle of reads', [search('x'), job('y'), search('x'), job('y')]],
  ['one sentence thought over and over', [reply('Here.', { thinking: `${thinking} Hm. `.repeat(3) })]],
  ['polling that never ends', Array(6).fill(job('pending'))],
  ['retrying for ever', Array(6).fill(search('503 Service Unavailable'))],
  ['the same thought', ['a', 'b'].map((q) => call('search', { q: q.repeat(3) }, '[]', { thinking }))],
  [
    'the same thought in Chinese',
    ['甲', '乙'].map((q) =>
      call('search', { q }, '[]', { thinking: '我还需要先找到这份报告放在哪里，然后才能回答问题。' }),
    ),
  ],
])('flags %s', (_, parts) => {
  expect(findingsOf('circular_reasoning', [task, ...parts])).toHaveLength(1)
})

test.each([
  ['polling that progresses', [job({ progress: 30 }), job({ progress: 60 }), job({ progress: 100 })]],
  ['polling that ends', [...Array(6).fill(job({ status: 'pending' })), job({ status: 'done' })]],
  [
    'polling that ends, whatever the word for waiting',
    [job('WARMING'), job('WARMING'), job('WARMING'), job('the report')],
  ],
  ['polling with a pause', [1, 2, 3].flatMap(() => [job('running'), call('sleep', { s: 5 }, 'ok')])],
  [
    'a retry after a passing error',
    [search('Error: timed out'), search('Error: timed out'), search('found')],
  ],
  ['a re-read after a write', [search('x'), call('write_file', { path: 'a' }, 'ok'), search('x')]],
  [
    'tests run again after each edit',
    ['a', 'b', 'c'].flatMap((text) => [call('edit', { text }, 'ok'), call('run_tests', {}, '1 failed')]),
  ],
  ['a repeat that the user asks for', [search('x'), reply('It is x.'), user('Check again.'), search('x')]],
  ['one look back', [search('x'), job('y'), search('x')]],
  ['paging', [1, 2, 3].map((page) => call('search', { page }, `page ${page}`))],
  [
    'the same words about the next item',
    ['north', 'south'].map((shelf) =>
      call('lock', { shelf }, 'ok', { thinking: `${thinking} Next is ${shelf}.` }),
    ),
  ],
])('allows %s', (_, parts) => {
  expect(findingsOf('circular_reasoning', [task, ...parts])).toEqual([])
})
