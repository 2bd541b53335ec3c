import { asObject, type JsonObject } from '../../util/json.ts'
import type { Api, Provider, Reply } from '../api.ts'
import { placeholderKeys } from '../placeholders.ts'
import { modelInBody, plainReply } from '../replies.ts'
import { chat } from './chat.ts'

// The AI SDK reads the first, and Cohere's own SDK the second.
const KEYS = ['COHERE_API_KEY', 'CO_API_KEY']
// These vendors' reranking APIs have the same format as Cohere's.
const JINA_KEYS = ['JINA_API_KEY']
const VOYAGE_KEYS = ['VOYAGE_API_KEY', 'VOYAGEAI_API_KEY']

const embed: Api = {
  name: 'cohere-embeddings',
  path: /\/embed$/,
  recognize: ({ body }) =>
    Array.isArray(body.texts ?? body.inputs ?? body.images) ? modelInBody(body) : undefined,
  readReply: (body) => (body.embeddings ? withUsage(body) : undefined),
}

/** Jina, Voyage, vLLM and llama.cpp take the same request. Voyage answers with `data`. */
const rerank: Api = {
  name: 'rerank',
  path: /\/rerank(?:ing)?$/,
  recognize: ({ body }) => ('query' in body && Array.isArray(body.documents) ? modelInBody(body) : undefined),
  readReply: (body) => (Array.isArray(body.results ?? body.data) ? withUsage(body) : undefined),
}

function withUsage({ meta, usage }: JsonObject): Reply {
  return plainReply(asObject(asObject(meta).billed_units).input_tokens ?? asObject(usage).total_tokens)
}

export const cohere: Provider = {
  apis: [chat, embed, rerank],
  keyVariables: [...KEYS, ...JINA_KEYS, ...VOYAGE_KEYS],
  placeholders: (env) => ({
    ...placeholderKeys(env, KEYS),
    ...placeholderKeys(env, JINA_KEYS),
    ...placeholderKeys(env, VOYAGE_KEYS),
  }),
}
