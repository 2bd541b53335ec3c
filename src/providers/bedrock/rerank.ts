import { asObject, asString, isObject, mapStrings } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { plainReply } from '../replies.ts'
import { withoutArn } from './model-id.ts'

/** Reranking, which belongs to Bedrock's agent runtime. */
export const rerank: Api = {
  name: 'bedrock-rerank',
  path: /\/rerank$/,

  recognize({ body: { rerankingConfiguration } }) {
    if (!isObject(rerankingConfiguration)) return undefined
    const { modelConfiguration } = asObject(rerankingConfiguration.bedrockRerankingConfiguration)
    return { model: withoutArn(asString(asObject(modelConfiguration).modelArn)), streams: false }
  },

  normalize: (body) => ({
    ...body,
    rerankingConfiguration: mapStrings(body.rerankingConfiguration, withoutArn),
  }),
  readReply: ({ results }) => (Array.isArray(results) ? plainReply() : undefined),
}
