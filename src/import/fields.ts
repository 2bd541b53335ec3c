import { readOpenAIUsage } from '../providers/openai/usage.ts'
import type { StopReason, TokenUsage } from '../trace/events.ts'
import { asObject, checkDepth, type Json, textOf, tryParseJson } from '../util/json.ts'

const STOP_REASONS: [RegExp, StopReason][] = [
  [/length|max_?(?:output_?)?tokens/i, 'max_tokens'],
  [/refusal|content.?filter|safety/i, 'refusal'],
  [/tool.?(?:call|use)|function_call/i, 'tool_use'],
  [/pause/i, 'pause'],
  [/stop|end_?turn/i, 'end'],
]

/** Maps a provider's or a framework's finish reason, which may be in a list, to a `StopReason`. */
export const stopOf = (word: Json | undefined): StopReason | undefined =>
  STOP_REASONS.find(([pattern]) => pattern.test(textOf(word)))?.[1]

/** A field that is a number, which some exporters write as text. */
export const countOf = (value: Json | undefined): number =>
  typeof value === 'object' ? 0 : Number(value) || 0

type Counts = Partial<Record<'input' | 'output' | 'cacheRead' | 'cacheWrite' | 'thinking', Json>>

export function usageOf({ input, output, cacheRead, cacheWrite, thinking }: Counts): TokenUsage | undefined {
  const usage = readOpenAIUsage({
    input_tokens: countOf(input),
    output_tokens: countOf(output),
    input_tokens_details: { cached_tokens: countOf(cacheRead), cache_write_tokens: countOf(cacheWrite) },
    output_tokens_details: { reasoning_tokens: countOf(thinking) },
  })
  return usage.inputTokens || usage.outputTokens ? usage : undefined
}

/** Reads LangChain's `usage_metadata`. */
export function langChainUsage(metadata: Json | undefined): TokenUsage | undefined {
  const { input_tokens, output_tokens, input_token_details, output_token_details } = asObject(metadata)
  const { cache_read: cacheRead, cache_creation: cacheWrite } = asObject(input_token_details)
  const thinking = asObject(output_token_details).reasoning
  return usageOf({ input: input_tokens, output: output_tokens, cacheRead, cacheWrite, thinking })
}

/** Parses a list or object that was encoded as JSON text, once or twice. Other values are unchanged. */
export function decoded(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !/^\s*[[{]|^"[[{]/.test(value)) return value
  const parsed = decoded(tryParseJson(value))
  checkDepth(parsed, 'A field of the log')
  return typeof parsed === 'object' ? parsed : value
}

/** A time in milliseconds, or 0. A date with no zone is in UTC. */
export function toMs(time: Json | undefined): number {
  if (Array.isArray(time) && time.length === 2) return toMs(time[0]) * 1000 + toMs(time[1]) / 1e6
  if (typeof time === 'object') return 0
  const number = Number(time)
  // Exporters count in nanoseconds, microseconds or milliseconds, and only the size tells which.
  if (Number.isFinite(number)) return number > 1e17 ? number / 1e6 : number > 1e14 ? number / 1e3 : number
  const [, date, fraction = '', zone] = /^(.{10}[T ][\d:]+)(\.\d+)?(.*)$/.exec(String(time)) ?? []
  return Date.parse(`${date}${zone || 'Z'}`.replace(' ', 'T')) + Number(`0${fraction}`) * 1000 || 0
}

export function timesOf(from: Json | undefined, to: Json | undefined): { start: number; end: number } {
  const [start, end] = [toMs(from), toMs(to)]
  return { start: start || end, end: Math.max(start, end) }
}
