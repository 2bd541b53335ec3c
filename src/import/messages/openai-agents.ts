import { asObject, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { chatMessage } from './chat.ts'
import { type MessageFormat, unknownMessage } from './format.ts'
import { readItem } from './responses.ts'

/** The items of the OpenAI Agents SDK for JavaScript, alone or inside a run item. Python's are plain Responses items. */
export const agentsItem: MessageFormat = {
  recognizes: (item) =>
    isObject(item.rawItem) ||
    (typeof item.type === 'string' && ('callId' in item || 'rawContent' in item)) ||
    /^hosted_tool_call$|_call_result$/.test(asString(item.type)),

  read(wrapper) {
    // Skipped, because the call that awaits approval is also logged as a separate item.
    if (wrapper.type === 'tool_approval_item') return []
    const item = asObject(wrapper.rawItem ?? wrapper)
    if (item.role === 'assistant') return readItem({ ...item, type: 'message' })
    if (item.role) return chatMessage.recognizes(item) ? chatMessage.read(item) : unknownMessage(item)
    return readItem(asResponsesItem(item))
  },
}

function asResponsesItem({ callId, providerData, ...item }: JsonObject): JsonObject {
  const type = asString(item.type)
  if (type === 'reasoning') return { type, summary: item.content, content: item.rawContent }
  if (type !== 'hosted_tool_call') {
    const output = 'output' in item ? { output: listed(item.output) } : {}
    return { call_id: callId, ...item, ...output, type: type.replace(/_call_result$/, '_call_output') }
  }
  // The provider's own item is kept in `providerData`.
  const { name, ...known } = item
  const original = asObject(providerData)
  return {
    ...known,
    ...original,
    type: asString(original.type ?? name).replace(/_search(?:_preview)?$/, '_search_call'),
  }
}

/** A tool's output as a list of parts. The SDK does not wrap a single part in a list. */
const listed = (output: Json | undefined): Json | undefined =>
  isObject(output) && output.type
    ? [output.type === 'computer_screenshot' ? { type: 'image' } : output]
    : output
