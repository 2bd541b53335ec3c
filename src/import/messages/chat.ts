import { openaiChat } from '../../providers/openai/chat.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObjects, type JsonObject } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { readContent } from './content.ts'
import { type MessageFormat, unknownMessage } from './format.ts'
import {
  anything,
  isAnywhere,
  like,
  listOf,
  oneOf,
  optional,
  present,
  shaped,
  strangersIn,
  text,
  usual,
  word,
} from './shape.ts'

export const ROLES = ['system', 'developer', 'user', 'assistant', 'tool', 'function']

const named = shaped({ name: word, arguments: usual() }, { name: word, input: text })
const FIELDS = {
  content: usual(),
  tool_calls: optional(listOf(shaped({ function: named }, { custom: named }))),
  function_call: optional(named),
  refusal: optional(text),
  reasoning_content: optional(text),
  reasoning_details: anything,
  reasoning: anything,
  thinking_blocks: anything,
  // Ollama's and Cohere's names for the thinking.
  thinking: optional(text),
  tool_plan: optional(text),
}
const isInOrder = shaped(FIELDS)
const PARTS_AS_TEXT = /^[[{"](?=.*"(?:toolCallId|toolUseId|tool_use)\\*")/s

/** A role and its content, as OpenAI Chat, Anthropic, Converse and the AI SDK's model messages have it. */
export const chatMessage: MessageFormat = {
  recognizes: ({ role }) => oneOf(...ROLES)(role),

  read(message) {
    const isFromModel = message.role === 'assistant'
    if (!isInOrder(message)) return unknownMessage(message, isFromModel)
    if (isFromModel && like(PARTS_AS_TEXT)(message.content))
      return [
        { isFromModel, events: [unread('part', "a reply's parts are saved as JSON text. Parse them first")] },
      ]
    const events = isFromModel ? readReply(message) : readOther(message)
    const hidden = events.some(({ name }) => name === 'tool.call')
      ? []
      : strangersIn(message, Object.keys(FIELDS)).filter((name) => isAnywhere(message[name], looksLikeCall))
    const notes = hidden.map((name) => unread('part', `the field "${name}" of a message may hold tool calls`))
    return [{ isFromModel, events: [...events, ...notes] }]
  },
}

function readReply({ content, refusal, tool_calls, function_call, ...rest }: JsonObject): EventBody[] {
  const { readMessage } = openaiChat.conversation
  return [
    ...readMessage({ ...rest, reasoning_content: rest.reasoning_content ?? rest.thinking ?? rest.tool_plan }),
    ...readContent('assistant', content ?? refusal),
    ...readMessage({ role: 'assistant', tool_calls, function_call }),
  ]
}

function readOther(message: JsonObject): EventBody[] {
  const { role, content, tool_call_id, name, tool_name } = message
  if (role !== 'tool' && role !== 'function') return readContent(role === 'user' ? role : 'system', content)
  // The AI SDK's tool message is a list of results, each with its own id.
  if (!present(tool_call_id) && asObjects(content).some((part) => part.type !== 'text' && part.type))
    return readContent('user', content)
  const failed = message.status === 'error' || message.is_error === true
  return openaiChat.conversation
    .readMessage({ ...message, name: name ?? tool_name })
    .map((event) => (failed ? ({ ...event, data: { ...event.data, isError: true } } as EventBody) : event))
}

function looksLikeCall(object: JsonObject): boolean {
  const keys = Object.keys(object)
  return keys.some((key) => /name$|^tool$/i.test(key)) && keys.some((key) => /^arg|^input$|^param/.test(key))
}
