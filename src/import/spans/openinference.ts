import { openaiChat, readOpenAITools } from '../../providers/openai/chat.ts'
import { readOpenAIUsage } from '../../providers/openai/usage.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObject, asString, type JsonObject } from '../../util/json.ts'
import { idOf } from '../importer.ts'
import { type Convention, countOf, decoded, indexed } from './span.ts'

export const openInference: Convention = ({ name, attributes }) => {
  const kind = attributes['openinference.span.kind']
  if (kind === 'TOOL') {
    return {
      kind: 'tool',
      id: idOf(attributes['tool.id'], attributes['tool_call.id']),
      name: asString(attributes['tool.name']) || name,
      input: decoded(attributes['input.value']),
      output: attributes['output.value'],
    }
  }
  if (kind !== 'LLM') return undefined

  const tools = indexed(attributes, 'llm.tools').map((tool) => {
    const definition = asObject(decoded(tool['tool.json_schema']))
    return { parameters: definition.input_schema, ...definition }
  })
  const messagesAt = (side: 'input' | 'output', role: string): EventBody[][] => {
    const messages = indexed(attributes, `llm.${side}_messages`)
    const plain = { 'message.content': attributes[`${side}.value`] }
    return (messages.length ? messages : [plain]).map((message) => readMessage(message, role))
  }
  const usage = readOpenAIUsage({
    prompt_tokens: countOf(attributes['llm.token_count.prompt']),
    completion_tokens: countOf(attributes['llm.token_count.completion']),
    prompt_tokens_details: {
      cached_tokens: countOf(attributes['llm.token_count.prompt_details.cache_read']),
    },
    completion_tokens_details: {
      reasoning_tokens: countOf(attributes['llm.token_count.completion_details.reasoning']),
    },
  })
  return {
    kind: 'model',
    input: [readOpenAITools(tools), ...messagesAt('input', 'user')],
    output: messagesAt('output', 'assistant').flat(),
    response: {
      model: asString(attributes['llm.model_name']) || undefined,
      usage: usage.inputTokens ? usage : undefined,
    },
  }
}

/** A message here is one of OpenAI Chat, flattened. */
function readMessage(message: JsonObject, defaultRole: string): EventBody[] {
  const parts = indexed(message, 'message.contents').map((part) => ({
    type: part['message_content.type'],
    text: part['message_content.text'],
  }))
  const isReasoning = ({ type }: JsonObject): boolean => type === 'reasoning' || type === 'thinking'
  const role = message['message.role'] ?? defaultRole
  const id = message['message.tool_call_id']
  return openaiChat.conversation.readMessage({
    role: id && role === 'user' ? 'tool' : role === 'model' ? 'assistant' : role,
    content:
      message['message.content'] ??
      parts.filter((part) => part.type === 'image' || (part.text && !isReasoning(part))),
    reasoning: parts
      .filter(isReasoning)
      .map(({ text }) => asString(text))
      .join('\n'),
    tool_call_id: id,
    tool_calls: indexed(message, 'message.tool_calls').map((call) => ({
      id: call['tool_call.id'],
      function: { name: call['tool_call.function.name'], arguments: call['tool_call.function.arguments'] },
    })),
  })
}
