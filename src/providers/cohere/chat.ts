import type { EventBody, StopReason, TokenUsage } from '../../trace/events.ts'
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
import { parseArguments, textEvent } from '../content.ts'
import { openaiChat, readOpenAITools } from '../openai/chat.ts'
import { callEvent, joinTexts, readStop } from '../replies.ts'
import { chatAssembler } from './chat-stream.ts'

const STOP_REASONS = new Map<string, StopReason>([
  ['COMPLETE', 'end'],
  ['STOP_SEQUENCE', 'end'],
  ['TOOL_CALL', 'tool_use'],
  ['MAX_TOKENS', 'max_tokens'],
])

/** Only the model's own messages differ from OpenAI's. */
const conversation: ConversationFormat = {
  ...openaiChat.conversation,
  readHead: ({ documents, tools }) => [
    ...textEvent('prompt', textOfDocuments(documents)),
    ...readOpenAITools(tools),
  ],
  readMessage: (message) =>
    message.role === 'assistant' ? readAssistant(message) : openaiChat.conversation.readMessage(message),
}

/** Version 2 of Cohere's chat. */
export const chat: ChatApi = {
  name: 'cohere',
  path: /\/v2\/chat$/,
  conversation,
  stream: { assembler: chatAssembler },

  recognize: ({ body: { model, messages, stream } }) =>
    model && Array.isArray(messages) ? { model: asString(model), streams: stream === true } : undefined,

  readReply({ message, finish_reason, usage }) {
    if (!isObject(message) || finish_reason === 'ERROR') return undefined
    const blocks = readAssistant(message)
    return {
      blocks,
      ...readStop(STOP_REASONS, asString(finish_reason), blocks),
      usage: isObject(usage) ? readUsage(usage) : undefined,
    }
  },
}

/** The text of a request's `documents`. It counts as part of the prompt, so that it can support a claim. */
function textOfDocuments(documents: Json | undefined): string {
  return Array.isArray(documents)
    ? documents.map((document) => textOf(asObject(document).data ?? document)).join('\n')
    : ''
}

function readAssistant({ content, tool_plan, tool_calls }: JsonObject): EventBody[] {
  const parts = typeof content === 'string' ? [{ text: content }] : asObjects(content)
  return joinTexts([
    ...textEvent('thinking', asString(tool_plan)),
    ...parts.flatMap(({ thinking, text }: JsonObject) => [
      ...textEvent('thinking', asString(thinking)),
      ...textEvent('text', asString(text)),
    ]),
    ...asObjects(tool_calls).map((call) => {
      const { name, arguments: json } = asObject(call.function)
      return callEvent(asString(call.id), asString(name), parseArguments(json))
    }),
  ])
}

/** `tokens` and `cached_tokens` also count Cohere's own template, which is not billed. */
function readUsage({ billed_units, tokens, cached_tokens }: JsonObject): TokenUsage {
  const counts = asObject(billed_units ?? tokens)
  return {
    inputTokens: asNumber(counts.input_tokens),
    outputTokens: asNumber(counts.output_tokens),
    cacheReadTokens: (!billed_units && asNumber(cached_tokens)) || undefined,
  }
}
