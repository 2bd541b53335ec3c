import { asObject, asObjects, isObject, type Json, type JsonObject } from '../util/json.ts'
import { decoded } from './fields.ts'
import { unread } from './importer.ts'
import { chatMessage } from './messages/chat.ts'
import { type MessageFormat, type Said, unknownMessage } from './messages/format.ts'
import { geminiContent } from './messages/gemini.ts'
import { genAiMessage } from './messages/gen-ai.ts'
import { readHead } from './messages/head.ts'
import { langChainMessage } from './messages/langchain.ts'
import { mastraMessage } from './messages/mastra.ts'
import { agentsItem } from './messages/openai-agents.ts'
import { openResponse, type ResponseBody } from './messages/response-body.ts'
import { responsesItem } from './messages/responses.ts'
import { describe } from './messages/shape.ts'
import { uiMessage } from './messages/ui.ts'

export type { Said }

/** The order matters: a message is read by the first format that recognizes it. */
const FORMATS: MessageFormat[] = [
  langChainMessage,
  mastraMessage,
  genAiMessage,
  geminiContent,
  uiMessage,
  agentsItem,
  responsesItem,
  chatMessage,
]

export const MESSAGES_FIELDS = ['messages', 'contents', 'history', 'input', 'prompt']

/** A message as an object. LangChain also allows a `[role, content]` pair. */
function asMessage(value: Json | undefined): JsonObject {
  const isPair = Array.isArray(value) && value.length === 2 && typeof value[0] === 'string'
  return isPair ? { role: value[0], content: value[1] } : asObject(value)
}

const formatOf = (message: JsonObject): MessageFormat | undefined =>
  FORMATS.find(({ recognizes }) => recognizes(message))

export const isMessage = (value: Json | undefined): boolean => formatOf(asMessage(value)) !== undefined

/** One message or item, whichever provider or framework wrote it. What is not understood gives `unread` events. */
export function readMessage(value: Json): Said[] {
  const message = asMessage(value)
  return formatOf(message)?.read(message) ?? unknownMessage(value)
}

/** A list of messages, which may be written as text. */
export function listIn(value: Json | undefined): Json[] | undefined {
  const list = decoded(value)
  return Array.isArray(list) && list.some(isMessage) ? list : undefined
}

/** The messages of a request, or undefined if it has no field for them. */
export function messagesIn(request: JsonObject): Json[] | undefined {
  const values = MESSAGES_FIELDS.map((name) => listIn(request[name]) ?? request[name])
  const given =
    values.find(Array.isArray) ?? values.find((value) => typeof value === 'string' || isMessage(value))
  return given === undefined ? undefined : listed(given, 'user')
}

/** A value as a list of messages, in which a string gets `role`. LangChain's batch of one list is unwrapped. */
function listed(value: Json, role: string): Json[] {
  const isBatch =
    Array.isArray(value) && value.length === 1 && Array.isArray(value[0]) && !isMessage(value[0])
  if (isBatch) return listed(value[0] as Json, role)
  return (Array.isArray(value) ? value : [value]).map((item) =>
    typeof item === 'string' ? { role, content: item } : item,
  )
}

/** A request's body, a list of messages, one message or a text. The prompt and tools come first. */
export function readRequest(value: Json): Said[] {
  const messages = isObject(value) && !isMessage(value) ? messagesIn(value) : undefined
  const head = messages ? readHead(asObject(value)) : []
  return [{ isFromModel: false, events: head }, ...(messages ?? listed(value, 'user')).flatMap(readMessage)]
}

/** The messages of a response's body or of a list, one message or a text. Undefined for any other object. */
export function repliesIn(value: Json): ResponseBody | undefined {
  if (isObject(value)) {
    const messages = value.messages ?? value.output
    const isWrapped = isMessage(messages) || (Array.isArray(messages) && messages.some(isMessage))
    if (isWrapped) return openResponse(value) ?? { messages: listed(messages as Json, 'assistant') }
    return openResponse(value) ?? (isMessage(value) ? { messages: [value] } : undefined)
  }
  const items = asObjects(value)
  const isParts = items.length > 0 && !items.some(({ role }) => role) && !items.every(isMessage)
  return { messages: isParts ? [{ role: 'assistant', content: value }] : listed(value, 'assistant') }
}

/** Reads the messages that `repliesIn` finds. The last one from the model gets the usage. */
export function readResponse(value: Json): Said[] {
  const body = repliesIn(value)
  if (!body) return [{ isFromModel: true, events: [unread('part', describe('a response', value))] }]
  const said = body.messages.flatMap(readMessage)
  const last = said.findLast(({ isFromModel }) => isFromModel)
  if (last && body.response) last.response = body.response
  return said
}
