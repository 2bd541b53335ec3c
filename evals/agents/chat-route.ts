// A chat app's route handler, as in Next.js. It knows nothing of tracegate.
import { createAnthropic } from '@ai-sdk/anthropic'
import {
  convertToModelMessages,
  createUIMessageStream,
  createUIMessageStreamResponse,
  generateText,
  stepCountIs,
  streamText,
  tool,
  type UIMessage,
} from 'ai'
import { z } from 'zod'

const anthropic = createAnthropic({ baseURL: process.env.CHAT_APP_URL ?? 'http://127.0.0.1:8089/v1' })
const settings = { model: anthropic('smollm3-3b-q4'), maxOutputTokens: 2000 }

const cancelBooking = tool({
  description: 'Cancel a table booking',
  inputSchema: z.object({ booking: z.string() }),
  needsApproval: true,
  execute: ({ booking }) => ({ booking, status: 'cancelled' }),
})

export async function POST(request: Request): Promise<Response> {
  const { messages } = (await request.json()) as { messages: UIMessage[] }
  const conversation = await convertToModelMessages(messages)
  const stream = createUIMessageStream({
    originalMessages: messages,
    async execute({ writer }) {
      const reply = streamText({
        ...settings,
        system: "You manage a restaurant's bookings. Use your tools, then say in one sentence what happened.",
        messages: conversation,
        tools: { cancel_booking: cancelBooking },
        stopWhen: stepCountIs(5),
      })
      writer.merge(reply.toUIMessageStream())
      if (messages.length > 1) return
      const system = 'Write a title of at most five words for this chat. Reply with the title alone.'
      const title = await generateText({ ...settings, system, messages: conversation })
      writer.write({ type: 'data-title', data: title.text, transient: true })
    },
  })
  return createUIMessageStreamResponse({ stream })
}
