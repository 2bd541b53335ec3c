import { anthropic } from './anthropic.ts'
import type { Api, WireFormat } from './format.ts'
import { openaiChat } from './openai-chat.ts'
import { openaiResponses } from './openai-responses.ts'

export const FORMATS: Record<Api, WireFormat> = {
  anthropic,
  openai: openaiChat,
  'openai-responses': openaiResponses,
}
