import type { EventBody } from '../../trace/events.ts'
import { splitThinking } from '../../trace/thinking-tags.ts'
import { declaredEffect } from '../../trace/tool-effect.ts'
import { asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { contentText, parseArguments, textEvent } from '../content.ts'
import { callEvent, readStop, resultEvent, thinkingEvent, toolDefinition, toolsEvent } from '../replies.ts'
import { chatStream } from './chat-stream.ts'
import { textsOf } from './content-parts.ts'
import { having } from './recognize.ts'
import { readOpenAIUsage } from './usage.ts'

const conversation: ConversationFormat = {
  messagesField: 'messages',

  readHead: (request) => readOpenAITools(request.tools ?? request.functions),

  readMessage(message) {
    const { role, content } = message
    if (role === 'assistant') return readAssistant(message)
    if (role === 'tool' || role === 'function')
      return [resultEvent(asString(message.tool_call_id ?? message.name), contentText(content))]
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
  stream: chatStream,

  readReply({ choices, model, x_groq, usage = asObject(x_groq).usage }) {
    const { message, finish_reason } = asObjects(choices)[0] ?? {}
    if (!isObject(message) || finish_reason === 'error') return undefined
    return {
      model: asString(model) || undefined,
      ...readStop(asString(finish_reason) || 'stop', readAssistant(message)),
      ...(message.refusal && { stop: 'refusal' }),
      usage: isObject(usage) ? readOpenAIUsage(usage) : undefined,
    }
  },
}

function readAssistant(message: JsonObject): EventBody[] {
  const content = message.content ?? message.refusal
  const hasThinking = asObjects(content).some(({ type }) => type === 'thinking')
  const { thinking, text } = hasThinking ? textsOf(content) : splitThinkTags(contentText(content))
  const legacyCall = isObject(message.function_call)
    ? [{ id: message.function_call.name, function: message.function_call }]
    : []
  const calls = [...asObjects(message.tool_calls), ...legacyCall].map((call: JsonObject): EventBody => {
    const { name, arguments: json, input } = asObject(call.function ?? call.custom)
    return callEvent(asString(call.id), asString(name), input ?? parseArguments(json))
  })
  return [...readReasoning(message), ...textEvent('thinking', thinking), ...textEvent('text', text), ...calls]
}

function readReasoning({ reasoning_content, reasoning, reasoning_details }: JsonObject): EventBody[] {
  const details = asObjects(reasoning_details).map(({ type, text, summary }) =>
    thinkingEvent(asString(text ?? summary), type === 'reasoning.encrypted'),
  )
  // The plain field repeats the details where both are sent.
  if (details.some(({ data }) => data.text)) return details
  return [...textEvent('thinking', asString(reasoning_content) || asString(reasoning)), ...details]
}

/** Splits off a leading `<think>` block. Some chat templates open the tag themselves, so only `</think>` appears. */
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
    const effect = declaredEffect({ ...tool, ...asObject(tool.function) })
    return { ...toolDefinition(name ?? tool.type, description, parameters), effect }
  })
  return toolsEvent(tools)
}
