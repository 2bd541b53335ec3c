import { asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { inCallOrder } from '../call-order.ts'
import { contentText, parseArguments, textEvent } from '../content.ts'
import { readOpenAITools } from '../openai/chat.ts'
import { callEvent, resultEvent } from '../replies.ts'
import { readWriting, replyOf, stream } from './reply.ts'
import { isForOllama, withoutKeepAlive } from './request.ts'

const toolNameOf = ({ tool_name, name }: JsonObject): string => asString(tool_name ?? name)

/** A call's id is always its name: only recent servers give ids, and few clients send them back. */
const conversation: ConversationFormat = {
  messagesField: 'messages',
  readHead: ({ tools }) => readOpenAITools(tools),

  readMessage(message) {
    const text = contentText(message.content)
    if (message.role === 'tool') return [resultEvent(toolNameOf(message), text)]
    if (message.role !== 'assistant') return textEvent(message.role === 'system' ? 'prompt' : 'user', text)
    const calls = asObjects(message.tool_calls).map((call) => {
      const { name, arguments: input } = asObject(call.function)
      return callEvent(asString(name), asString(name), parseArguments(input))
    })
    return [...readWriting(asString(message.thinking), text), ...calls]
  },

  isFromModel: ({ role }) => role === 'assistant',
  resultIdOf: (part) => (part.role === 'tool' && toolNameOf(part)) || undefined,
  withResult: (part, { text }) => ({ ...part, content: text }),
}

export const chat: ChatApi = {
  name: 'ollama',
  path: /\/api\/chat$/,
  conversation,
  stream,

  recognize: (request) =>
    isForOllama(request)
      ? { model: asString(request.body.model), streams: request.body.stream !== false }
      : undefined,

  normalize: (body) => ({
    ...withoutKeepAlive(body),
    messages: turnsOf(asObjects(body.messages)).flatMap(withNamesForIds),
  }),

  readReply: (body) =>
    isObject(body.message) && body.done
      ? replyOf(body, conversation.readMessage({ ...body.message, role: 'assistant' }))
      : undefined,
}

/** Each message with the results that follow it. */
function turnsOf(messages: JsonObject[]): JsonObject[][] {
  const turns: JsonObject[][] = []
  for (const message of messages) {
    const last = turns.at(-1)
    if (last && message.role === 'tool') last.push(message)
    else turns.push([message])
  }
  return turns
}

/** Drops ids, which a client may have made up, and names each result that has no name after its call. */
function withNamesForIds([message = {}, ...results]: JsonObject[]): JsonObject[] {
  const calls = asObjects(message.tool_calls)
  if (!calls.length) return [message, ...results]
  const ordered = inCallOrder(
    results,
    calls.map(({ id }) => id),
    ({ tool_call_id }) => tool_call_id,
  )
  return [
    { ...message, tool_calls: calls.map(({ id, ...call }) => call) },
    ...ordered.map(({ tool_call_id, ...result }, place) => {
      const call = calls.find(({ id }) => id && id === tool_call_id) ?? calls[place]
      return { ...result, tool_name: toolNameOf(result) || asString(asObject(call?.function).name) }
    }),
  ]
}
