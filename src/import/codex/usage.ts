import { readOpenAIUsage } from '../../providers/openai/usage.ts'
import type { TokenUsage } from '../../trace/events.ts'
import type { JsonObject } from '../../util/json.ts'

/** Reads Codex's usage, which is that of OpenAI Responses with the nested fields flattened. */
export function readCodexUsage(usage: JsonObject): TokenUsage {
  return readOpenAIUsage({
    input_tokens: usage.input_tokens,
    output_tokens: usage.output_tokens,
    input_tokens_details: {
      cached_tokens: usage.cached_input_tokens,
      cache_write_tokens: usage.cache_write_input_tokens,
    },
    reasoning_tokens: usage.reasoning_output_tokens,
  })
}
