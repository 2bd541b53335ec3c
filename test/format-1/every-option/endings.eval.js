import { defineEval, tool } from 'tracegate'
import { afterAll, expect } from 'vitest'
import { APIS, ask, runAgent } from './own-agent.js'

const tools = [tool({ name: 'stock', run: () => ({ kettles: 4 }) })]
const agent = (context) => runAgent(APIS.anthropic, context)

function defineEnding(name, status, input, options) {
  defineEval(`${name} ends with ${status}`, {
    ...options,
    allowStatus: [status],
    threshold: 0,
    tasks: [input],
    assert: ({ trace }) => expect(trace.status).toBe(status),
  })
}

for (const [status, input] of [
  ['max_tokens', 'Run out of tokens.'],
  ['refusal', 'Refuse.'],
  ['stopped', 'Be stopped.'],
  ['empty', 'Say nothing.'],
]) {
  defineEnding('the loop', status, input, { tools })
  defineEnding('an own agent', status, input, { agent })
}

defineEnding('the loop', 'max_turns', 'Try three times.', { tools, maxTurns: 2 })
defineEnding('the loop', 'stalled', 'Try three times.', { tools, stallWindow: 1 })
defineEnding('half a call', 'max_tokens', 'Cut a call short.', { tools })
defineEnding('an own agent', 'max_turns', 'Try three times.', { agent, maxTurns: 2 })
defineEnding('an own agent', 'incomplete', 'Kettles?', {
  agent: async ({ input }) => void (await ask(APIS.anthropic, input)),
})

// A throw fails its trial whatever `allowStatus` says, so the other trial passes the task.
const statuses = []
defineEval('an own agent throws in one trial', {
  async agent({ input }) {
    if ((await ask(APIS.chat, input)).text === 'Tails.') throw new Error('A bug in the agent.')
  },
  onEvent: ({ name, data }) => name === 'trace.end' && statuses.push(data.status),
  allowStatus: ['threw'],
  trials: 2,
  passRate: 0.5,
  tasks: ['Toss again.'],
  assert: ({ trace }) => expect(trace.output).toBe('Heads.'),
})
afterAll(() => expect(statuses.sort()).toEqual(['completed', 'threw']))

// The release called this `completed` in the loop and `empty` in an own agent. Neither may become stale.
for (const [name, options] of Object.entries({ 'the loop': { tools }, 'an own agent': { agent } })) {
  defineEval(`${name} says nothing after a call`, {
    ...options,
    allowStatus: ['empty'],
    threshold: 0,
    tasks: ['Call, then say nothing.'],
    assert: ({ trace }) => expect(trace).toMatchObject({ output: '', toolCalls: [{ name: 'stock' }] }),
  })
}
