import type { Api, Provider } from '../api.ts'
import { PLACEHOLDER_KEY } from '../env.ts'
import { hasAny } from '../placeholders.ts'
import { modelInBody, plainReply } from '../replies.ts'
import { anthropicMessages } from './messages.ts'

const KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN']

export const anthropicCountTokens: Api = {
  name: 'anthropic-count-tokens',
  path: /\/messages\/count_tokens$/,
  isFree: true,
  recognize: ({ body }) => ('messages' in body ? modelInBody(body) : undefined),
  readReply: ({ input_tokens }) => (typeof input_tokens === 'number' ? plainReply() : undefined),
}

export const anthropic: Provider = {
  apis: [anthropicMessages, anthropicCountTokens],
  keyVariables: KEYS,
  signIn: /^https:\/\/api\.anthropic\.com\/v1\/oauth\/token/,
  // A key overrides a login, so with this placeholder a replay never signs in.
  placeholders: (env, onlyReplays) =>
    onlyReplays && !hasAny(env, KEYS) ? { ANTHROPIC_API_KEY: PLACEHOLDER_KEY } : {},
}
