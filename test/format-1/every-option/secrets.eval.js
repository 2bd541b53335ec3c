import { defineEval, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'
import { APIS, runAgent } from './own-agent.js'

const token = process.env.CRM_TOKEN ?? 'stand-in-token-0000'

defineEval('secrets in the loop', {
  prompt: 'The password is open sesame/42 today.',
  tools: [
    tool({
      name: 'find',
      input: z.object({ email: z.email() }),
      run: ({ email }) => ({ email, boss: 'bo@example.com', card: 411100001111 }),
    }),
    tool({ name: 'login', run: () => ({ 'cy@example.com': 'open sesame/42' }) }),
    tool({ name: 'link', run: () => `/login?password=${encodeURIComponent('open sesame/42')}` }),
  ],
  guard: ({ input }) => input.email !== 'eve@example.com',
  tasks: [{ input: 'Find ada@example.com, not eve@example.com.', expected: 'bo@example.com' }],
  assert({ trace }) {
    expect(JSON.stringify(trace.events)).not.toMatch(/@example|open sesame|41110000/)
    expect(trace.toolCalls.map(({ failure }) => failure)).toEqual([
      undefined,
      'refused',
      undefined,
      undefined,
    ])
    expect(trace.output).toMatch(/^The boss is \[REDACTED/)
  },
})

defineEval('secrets in an own agent', {
  setup: () => ({ calls: [] }),
  agent: (context) => runAgent(APIS.chat, context),
  tasks: ['Stock for ada@example.com?'],
  assert({ trace, state }) {
    expect(state.calls).toEqual([{ item: 'ada@example.com' }])
    expect(JSON.stringify(trace.events)).not.toMatch(/@example/)
  },
})

const tools = [tool({ name: 'stock', run: () => ({ kettles: 4, token }) })]
const agent = (context) => runAgent(APIS.anthropic, context)

for (const [name, options] of Object.entries({ 'the loop': { tools }, 'an own agent': { agent } })) {
  defineEval(`a variable that is unset in CI, in ${name}`, {
    ...options,
    prompt: `The token is ${token} today.`,
    tasks: ['Kettles?'],
    assert: ({ trace }) => expect(trace.prompt).toMatch(/^The token is \[REDACTED(?::\d)?\] today/),
  })
}
