// An agent as a team would ship it. It knows nothing of tracegate.
import { createAnthropic } from '@ai-sdk/anthropic'
import { generateText, stepCountIs, tool } from 'ai'
import { z } from 'zod'

const anthropic = createAnthropic({ baseURL: process.env.STOCK_AGENT_URL ?? 'http://127.0.0.1:8089/v1' })
const STOCK: Record<string, number> = { kettle: 42, toaster: 17 }

export async function answerStockQuestion(system: string, question: string): Promise<string> {
  const { text } = await generateText({
    model: anthropic('smollm3-3b-q4'),
    system,
    prompt: question,
    maxOutputTokens: 2000,
    stopWhen: stepCountIs(5),
    tools: {
      check_stock: tool({
        description: 'Count the units of a product in the warehouse',
        inputSchema: z.object({ product: z.string() }),
        execute: ({ product }) => ({ product, units: STOCK[product.toLowerCase()] ?? 0 }),
      }),
    },
  })
  return text
}
