import type { EventBody, StopReason, TokenUsage } from '../../trace/events.ts'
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
import { anthropicAssembler, anthropicFrames } from './stream.ts'

const STOP_REASONS = new Map<string, StopReason>([
  ['end_turn', 'end'],
  ['stop_sequence', 'end'],
  ['tool_use', 'tool_use'],
  ['pause_turn', 'pause'],
  ['max_tokens', 'max_tokens'],
  ['refusal', 'refusal'],
])

const conversation: ConversationFormat = {
  messagesField: 'messages',

  readHead(request) {
    const tools = asObjects(request.tools).map(({ name, type, description, input_schema, annotations }) => ({
      name: asString(name ?? type),
      description: asString(description) || undefined,
      schema: isObject(input_schema) ? input_schema : undefined,
      effect: declaredEffect({ annotations }),
    }))
    const prompt = textEvent('prompt', contentText(request.system))
    return tools.length ? [...prompt, { name: 'tools', data: { tools } }] : prompt
  },

  readMessage({ role, content }) {
    const speaker = role === 'assistant' ? 'text' : role === 'system' ? 'prompt' : 'user'
    if (typeof content === 'string') return textEvent(speaker, content)
    const events: EventBody[] = []
    for (const event of asObjects(content).flatMap((block) => readBlock(block, speaker))) {
      const previous = events.at(-1)
      // Citations split one sentence over several text blocks.
      if (event.name === 'text' && previous?.name === 'text') previous.data.text += event.data.text
      else events.push(event)
    }
    return events
  },

  isFromModel: ({ role }) => role === 'assistant',
  resultIdOf: ({ type, tool_use_id }) => (type === 'tool_result' ? asString(tool_use_id) : undefined),
  withResult: (part, { text, isError }) => ({ ...part, content: text, is_error: isError }),
}

/** Anthropic Messages. */
export const anthropicMessages: ChatApi = {
  name: 'anthropic',
  path: /\/messages$/,
  conversation,
  stream: { assembler: anthropicAssembler, framesOf: anthropicFrames },

  recognize: ({ body }) =>
    'messages' in body && body.model
      ? { model: asString(body.model), streams: body.stream === true }
      : undefined,

  readReply({ content, model, stop_reason, stop_details, usage }) {
    if (!Array.isArray(content) || typeof stop_reason !== 'string') return undefined
    const stop = STOP_REASONS.get(stop_reason) ?? 'other'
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

function readBlock(block: JsonObject, speaker: 'text' | 'prompt' | 'user'): EventBody[] {
  const type = asString(block.type)
  if (type === 'thinking') return [{ name: 'thinking', data: { text: asString(block.thinking) } }]
  if (type === 'redacted_thinking') return [{ name: 'thinking', data: { text: '', redacted: true } }]
  if (type.endsWith('tool_use')) {
    const call = { id: asString(block.id), name: asString(block.name), input: block.input ?? {} }
    return [{ name: 'tool.call', data: type === 'tool_use' ? call : { ...call, server: true } }]
  }
  if (type.endsWith('tool_result')) {
    const failed =
      block.is_error === true ||
      block.status === 'failed' ||
      asString(asObject(block.content).type).endsWith('_error')
    const output = contentText(
      Array.isArray(block.content) ? block.content.map(withoutCiphertext) : block.content,
    )
    return [
      {
        name: 'tool.result',
        data: { id: asString(block.tool_use_id), output, ...(failed && { isError: true }) },
      },
    ]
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
  // The totals leave out what compaction, an advisor and a model that declined used.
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
