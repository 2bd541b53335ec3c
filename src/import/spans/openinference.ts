import { continuesOnServer } from '../../conversations/request.ts'
import { asObject, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { callWith, toolOutput } from '../calls/bodies.ts'
import { eventsOf, isUnread, type LoggedModelCall } from '../calls/operation.ts'
import { decoded, stopOf, usageOf } from '../fields.ts'
import { idOf, unread } from '../importer.ts'
import { readHead } from '../messages/head.ts'
import { readMessage, type Said } from '../messages.ts'
import { type Convention, indexed, lostFields, ownFields, type Span, unprefixed } from './span.ts'

const ROLES = new Map<unknown, string>([
  ['model', 'assistant'],
  ['ai', 'assistant'],
  ['human', 'user'],
  // smolagents sends calls and results to its model as plain messages.
  ['tool-call', 'assistant'],
  ['tool-response', 'user'],
])
const HIDDEN = '__REDACTED__'

export const openInference: Convention = (span) => {
  const { name, attributes } = span
  const kind = attributes['openinference.span.kind']
  if (kind === 'TOOL') {
    const output = attributes['output.value']
    return {
      kind: 'tool',
      callId: idOf(attributes['tool.id'], attributes['tool_call.id']),
      name: asString(attributes['tool.name']) || name,
      input: decoded(attributes['input.value']),
      output: output === HIDDEN ? undefined : toolOutput(output),
    }
  }
  if (kind === 'AGENT') return { kind: 'wrapper', isAgent: true, calledModel: false }
  if (kind === 'EMBEDDING' || kind === 'RERANKER') return { kind: 'other' }
  return kind === 'LLM' ? modelCall(span) : undefined
}

function modelCall(span: Span): LoggedModelCall {
  const { attributes } = span
  const [input, output] = [attributes['input.value'], attributes['output.value']]
  const raw = callWith(input, output)
  const isRead = (messages: Said[]): boolean =>
    eventsOf(messages).length > 0 && !eventsOf(messages).some(isUnread)
  const flat = (side: string, role: string): Said[] =>
    indexed(attributes, `llm.${side}_messages`).flatMap((message, _, all) =>
      readFlatMessage(all.length === 1 || side === 'output' ? role : undefined, message),
    )
  const [messages, flatReply] = [flat('input', 'user'), flat('output', 'assistant')]

  // Each raw body is a single attribute, so it may survive an attribute limit that truncated the flattened messages.
  const keys = Object.keys(attributes)
  // An attribute limit drops the first or the last attributes, so a reply at either end may be incomplete.
  const mayBeCut =
    [keys[0], keys.at(-1)].some((key) => key?.startsWith('llm.output_messages')) || '' in attributes
  const hasReply = isRead(raw.reply) || (isRead(flatReply) && !mayBeCut)
  const isSaved = span.isIncomplete && typeof decoded(input) === 'object' && isRead(raw.request) && hasReply
  if (isSaved) span.isIncomplete = false
  const usesBody = isSaved || !messages.length || (!isRead(messages) && isRead(raw.request))
  const request = usesBody ? raw.request : messages
  const names = new Set(eventsOf(request).map(({ name }) => name))
  const tools = indexed(attributes, 'llm.tools').map((tool) => decoded(tool['tool.json_schema']) ?? null)
  const parameters = asObject(decoded(attributes['llm.invocation_parameters']))
  const head = [
    ...eventsOf(messages).filter(({ name }) => name === 'prompt'),
    ...readHead({ tools: isSaved || !tools.length ? parameters.tools : tools }),
  ].filter(({ name }) => !names.has(name))

  // A provider's own response also has the stop reason, and the tools that the provider ran.
  const isResponse =
    isObject(decoded(output)) && isRead(raw.reply) && raw.reply.some(({ response }) => response)
  const count = (name: string): Json | undefined => attributes[`llm.token_count.${name}`]
  return {
    ...raw,
    request: [{ isFromModel: false, events: head }, ...request],
    reply: isResponse || (isSaved && isRead(raw.reply)) || !flatReply.length ? raw.reply : flatReply,
    isContinuation: raw.isContinuation || continuesOnServer(parameters),
    response: {
      model: asString(attributes['llm.model_name']) || undefined,
      stop: stopOf(attributes['llm.finish_reason']),
      usage: usageOf({
        input: count('prompt'),
        output: count('completion'),
        cacheRead: count('prompt_details.cache_read'),
        cacheWrite: count('prompt_details.cache_write'),
        thinking: count('completion_details.reasoning'),
      }),
    },
    fix: 'Leave OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS unset',
  }
}

/** Reads one message, which is an OpenAI Chat message flattened into attributes. */
function readFlatMessage(defaultRole: string | undefined, message: JsonObject): Said[] {
  if (Object.values(message).includes(HIDDEN))
    return [
      { isFromModel: defaultRole === 'assistant', events: [unread('content', 'the messages are hidden')] },
    ]
  const calls = indexed(message, 'message.tool_calls').map(({ 'tool_call.id': id, ...rest }) => ({
    id,
    function: unprefixed(rest, 'tool_call.function.'),
  }))
  const parts = indexed(message, 'message.contents')
    .map((part) => unprefixed(part, 'message_content.'))
    // The calls are listed on their own too.
    .filter(({ type }) => type !== 'tool_use' || !calls.length)
    .map((part) =>
      part.type === 'reasoning' || part.type === 'thinking'
        ? { type: 'reasoning', text: part.text ?? '' }
        : part,
    )
  const {
    role = defaultRole,
    content,
    function_call_name,
    function_call_arguments_json,
    ...fields
  } = unprefixed(ownFields(message, 'message.contents', 'message.tool_calls'), 'message.')
  const isResult = fields.tool_call_id && role === 'user'
  const said = {
    role: isResult ? 'tool' : (ROLES.get(role) ?? role),
    content: content ?? (parts.length ? parts : undefined),
  }
  return (
    lostFields(said.role, said.content) ??
    readMessage({
      ...fields,
      ...said,
      tool_calls: calls,
      function_call: function_call_name && {
        name: function_call_name,
        arguments: function_call_arguments_json,
      },
    })
  )
}
