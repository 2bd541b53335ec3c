import type { Provider } from '../api.ts'
import { openaiChat } from './chat.ts'
import { openaiCompletions } from './completions.ts'
import { endpoints } from './endpoints.ts'
import { openaiResponses } from './responses.ts'

export const openai: Provider = {
  apis: [openaiChat, openaiResponses, openaiCompletions, ...endpoints],
  keyVariables: ['OPENAI_API_KEY'],
}
