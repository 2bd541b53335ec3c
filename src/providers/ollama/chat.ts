import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { inCallOrder } from '../call-order.ts'
import { append } from '../content.ts'
import { jsonLines } from '../json-lines.ts'
import { openaiChat } from '../openai/chat.ts'
import { modelInBody, readStop } from '../replies.ts'
import { isForOllama, withoutKeepAlive } from './request.ts'

const toolNameOf = ({ tool_name, name }: JsonObject): string => asString(tool_name ?? name)

/** OpenAI's messages, except that a call's id is its name: only recent servers give ids, and few clients return them. */
const conversation: ConversationFormat = {
  ...openaiChat.conversation,
  readMessage: (message) =>
    openaiChat.conversation.readMessage({
      ...message,
      reasoning: message.thinking,
      tool_call_id: toolNameOf(message),
      tool_calls: asObjects(message.tool_calls).map((call) => ({
        ...call,
        id: asObject(call.function).name,
      })),
    }),
  resultIdOf: (part) => (part.role === 'tool' && toolNameOf(part)) || undefined,
}

export const chat: ChatApi = {
  name: 'ollama',
  path: /\/api\/chat$/,
  conversation,
  stream: { framing: jsonLines, assemble, framesOf: (body) => [{ data: body }] },
  recognize: (request) =>
    isForOllama(request) ? modelInBody(request.body, request.body.stream !== false) : undefined,

  normalize: (body) => ({
    ...withoutKeepAlive(body),
    messages: turnsOf(asObjects(body.messages)).flatMap(withNamesForIds),
  }),

  readReply({ done, message, model, done_reason, prompt_eval_count, eval_count }) {
    if (!done || !isObject(message)) return undefined
    return {
      model: asString(model) || undefined,
      ...readStop(
        asString(done_reason) || 'stop',
        conversation.readMessage({ ...message, role: 'assistant' }),
      ),
      usage: { inputTokens: asNumber(prompt_eval_count), outputTokens: asNumber(eval_count) },
    }
  },
}

/** Each line is shaped like a whole reply, with a piece of its text. */
function assemble(lines: JsonObject[]): JsonObject | undefined {
  const last = lines.at(-1)
  if (!last?.done) return undefined
  const written: JsonObject = {}
  for (const line of lines) {
    const { thinking, content, response } = asObject(line.message ?? line)
    append(written, { thinking: thinking || undefined, content, response })
  }
  if (!lines.some(({ message }) => message)) return { ...last, ...written }
  const calls = lines.flatMap(({ message }) => asObjects(asObject(message).tool_calls))
  return {
    ...last,
    message: { role: 'assistant', content: '', ...written, tool_calls: calls.length ? calls : undefined },
  }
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

/** Removes ids, which a client may have made up. A result with no tool name gets the name from its call. */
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
