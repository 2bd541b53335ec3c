import { asObject, isObject } from '../../util/json.ts'
import type { Api, Provider } from '../api.ts'
import { GEMINI_KEYS } from '../env.ts'
import { placeholderKeys } from '../placeholders.ts'
import { plainReply } from '../replies.ts'
import { withoutCallIds } from './contents.ts'
import { generateContent, generateContentAsArray } from './generate.ts'
import { interactions } from './interactions.ts'
import { modelInPath } from './request.ts'

const embedContent: Api = {
  name: 'gemini-embeddings',
  path: /:(?:embedContent|batchEmbedContents)$/,
  recognize: ({ url }) => modelInPath(url),
  readReply: ({ embedding, embeddings, usageMetadata }) =>
    isObject(embedding) || Array.isArray(embeddings)
      ? plainReply(asObject(usageMetadata).promptTokenCount)
      : undefined,
}

const countTokens: Api = {
  name: 'gemini-count-tokens',
  path: /:(?:countTokens|computeTokens)$/,
  isFree: true,
  recognize: ({ url }) => modelInPath(url),
  normalize: (body) => (body.contents ? { ...body, contents: withoutCallIds(body.contents) } : body),
  // Google's JSON leaves out a count of zero, so an empty object is a reply too.
  readReply: () => plainReply(),
}

export const gemini: Provider = {
  apis: [generateContent, generateContentAsArray, interactions, embedContent, countTokens],
  keyVariables: GEMINI_KEYS,
  credentialsHint:
    'Set GEMINI_API_KEY, or GOOGLE_GENERATIVE_AI_API_KEY for the AI SDK, in the environment or in .env.',
  placeholders: (env) => placeholderKeys(env, GEMINI_KEYS),
}
