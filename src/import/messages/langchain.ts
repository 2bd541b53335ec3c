import { joinTexts } from '../../providers/replies.ts'
import type { DataOf, EventBody } from '../../trace/events.ts'
import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { langChainUsage, stopOf } from '../fields.ts'
import { chatMessage } from './chat.ts'
import { readContent } from './content.ts'
import { type MessageFormat, type Said, unknownMessage } from './format.ts'
import { responsesItem } from './responses.ts'
import { anything, listOf, optional, shaped, usual, word } from './shape.ts'

const ROLES = new Map([
  ['human', 'user'],
  ['ai', 'assistant'],
  ['system', 'system'],
  ['tool', 'tool'],
  ['function', 'function'],
  ['chat', 'chat'],
  ['generic', 'chat'],
  ['remove', 'remove'],
])

const calls = listOf(shaped({ name: word, args: usual() }))
const isReplyInOrder = shaped({
  content: usual(),
  tool_calls: optional(calls),
  invalid_tool_calls: anything,
  tool_call_chunks: anything,
  additional_kwargs: anything,
  content_blocks: anything,
})

/** "ai", "AIMessage" and "AIMessageChunk" are one kind. */
const roleOf = (kind: Json | undefined): string | undefined =>
  ROLES.get(
    asString(kind)
      .replace(/Message(?:Chunk)?$/, '')
      .toLowerCase(),
  )

/** A message's role and fields, whether it was serialized, stored or dumped. */
function opened(message: JsonObject): [role: string | undefined, fields: JsonObject] {
  const { lc, id, kwargs, type, data, role, tool_calls } = message
  if (lc && Array.isArray(id)) return [isObject(kwargs) ? roleOf(id.at(-1)) : undefined, asObject(kwargs)]
  if (isObject(data) && 'content' in data) return [roleOf(type), data]
  if ((role === 'human' || role === 'ai') && 'content' in message) return [roleOf(role), message]
  if (role === 'assistant' && asObjects(tool_calls).some((call) => 'args' in call)) return [role, message]
  const isOwnKind =
    'content' in message && (!role || 'additional_kwargs' in message) && /^[a-z]|Message/.test(asString(type))
  return [isOwnKind ? roleOf(type) : undefined, message]
}

/** A message of LangChain or LangGraph, in JavaScript or Python. */
export const langChainMessage: MessageFormat = {
  recognizes: (message) => opened(message)[0] !== undefined,

  read(message) {
    const [kind, fields] = opened(message)
    const role = kind === 'chat' ? (roleOf(fields.role) ?? fields.role) : kind
    // A `RemoveMessage` only tells a graph to delete another message.
    if (role === 'remove') return []
    if (role === 'assistant')
      return isReplyInOrder(fields) ? [readReply(fields)] : unknownMessage(fields, true)
    // An artifact is tool output that the model is not shown.
    const { artifact, additional_kwargs, ...shown } = fields
    const plain = { ...shown, content: fields.content ?? fields.content_blocks, role }
    return chatMessage.recognizes(plain) ? chatMessage.read(plain) : unknownMessage(fields)
  },
}

function readReply({ content, content_blocks, tool_calls, invalid_tool_calls, ...fields }: JsonObject): Said {
  const { reasoning, tool_outputs, ...raw } = asObject(fields.additional_kwargs)
  const parsed = [...asObjects(tool_calls), ...asObjects(invalid_tool_calls)].map(({ id, name, args }) => ({
    id,
    function: { name, arguments: args },
  }))
  const blocks = [content ?? content_blocks ?? []].flat().flatMap((block = null): Json[] => {
    const { type, value, reasoning: thought } = asObject(block)
    // Joining a stream's chunks can leave the thinking in a text block.
    if (type === 'text' && word(thought)) return [{ type: 'reasoning', reasoning: thought }, block]
    return [type === 'non_standard' ? (value ?? block) : block]
  })
  // The content may repeat each call in its provider's own shape, or in the pieces that a stream gave.
  const spoken = blocks.filter((block) => !(parsed.length && isCallBlock(asObject(block))))
  const said = spoken.some(isItem)
    ? joinTexts(
        spoken.flatMap((block) =>
          isItem(block) ? eventsOf(asObject(block)) : readContent('assistant', [block]),
        ),
      )
    : readContent('assistant', spoken)
  const [others] = chatMessage.read({
    role: 'assistant',
    content: raw.refusal ?? null,
    reasoning_content: raw.reasoning_content ?? (word(reasoning) ? reasoning : undefined),
    tool_calls: parsed.length ? parsed : raw.tool_calls,
    function_call: parsed.length ? undefined : raw.function_call,
  })
  const beside = [
    ...[reasoning, ...asObjects(tool_outputs)].filter(isItem).flatMap((item) => eventsOf(asObject(item))),
    ...(others?.events ?? []),
  ]
  const isCall = ({ name, data }: EventBody): boolean => name === 'tool.call' && !data.server
  const hasThinking = said.some(({ name }) => name === 'thinking')
  return {
    isFromModel: true,
    events: [
      ...beside.filter((event) => !isCall(event) && !(hasThinking && event.name === 'thinking')),
      ...said,
      ...beside.filter(isCall),
    ],
    response: responseOf(fields),
  }
}

const isCallBlock = ({ type, functionCall }: JsonObject): boolean =>
  /^(?:tool_use|(?:invalid_|custom_)?tool_call(?:_chunk)?|function_call|functionCall|input_json_delta)$/.test(
    asString(type),
  ) || isObject(functionCall)

/** LangChain keeps the reasoning and hosted calls of OpenAI Responses as that API's items. */
const isItem = (block: Json | undefined): boolean =>
  isObject(block) &&
  responsesItem.recognizes(block) &&
  (block.type === 'reasoning' ? 'summary' in block : !/^(?:server_)?tool_call$/.test(asString(block.type)))

const eventsOf = (item: JsonObject): EventBody[] => responsesItem.read(item).flatMap(({ events }) => events)

function responseOf({ usage_metadata, response_metadata }: JsonObject): DataOf<'model.response'> {
  const { model_name, model, finish_reason, finishReason, stop_reason, stopReason } =
    asObject(response_metadata)
  const stop = stopOf(finish_reason ?? finishReason ?? stop_reason ?? stopReason)
  return {
    model: asString(model_name ?? model) || undefined,
    stop: stop === 'max_tokens' || stop === 'refusal' ? stop : undefined,
    usage: langChainUsage(usage_metadata),
  }
}
