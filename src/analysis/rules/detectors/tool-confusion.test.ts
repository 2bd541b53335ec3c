import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, tools, user } from '../../../../test/helpers/runs.ts'

const start = [
  tools(['get_order', { id: {} }, ['id']], ['search_docs', { query: {} }, ['query']]),
  user('Where is my order?'),
]

test.each([
  ['a tool that does not exist', call('find_order', {}, 'ok'), 'find_order'],
  ["another tool's parameters", call('get_order', { query: 'order' }, 'Error: no id'), 'get_order'],
  [
    'a call written as JSON',
    reply('{"name": "get_order", "arguments": {"id": "x"}}'),
    '"name": "get_order", "arguments"',
  ],
  ['a call written as markup', reply('<tool_call>my order</tool_call>'), '<tool_call>'],
  ['a call written as code', reply('get_order(id="x")'), 'get_order('],
  ['a call written as an action', reply('Thought: look.\nAction: get_order'), 'Action: get_order'],
])('flags %s', (_, part, quote) => {
  expect(faultsOf('tool_confusion', [...start, part])).toEqual([quote])
})

test('believes the error when the trace does not list its tools', () => {
  expect(faultsOf('tool_confusion', [user('Go.'), call('fly', {}, 'Error: unknown tool "fly"')])).toEqual([
    'fly',
  ])
})

test.each([
  ['a tool named in prose', [...start, reply('I can use get_order (it needs an id).')]],
  ['an example', [...start, reply('I can look it up, for example get_order(id="x").')]],
  [
    'telling of a call that ran',
    [...start, call('get_order', { id: 'x' }, 'ok'), reply('I ran get_order(id="x").')],
  ],
  ['an extra parameter', [...start, call('get_order', { id: 'x', verbose: true }, 'ok')]],
  ['any tool, when the trace lists none', [user('Go.'), call('fly', {}, 'ok')]],
])('allows %s', (_, parts) => {
  expect(findingsOf('tool_confusion', parts)).toEqual([])
})
