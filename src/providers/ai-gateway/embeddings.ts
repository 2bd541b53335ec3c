import { asObject } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { plainReply } from '../replies.ts'
import { modelInHeader, normalize } from './request.ts'

export const embeddingModel: Api = {
  name: 'ai-gateway-embeddings',
  path: /\/embedding-model$/,
  normalize,
  recognize: ({ headers }) => modelInHeader(headers.get('ai-model-id')),
  readReply: ({ embeddings, usage }) =>
    Array.isArray(embeddings) ? plainReply(asObject(usage).tokens) : undefined,
}

export const rerankingModel: Api = {
  ...embeddingModel,
  name: 'ai-gateway-rerank',
  path: /\/reranking-model$/,
  readReply: ({ ranking }) => (Array.isArray(ranking) ? plainReply() : undefined),
}
