import type { EventBody, TokenUsage } from '../../trace/events.ts'
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
  textOf,
} from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { textEvent } from '../content.ts'
import type { Speaker } from '../replies.ts'
import {
  callEvent,
  readParts,
  readStop,
  resultEvent,
  serverCalls,
  thinkingEvent,
  toolDefinition,
  toolsEvent,
} from '../replies.ts'
import { assembleConverse, converseFrames } from './converse-stream.ts'
import { eventStream } from './event-stream.ts'
import { modelInPath } from './model-id.ts'

const MEDIA = ['image', 'document', 'audio', 'video']

const conversation: ConversationFormat = {
  messagesField: 'messages',

  readHead({ system, toolConfig }) {
    const tools = asObjects(asObject(toolConfig).tools).flatMap(({ toolSpec, systemTool }) => {
      const { name, description, inputSchema } = asObject(toolSpec ?? systemTool)
      return name ? toolDefinition(name, description, asObject(inputSchema).json) : []
    })
    return [...textEvent('prompt', textOfBlocks(system)), ...toolsEvent(tools)]
  },

  readMessage: readParts(readBlock),
  isFromModel: ({ role }) => role === 'assistant',
  resultIdOf: ({ toolResult }) => asString(asObject(toolResult).toolUseId) || undefined,

  withResult(part, { text, isError }) {
    const { status, ...result } = asObject(part.toolResult)
    return { toolResult: { ...result, content: [{ text }], ...(isError && { status: 'error' }) } }
  },
}

/** Bedrock's Converse and ConverseStream. */
export const converse: ChatApi = {
  name: 'bedrock-converse',
  path: /\/model\/.+\/converse(?:-stream)?$/,
  conversation,
  stream: { framing: eventStream, assemble: assembleConverse, framesOf: converseFrames },
  recognize: ({ url }) => modelInPath(url),

  // Cache points and `requestMetadata` never affect the reply.
  normalize: ({ requestMetadata, ...body }) =>
    JSON.parse(
      JSON.stringify(body, (_, value) =>
        Array.isArray(value) ? value.filter((item) => !asObject(item).cachePoint) : value,
      ),
    ),

  readReply({ output, stopReason, usage }) {
    const { message } = asObject(output)
    if (!isObject(message) || typeof stopReason !== 'string') return undefined
    const blocks = conversation.readMessage({ ...message, role: 'assistant' })
    return {
      ...readStop(stopReason, blocks),
      usage: isObject(usage) ? { ...readConverseUsage(usage), ...serverCalls(blocks) } : undefined,
    }
  },
}

function readBlock(block: JsonObject, speaker: Speaker): EventBody[] {
  const { reasoningContent, toolUse, toolResult } = block
  if (isObject(reasoningContent)) {
    const text = asString(asObject(reasoningContent.reasoningText).text)
    return [thinkingEvent(text, Boolean(reasoningContent.redactedContent))]
  }
  if (isObject(toolUse)) {
    const { toolUseId, name, input, type } = toolUse
    return [callEvent(asString(toolUseId), asString(name), input, type === 'server_tool_use')]
  }
  if (isObject(toolResult)) {
    const [first, ...more] = asObjects(toolResult.content)
    const output = first?.json !== undefined && !more.length ? first.json : textOfBlocks(toolResult.content)
    return [resultEvent(asString(toolResult.toolUseId), output, toolResult.status === 'error')]
  }
  return textEvent(speaker, textOfBlock(block))
}

const textOfBlocks = (blocks: Json | undefined): string =>
  asObjects(blocks).map(textOfBlock).filter(Boolean).join('\n')

function textOfBlock(block: JsonObject): string {
  const { text, json, searchResult, citationsContent, guardContent } = block
  if (citationsContent) return textOfBlocks(asObject(citationsContent).content)
  if (guardContent) return asString(asObject(asObject(guardContent).text).text)
  const medium = MEDIA.find((name) => name in block)
  return medium ? `[${medium}]` : textOf(text ?? json ?? searchResult)
}

/** Also reads the usage of Nova's own API, whose cache fields end in "TokenCount". */
export function readConverseUsage(usage: JsonObject): TokenUsage {
  const cacheReadTokens = asNumber(usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount)
  const cacheWriteTokens = asNumber(usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount)
  const forAnHour = asObjects(usage.cacheDetails).find(({ ttl }) => ttl === '1h')
  return {
    inputTokens: asNumber(usage.inputTokens) + cacheReadTokens + cacheWriteTokens,
    outputTokens: asNumber(usage.outputTokens),
    cacheReadTokens: cacheReadTokens || undefined,
    cacheWriteTokens: cacheWriteTokens || undefined,
    longCacheWriteTokens: asNumber(forAnHour?.inputTokens) || undefined,
  }
}
