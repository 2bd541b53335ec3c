import { parseArguments } from '../../providers/content.ts'
import { callEvent, resultEvent } from '../../providers/replies.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObject, asObjects, asString, type Json, type JsonObject } from '../../util/json.ts'
import { decoded } from '../fields.ts'
import { readContent } from './content.ts'
import { type MessageFormat, type Said, unknownMessage, unknownPart } from './format.ts'
import { anything, like, oneOf, present, shaped, text, usual, word } from './shape.ts'

/** Data and sources that an app only displays. They are never sent to a model. */
const isForDisplay = shaped({ type: like(/^data-|^source(?:-url|-document)?$/) })

const isInOrder = shaped({
  parts: usual(Array.isArray),
  content: anything,
  toolInvocations: anything,
  reasoning: anything,
  annotations: anything,
  experimental_attachments: anything,
})

const TOOL = { toolCallId: text, rawInput: anything, approval: anything }
const isTool = shaped(
  { ...TOOL, state: oneOf('output-available'), input: present, output: usual() },
  { ...TOOL, state: oneOf('output-error'), input: usual(), errorText: text },
  {
    ...TOOL,
    state: oneOf('output-denied', 'input-available', 'approval-requested', 'approval-responded'),
    input: present,
  },
  { ...TOOL, state: oneOf('input-streaming') },
)
const STATES_OF_VERSION_4 = new Map([
  ['result', 'output-available'],
  ['call', 'input-available'],
  ['partial-call', 'input-streaming'],
])

/** The AI SDK's UI message, which holds all the steps of a turn, and each result beside its call. */
export const uiMessage: MessageFormat = {
  recognizes: ({ role, parts, toolInvocations }) =>
    oneOf('system', 'user', 'assistant')(role) &&
    (Array.isArray(decoded(parts)) || Array.isArray(toolInvocations)),

  read(message) {
    const { role, content } = message
    if (!isInOrder({ ...message, parts: decoded(message.parts) }))
      return unknownMessage(message, role === 'assistant')
    const parts = partsOf(message).filter((part) => !isForDisplay(part))
    if (role === 'assistant') return readSteps(parts)
    const attachments = asObjects(message.experimental_attachments).map(() => ({ type: 'file' }))
    const all = [...(parts.length ? parts : [asString(content)]), ...attachments]
    return [{ isFromModel: false, events: readContent(role === 'user' ? role : 'system', all) }]
  },
}

/** Version 4 repeats the parts in `content` and `toolInvocations`, and at first had only those. */
function partsOf({ parts, content, toolInvocations }: JsonObject): Json[] {
  const listed = [decoded(parts) ?? []].flat()
  const has = (type: string): boolean => asObjects(listed).some((part) => part.type === type)
  const calls = has('tool-invocation') || !Array.isArray(toolInvocations) ? [] : toolInvocations
  return [
    ...calls.map((toolInvocation) => ({ type: 'tool-invocation', toolInvocation })),
    ...listed,
    ...(word(content) && !has('text') ? [{ type: 'text', text: content }] : []),
  ]
}

function readSteps(parts: Json[]): Said[] {
  const isStart = (part: Json | undefined): boolean => asObject(part).type === 'step-start'
  // `step-start` parts separate the steps up to this index. Not every writer adds them.
  const lastMark = isStart(parts[0]) ? parts.findLastIndex(isStart) : -1
  const said: Said[] = []
  let [reply, results]: [EventBody[], EventBody[]] = [[], []]
  let stepOfLastCall: Json | undefined
  const close = (): void => {
    if (reply.length) said.push({ isFromModel: true, events: reply })
    if (results.length) said.push({ isFromModel: false, events: results })
    ;[reply, results] = [[], []]
  }
  for (const [index, part] of parts.entries()) {
    const tool = toolIn(asObject(part))
    const followsResult = results.length > 0 && (tool ? tool.step !== stepOfLastCall : index > lastMark)
    if (isStart(part) || followsResult) close()
    if (isStart(part)) continue
    if (!tool) reply.push(...readContent('assistant', [withText(part)]))
    else if (!isTool(tool) || !word(tool.toolName)) reply.push(unknownPart(part))
    else {
      const isServer = tool.providerExecuted === true
      const input = parseArguments(tool.input ?? tool.rawInput)
      reply.push(callEvent(asString(tool.toolCallId), asString(tool.toolName), input, isServer))
      ;(isServer ? reply : results).push(...resultOf(tool))
      stepOfLastCall = tool.step
    }
  }
  close()
  return said
}

/** Converts a tool part to the shape of version 5, with `toolName`. Undefined for any other part. */
function toolIn(part: JsonObject): JsonObject | undefined {
  const type = asString(part.type)
  if (type === 'tool-invocation' && part.toolInvocation) {
    const { state, args, result, ...rest } = asObject(part.toolInvocation)
    const current = STATES_OF_VERSION_4.get(asString(state)) ?? state
    return { providerExecuted: part.providerExecuted, ...rest, state: current, input: args, output: result }
  }
  if (type === 'dynamic-tool') return part
  return type.startsWith('tool-') ? { toolName: type.slice('tool-'.length), ...part } : undefined
}

function resultOf({ toolCallId, state, output, errorText, approval, isError }: JsonObject): EventBody[] {
  const id = asString(toolCallId)
  if (state === 'output-available') return [resultEvent(id, output, isError === true)]
  if (state === 'output-error') return [resultEvent(id, errorText, true)]
  return state === 'output-denied'
    ? [resultEvent(id, asObject(approval).reason ?? 'execution-denied', true)]
    : []
}

/** Version 4 keeps the thinking in `reasoning`, or only in its `details`. */
function withText(part: Json): Json {
  const { type, reasoning, details } = asObject(part)
  if (type !== 'reasoning' || !text(reasoning)) return part
  const pieces = asObjects(details).map((detail) => asString(detail.text))
  return { type, text: reasoning || pieces.join('') }
}
