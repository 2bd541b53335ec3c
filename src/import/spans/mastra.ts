import type { EventBody } from '../../trace/events.ts'
import {
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
  textOf,
} from '../../util/json.ts'
import { replyIn, requestIn } from '../calls/bodies.ts'
import { decoded, timesOf } from '../fields.ts'
import { idOf, unread } from '../importer.ts'
import { readHead } from '../messages/head.ts'
import { readMessage, type Said } from '../messages.ts'
import { readStep } from './ai-sdk.ts'
import { responseOf } from './gen-ai.ts'
import { type Convention, labelOf, type Span } from './span.ts'

/** A generation holds a whole loop, with a step for each model call and an inference within that. */
const MODEL_TYPE = /^(?:model|llm)_(?:generation|step|inference)$/
/** A step logs a preview of its request, with these placeholders for the parts that are not text. */
const PLACEHOLDER = / ?\[(?:tool: [^\]]*|reasoning)\]/g

/** Mastra's markers for a value that was too deep or too long. */
const CUT = /"\[MaxDepth\]"|…\[truncated\]|"\[…\d+ more items\]"|"__truncated"/
const RAISE_LIMITS = "Raise the limits in Mastra's serializationOptions"

const isCut = (value: Json | undefined): boolean => CUT.test(textOf(value))

/** A span as Mastra gives it to an exporter, or keeps it in its storage. */
export const isMastraSpan = (record: JsonObject): boolean =>
  'isEvent' in record && ['traceId', 'isRootSpan', 'spanType'].some((name) => name in record)

/** Converts a Mastra span as Mastra's own OpenTelemetry exporter would. */
export function fromMastra(record: JsonObject): Span {
  const type = asString(record.spanType ?? record.type)
  const { usage, model, finishReason, tools, toolCallId, toolId } = asObject(record.attributes)
  const tokens = asObject(usage)
  const error = record.errorInfo ?? record.error
  return {
    traceId: idOf(record.traceId) ?? '',
    id: idOf(record.spanId, record.id),
    parent: idOf(record.parentSpanId),
    name: asString(record.name),
    label: labelOf('span', record.name),
    ...timesOf(record.startTime ?? record.startedAt, record.endTime ?? record.endedAt),
    error: error ? asString(asObject(error).message) || 'error' : undefined,
    events: [],
    attributes: {
      'mastra.span.type': type,
      [`mastra.${type}.input`]: record.input,
      [`mastra.${type}.output`]: record.output,
      'gen_ai.request.model': model,
      'gen_ai.response.finish_reasons': finishReason,
      'gen_ai.tool.definitions': tools,
      'gen_ai.tool.name': record.entityName ?? toolId,
      'gen_ai.tool.call.id': toolCallId,
      'gen_ai.usage.input_tokens': tokens.inputTokens ?? tokens.promptTokens,
      'gen_ai.usage.output_tokens': tokens.outputTokens ?? tokens.completionTokens,
      'gen_ai.usage.cache_read.input_tokens': asObject(tokens.inputDetails).cacheRead,
      'gen_ai.usage.cache_creation.input_tokens': asObject(tokens.inputDetails).cacheWrite,
      'gen_ai.usage.reasoning_tokens': asObject(tokens.outputDetails).reasoning,
    },
  }
}

export const mastra: Convention = ({ name, label, attributes }) => {
  const type = attributes['mastra.span.type']
  if (typeof type !== 'string') return undefined
  const field = (key: string): Json | undefined => attributes[`gen_ai.${key}`]
  const [input, output] = ['input', 'output'].map(
    (side) =>
      decoded(attributes[`mastra.${type}.${side}`] ?? attributes[`langfuse.observation.${side}`]) ??
      undefined,
  )
  if (type.endsWith('tool_call'))
    return {
      kind: 'tool',
      callId: idOf(field('tool.call.id')),
      name: asString(field('tool.name')) || (/'(.*)'/.exec(name)?.[1] ?? name),
      input: input ?? decoded(field('tool.call.arguments')),
      output: output ?? decoded(field('tool.call.result')),
      cut: isCut(output ?? field('tool.call.result')) ? RAISE_LIMITS : undefined,
    }
  if (type.endsWith('_chunk') && name === "chunk: 'reasoning'")
    return { kind: 'thinking', text: asString(asObject(output).text) }
  if (type === 'agent_run') return { kind: 'wrapper', isAgent: true, calledModel: false }
  if (!MODEL_TYPE.test(type)) {
    const isUnknown = !type || (field('usage.input_tokens') && !/embed|rerank/.test(type))
    return isUnknown ? { kind: 'unread', what: `${label} is of no known type` } : { kind: 'other' }
  }

  // Before version 1, a step's input is the provider's request.
  const sent = asObject(input).body ?? input ?? decoded(field('input.messages'))
  const given = isObject(sent) ? { ...sent, tools: withoutCutSchemas(sent.tools) } : sent
  const { text, object, reasoningText, toolCalls } = asObject(output)
  const isStep = isObject(output) && !output.role
  const lost = (value: Json | undefined): EventBody[] =>
    isCut(value) ? [unread('content', `${label} is cut short. ${RAISE_LIMITS}`)] : []
  const tools = withoutCutSchemas(decoded(field('tool.definitions')))
  const reply = isStep
    ? readStep({ text: text || (object ? textOf(object) : text), reasoning: reasoningText, toolCalls })
    : replyIn(output ?? field('output.messages'))
  reply.at(-1)?.events.push(...lost(isStep ? [text ?? '', object ?? '', toolCalls ?? ''] : output))
  return {
    kind: 'model',
    request: [
      { isFromModel: false, events: [...readHead({ tools }), ...lost(given)] },
      ...(Array.isArray(given) && !type.endsWith('generation') ? readPreview(given) : requestIn(given)),
    ],
    reply,
    response: responseOf(attributes),
    fix: 'Export the model_step spans, and leave hideInput and hideOutput off',
  }
}

/** A partial schema would make valid calls seem wrong, so only the tool's name is kept. */
function withoutCutSchemas(tools: Json | undefined): Json | undefined {
  const nameOf = (tool: JsonObject): Json | undefined => tool.name ?? asObject(tool.function).name
  return Array.isArray(tools)
    ? tools.map((tool) => (isCut(tool) ? { name: nameOf(asObject(tool)) } : tool))
    : tools
}

/** A preview only names calls and results. Their content is in the replies and the tools' spans. */
function readPreview(messages: Json[]): Said[] {
  const said = messages.flatMap((message): Said[] => {
    if (asObject(message).role === 'tool') return [{ isFromModel: false, events: [] }]
    return readMessage(message).map(({ events, ...rest }) => ({
      ...rest,
      events: events.flatMap((event) => {
        if (event.name !== 'text') return event
        const text = event.data.text.replace(PLACEHOLDER, '')
        return text ? { ...event, data: { text } } : []
      }),
    }))
  })
  // Results of earlier turns have no span in this trace. The generation's own input has them.
  const roles = asObjects(messages).map(({ role }) => role)
  if (roles.at(-1) !== 'user' || !roles.includes('tool')) return said
  const lost = unread(
    'content',
    'the results of earlier turns are missing. Export the model_generation spans',
  )
  return [{ isFromModel: false, events: [lost] }, ...said]
}
