import type { EventBody, StopReason, TokenUsage } from '../../trace/events.ts'
import { asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { clientCalls, contentText, parseArguments, textEvent } from '../content.ts'
import { callEvent, resultEvent, thinkingEvent } from '../replies.ts'
import { readOpenAITools } from './chat.ts'
import { forModelHaving, recognized } from './recognize.ts'
import { responsesStream } from './responses-stream.ts'
import { readOpenAIUsage } from './usage.ts'

const conversation: ConversationFormat = {
  messagesField: 'input',

  readHead: ({ instructions, tools }) => [
    ...textEvent('prompt', contentText(instructions)),
    ...readOpenAITools(tools),
  ],

  readMessage(item) {
    const type = asString(item.type)
    const id = asString(item.call_id ?? item.id)
    if (type === 'reasoning')
      return [thinkingEvent(contentText([...asObjects(item.summary), ...asObjects(item.content)]))]
    if (type.endsWith('_call_output')) return [resultEvent(id, contentText(item.output))]
    if (type.endsWith('_call')) return readCall(item, id)
    if (item.role === 'assistant') return textEvent('text', contentText(item.content))
    if (item.role === 'user') return textEvent('user', contentText(item.content))
    return item.role ? textEvent('prompt', contentText(item.content)) : []
  },

  isFromModel: ({ role, type }) =>
    role === 'assistant' ||
    type === 'reasoning' ||
    type === 'item_reference' ||
    asString(type).endsWith('_call'),
  resultIdOf: ({ type, call_id }) =>
    asString(type).endsWith('_call_output') ? asString(call_id) : undefined,
  withResult: (part, { text }) => ({ ...part, output: text }),
}

const withInput = forModelHaving('input', 'prompt', 'conversation', 'previous_response_id')
const isStoredPrompt = (prompt: unknown): boolean => asString(asObject(prompt).id).startsWith('pmpt_')

/** OpenAI Responses. One reply is a run of items: reasoning, a message, calls. */
export const openaiResponses: ChatApi = {
  name: 'openai-responses',
  path: /\/responses$/,
  // With a stored prompt, the request may have neither a model nor an input.
  recognize: (request) => (isStoredPrompt(request.body.prompt) ? recognized(request) : withInput(request)),
  conversation,
  stream: responsesStream,

  readReply(body) {
    if (!Array.isArray(body.output) || body.status === 'failed') return undefined
    const items = asObjects(body.output)
    const blocks = items.flatMap(conversation.readMessage)
    for (const call of clientCalls(blocks)) if (isAnswered(call.id, items)) call.server = true
    const stop = stopOf(body, blocks)
    return {
      model: asString(body.model) || undefined,
      blocks,
      stop,
      stopDetail: stop === 'other' ? asString(body.status) : undefined,
      usage: isObject(body.usage) ? usageOf(body.usage, body) : undefined,
    }
  },
}

/** A hosted shell's call looks like one for the client, but its output is in the same reply. */
const isAnswered = (id: string, items: JsonObject[]): boolean =>
  items.some((item) => conversation.resultIdOf(item) === id)

/** Adds the calls of hosted tools, which are billed but show only as output items. Opening a page is not a search. */
function usageOf(reported: JsonObject, { output, tools, model }: JsonObject): TokenUsage {
  const usage = readOpenAIUsage(reported)
  const items = asObjects(output)
  const count = (kind: string): number | undefined =>
    items.filter(({ type, action }) => type === kind && (asObject(action).type ?? 'search') === 'search')
      .length || undefined
  const searches = usage.webSearches ?? count('web_search_call')
  // On a model that does not reason, the preview tool costs more than the listed search.
  const isPreview =
    asString(model).startsWith('gpt-4') &&
    asObjects(tools).some(({ type }) => asString(type).startsWith('web_search_preview'))
  return {
    ...usage,
    webSearches: isPreview ? undefined : searches,
    fileSearches: count('file_search_call'),
    hostedToolCalls:
      items.filter((item) => hasOtherFee(item, items)).length + (isPreview ? (searches ?? 0) : 0) ||
      undefined,
  }
}

/** Any call that the server ran has a fee, unless it is known to have none or is counted as a search. */
function hasOtherFee({ type, call_id, environment }: JsonObject, items: JsonObject[]): boolean {
  if (type === 'shell_call' && isAnswered(asString(call_id), items)) return true
  if (call_id) return asString(asObject(environment).type).startsWith('container')
  return /^(?!(?:web|file|tool)_search|mcp|function|custom_tool).*_call$/.test(asString(type))
}

function readCall(item: JsonObject, id: string): EventBody[] {
  const name = asString(item.name) || asString(item.type).slice(0, -'_call'.length)
  const input =
    item.action ??
    item.actions ??
    item.operation ??
    item.input ??
    item.queries ??
    item.code ??
    parseArguments(item.arguments)
  // Only calls that the client must answer have a call_id.
  if (item.call_id) return [callEvent(id, name, input)]
  const output = item.error ?? item.output ?? item.results ?? item.outputs ?? item.status ?? null
  return [
    callEvent(id, name, input, true),
    { name: 'tool.result', data: { id, output, isError: item.status === 'failed' || Boolean(item.error) } },
  ]
}

function stopOf({ status, incomplete_details, output }: JsonObject, blocks: EventBody[]): StopReason {
  const { reason } = asObject(incomplete_details)
  const parts = asObjects(output).flatMap((item) => asObjects(item.content))
  if (reason === 'max_output_tokens') return 'max_tokens'
  if (reason === 'content_filter' || parts.some((part) => part.type === 'refusal')) return 'refusal'
  if (status && status !== 'completed') return 'other'
  return clientCalls(blocks).length ? 'tool_use' : 'end'
}
