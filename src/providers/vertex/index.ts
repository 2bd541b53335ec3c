import { asNumber, asObject, asObjects, asString, type JsonObject } from '../../util/json.ts'
import { anthropicCountTokens } from '../anthropic/index.ts'
import { anthropicMessages } from '../anthropic/messages.ts'
import type { Api, ChatApi, Provider } from '../api.ts'
import { gemini } from '../gemini/index.ts'
import { modelInPath } from '../gemini/request.ts'
import { plainReply } from '../replies.ts'
import { placeholders, TOKEN_URL } from './credentials.ts'

const VERTEX_PATH = /\/projects\/[^/]+\/locations\/|\/publishers\/google\//

/** A Gemini API on Vertex. It has a separate name, so that a replay knows to set Vertex's placeholders. */
const onVertex = (api: Api): Api => ({
  ...api,
  name: `vertex-${api.name}`,
  recognize: (request) => (VERTEX_PATH.test(request.url.pathname) ? api.recognize(request) : undefined),
})

const normalize = ({ anthropic_version, ...body }: JsonObject): JsonObject => body

/** Anthropic Messages, with the model in the path and the API's version in the body. */
const anthropicOnVertex: ChatApi = {
  ...anthropicMessages,
  name: 'vertex-anthropic',
  path: /:(?:rawPredict|streamRawPredict)$/,
  normalize,
  recognize: ({ url, body }) =>
    'anthropic_version' in body || url.pathname.includes('/publishers/anthropic/')
      ? modelInPath(url, body.stream === true)
      : undefined,
}

const anthropicTokensOnVertex: Api = {
  ...anthropicCountTokens,
  name: 'vertex-anthropic-count-tokens',
  path: /\/models\/count-tokens:rawPredict$/,
  normalize,
  recognize: ({ body }) => ({ model: asString(body.model), streams: false }),
}

/** Embeddings, and any other model that takes `instances`. */
const predict: Api = {
  name: 'vertex-predict',
  path: /:predict$/,
  recognize: ({ url, body }) => ('instances' in body ? modelInPath(url) : undefined),

  readReply({ predictions }) {
    // A model whose every prediction was filtered out answers with no list.
    const tokens = asObjects(predictions)
      .map(({ embeddings }) => asNumber(asObject(asObject(embeddings).statistics).token_count))
      .reduce((sum, count) => sum + count, 0)
    return plainReply(tokens || undefined)
  },
}

export const vertex: Provider = {
  apis: [...gemini.apis.map(onVertex), predict, anthropicTokensOnVertex, anthropicOnVertex],
  keyVariables: ['GOOGLE_VERTEX_API_KEY'],
  cloudVariables: ['GOOGLE_PRIVATE_KEY'],
  credentialsHint: 'Run "gcloud auth application-default login", or set GOOGLE_APPLICATION_CREDENTIALS.',
  signIn: /^https:\/\/(?:(?:oauth2|sts|iamcredentials)\.googleapis\.com|www\.googleapis\.com\/oauth2)\//,
  placeholders,
  tokenURL: TOKEN_URL,
}
