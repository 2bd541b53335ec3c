import { readFileSync } from 'node:fs'
import { LLMock } from '@copilotkit/aimock'

export const HANDOFF_EVAL = readFileSync(new URL('handoff-eval.js', import.meta.url), 'utf8')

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
