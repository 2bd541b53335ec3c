import type { TokenUsage } from '../../trace/events.ts'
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
import { append, streamFailure, textEvent } from '../content.ts'
import { openaiChat, readOpenAITools } from '../openai/chat.ts'
import { extendContent, textsOf } from '../openai/content-parts.ts'
import { modelInBody, readStop } from '../replies.ts'

/** The messages have OpenAI's format. A reply's `tool_plan` is read as thinking. */
const conversation: ConversationFormat = {
  ...openaiChat.conversation,
  readHead: ({ documents, tools }) => [
    ...textEvent('prompt', textOfDocuments(documents)),
    ...readOpenAITools(tools),
  ],
  readMessage(message) {
    if (message.role !== 'assistant') return openaiChat.conversation.readMessage(message)
    const { thinking, text } = textsOf(message.content)
    const events = openaiChat.conversation.readMessage({ ...message, reasoning: thinking, content: text })
    return [...textEvent('thinking', asString(message.tool_plan)), ...events]
  },
}

/** Version 2 of Cohere's chat. */
export const chat: ChatApi = {
  name: 'cohere',
  path: /\/v2\/chat$/,
  conversation,
  stream: { assemble },

  recognize: ({ body }) =>
    Array.isArray(body.messages) ? modelInBody(body, body.stream === true) : undefined,

  readReply({ message, finish_reason, usage }) {
    if (!isObject(message) || finish_reason === 'ERROR') return undefined
    return {
      ...readStop(asString(finish_reason), conversation.readMessage({ ...message, role: 'assistant' })),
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

function assemble(events: JsonObject[]): JsonObject | undefined {
  const { error, ...ending } = asObject(events.find(({ type }) => type === 'message-end')?.delta)
  if (error) throw streamFailure(error)
  const message: JsonObject = { role: 'assistant', content: [] }
  for (const { type, delta } of events) {
    const { content, tool_plan, tool_calls: call, citations: cited } = asObject(asObject(delta).message)
    if (isObject(content))
      message.content = extendContent(message.content, [
        { type: 'thinking' in content ? 'thinking' : 'text', ...content },
      ])
    else if (type === 'tool-plan-delta') append(message, { tool_plan })
    else if (type === 'citation-start') message.citations = asObjects([message.citations, cited].flat())
    else if (type === 'tool-call-start') message.tool_calls = asObjects([message.tool_calls, call].flat())
    else if (type === 'tool-call-delta')
      append(asObject(asObjects(message.tool_calls).at(-1)?.function), asObject(asObject(call).function))
  }
  return ending.finish_reason ? { id: events[0]?.id, ...ending, message } : undefined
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
