import type { Provider } from '../api.ts'
import { openaiChat } from './chat.ts'
import { openaiCompletions } from './completions.ts'
import {
  compatibleModerations,
  openaiCompaction,
  openaiEmbeddings,
  openaiImages,
  openaiInputTokens,
  openaiModerations,
} from './endpoints.ts'
import { openaiResponses } from './responses.ts'

export const openai: Provider = {
  apis: [
    openaiChat,
    openaiResponses,
    openaiCompletions,
    openaiEmbeddings,
    openaiInputTokens,
    openaiCompaction,
    openaiModerations,
    compatibleModerations,
    openaiImages,
  ],
  keyVariables: ['OPENAI_API_KEY'],
}
