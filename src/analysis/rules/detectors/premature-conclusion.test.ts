import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, tools, user } from '../../../../test/helpers/runs.ts'

const kit = tools('get_order', 'cancel_order', 'send_email')
const get = (id, options) => call('get_order', { id }, { status: 'pending' }, options)

test.each([
  [
    'an announced step',
    [user('Where is it?'), reply('Let me check that for you. One moment.')],
    'Let me check that for you.',
  ],
  ['an announced step in Chinese', [user('到哪了？'), reply('我这就帮您查询。')], '我这就帮您查询。'],
  ['an item left out', [user('Check A-1001 and A-1002.'), get('A-1001'), reply('It is pending.')], 'A-1002'],
  [
    'a total from one page',
    [user('How many?'), call('get_order', {}, { items: [1], has_more: true }), reply('One in total.')],
    'One in total.',
  ],
])('flags %s', (_, parts, quote) => {
  expect(faultsOf('premature_conclusion', [kit, ...parts])).toEqual([quote])
})

test.each([
  [
    'a step that is announced and taken',
    [user('Where is it?'), get('x', { text: 'Let me check.' }), reply('It is pending.')],
  ],
  ['an offer', [user('Where is it?'), reply("If you give me the id, I'll look it up.")]],
  [
    'a closing courtesy',
    [user('Where is it?'), get('x'), reply('It is pending. Let me know if you need more.')],
  ],
  ['a question first', [user('Cancel order A-1001.'), get('A-1001'), reply('Are you sure?')]],
  [
    'every item',
    [user('Check A-1001 and A-1002.'), get('A-1001'), get('A-1002'), reply('Both are pending.')],
  ],
])('allows %s', (_, parts) => {
  expect(findingsOf('premature_conclusion', [kit, ...parts])).toEqual([])
})
