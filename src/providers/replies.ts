import type { EventBody, StopReason, TokenUsage, ToolDefinition } from '../trace/events.ts'
import { asString, isObject, type Json } from '../util/json.ts'
import type { Reply } from './api.ts'

/** The reply of an API with no conversation. Its usage is unknown unless it counts the input. */
export function plainReply(inputTokens?: Json, outputTokens?: Json): Reply {
  const usage =
    typeof inputTokens === 'number'
      ? { inputTokens, outputTokens: typeof outputTokens === 'number' ? outputTokens : 0 }
      : undefined
  return { blocks: [], stop: 'end', usage }
}

/** Maps the provider's `word` to a `StopReason`. Several use one word for an answer and for pending tool calls. */
export function readStop(
  reasons: Map<string, StopReason>,
  word: string,
  blocks: EventBody[],
): Pick<Reply, 'stop' | 'stopDetail'> {
  const stop = reasons.get(word) ?? 'other'
  if (stop === 'end' && blocks.some(({ name, data }) => name === 'tool.call' && !data.server))
    return { stop: 'tool_use' }
  return { stop, stopDetail: ((stop === 'other' || stop === 'refusal') && word) || undefined }
}

export function toolDefinition(name?: Json, description?: Json, schema?: Json): ToolDefinition {
  return {
    name: asString(name),
    description: asString(description) || undefined,
    schema: isObject(schema) ? schema : undefined,
  }
}

export const toolsEvent = (tools: ToolDefinition[]): EventBody[] =>
  tools.length ? [{ name: 'tools', data: { tools } }] : []

export function callEvent(id: string, name: string, input: Json | undefined, isServer = false): EventBody {
  return { name: 'tool.call', data: { id, name, input: input ?? {}, ...(isServer && { server: true }) } }
}

/** For an API whose usage does not count the tools that the provider ran. Any that is no search is taken to have a fee. */
export function serverCalls(blocks: EventBody[]): Partial<TokenUsage> {
  const names = blocks.flatMap(({ name, data }) => (name === 'tool.call' && data.server ? data.name : []))
  const searches = names.filter((name) => /^(?:web|google)_?search/i.test(name)).length
  const free = names.filter((name) => /^(?:web_?fetch|url_?context|tool_?search|mcp)/i.test(name)).length
  return { webSearches: searches || undefined, hostedToolCalls: names.length - searches - free || undefined }
}

/** Without a flag from the provider, the output decides whether it is an error. */
export function resultEvent(id: string, output: Json | undefined, isError = false): EventBody {
  return { name: 'tool.result', data: { id, output: output ?? null, ...(isError && { isError }) } }
}

/** Joins adjacent text events, since citations, signatures and streams split one sentence over several parts. */
export function joinTexts(events: EventBody[]): EventBody[] {
  const joined: EventBody[] = []
  for (const event of events) {
    const last = joined.at(-1)
    if (event.name === 'text' && last?.name === 'text') last.data.text += event.data.text
    else joined.push(event)
  }
  return joined
}
