import { asString } from '../../util/json.ts'
import type { Api } from '../api.ts'

export const anthropicCountTokens: Api = {
  name: 'anthropic-count-tokens',
  path: /\/messages\/count_tokens$/,
  isFree: true,
  recognize: ({ body }) =>
    'messages' in body && body.model ? { model: asString(body.model), streams: false } : undefined,
  readReply: ({ input_tokens }) =>
    typeof input_tokens === 'number' ? { blocks: [], stop: 'end' } : undefined,
}
