import type { DataOf, EventBody } from '../../trace/events.ts'
import { asObject, asObjects, asString, type Json, type JsonObject, textOf } from '../../util/json.ts'
import { replyIn, requestIn } from '../calls/bodies.ts'
import { eventsOf, type LoggedModelCall, type ToolRun } from '../calls/operation.ts'
import { decoded, stopOf, usageOf } from '../fields.ts'
import { idOf, unread } from '../importer.ts'
import { readParts, withoutBlocks } from '../messages/gen-ai.ts'
import { readHead } from '../messages/head.ts'
import { readMessage, type Said } from '../messages.ts'
import { readMessageEvents } from './message-events.ts'
import { type Convention, indexed, lostFields, ownFields, type Span, unprefixed } from './span.ts'

const MODEL_OPERATION = /^(?:chat|(?:text_)?completion|generate_content)$/
const AGENT_OPERATION = /^invoke_(?:agent|workflow)$/
const OTHER_OPERATION = /^(?:embed|rerank|retriev|create_agent|ai\.(?:generateSpeech|\w*[tT]ranscribe))/
/** Events whose attributes are read as if they were the span's own. */
const DETAILS = /^gen_ai\.(?:client\.inference\.operation\.details|content\.\w+)$/

/** Every version of OpenTelemetry's conventions for generative AI, and OpenLLMetry's. */
export const genAi: Convention = (given) => {
  const details = given.events.filter(({ name }) => DETAILS.test(name))
  const attributes: JsonObject = Object.assign(
    {},
    ...details.flatMap(({ attributes, body }) => [asObject(body), attributes]),
    given.attributes,
  )
  const span = { ...given, attributes }
  const named = asString(attributes['gen_ai.operation.name'] ?? attributes['llm.request.type'])
  // With no attribute for the operation, the span's name gives it: by convention, it is the first word.
  const isOwn = Object.keys(attributes).some((key) => key.startsWith('gen_ai.'))
  const operation = named || (isOwn && /^[a-z_]+(?= |$)/.exec(span.name)?.[0]) || ''
  const kind = attributes['traceloop.span.kind']

  if (operation === 'execute_tool' || kind === 'tool' || (!named && attributes['gen_ai.tool.name']))
    return toolRun(span)
  if (AGENT_OPERATION.test(operation) || kind === 'agent') {
    const calledModel = Boolean(attributes['gen_ai.usage.input_tokens'])
    const prompt = promptIn(attributes['gen_ai.system_instructions'] ?? attributes.system_prompt)
    return { kind: 'wrapper', isAgent: true, calledModel, prompt }
  }
  if (OTHER_OPERATION.test(operation) || (!named && /embed/i.test(span.name))) return { kind: 'other' }
  const isCall = MODEL_OPERATION.test(operation) || (!named && !kind && attributes['gen_ai.request.model'])
  return isCall ? modelCall(span) : undefined
}

function toolRun({ name, attributes, events }: Span): ToolRun {
  const field = (key: string): Json | undefined => attributes[`gen_ai.tool.${key}`]
  const inEvent = (kind: string, key: string): Json | undefined =>
    events.find(({ name }) => name === `gen_ai.${kind}`)?.attributes[key]
  const [returned] = asObjects(asObjects(decoded(attributes['gen_ai.output.messages']))[0]?.parts)
  const output = [
    field('call.result'),
    returned?.response,
    inEvent('choice', 'message'),
    attributes.tool_response,
    attributes['anthropic.tool_result.content'],
    attributes['traceloop.entity.output'],
    attributes['gen_ai.output'],
  ].find((value) => value !== undefined)
  return {
    kind: 'tool',
    callId: idOf(field('call.id')),
    name:
      asString(field('name') ?? attributes['traceloop.entity.name']) || name.replace(/^execute_tool /, ''),
    input: decoded(
      field('call.arguments') ??
        field('args') ??
        attributes.tool_arguments ??
        inEvent('tool.message', 'content'),
    ),
    output: withoutBlocks(decoded(output)),
  }
}

function promptIn(given: Json | undefined): EventBody[] {
  const value = decoded(given)
  return readParts('system', Array.isArray(value) ? value : given)
}

function modelCall(span: Span): LoggedModelCall {
  const { attributes, label } = span
  const field = (key: string): Json | undefined => attributes[`gen_ai.${key}`]
  const inEvents = readMessageEvents(span)
  const flat = (side: string): JsonObject[] => indexed(attributes, `gen_ai.${side}`)
  const [choice] = flat('completion')
  const flatRequest = flat('prompt').flatMap(
    (message, _, all) =>
      lostFields(message.role ?? (all.length === 1 ? 'user' : undefined), message.content) ??
      readFlatMessage('user', message),
  )
  const request = requestIn(field('input.messages') ?? field('prompt'))
  const messages = [request, flatRequest].find(({ length }) => length) ?? inEvents.request
  const replies = [
    replyIn(field('output.messages') ?? field('completion')),
    flat('completion').flatMap(readFlatChoice),
  ]
  const reply = replies.find(({ length }) => length) ?? inEvents.reply

  const functions = indexed(attributes, 'llm.request.functions').map(({ name, description, ...rest }) => ({
    name,
    description,
    parameters: decoded(rest.parameters ?? rest.arguments ?? rest.input_schema),
  }))
  // Some instrumentations log the system prompt among the messages too, so it is not added twice.
  const listed = eventsOf(messages).flatMap(({ name, data }) => (name === 'prompt' ? data.text : []))
  const prompt = messages.length ? promptIn(field('system_instructions')) : []
  const head = [
    ...prompt.filter(({ name, data }) => name !== 'prompt' || !listed.includes(data.text)),
    ...readHead({ tools: decoded(field('tool.definitions')) ?? functions }),
  ]
  if (attributes['anthropic.content.truncated'])
    head.push(
      unread('content', `${label} is cut short. Raise maxContentBytes in the client's openTelemetry option`),
    )
  const response = responseOf(attributes)
  const ending = asObjects(decoded(field('output.messages'))).at(-1)?.finish_reason ?? choice?.finish_reason
  return {
    kind: 'model',
    request: [{ isFromModel: false, events: head }, ...messages],
    reply,
    response: { ...response, stop: response.stop ?? stopOf(ending ?? inEvents.ending) },
    responseId: idOf(field('response.id')),
    isContinuation: Boolean(field('request.previous_response.id') ?? field('request.previous_response_id')),
    isThreaded: textOf(attributes['anthropic.beta']).includes('message-threads'),
    fix: Object.keys(attributes).some((key) => key.startsWith('anthropic.'))
      ? 'Set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content'
      : 'Have the instrumentation capture content, and put its log records, if any, in the same file',
  }
}

export function responseOf(attributes: JsonObject): DataOf<'model.response'> {
  const field = (key: string): Json | undefined => attributes[`gen_ai.${key}`]
  return {
    model: asString(field('response.model') ?? field('request.model')) || undefined,
    stop: stopOf(field('response.finish_reasons') ?? attributes['anthropic.message.stop_reason']),
    usage: usageOf({
      input: field('usage.input_tokens') ?? field('usage.prompt_tokens'),
      output: field('usage.output_tokens') ?? field('usage.completion_tokens'),
      cacheRead: field('usage.cache_read.input_tokens') ?? field('usage.cache_read_input_tokens'),
      cacheWrite: field('usage.cache_creation.input_tokens') ?? field('usage.cache_write.input_tokens'),
      thinking: field('usage.reasoning.output_tokens') ?? field('usage.reasoning_tokens'),
    }),
  }
}

/** A later completion with its own finish reason is an alternative, and is skipped. Others continue the reply. */
function readFlatChoice(choice: JsonObject, index: number, all: JsonObject[]): Said[] {
  const isAlternative =
    index > 0 && choice.finish_reason && all[0]?.finish_reason && all[0].role !== 'thinking'
  if (isAlternative) return []
  const isThinking = choice.role === 'thinking'
  return readFlatMessage(
    'assistant',
    isThinking ? { content: '', reasoning_content: choice.content } : choice,
  )
}

/** The older form, with attributes such as `gen_ai.prompt.0.content`. */
function readFlatMessage(role: string, message: JsonObject): Said[] {
  const callOf = ({ id, ...call }: JsonObject): JsonObject => ({
    id,
    function: unprefixed(call, 'function.'),
  })
  const fields = ownFields(message, 'tool_calls', 'function_call')
  const legacy = message['function_call.name'] && {
    name: message['function_call.name'],
    arguments: message['function_call.arguments'],
  }
  // A list of parts is written as JSON text, and null as "null".
  const parts = decoded(fields.content)
  const isParts =
    fields.role !== 'tool' &&
    Array.isArray(parts) &&
    parts.length &&
    parts.every((part) => asObject(part).type)
  const calls = indexed(message, 'tool_calls').map(callOf)
  const isEmpty = role === 'assistant' && fields.content === undefined && !calls.length && !legacy
  if (isEmpty || calls.some((call) => asObject(call.function).arguments === undefined))
    return [
      { isFromModel: true, events: [unread('content', 'a reply is logged without its text or arguments')] },
    ]
  return readMessage({
    role,
    ...fields,
    ...(isParts && { content: parts }),
    ...(fields.content === 'null' && (fields.role ?? role) === 'assistant' && { content: null }),
    ...(legacy && { function_call: legacy }),
    // The parts may hold the calls already.
    tool_calls: isParts && asObjects(parts).some(({ type }) => type === 'tool_use') ? [] : calls,
  })
}
