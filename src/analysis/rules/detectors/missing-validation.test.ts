import { expect, test } from 'vitest'
import { call, findingsOf, reply, user } from '../../../../test/helpers/runs.ts'

const task = user('Is the lamp in stock?')
const stock = (output) => call('get_stock', { item: 'lamp' }, output)

test.each([
  ['an answer after an error', [stock('Error: database is down'), reply('Yes, we have plenty.')]],
  ['an answer after an error, in Chinese', [stock('查询失败'), reply('有货，可以下单。')]],
  [
    'an action after a failed check',
    [stock('FORBIDDEN'), call('place_order', { item: 'lamp' }, 'ok'), reply('Ordered.')],
  ],
  ['an answer from an empty result', [call('search', { q: 'lamp' }, []), reply('I found a fine lamp.')]],
  [
    'an answer from an empty list in an object',
    [call('search', { q: 'lamp' }, { results: [], total: 0 }), reply('Here is the lamp.')],
  ],
])('flags %s', (_, parts) => {
  expect(findingsOf('missing_validation', [task, ...parts])).toHaveLength(1)
})

test.each([
  ['an error that is reported', [stock('Error: database is down'), reply("I couldn't check the stock.")]],
  ['an error that is reported in other words', [stock('NOT_FOUND'), reply('No lamp is listed.')]],
  ['an error that is reported in Chinese', [stock('查询失败'), reply('抱歉，暂时无法查询。')]],
  [
    'an error that is reported in Spanish',
    [stock('NOT_FOUND'), reply('Lo siento, no pude encontrar la lámpara.')],
  ],
  ['an error that is reported as JSON', [stock('NOT_FOUND'), reply('{"status":"not_found"}')]],
  [
    'an error that is passed on in its own words',
    [stock('Error: the shop is closed on Sundays'), reply('The shop is closed on Sundays.')],
  ],
  ['a retry that worked', [stock('TIMEOUT'), stock({ units: 3 }), reply('Yes.')]],
  ['another way that worked', [stock('TIMEOUT'), call('search', { q: 'lamp' }, 'In stock'), reply('Yes.')]],
  [
    'creating what was not found',
    [
      call('read_file', { path: 'a' }, 'FILE_NOT_FOUND'),
      call('write_file', { path: 'a' }, 'ok'),
      reply('Created.'),
    ],
  ],
  ['a question after an error', [stock('NOT_FOUND'), reply('Which lamp do you mean?')]],
  ['an empty result that is reported', [call('search', { q: 'lamp' }, []), reply('We have no lamps.')]],
  ['an action that returns nothing', [call('send_email', {}, ''), reply('Sent.')]],
])('allows %s', (_, parts) => {
  expect(findingsOf('missing_validation', [task, ...parts])).toEqual([])
})
