import { expect, test } from 'vitest'
import { call, calling, chat, recording, result, text, user } from '../../test/helpers/conversations.ts'

const outputsOf = ({ toolCalls }) => toolCalls.map(({ outputText }) => outputText)
const hasLinks = (events) => /"(?:agent|after|given|of)":/.test(JSON.stringify(events))

test("calls that have their tool's name for an id get their own results, within a reply and across replies", () => {
  const { send, view, events } = recording('openai')
  const both = {
    role: 'assistant',
    tool_calls: [1, 2].flatMap((n) => calling('get', 'get', { n }).tool_calls),
  }
  const history = [user('Go'), both, result('get', 'one'), result('get', 'two')]
  send(chat('P', user('Go')))([call('get', 'get', { n: 1 }), call('get', 'get', { n: 2 })])
  send(chat('P', ...history))([call('get', 'get', { n: 2 })])
  send(chat('P', ...history, calling('get', 'get', { n: 2 }), result('get', 'three')))(text('Done'))
  expect(outputsOf(view())).toEqual(['one', 'two', 'three'])
  expect(hasLinks(events)).toBe(false)
})

test('an agent that keeps only its latest messages, or masks old results, is in one conversation', () => {
  const { send, view, events } = recording('openai')
  send(chat('P', user('Go')))([call('a', 'get')])
  send(chat('P', calling('a', 'get'), result('a', 'one')))([call('b', 'get')])
  send(chat('P', calling('a', 'get'), result('a', '…'), calling('b', 'get'), result('b', 'two')))(
    text('More?'),
  )
  send(chat('P', { role: 'assistant', content: 'More?' }, user('Go')), ['Go', 'Go'])(text('Done'))
  expect(outputsOf(view())).toEqual(['one', 'two'])
  expect(view().userMessages).toHaveLength(2)
  expect(hasLinks(events)).toBe(false)
})

test('a request that gets no reply leaves nothing behind, and its retry brings the results', () => {
  const { send, view, events } = recording('openai')
  send(chat('P', user('Go')))([call('a', 'get')])
  send(chat('Another prompt', user('Lost')))
  send(chat('P', user('Go'), calling('a', 'get'), result('a', 'one')))
  send(chat('P', user('Go'), calling('a', 'get'), result('a', 'one')))(text('Done'))
  expect(view()).toMatchObject({ prompt: 'P', toolCalls: [{ output: 'one' }] })
  expect(hasLinks(events)).toBe(false)
})

test('where the server keeps the history, a result leads back to its conversation', () => {
  const { send, view } = recording('openai-responses')
  const output = (call_id, output) => [{ type: 'function_call_output', call_id, output }]
  send({ instructions: 'You are the lead.', input: 'Go' })([call('a', 'ask_expert')])
  send({ instructions: 'You are an expert.', input: 'Why?' })([call('b', 'search')])
  send({ instructions: 'You are an expert.', previous_response_id: '2', input: output('b', 'found') })(
    text('So.'),
  )
  send({ instructions: 'You are the lead.', previous_response_id: '1', input: output('a', 'So.') })(
    text('Done'),
  )
  expect(view().steps.map(({ agent, given }) => [agent, given.after])).toEqual([
    ['agent', undefined],
    ['ask_expert', undefined],
    ['ask_expert', 2],
    ['agent', 1],
  ])
  expect(outputsOf(view())).toEqual(['So.', 'found'])
})

test("in a pipeline, the user's words are the input, though no request holds them alone", () => {
  const { send, view } = recording('openai')
  send(chat('You are the planner.', user('Plan for: Go')))(text('1. Leave'))
  send(chat('You are the writer.', user('Write up: 1. Leave')))(text('First of all, you leave.'))
  expect(view()).toMatchObject({
    input: 'Go',
    output: 'First of all, you leave.',
    userMessages: [{ step: 1 }],
  })
})
