import { asObject, asObjects, type JsonObject, textOf } from '../../util/json.ts'
import type { Attachment, Observation } from '../api.ts'
import { clientCalls, replyText } from '../content.ts'
import { type Dialect, messagesOf, SCHEMA_REJECTION } from '../dialect.ts'
import { objectSchema } from '../object-schema.ts'
import { openaiChat } from './chat.ts'
import { cachingFor, connectTo, DEFAULT_BASE_URL, dataURL, longNameFix } from './request.ts'

const OPENAI_MODEL = /^(?:gpt-(?!oss)|o\d)/

export const dialect: Dialect = {
  api: openaiChat,
  defaultBaseURL: DEFAULT_BASE_URL,
  connect: connectTo('/chat/completions'),

  build(model, request, mayTry) {
    const { system, tools, maxTokens, schema } = request
    const caching = cachingFor(model, request, mayTry)
    const messages = messagesOf(request, dialect, caching.mark)
    const { max_tokens, max_completion_tokens, ...params } = model.params ?? {}
    const offered = tools.map((tool) => ({
      type: 'function',
      function: { name: tool.name, description: tool.description, parameters: objectSchema(tool) },
    }))
    const limit = maxTokens ?? max_completion_tokens ?? max_tokens ?? undefined
    // OpenAI's reasoning models refuse `max_tokens`, and many compatible servers do not know `max_completion_tokens`.
    const prefersOlder = !max_completion_tokens && (max_tokens || !OPENAI_MODEL.test(model.id))
    const usesOlder = limit && prefersOlder && mayTry('max_tokens', /use .?max_completion_tokens/i)
    const asksUsage = !('stream_options' in params) && mayTry('usage', /stream_options/)
    const body = {
      model: model.id,
      messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
      tools: offered.length ? offered : undefined,
      thinking: typeof model.thinking === 'object' ? model.thinking : undefined,
      stream_options: asksUsage ? { include_usage: true } : undefined,
      prompt_cache_options: caching.options,
      ...params,
      [usesOlder ? 'max_tokens' : 'max_completion_tokens']: limit,
      ...(schema &&
        mayTry('schema', SCHEMA_REJECTION) && {
          response_format: { type: 'json_schema', json_schema: { name: 'reply', strict: true, schema } },
        }),
      stream: true,
    }
    return { body }
  },

  // Reasoning goes back in whichever field it came in, `<think>` tags included.
  echo({ choices }, { id }) {
    const message = asObject(asObjects(choices)[0]?.message)
    const [calls, details] = [asObjects(message.tool_calls), asObjects(message.reasoning_details)]
    if (!message.content && !calls.length) return []
    return [
      {
        role: 'assistant',
        content: message.content ?? null,
        tool_calls: calls.length
          ? calls.map((call) => ({ type: 'function', ...call, index: undefined }))
          : undefined,
        // DeepSeek refuses a message that has calls and no `reasoning_content`.
        reasoning_content:
          message.reasoning_content ?? (calls.length && id.startsWith('deepseek-') ? '' : undefined),
        reasoning: message.reasoning ?? undefined,
        reasoning_details: details.length ? details : undefined,
      },
    ]
  },

  restate(blocks) {
    const calls = clientCalls(blocks).map(({ id, name, input }) => ({
      type: 'function',
      id,
      function: { name, arguments: textOf(input) },
    }))
    const content = replyText(blocks) || null
    return content || calls.length
      ? [{ role: 'assistant', content, tool_calls: calls.length ? calls : undefined }]
      : []
  },

  userPart: (part) =>
    typeof part === 'string'
      ? { type: 'text', text: part }
      : { type: 'image_url', image_url: { url: part.url } },

  observations: (results) => [
    ...results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })),
    ...attachmentMessages(results),
  ],

  fixFor: (detail, request) =>
    /v1\/responses|responses api/i.test(detail)
      ? `Give the model api: 'openai-responses', or pass --api openai-responses. This does not make recordings stale.`
      : longNameFix(detail, request),
}

/** A user message with the results' attachments, since a tool message holds only text in Chat Completions. */
function attachmentMessages(results: Observation[]): JsonObject[] {
  const content = results.flatMap(({ id, attachments }) =>
    attachments?.length
      ? [{ type: 'text', text: `From the result of call ${id}:` }, ...attachments.map(partOf)]
      : [],
  )
  return content.length ? [{ role: 'user', content }] : []
}

function partOf(attachment: Attachment): JsonObject {
  return attachment.mediaType.startsWith('image/')
    ? { type: 'image_url', image_url: { url: dataURL(attachment) } }
    : { type: 'file', file: { filename: 'result.pdf', file_data: dataURL(attachment) } }
}
