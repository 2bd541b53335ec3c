import type { TokenUsage } from '../../trace/events.ts'
import { asNumber, asObject, type JsonObject } from '../../util/json.ts'

/** Reads the usage of OpenAI's APIs, with the fields that compatible servers add. */
export function readOpenAIUsage(usage: JsonObject): TokenUsage {
  const input = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details)
  const output = asObject(usage.completion_tokens_details ?? usage.output_tokens_details)
  const cacheRead = asNumber(input.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens)
  const cacheWrite = asNumber(input.cache_write_tokens || usage.cache_creation_input_tokens)
  const prompt = asNumber(usage.prompt_tokens ?? usage.input_tokens)
  const completion = asNumber(usage.completion_tokens ?? usage.output_tokens)
  // Some proxies leave cached tokens out of the prompt's.
  const inputTokens = cacheRead + cacheWrite > prompt ? prompt + cacheRead + cacheWrite : prompt
  // Gemini and xAI count thinking in the total, but not in the completion.
  const unlisted = inputTokens ? Math.max(0, asNumber(usage.total_tokens) - inputTokens - completion) : 0
  return {
    // Voyage gives only a total.
    inputTokens: inputTokens || Math.max(0, asNumber(usage.total_tokens) - completion),
    outputTokens: completion + unlisted,
    cacheReadTokens: cacheRead || undefined,
    cacheWriteTokens: cacheWrite || undefined,
    thinkingTokens: asNumber(output.reasoning_tokens ?? usage.reasoning_tokens) || unlisted || undefined,
    inputAudioTokens: asNumber(input.audio_tokens) || undefined,
    inputImageTokens: asNumber(input.image_tokens) || undefined,
    outputAudioTokens: asNumber(output.audio_tokens) || undefined,
    outputImageTokens: asNumber(output.image_tokens) || undefined,
    webSearches: asNumber(asObject(usage.server_tool_use).web_search_requests) || undefined,
  }
}
