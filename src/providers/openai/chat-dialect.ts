import OpenAI from 'openai'
import { asObject, asObjects } from '../../util/json.ts'
import type { Dialect } from '../dialect.ts'
import { openaiChat } from './chat.ts'

export const dialect: Dialect = {
  api: openaiChat,
  defaultBaseURL: 'https://api.openai.com/v1',

  send(model, { system, tools, messages, maxTokens, schema }, { fetch, signal }) {
    const { apiKey, baseURL, maxRetries, params } = model
    const offered = tools.map(({ name, description, schema: parameters }) => ({
      type: 'function',
      function: { name, description, parameters },
    }))
    // OpenAI's reasoning models refuse the older name, and many compatible servers know no other.
    const limit = /^(?:gpt-(?!oss)|o\d)/.test(model.id) ? 'max_completion_tokens' : 'max_tokens'
    const body = {
      model: model.id,
      messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
      tools: offered.length ? offered : undefined,
      thinking: typeof model.thinking === 'object' ? model.thinking : undefined,
      stream_options: { include_usage: true },
      ...params,
      ...(maxTokens && { [limit]: maxTokens }),
      ...(schema && {
        response_format: { type: 'json_schema', json_schema: { name: 'reply', strict: true, schema } },
      }),
      stream: true,
    }
    const client = new OpenAI({ apiKey, baseURL, maxRetries, fetch, logLevel: 'off' })
    return client.post('/chat/completions', { body, signal, stream: true }).asResponse()
  },

  // Reasoning goes back in whichever field it came in, `<think>` tags included.
  echo({ choices }, { id }) {
    const message = asObject(asObjects(choices)[0]?.message)
    const [calls, details] = [asObjects(message.tool_calls), asObjects(message.reasoning_details)]
    return {
      role: 'assistant',
      content: message.content ?? null,
      tool_calls: calls.length
        ? calls.map((call) => ({ type: 'function', ...call, index: undefined }))
        : undefined,
      // DeepSeek refuses a turn with calls that lacks the field.
      reasoning_content:
        message.reasoning_content ?? (calls.length && id.startsWith('deepseek-') ? '' : undefined),
      reasoning: message.reasoning ?? undefined,
      reasoning_details: details.length ? details : undefined,
    }
  },

  observations: (results) =>
    results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })),
}
