import { expect, test } from 'vitest'
import { analyzeOffline } from '../analysis/analyze.ts'
import { apiNamed } from '../providers/providers.ts'
import { timelineOf } from '../report/timeline.ts'
import { viewRun } from '../trace/view.ts'
import { Conversations } from './conversations.ts'
import { readRequest } from './request.ts'

const text = (text) => [{ name: 'text', data: { text } }]
const call = (id, name, input = {}) => ({ name: 'tool.call', data: { id, name, input } })

/** `send` lets a request leave, and returns the function that gives it its reply. */
function recording(api) {
  const conversations = new Conversations()
  const events = []
  const format = apiNamed(api).conversation
  const send = (request, inputs = ['Go'], role = 'agent') => {
    const finish = conversations.sent({ read: () => readRequest(format, request), role, inputs })
    return (blocks) => {
      for (const event of finish({ stop: 'end' }, blocks)) events.push({ ts: 0, ...event })
    }
  }
  return { send, events, view: () => viewRun(events) }
}

const chat = (system, ...messages) => ({ messages: [{ role: 'system', content: system }, ...messages] })
const user = (content) => ({ role: 'user', content })
const calling = (id, name, input = {}) => ({
  role: 'assistant',
  tool_calls: [{ id, function: { name, arguments: JSON.stringify(input) } }],
})
const result = (id, content) => ({ role: 'tool', tool_call_id: id, content })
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

const SHAPES = {
  'calls side by side': (send, size) => {
    const all = Array.from({ length: size }, (_, n) => n)
    send(chat('Lead', user('Go')))(all.map((n) => call('work', 'work', { task: `task ${n}` })))
    for (const reply of all.map((n) => send(chat('Worker', user(`task ${n}`))))) reply([call('get', 'get')])
    for (const n of all)
      send(chat('Worker', user(`task ${n}`), calling('get', 'get'), result('get', `r${n}`)))(text('Ok'))
  },
  'steps with a clock in the prompt': (send, size) => {
    for (let n = 0; n < size; n++) {
      const recent = n ? [calling('get', 'get', { n: n - 1 }), result('get', `r${n}`)] : []
      send(chat(`Never use emojis. It is ${n} o'clock.`, user('Go'), ...recent))([call('get', 'get', { n })])
    }
  },
  'turns behind a router': (send, size) => {
    const inputs = []
    for (let n = 0; n < size; n++) {
      inputs.push(`Question ${n}`)
      const recent = [...(n ? [{ role: 'assistant', content: `Answer to ${n - 1}` }] : []), user(inputs[n])]
      send(chat('Reply with JSON only.', ...recent), inputs)(text('{}'))
      send(chat('Help the user.', ...recent), inputs)(text(`Answer to ${n}`))
    }
  },
}

test.for(Object.keys(SHAPES))(
  'recording, analysis and the timeline are linear in %s',
  { retry: 2 },
  (shape) => {
    const cost = (size) => {
      const start = process.cpuUsage()
      const { send, view } = recording('openai')
      SHAPES[shape](send, size)
      const run = view()
      expect(timelineOf(run, analyzeOffline(run).findings).length).toBeGreaterThan(size)
      return process.cpuUsage(start).user
    }
    cost(50)
    // Eight times the size would cost 64 times as much if it were quadratic.
    expect(cost(1000) / cost(125)).toBeLessThan(20)
  },
)
