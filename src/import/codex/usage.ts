import { readOpenAIUsage } from '../../providers/openai/usage.ts'
import type { TokenUsage } from '../../trace/events.ts'
import type { JsonObject } from '../../util/json.ts'

/** Codex flattens the usage of Responses. */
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
