import { asString } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { plainReply } from '../replies.ts'
import { isForOllama, withoutKeepAlive } from './request.ts'

/** /api/embed takes `input`. The older /api/embeddings takes `prompt`, and counts no tokens. */
export const embed: Api = {
  name: 'ollama-embeddings',
  path: /\/api\/embed(?:dings)?$/,
  normalize: withoutKeepAlive,

  recognize(request) {
    const hasText = (request.url.pathname.includes('/api/embeddings') ? 'prompt' : 'input') in request.body
    return hasText && isForOllama(request)
      ? { model: asString(request.body.model), streams: false }
      : undefined
  },

  readReply: ({ embedding, embeddings, prompt_eval_count }) =>
    Array.isArray(embeddings ?? embedding) ? plainReply(prompt_eval_count) : undefined,
}
