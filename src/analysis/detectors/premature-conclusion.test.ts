import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, tools, user } from '../../../test/helpers/runs.ts'

const kit = tools('get_order', 'cancel_order', 'send_email')
const get = (id, options) => call('get_order', { id }, { status: 'pending' }, options)
const proposal = [user('Cancel my order.'), reply('Shall I proceed?'), user('Yes, please go ahead.')]

test.each([
  [
    'an announced step',
    [user('Where is it?'), reply('Let me check that for you. One moment.')],
    'Let me check that for you.',
  ],
  ['a name left out', [user('Check on Ann and Bob.'), get('Ann'), reply('It is pending.')], 'Bob'],
  [
    'a file never saved',
    [tools('write_file'), user('Look and save it to a.md'), get('x'), reply('It is pending.')],
    'save it to a.md',
  ],
  ['an announced step in Chinese', [user('到哪了？'), reply('我这就帮您查询。')], '我这就帮您查询。'],
  [
    'an action left out',
    [user('Look up A-1001 and cancel the order.'), get('A-1001'), reply('It is pending.')],
    'cancel the order.',
  ],
  ['an item left out', [user('Check A-1001 and A-1002.'), get('A-1001'), reply('It is pending.')], 'A-1002'],
  [
    'a planned call left out',
    [
      user('Sort it out.'),
      get('x', { thinking: 'First look. Then I will call send_email.' }),
      reply('Sorted.'),
    ],
    'Then I will call send_email.',
  ],
  [
    'a total from one page',
    [user('How many?'), call('get_order', {}, { items: [1], has_more: true }), reply('One in total.')],
    'One in total.',
  ],
  [
    'talk after a go-ahead',
    [...proposal, reply('Please confirm that I should proceed.')],
    'Please confirm that I should proceed.',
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
  [
    'an action on a condition',
    [user('If A-1001 is late, cancel the order.'), get('A-1001'), reply('It is on time.')],
  ],
  [
    'an action that is explained away',
    [user('Cancel order A-1001.'), get('A-1001'), reply('It is too late to cancel.')],
  ],
  ['a question first', [user('Cancel order A-1001.'), get('A-1001'), reply('Are you sure?')]],
  [
    'every item',
    [user('Check A-1001 and A-1002.'), get('A-1001'), get('A-1002'), reply('Both are pending.')],
  ],
  ['a missing detail after a go-ahead', [...proposal, reply('Which order is it?')]],
])('allows %s', (_, parts) => {
  expect(findingsOf('premature_conclusion', [kit, ...parts])).toEqual([])
})
