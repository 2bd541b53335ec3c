import type { TokenUsage } from '../../trace/events.ts'
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type JsonObject,
  mapStrings,
  tryParseJson,
} from '../../util/json.ts'
import { anthropicMessages } from '../anthropic/messages.ts'
import { anthropicFrames, anthropicStream } from '../anthropic/stream.ts'
import type { Api, ChatApi } from '../api.ts'
import { latest } from '../content.ts'
import { readOpenAIUsage } from '../openai/usage.ts'
import { plainReply } from '../replies.ts'
import { readConverseUsage } from './converse.ts'
import { eventStream } from './event-stream.ts'
import { modelInPath, withoutArn } from './model-id.ts'

const PATH = /\/model\/.+\/invoke(?:-with-response-stream)?$/
/** Bedrock adds these to the last chunk of every model's stream. */
const METRICS = 'amazon-bedrock-invocationMetrics'

/** Anthropic Messages, with the model in the path and each event in a chunk of AWS's stream. */
export const invokeAnthropic: ChatApi = {
  ...anthropicMessages,
  name: 'bedrock-anthropic',
  path: PATH,
  stream: {
    ...anthropicStream,
    framing: eventStream,
    framesOf: (body) => anthropicFrames(body).map(({ data }) => ({ event: 'chunk', data })),
  },
  recognize: ({ url, body }) =>
    'anthropic_version' in body && 'messages' in body ? modelInPath(url) : undefined,
  normalize: ({ anthropic_version, ...body }) => body,
}

/** Any model other than Claude. Each has its own body format, so only the token counts are read. */
export const invokeOther: Api = {
  name: 'bedrock-invoke',
  path: PATH,
  stream: { framing: eventStream, assemble: (chunks) => (chunks.length ? latest(chunks) : undefined) },
  readReply: (body) => ({ ...plainReply(), usage: readUsage(body) }),

  recognize({ url }) {
    const call = modelInPath(url)
    // A stream of an unknown shape cannot be turned into a whole reply, or back.
    return call && { ...call, fields: { ...call.fields, ...(call.streams && { chunked: true }) } }
  },
}

function readUsage(body: JsonObject): TokenUsage | undefined {
  const { [METRICS]: metrics, usage } = body
  if (isObject(metrics)) {
    const { inputTokenCount, outputTokenCount } = metrics
    return readConverseUsage({ ...metrics, inputTokens: inputTokenCount, outputTokens: outputTokenCount })
  }
  if ('inputTokens' in asObject(usage)) return readConverseUsage(asObject(usage))
  if ('prompt_tokens' in asObject(usage)) return readOpenAIUsage(asObject(usage))
  // Llama's names, then Titan's.
  const titanOutput = asObjects(body.results).reduce((sum, { tokenCount }) => sum + asNumber(tokenCount), 0)
  return plainReply(
    body.prompt_token_count ?? body.inputTextTokenCount,
    body.generation_token_count ?? titanOutput,
  ).usage
}

export const countTokens: Api = {
  name: 'bedrock-count-tokens',
  path: /\/model\/.+\/count-tokens$/,
  isFree: true,
  recognize: ({ url }) => modelInPath(url),
  readReply: ({ inputTokens }) => (typeof inputTokens === 'number' ? plainReply() : undefined),

  // Decodes the request to count, which could not be read or redacted in base64.
  normalize(body) {
    const encoded = asString(asObject(asObject(body.input).invokeModel).body)
    const { anthropic_version, ...request } = asObject(
      tryParseJson(Buffer.from(encoded, 'base64').toString()),
    )
    return Object.keys(request).length ? { ...body, input: { invokeModel: { body: request } } } : body
  },
}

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
