// One run, told by a scripted server in each provider's shape: two calls at once, of which one fails, then another,
// then an answer with an invented tracking number.
import { LLMock } from '@copilotkit/aimock'
import { z } from 'zod'

export const PROMPT = 'You help the customers of a shop.'
export const TASK = 'Where are my orders A-1001 and A-1002?'

export const TOOLS = {
  get_order: {
    description: 'Looks an order up.',
    schema: z.object({ id: z.string() }),
    async run({ id }) {
      if (id === 'A-1002') throw new Error('Error: no such order')
      return { status: 'shipped', carrier: 'DHL' }
    },
  },
  get_carrier: {
    description: "Gives a carrier's delivery time.",
    schema: z.object({ name: z.string() }),
    run: async () => 'Two days',
  },
}

const call = (id, name, input) => ({ id, name, arguments: JSON.stringify(input) })
const REPLIES = [
  {
    reasoning: 'Look both orders up.',
    toolCalls: [call('call_1', 'get_order', { id: 'A-1001' }), call('call_2', 'get_order', { id: 'A-1002' })],
  },
  { content: 'I will ask the carrier.', toolCalls: [call('call_3', 'get_carrier', { name: 'DHL' })] },
  { content: 'A-1001 has shipped with DHL, and its tracking number is QK77120934. I could not find A-1002.' },
]

export async function listen() {
  const server = new LLMock({ port: 0, host: '127.0.0.1' })
  let next = 0
  server.addFixture({ match: { predicate: () => true }, response: () => REPLIES[next++ % REPLIES.length] })
  return { url: await server.start(), close: () => server.stop() }
}
