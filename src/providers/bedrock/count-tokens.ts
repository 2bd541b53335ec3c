import { asObject, asString, tryParseJson } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { plainReply } from '../replies.ts'
import { modelInPath } from './model-id.ts'

export const countTokens: Api = {
  name: 'bedrock-count-tokens',
  path: /\/model\/.+\/count-tokens$/,
  isFree: true,
  recognize: ({ url }) => modelInPath(url),
  readReply: ({ inputTokens }) => (typeof inputTokens === 'number' ? plainReply() : undefined),

  // In base64, the request to count could be neither read nor redacted.
  normalize(body) {
    const encoded = asString(asObject(asObject(body.input).invokeModel).body)
    const { anthropic_version, ...request } = asObject(
      tryParseJson(Buffer.from(encoded, 'base64').toString()),
    )
    return Object.keys(request).length ? { ...body, input: { invokeModel: { body: request } } } : body
  },
}
