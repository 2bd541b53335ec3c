import type { Provider } from '../api.ts'
import { PLACEHOLDER_KEY } from '../env.ts'
import { hasAny } from '../stand-ins.ts'
import { anthropicCountTokens } from './count-tokens.ts'
import { anthropicMessages } from './messages.ts'

const KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN']

export const anthropic: Provider = {
  apis: [anthropicMessages, anthropicCountTokens],
  keyVariables: KEYS,
  signIn: /^https:\/\/api\.anthropic\.com\/v1\/oauth\/token/,
  // A key outranks a login, so a run that only replays never signs in.
  standIns: (env, onlyReplays) =>
    onlyReplays && !hasAny(env, KEYS) ? { ANTHROPIC_API_KEY: PLACEHOLDER_KEY } : {},
}
