import type { EventBody, TokenUsage } from '../../trace/events.ts'
import { declaredEffect } from '../../trace/tool-effect.ts'
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { contentText, textEvent } from '../content.ts'
import type { Speaker } from '../replies.ts'
import {
  callEvent,
  modelInBody,
  readParts,
  resultEvent,
  stopOf,
  thinkingEvent,
  toolDefinition,
  toolsEvent,
} from '../replies.ts'
import { anthropicStream } from './stream.ts'

const conversation: ConversationFormat = {
  messagesField: 'messages',

  readHead(request) {
    const tools = asObjects(request.tools).map(({ name, type, description, input_schema, annotations }) => ({
      ...toolDefinition(name ?? type, description, input_schema),
      effect: declaredEffect({ annotations }),
    }))
    return [...textEvent('prompt', contentText(request.system)), ...toolsEvent(tools)]
  },

  readMessage: readParts(readBlock),
  isFromModel: ({ role }) => role === 'assistant',
  resultIdOf: ({ type, tool_use_id }) => (type === 'tool_result' ? asString(tool_use_id) : undefined),
  withResult: (part, { text, isError }) => ({ ...part, content: text, is_error: isError }),
}

/** Anthropic Messages. */
export const anthropicMessages: ChatApi = {
  name: 'anthropic',
  path: /\/messages$/,
  conversation,
  stream: anthropicStream,

  recognize: ({ body }) => ('messages' in body ? modelInBody(body, body.stream === true) : undefined),

  readReply({ content, model, stop_reason, stop_details, usage }) {
    if (!Array.isArray(content) || typeof stop_reason !== 'string') return undefined
    const stop = stopOf(stop_reason)
    return {
      model: asString(model) || undefined,
      blocks: conversation.readMessage({ role: 'assistant', content }),
      stop,
      stopDetail: stop === 'other' ? stop_reason : reasonOf(asObject(stop_details)),
      usage: isObject(usage)
        ? { ...readAnthropicUsage(usage), hostedToolCalls: paidCodeRuns(content) }
        : undefined,
    }
  },
}

/** A refusal's category, then its explanation. Either may be null. */
function reasonOf({ category, explanation }: JsonObject): string | undefined {
  return [category, explanation].map(asString).filter(Boolean).join(': ') || undefined
}

function readBlock(block: JsonObject, speaker: Speaker): EventBody[] {
  const type = asString(block.type)
  if (type === 'thinking') return [{ name: 'thinking', data: { text: asString(block.thinking) } }]
  if (type === 'redacted_thinking') return [thinkingEvent('')]
  if (type.endsWith('tool_use'))
    return [callEvent(asString(block.id), asString(block.name), block.input, type !== 'tool_use')]
  if (type.endsWith('tool_result')) {
    const failed =
      block.is_error === true ||
      block.status === 'failed' ||
      asString(asObject(block.content).type).endsWith('_error')
    const output = contentText(
      Array.isArray(block.content) ? block.content.map(withoutCiphertext) : block.content,
    )
    return [resultEvent(asString(block.tool_use_id), output, failed)]
  }
  return type === 'text' || speaker === 'user' ? textEvent(speaker, contentText([block])) : []
}

function withoutCiphertext<Part>(part: Part): Part {
  return isObject(part) ? { ...part, encrypted_content: undefined } : part
}

/** Code execution is billed by the hour, unless it serves a web search or fetch. */
function paidCodeRuns(content: Json): number | undefined {
  const names = asObjects(content).flatMap(({ type, name }) =>
    type === 'server_tool_use' ? asString(name) : [],
  )
  if (names.some((name) => name.startsWith('web_'))) return undefined
  return names.filter((name) => name.endsWith('code_execution')).length || undefined
}

export function readAnthropicUsage(usage: JsonObject): TokenUsage {
  const iterations = asObjects(usage.iterations)
  // The totals leave out the tokens of compaction, of an advisor, and of a model that declined before a fallback.
  const parts = iterations.some(({ type }) => type === 'fallback_message')
    ? iterations
    : [usage, ...iterations.filter(({ type }) => type !== 'message')]
  const requested = iterations.find(({ type }) => type === 'message')?.model
  const otherModels = parts.flatMap((part) =>
    part.model && part.model !== requested ? { model: asString(part.model), ...tokensOf([part]) } : [],
  )
  return {
    ...tokensOf(parts),
    thinkingTokens: asNumber(asObject(usage.output_tokens_details).thinking_tokens) || undefined,
    webSearches: asNumber(asObject(usage.server_tool_use).web_search_requests) || undefined,
    otherModels: otherModels.length ? otherModels : undefined,
  }
}

function tokensOf(parts: JsonObject[]): TokenUsage {
  const sum = (field: string, group?: string): number =>
    parts.reduce((total, part) => total + asNumber((group ? asObject(part[group]) : part)[field]), 0)
  const cacheReadTokens = sum('cache_read_input_tokens')
  const cacheWriteTokens = sum('cache_creation_input_tokens')
  return {
    inputTokens: sum('input_tokens') + cacheReadTokens + cacheWriteTokens,
    outputTokens: sum('output_tokens'),
    cacheReadTokens: cacheReadTokens || undefined,
    cacheWriteTokens: cacheWriteTokens || undefined,
    longCacheWriteTokens:
      Math.min(sum('ephemeral_1h_input_tokens', 'cache_creation'), cacheWriteTokens) || undefined,
  }
}
