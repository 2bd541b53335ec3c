import { Agent, run, tool } from '@openai/agents'
import { defineEval } from 'tracegate'
import { z } from 'zod'

// Triage behind a guardrail hands off to a refunds agent, which has a third agent for a tool.

const screening = new Agent({
  name: 'Screening',
  instructions: 'You are a safety screen. Reply with JSON only.',
})
const policy = new Agent({
  name: 'Policy',
  instructions: 'You know the refund <b>policy</b>.',
  tools: [
    tool({
      name: 'read_policy',
      description: 'Reads it',
      parameters: z.object({}),
      execute: () => ({ days: 30 }),
    }),
  ],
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
})
