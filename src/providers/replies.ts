import type { EventBody, StopReason, TokenUsage, ToolDefinition } from '../trace/events.ts'
import type { JsonObject } from '../util/json.ts'
import { asObjects, asString, isObject, type Json } from '../util/json.ts'
import type { Recognized, Reply } from './api.ts'
import { clientCalls, textEvent } from './content.ts'

/** The reply of an API with no conversation. Its usage is unknown unless it counts the input. */
export function plainReply(inputTokens?: Json, outputTokens?: Json): Reply {
  const usage =
    typeof inputTokens === 'number'
      ? { inputTokens, outputTokens: typeof outputTokens === 'number' ? outputTokens : 0 }
      : undefined
  return { blocks: [], stop: 'end', usage }
}

/** Every vendor's stop reasons. One table is enough, as no word has two meanings. */
const STOP_WORDS: [StopReason, RegExp][] = [
  ['end', /^(?:stop|stop_sequence|end_turn|completed?)$/i],
  ['tool_use', /^(?:tool_use|tool.calls?|function_call|requires_action)$/i],
  ['pause', /^(?:pause_turn|(?:requires_)?continuation)$/i],
  ['max_tokens', /^(?:max_tokens|length|incomplete)$/i],
  ['refusal', /^(?:refusal|content.filter(?:ed)?|guardrail_intervened|blocklist|spii|model_armor)$/i],
  ['refusal', /^(?:image_)?(?:safety|recitation|prohibited_content)$/i],
]

export const stopOf = (word: string): StopReason =>
  STOP_WORDS.find(([, words]) => words.test(word))?.[0] ?? 'other'

/** Several providers give the same stop reason for a final answer and for tool calls, so the blocks decide. */
export function readStop(word: string, blocks: EventBody[]): Pick<Reply, 'blocks' | 'stop' | 'stopDetail'> {
  const stop = stopOf(word)
  if (stop === 'end' && clientCalls(blocks).length) return { blocks, stop: 'tool_use' }
  return { blocks, stop, stopDetail: ((stop === 'other' || stop === 'refusal') && word) || undefined }
}

export const modelInBody = ({ model }: JsonObject, streams = false): Recognized | undefined =>
  model ? { model: asString(model), streams } : undefined

/** Thinking that comes with no text is redacted. */
export const thinkingEvent = (text: string, redacted = !text): EventBody<'thinking'> => ({
  name: 'thinking',
  data: redacted ? { text, redacted } : { text },
})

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

/** Counts the tools that the provider ran, for APIs whose usage omits them. Unknown tools are assumed to have a fee. */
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

export type Speaker = 'text' | 'prompt' | 'user'

/** Makes a `readMessage` for messages whose `content` is a string or a list of parts. */
export function readParts(readPart: (part: JsonObject, speaker: Speaker) => EventBody[]) {
  return ({ role, content }: JsonObject): EventBody[] => {
    const speaker = role === 'assistant' ? 'text' : role === 'system' ? 'prompt' : 'user'
    if (typeof content === 'string') return textEvent(speaker, content)
    return joinTexts(asObjects(content).flatMap((part) => readPart(part, speaker)))
  }
}
