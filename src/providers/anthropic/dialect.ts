import Anthropic from '@anthropic-ai/sdk'
import { asNumber, asObject, asObjects } from '../../util/json.ts'
import type { Dialect } from '../dialect.ts'
import { anthropicMessages } from './messages.ts'
import { thinkingFor } from './thinking.ts'

const DEFAULT_MAX_TOKENS = 16_000

export const dialect: Dialect = {
  api: anthropicMessages,
  defaultBaseURL: 'https://api.anthropic.com',

  send(model, { system, tools, messages, maxTokens, think, schema }, { fetch, signal }) {
    const { apiKey, baseURL, maxRetries, params = {} } = model
    const max_tokens = maxTokens ?? (asNumber(params.max_tokens) || DEFAULT_MAX_TOKENS)
    const thinking = think || model.thinking !== undefined ? thinkingFor(model, max_tokens) : undefined
    const offered = tools.map(
      ({ name, description, schema, native }) => native ?? { name, description, input_schema: schema },
    )
    const body = {
      model: model.id,
      system: system || undefined,
      tools: offered.length ? offered : undefined,
      messages,
      thinking,
      ...params,
      ...(schema && {
        output_config: { ...asObject(params.output_config), format: { type: 'json_schema', schema } },
      }),
      max_tokens,
      stream: true,
    }
    const interleaves = thinking?.type === 'enabled' && tools.length > 0 && model.id.includes('claude-')
    const headers = interleaves ? { 'anthropic-beta': 'interleaved-thinking-2025-05-14' } : undefined
    const client = new Anthropic({ apiKey, baseURL, maxRetries, fetch, logLevel: 'off' })
    return client.post('/v1/messages', { body, headers, signal, stream: true }).asResponse()
  },

  // Thinking blocks are signed, so they go back exactly as they came. The API refuses empty text blocks.
  echo: ({ content }) => ({
    role: 'assistant',
    content: asObjects(content).flatMap((block) => {
      if (block.type === 'text' && !block.text) return []
      return [block.type === 'tool_use' ? { ...block, input: asObject(block.input) } : block]
    }),
  }),

  observations: (results) => [
    {
      role: 'user',
      content: results.map(({ id, text, isError }) => ({
        type: 'tool_result',
        tool_use_id: id,
        content: text,
        is_error: isError || undefined,
      })),
    },
  ],
}
