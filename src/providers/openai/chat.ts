import type { EventBody, StopReason } from '../../trace/events.ts'
import { splitThinking } from '../../trace/thinking-tags.ts'
import { declaredEffect } from '../../trace/tool-effect.ts'
import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { contentText, parseArguments, textEvent } from '../content.ts'
import { chatAssembler, chatFrames } from './chat-stream.ts'
import { piecesOf } from './content-parts.ts'
import { having } from './recognize.ts'
import { readOpenAIUsage } from './usage.ts'

const STOP_REASONS = new Map<string, StopReason>([
  ['stop', 'end'],
  ['tool_calls', 'tool_use'],
  ['function_call', 'tool_use'],
  ['length', 'max_tokens'],
  ['content_filter', 'refusal'],
])

const conversation: ConversationFormat = {
  messagesField: 'messages',

  readHead: (request) => readOpenAITools(request.tools ?? request.functions),

  readMessage(message) {
    const { role, content } = message
    if (role === 'assistant') return readAssistant(message)
    if (role === 'tool' || role === 'function') {
      const id = asString(message.tool_call_id ?? message.name)
      return [{ name: 'tool.result', data: { id, output: contentText(content) } }]
    }
    return textEvent(role === 'system' || role === 'developer' ? 'prompt' : 'user', contentText(content))
  },

  isFromModel: ({ role }) => role === 'assistant',
  resultIdOf: ({ tool_call_id }) => asString(tool_call_id) || undefined,
  withResult: (part, { text }) => ({ ...part, content: text }),
}

/** OpenAI Chat Completions, with the ways in which compatible servers add reasoning. */
export const openaiChat: ChatApi = {
  name: 'openai',
  path: /\/chat\/completions$/,
  recognize: having('messages'),
  conversation,
  stream: { assembler: chatAssembler, framesOf: chatFrames },

  readReply({ choices, model, x_groq, usage = asObject(x_groq).usage }) {
    const { message, finish_reason } = asObjects(choices)[0] ?? {}
    if (!isObject(message) || finish_reason === 'error') return undefined
    const blocks = readAssistant(message)
    let stop = message.refusal ? 'refusal' : (STOP_REASONS.get(asString(finish_reason) || 'stop') ?? 'other')
    // Forced calls, and several compatible servers, finish a reply that has calls with "stop".
    if (stop === 'end' && blocks.some((block) => block.name === 'tool.call')) stop = 'tool_use'
    return {
      model: asString(model) || undefined,
      blocks,
      stop,
      stopDetail: stop === 'other' ? asString(finish_reason) : undefined,
      usage: isObject(usage) ? readOpenAIUsage(usage) : undefined,
    }
  },
}

function readAssistant(message: JsonObject): EventBody[] {
  const { thinking, text } = splitContent(message.content ?? message.refusal)
  const legacyCall = isObject(message.function_call)
    ? [{ id: message.function_call.name, function: message.function_call }]
    : []
  const calls = [...asObjects(message.tool_calls), ...legacyCall].map((call: JsonObject): EventBody => {
    const { name, arguments: json, input } = asObject(call.function ?? call.custom)
    return {
      name: 'tool.call',
      data: { id: asString(call.id), name: asString(name), input: input ?? parseArguments(json) },
    }
  })
  return [...readReasoning(message), ...textEvent('thinking', thinking), ...textEvent('text', text), ...calls]
}

function splitContent(content: Json | undefined): { thinking: string; text: string } {
  if (!asObjects(content).some(({ type }) => type === 'thinking')) return splitThinkTags(contentText(content))
  const whole = { thinking: '', text: '' }
  for (const { type, text } of piecesOf(content)) whole[type] += text
  return whole
}

function readReasoning({ reasoning_content, reasoning, reasoning_details }: JsonObject): EventBody[] {
  const details = asObjects(reasoning_details).map((detail): EventBody<'thinking'> => {
    const text = asString(detail.text ?? detail.summary)
    return {
      name: 'thinking',
      data: detail.type === 'reasoning.encrypted' ? { text, redacted: true } : { text },
    }
  })
  // The plain field repeats the details where both are sent.
  if (details.some(({ data }) => data.text)) return details
  return [...textEvent('thinking', asString(reasoning_content) || asString(reasoning)), ...details]
}

/** Takes a leading `<think>` block off a reply. Some templates open the tag themselves, so it may only close. */
export function splitThinkTags(content: string): { thinking: string; text: string } {
  const opens = content.trimStart().startsWith('<think>')
  const close = content.indexOf('</think>')
  const onlyCloses = close >= 0 && splitThinking(content).thinking[0] === content.slice(0, close).trim()
  if (!opens && !onlyCloses) return { thinking: '', text: content }
  const start = opens ? content.indexOf('<think>') + '<think>'.length : 0
  if (close < 0) return { thinking: content.slice(start).trim(), text: '' }
  return {
    thinking: content.slice(start, close).trim(),
    text: content.slice(close + '</think>'.length).trim(),
  }
}

/** Reads the tool lists of both OpenAI APIs. */
export function readOpenAITools(list: unknown): EventBody[] {
  const tools = asObjects(list).map((tool) => {
    const { name, description, parameters } = asObject(tool.function ?? tool.custom ?? tool)
    return {
      name: asString(name ?? tool.type),
      description: asString(description) || undefined,
      schema: isObject(parameters) ? parameters : undefined,
      effect: declaredEffect({ ...tool, ...asObject(tool.function) }),
    }
  })
  return tools.length ? [{ name: 'tools', data: { tools } }] : []
}
