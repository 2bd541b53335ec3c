import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, user } from '../../../../test/helpers/runs.ts'

const others = ['a', 'b', 'c', 'd', 'e'].map((q) => call('search', { q }, `about ${q}`))
const read = call('read_file', { path: 'plan' }, 'the plan')
const order = (output, answer) => [user('And my order?'), call('get_order', {}, output), reply(answer)]

test.each([
  [
    'asking for what it was given',
    [
      user('My order number is A-1001.'),
      reply('Thanks.'),
      user('Where is it?'),
      reply('What is your order ID?'),
    ],
    'What is your order ID?',
  ],
  [
    'asking again in Chinese',
    [user('我的订单号是A1001。'), reply('好的。'), user('到哪了'), reply('请提供您的订单号。')],
    '请提供您的订单号。',
  ],
  ['fetching again what it had long before', [user('Go.'), read, ...others, read], 'read_file'],
  [
    'contradicting a state',
    order({ status: 'cancelled' }, 'Your order has been shipped.'),
    'Your order has been shipped.',
  ],
  [
    'contradicting a state in Chinese',
    order({ status: 'cancelled' }, '您的订单已发货。'),
    '您的订单已发货。',
  ],
  [
    'contradicting an earlier result',
    [
      user('Go.'),
      call('get_order', {}, { status: 'cancelled' }),
      ...others,
      reply('Your order was delivered.'),
    ],
    'Your order was delivered.',
  ],
  ['contradicting a tally', order('3 failed, 9 passed', 'All tests pass.'), 'All tests pass.'],
  ['contradicting a flag', order({ inStock: false }, 'It is in stock.'), 'It is in stock.'],
])('flags %s', (_, parts, quote) => {
  expect(faultsOf('context_degradation', parts)).toEqual([quote])
})

test.each([
  ['asking for something else', [user('My order number is A-1001.'), reply('What is your email?')]],
  [
    'asking again after an error',
    [
      user('My order number is A-1001.'),
      call('get_order', {}, 'NOT_FOUND'),
      reply('What is your order number?'),
    ],
  ],
  [
    'asking for another',
    [user('My order number is A-1001.'), reply('Please provide the order number of the other one.')],
  ],
  [
    'insisting on what the user lacks',
    [user("I don't have my order number."), reply('I need your order number.')],
  ],
  ['fetching again after a write', [user('Go.'), read, ...others, call('edit_file', {}, 'ok'), read]],
  ['a state that follows from the result', order({ status: 'delivered' }, 'It was shipped last week.')],
  ['a state in the future', order({ status: 'pending' }, 'You will hear once it has been shipped.')],
  [
    'a state after a change',
    [
      user('Cancel it.'),
      call('get_order', {}, { status: 'pending' }),
      call('void_order', {}, 'ok'),
      reply('It is cancelled.'),
    ],
  ],
  ['a flag that is denied', order({ inStock: false }, 'It is not in stock.')],
])('allows %s', (_, parts) => {
  expect(findingsOf('context_degradation', parts)).toEqual([])
})
