import { asString, type JsonObject } from '../../util/json.ts'
import { anthropicMessages } from '../anthropic/messages.ts'
import type { Api, ChatApi } from '../api.ts'
import { modelInPath } from '../gemini/request.ts'
import { plainReply } from '../replies.ts'

const normalize = ({ anthropic_version, ...body }: JsonObject): JsonObject =>
  anthropicMessages.normalize?.(body) ?? body

/** Anthropic Messages, with the model in the path and the API's version in the body. */
export const anthropicOnVertex: ChatApi = {
  ...anthropicMessages,
  name: 'vertex-anthropic',
  path: /:(?:rawPredict|streamRawPredict)$/,
  normalize,
  recognize: ({ url, body }) =>
    'anthropic_version' in body || url.pathname.includes('/publishers/anthropic/')
      ? modelInPath(url, body.stream === true)
      : undefined,
}

export const anthropicTokensOnVertex: Api = {
  name: 'vertex-anthropic-count-tokens',
  path: /\/models\/count-tokens:rawPredict$/,
  isFree: true,
  normalize,
  recognize: ({ body }) => ({ model: asString(body.model), streams: false }),
  readReply: ({ input_tokens }) => (typeof input_tokens === 'number' ? plainReply() : undefined),
}
