import type { TokenUsage } from '../../trace/events.ts'
import type { JsonObject } from '../../util/json.ts'
import { usageOf } from '../fields.ts'

export const readCodexUsage = (usage: JsonObject): TokenUsage | undefined =>
  usageOf({
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cached_input_tokens,
    cacheWrite: usage.cache_write_input_tokens,
    thinking: usage.reasoning_output_tokens,
  })
