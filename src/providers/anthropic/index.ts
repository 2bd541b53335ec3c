import type { Provider } from '../api.ts'
import { anthropicMessages } from './messages.ts'

export const anthropic: Provider = {
  apis: [anthropicMessages],
  keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
}
