import type { Provider } from '../api.ts'
import { openaiChat } from './chat.ts'
import { openaiResponses } from './responses.ts'

export const openai: Provider = {
  apis: [openaiChat, openaiResponses],
  keyVariables: ['OPENAI_API_KEY'],
}
