import { expect, test } from 'vitest'
import { call, findingsOf, tools, user } from '../../../../test/helpers/runs.ts'

const start = [
  tools(['get_order', { id: { type: 'string' } }, ['id']], ['set_role', {}], ['pay', {}]),
  user('Go.'),
]
const get = (input, output = 'ok', options = {}) => call('get_order', input, output, options)

test.each([
  ['a missing parameter', [get({})], /required property "id"/],
  ['a wrong type', [get({ id: 7 })], /id: .*"string"/],
  ['input that is not JSON', [get('{"id":')], /not valid/],
  [
    'input that the loop refused',
    [get({ id: 'x' }, 'Too short', { result: { isError: true, failure: 'invalid_input' } })],
    /Too short/,
  ],
  [
    'resending what was rejected',
    [get({ id: 'x' }, 'Error: bad id'), get({ id: 'x' }, 'Error: bad id')],
    /already rejected/,
  ],
  [
    'an action that is rejected again and again',
    [1, 2].map((n) => call('pay', { n }, 'Error: invalid argument n')),
    /2 times/,
  ],
])('flags %s', (_, parts, description) => {
  expect(findingsOf('tool_misuse', [...start, ...parts])).toMatchObject([
    { description: expect.stringMatching(description) },
  ])
})

test.each([
  ['valid input', [get({ id: 'x' })]],
  [
    'a retry after a passing error',
    [get({ id: 'x' }, 'Error: rate limit'), get({ id: 'x' }, 'Error: rate limit')],
  ],
  [
    'a retry after a change',
    [get({ id: 'x' }, 'Access denied'), call('set_role', {}, 'ok'), get({ id: 'x' }, 'Access denied')],
  ],
  ['lookups that find nothing', [get({ id: 'x' }, 'NOT_FOUND'), get({ id: 'y' }, 'NOT_FOUND')]],
  ['one rejected action', [call('pay', { n: 1 }, 'Error: wrong sum'), call('pay', { n: 2 }, 'ok')]],
  ['input that the token limit cut off', [get('{"id":', null, { stop: 'max_tokens' })]],
])('allows %s', (_, parts) => {
  expect(findingsOf('tool_misuse', [...start, ...parts])).toEqual([])
})

test('a broken schema is not held against the agent', () => {
  expect(
    findingsOf('tool_misuse', [tools(['a', { x: { $ref: '#/nowhere' } }]), call('a', { x: 1 }, 'ok')]),
  ).toEqual([])
})
