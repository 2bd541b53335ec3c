import type { EventBody, TokenUsage } from '../../trace/events.ts'
import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import { readAnthropicUsage } from '../anthropic/messages.ts'
import type { Api, ChatApi, ConversationFormat, Recognized } from '../api.ts'
import { contentText, parseArguments, textEvent } from '../content.ts'
import type { Speaker } from '../replies.ts'
import {
  callEvent,
  plainReply,
  readParts,
  readStop,
  resultEvent,
  serverCalls,
  thinkingEvent,
  toolDefinition,
  toolsEvent,
} from '../replies.ts'
import { assembleParts, partFrames } from './stream.ts'

const conversation: ConversationFormat = {
  messagesField: 'prompt',

  readHead: ({ tools }) =>
    toolsEvent(
      asObjects(tools).map(({ name, description, inputSchema }) =>
        toolDefinition(name, description, inputSchema),
      ),
    ),

  readMessage: readParts(readPart),
  isFromModel: ({ role }) => role === 'assistant',
  resultIdOf: ({ type, toolCallId }) => (type === 'tool-result' ? asString(toolCallId) : undefined),
  withResult: (part, { text, isError }) => ({
    ...part,
    output: { type: isError ? 'error-text' : 'text', value: text },
  }),
}

/** The AI SDK's own interface to a language model, as JSON. Versions 2 to 4 of it belong to AI SDK 5 to 7. */
export const languageModel: ChatApi = {
  name: 'ai-gateway',
  path: /\/language-model$/,
  conversation,
  stream: { assemble: assembleParts, framesOf: partFrames },
  normalize,

  recognize: ({ headers }) =>
    modelInHeader(headers.get('ai-language-model-id'), headers.get('ai-language-model-streaming') === 'true'),

  readReply({ content, finishReason, usage, response }) {
    if (!content || !finishReason) return undefined
    const blocks = conversation.readMessage({ role: 'assistant', content: [content].flat() })
    const { unified, raw } = isObject(finishReason) ? finishReason : { unified: finishReason, raw: undefined }
    const { stop, stopDetail } = readStop(asString(unified), blocks)
    return {
      model: asString(asObject(response).modelId) || undefined,
      blocks,
      stop,
      stopDetail: stopDetail && (asString(raw) || stopDetail),
      usage: isObject(usage) ? { ...readUsage(usage), ...serverCalls(blocks) } : undefined,
    }
  },
}

function readPart(part: JsonObject, speaker: Speaker): EventBody[] {
  const { type, text, toolCallId, toolName, input, providerExecuted } = part
  if (type === 'text') return textEvent(speaker, asString(text))
  if (type === 'reasoning') return [thinkingEvent(asString(text))]
  if (type === 'tool-call')
    return [
      callEvent(asString(toolCallId), asString(toolName), parseArguments(input), providerExecuted === true),
    ]
  if (type === 'tool-result') return part.preliminary ? [] : [readResult(part)]
  return type === 'file' ? textEvent(speaker, `[${asString(part.mediaType) || type}]`) : []
}

/** A request has `output`. A reply has `result`, for a call that the provider ran. */
function readResult({ toolCallId, output, result, isError }: JsonObject): EventBody {
  const id = asString(toolCallId)
  if (!isObject(output)) return resultEvent(id, result, isError === true)
  const { type, value, reason } = output
  if (type === 'execution-denied') return resultEvent(id, reason ?? type, true)
  return resultEvent(id, type === 'content' ? contentText(value) : value, asString(type).startsWith('error-'))
}

function readUsage(usage: JsonObject): TokenUsage {
  if (!isObject(usage.inputTokens)) return readFlatUsage(usage)
  // Only Anthropic's raw usage reports an advisor's tokens, or how long a cache write is kept.
  const raw = asObject(usage.raw)
  if (raw.cache_creation || raw.iterations) return readAnthropicUsage(raw)
  const [input, output] = [usage.inputTokens, asObject(usage.outputTokens)]
  return {
    inputTokens: asNumber(input.total),
    outputTokens: asNumber(output.total),
    cacheReadTokens: asNumber(input.cacheRead) || undefined,
    cacheWriteTokens: asNumber(input.cacheWrite) || undefined,
    thinkingTokens: asNumber(output.reasoning) || undefined,
  }
}

/** In version 2, the input may or may not include cached tokens, and the output may or may not include thinking. */
function readFlatUsage(usage: JsonObject): TokenUsage {
  const [input, output] = [asNumber(usage.inputTokens), asNumber(usage.outputTokens)]
  const [cached, thinking] = [asNumber(usage.cachedInputTokens), asNumber(usage.reasoningTokens)]
  return {
    inputTokens: cached > input ? input + cached : input,
    outputTokens: usage.totalTokens === input + output + thinking ? output + thinking : output,
    cacheReadTokens: cached || undefined,
    thinkingTokens: thinking || undefined,
  }
}

function modelInHeader(model: string | null, streams = false): Recognized | undefined {
  return model ? { model, streams, fields: { model } } : undefined
}

/** Drops call options that the SDK puts in the body, such as headers (with its version) and the user's keys. */
function normalize({ headers, includeRawChunks, ...body }: JsonObject): JsonObject {
  const options = body.providerOptions
  if (!isObject(options) || !isObject(options.gateway)) return body
  const { byok, ...gateway } = options.gateway
  return { ...body, providerOptions: { ...options, gateway } }
}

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
