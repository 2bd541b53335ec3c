import { LLMock } from '@copilotkit/aimock'

/** Triage behind a guardrail hands off to a refunds agent, which has a third agent for a tool. */
export const HANDOFF_EVAL = `
import { Agent, run, tool } from '@openai/agents'
import { defineEval } from 'tracegate'
import { z } from 'zod'

const screening = new Agent({ name: 'Screening', instructions: 'You are a safety screen. Reply with JSON only.' })
const policy = new Agent({
  name: 'Policy',
  instructions: 'You know the refund <b>policy</b>.',
  tools: [tool({ name: 'read_policy', description: 'Reads it', parameters: z.object({}), execute: () => ({ days: 30 }) })],
})
const refunds = new Agent({
  name: 'Refunds',
  instructions: 'You handle refunds. Never use emojis.',
  tools: [policy.asTool({ toolName: 'ask_policy', toolDescription: 'Asks about the policy' })],
})
const triage = new Agent({
  name: 'Triage',
  instructions: 'You are the triage agent. Look the order up, then hand off.',
  tools: [
    tool({
      name: 'get_order',
      description: 'Looks an order up',
      parameters: z.object({ id: z.string() }),
      execute: ({ id }) => ({ id, status: 'delivered', receipt: 'RC55120388' }),
    }),
  ],
  handoffs: [refunds],
  inputGuardrails: [
    {
      name: 'screening',
      async execute({ input }) {
        const { finalOutput } = await run(screening, input)
        return { tripwireTriggered: !JSON.parse(finalOutput).safe, outputInfo: finalOutput }
      },
    },
  ],
})

defineEval('handoffs', {
  tasks: ['Can I return order A-1001?'],
  threshold: 80,
  agent: async ({ input }) => (await run(triage, input)).finalOutput,
})`

export const HANDOFF_ANSWER = 'You can return order A-1001 within 30 days, with receipt RC55120388.'

/** Serves those agents through OpenAI Responses. `policyAnswer` is what the innermost one says. */
export async function handoffModel(policyAnswer = 'Returns are accepted for 30 days.') {
  const mock = new LLMock({ host: '127.0.0.1', port: 0 })
  const calls = (name, input = {}) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] })
  const script = [
    ['safety screen', 0, { content: '{"safe":true}' }],
    ['triage agent', 0, calls('get_order', { id: 'A-1001' })],
    ['triage agent', 1, calls('transfer_to_Refunds')],
    ['handle refunds', 2, calls('ask_policy', { input: 'How long are returns accepted?' })],
    ['know the refund', 0, calls('read_policy')],
    ['know the refund', 1, { content: policyAnswer }],
    ['handle refunds', 3, { content: HANDOFF_ANSWER }],
  ]
  for (const [prompt, results, reply] of script) {
    const predicate = ({ messages }) =>
      messages[0].content.includes(prompt) &&
      messages.filter(({ role }) => role === 'tool').length === results
    mock.on({ predicate }, reply)
  }
  const env = { OPENAI_BASE_URL: `${await mock.start()}/v1`, OPENAI_AGENTS_DISABLE_TRACING: '1' }
  return { mock, env, key: { OPENAI_API_KEY: 'sk-test-openai-0123456789' } }
}
