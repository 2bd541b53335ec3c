import { asObject, asString, type JsonObject } from '../../util/json.ts'
import type { Api, Reply } from '../api.ts'
import { plainReply } from '../replies.ts'

export const embed: Api = {
  name: 'cohere-embeddings',
  path: /\/embed$/,
  recognize: ({ body: { model, texts, inputs, images } }) =>
    model && Array.isArray(texts ?? inputs ?? images)
      ? { model: asString(model), streams: false }
      : undefined,
  readReply: (body) => (body.embeddings ? withUsage(body) : undefined),
}

/** Jina, Voyage, vLLM and llama.cpp take the same request. Voyage answers with `data`. */
export const rerank: Api = {
  name: 'rerank',
  path: /\/rerank(?:ing)?$/,
  recognize: ({ body: { model, query, documents } }) =>
    model && query !== undefined && Array.isArray(documents)
      ? { model: asString(model), streams: false }
      : undefined,
  readReply: (body) => (Array.isArray(body.results ?? body.data) ? withUsage(body) : undefined),
}

function withUsage({ meta, usage }: JsonObject): Reply {
  return plainReply(asObject(asObject(meta).billed_units).input_tokens ?? asObject(usage).total_tokens)
}
