import { contentText, parseArguments, textEvent } from '../../providers/content.ts'
import { callEvent, resultEvent } from '../../providers/replies.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { readContent } from './content.ts'
import { type MessageFormat, type Role, unknownMessage } from './format.ts'
import { anything, like, oneOf, present, shaped, text, usual, word } from './shape.ts'

const ROLES = new Map<unknown, Role>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['tool', 'user'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
])
const SPEAKERS = { system: 'prompt', user: 'user', assistant: 'text' } as const

const isText = shaped({ type: oneOf('text', 'refusal'), content: text })
const isThinking = shaped({
  type: oneOf('reasoning', 'thinking'),
  content: usual(text),
  text: (value) => !value,
})
const isCall = shaped({ type: oneOf('tool_call'), name: word, arguments: usual() })
const isServerCall = shaped({ type: oneOf('server_tool_call'), name: word, server_tool_call: usual() })
const isResult = shaped(
  { type: oneOf('tool_call_response'), response: usual() },
  { type: oneOf('tool_call_response'), result: (value) => value !== undefined },
  { type: oneOf('server_tool_call_response'), server_tool_call_response: usual() },
)
const isFile = like(
  /^(?:blob|uri|file|binary|(?:anthropic_)?(?:image|document|audio|video)(?:[-_]url|Block)?)$/,
)
const saysNothing = like(/^(?:tool_approval_re(?:quest|sponse)|cache_point|cachePointBlock|source|custom)$/)
const isOwnPart = shaped(
  { type: word, content: present, text: (value) => value === undefined },
  { type: like(/^(?:server_)?tool_call(?:_response)?$|^(?:blob|uri)$|^anthropic_|Block$/), args: anything },
)

/** One Python instrumentation logs each item of a reply as its `repr`. */
const PRINTED_CALL =
  /^ResponseFunctionToolCall\(arguments='((?:[^'\\]|\\.)*)', call_id='([^']*)', name='([^']*)'/
const PRINTED_ITEM = /^(Response[A-Z]\w+)\(\w+=/

/** A message in OpenTelemetry's conventions for generative AI. */
export const genAiMessage: MessageFormat = {
  recognizes: ({ parts, content }) => !present(content) && asObjects(parts).some(isOwnPart),

  read(message) {
    const role = ROLES.get(message.role)
    if (!role) return unknownMessage(message)
    return [{ isFromModel: role === 'assistant', events: readParts(role, message.parts) }]
  },
}

export const readParts = (role: Role, parts: Json | undefined): EventBody[] =>
  [parts ?? []].flat().flatMap((part) => readPart(role, part))

function readPart(role: Role, given: Json): EventBody[] {
  const part = asObject(given)
  const [id, name, content] = [asString(part.id), asString(part.name), asString(part.content)]
  if (isText(part)) return role === 'assistant' ? readReplyText(content) : textEvent(SPEAKERS[role], content)
  if (isThinking(part) || part.type === 'anthropic_redacted_thinking')
    return [{ name: 'thinking', data: { text: content, ...(!content && { redacted: true }) } }]
  if (isCall(part)) return [callEvent(id, name, parseArguments(part.arguments), part.builtin === true)]
  if (isServerCall(part)) return [callEvent(id, name, part.server_tool_call, true)]
  if (isResult(part)) {
    const output = part.response ?? part.result ?? part.server_tool_call_response
    return [
      resultEvent(id || name, withoutBlocks(output), (part.is_error ?? part.anthropic_is_error) === true),
    ]
  }
  if (isFile(part.type)) return textEvent(SPEAKERS[role], `[${asString(part.modality) || 'file'}]`)
  if (part.type === 'reasoningBlock')
    return [unread('thinking', 'the log leaves out the text of the reasoning')]
  return saysNothing(part.type) ? [] : readContent(role, [given])
}

function readReplyText(content: string): EventBody[] {
  const [, json, id = '', name] = PRINTED_CALL.exec(content) ?? []
  if (name) return [callEvent(id, name, parseArguments(json?.replace(/\\(['\\])/g, '$1')))]
  const item = PRINTED_ITEM.exec(content)?.[1]
  if (!item) return readContent('assistant', content)
  return [
    unread(
      item === 'ResponseReasoningItem' ? 'thinking' : 'part',
      `a reply has a ${item} that Python printed as text`,
    ),
  ]
}

/** A tool's result as plain text or JSON, if it was logged as a provider's list of content blocks. */
export function withoutBlocks(output: Json | undefined): Json | undefined {
  if (!Array.isArray(output) || !output.length) return output
  const fieldsOf = (block: Json): string => (isObject(block) ? Object.keys(block).sort().join() : '')
  if (output.length === 1 && fieldsOf(output[0] as Json) === 'json') return (output[0] as JsonObject).json
  const isWords = (block: Json): boolean =>
    fieldsOf(block) === 'text' || (fieldsOf(block) === 'text,type' && asObject(block).type === 'text')
  return output.every(isWords) ? contentText(output) : output
}
