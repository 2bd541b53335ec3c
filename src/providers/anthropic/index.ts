import type { Provider } from '../api.ts'
import { anthropicCountTokens } from './count-tokens.ts'
import { anthropicMessages } from './messages.ts'

export const anthropic: Provider = {
  apis: [anthropicMessages, anthropicCountTokens],
  keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
}
