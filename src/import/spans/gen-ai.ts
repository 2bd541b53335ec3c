import { contentText, parseArguments, textEvent } from '../../providers/content.ts'
import { openaiChat, readOpenAITools } from '../../providers/openai/chat.ts'
import { readOpenAIUsage } from '../../providers/openai/usage.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObjects, asString, type Json, type JsonObject, textOf } from '../../util/json.ts'
import { idOf } from '../importer.ts'
import { type Convention, countOf, decoded, indexed } from './span.ts'

const MODEL_OPERATIONS = new Set<unknown>(['chat', 'text_completion', 'generate_content'])

/** OpenTelemetry's conventions for generative AI. */
export const genAi: Convention = ({ name, attributes }) => {
  const field = (key: string): Json | undefined => attributes[`gen_ai.${key}`]
  const operation = field('operation.name')
  if (operation === 'execute_tool' || (!operation && field('tool.name'))) {
    return {
      kind: 'tool',
      id: idOf(field('tool.call.id')),
      name: asString(field('tool.name')) || name.replace(/^execute_tool /, ''),
      input: decoded(field('tool.call.arguments')),
      output: field('tool.call.result'),
    }
  }
  if (operation ? !MODEL_OPERATIONS.has(operation) : !field('request.model')) return undefined

  const instructions = decoded(field('system_instructions'))
  const messagesAt = (key: string, olderKey: string, role: string): EventBody[][] => [
    ...asObjects(decoded(field(key))).map((message) => readMessage({ role, ...message })),
    ...(field(key)
      ? []
      : indexed(attributes, `gen_ai.${olderKey}`).map((message) => readFlatMessage({ role, ...message }))),
  ]
  const usage = readOpenAIUsage({
    input_tokens: countOf(field('usage.input_tokens') ?? field('usage.prompt_tokens')),
    output_tokens: countOf(field('usage.output_tokens') ?? field('usage.completion_tokens')),
    input_tokens_details: { cached_tokens: countOf(field('usage.cache_read.input_tokens')) },
  })
  return {
    kind: 'model',
    input: [
      typeof instructions === 'string'
        ? textEvent('prompt', instructions)
        : readMessage({ role: 'system', parts: instructions ?? [] }),
      readOpenAITools(decoded(field('tool.definitions'))),
      ...messagesAt('input.messages', 'prompt', 'user'),
    ],
    // Further output messages are alternatives to the first.
    output: messagesAt('output.messages', 'completion', 'assistant')[0] ?? [],
    response: {
      model: asString(field('response.model') ?? field('request.model')) || undefined,
      usage: usage.inputTokens ? usage : undefined,
      stop: /length|max_tokens/.test(textOf(field('response.finish_reasons'))) ? 'max_tokens' : undefined,
    },
  }
}

function readMessage(message: JsonObject): EventBody[] {
  if (!message.parts) return openaiChat.conversation.readMessage(message)
  const speaker =
    message.role === 'assistant'
      ? 'text'
      : message.role === 'system' || message.role === 'developer'
        ? 'prompt'
        : 'user'
  return asObjects(message.parts).flatMap((part): EventBody[] => {
    const id = asString(part.id)
    if (part.type === 'tool_call')
      return [
        { name: 'tool.call', data: { id, name: asString(part.name), input: parseArguments(part.arguments) } },
      ]
    if (part.type === 'tool_call_response')
      return [{ name: 'tool.result', data: { id, output: part.response ?? part.result ?? null } }]
    if (part.type === 'reasoning' || part.type === 'thinking')
      return textEvent('thinking', asString(part.content))
    return textEvent(
      speaker,
      part.type === 'text' ? contentText(part.content) : `[${asString(part.modality) || 'file'}]`,
    )
  })
}

/** The older form, with attributes such as `gen_ai.prompt.0.content`. */
function readFlatMessage(message: JsonObject): EventBody[] {
  const calls = indexed(message, 'tool_calls').map((call) => ({ id: call.id, function: call }))
  return openaiChat.conversation.readMessage({ ...message, tool_calls: calls })
}
