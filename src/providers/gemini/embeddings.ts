import { asObject, isObject } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { plainReply } from '../replies.ts'
import { withoutCallIds } from './contents.ts'
import { modelInPath } from './request.ts'

export const embedContent: Api = {
  name: 'gemini-embeddings',
  path: /:(?:embedContent|batchEmbedContents)$/,
  recognize: ({ url }) => modelInPath(url),
  readReply: ({ embedding, embeddings, usageMetadata }) =>
    isObject(embedding) || Array.isArray(embeddings)
      ? plainReply(asObject(usageMetadata).promptTokenCount)
      : undefined,
}

export const countTokens: Api = {
  name: 'gemini-count-tokens',
  path: /:(?:countTokens|computeTokens)$/,
  isFree: true,
  recognize: ({ url }) => modelInPath(url),
  normalize: (body) => (body.contents ? { ...body, contents: withoutCallIds(body.contents) } : body),
  // Google's JSON leaves out a count of zero, so an empty object is a reply too.
  readReply: () => plainReply(),
}
