import { anthropicMessages } from '../providers/anthropic/messages.ts'
import type { ChatApi, Reply } from '../providers/api.ts'
import { messagesOf } from '../providers/content.ts'
import { openaiChat } from '../providers/openai/chat.ts'
import { openaiResponses } from '../providers/openai/responses.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../util/json.ts'
import { append, checkLength, eachRecord, type Imported, type Importer, idOf } from './importer.ts'

const ANTHROPIC_BLOCK = /tool_use$|tool_result$|thinking$/
const RESPONSES_ITEM = /_call$|_call_output$|^reasoning$|^item_reference$/
const ROLES = new Set<unknown>(['system', 'developer', 'user', 'assistant', 'tool', 'function'])

/** A request of OpenAI Chat, OpenAI Responses or Anthropic Messages, with or without its response. */
export const conversation: Importer = {
  recognizes(record) {
    const { messages, input } = requestOf(record)
    const hasItems = Array.isArray(input) && input.some(isMessage)
    return Array.isArray(messages) || hasItems || asObjects(responseOf(record).output).some(isMessage)
  },
  open: () => eachRecord(readConversation),
}

/** The messages of one such conversation, one a line. */
export const messageLines: Importer = {
  recognizes: isMessage,
  open() {
    const messages: JsonObject[] = []
    let start = ''
    return {
      push(message, where) {
        start ||= where
        checkLength(messages, start)
        messages.push(message)
        return []
      },
      finish: () => [readConversation({ messages }, start)],
    }
  },
}

export function isMessage(value: Json): boolean {
  return isObject(value) && (typeof value.role === 'string' || isResponsesItem(value))
}

const isResponsesItem = ({ type }: JsonObject): boolean => RESPONSES_ITEM.test(asString(type))
const bodyOf = (value: Json | undefined): JsonObject => asObject(asObject(value).body ?? value)
const responseOf = (record: JsonObject): JsonObject =>
  isObject(record.response) ? bodyOf(record.response) : record

function requestOf(record: JsonObject): JsonObject {
  const wrapped = [record.request, record.responses_create_params, record.body, record.params].find(isObject)
  return wrapped && !record.messages ? bodyOf(wrapped) : record
}

function readConversation(record: JsonObject, where: string): Imported {
  const [request, response] = [requestOf(record), responseOf(record)]
  const api = apiOf(request, response)
  const format = api.conversation
  const sent = Array.isArray(request.messages) ? request.messages : messagesOf(format, request)
  // A rollout's output holds every later turn, so it is read item by item like the input.
  const messages = api === openaiResponses ? [...sent, ...asObjects(response.output)] : sent
  const reply = api.readReply(response)
  const model = reply?.model ?? (asString(request.model) || undefined)

  const trace: Imported = { id: idOf(record.id, record.custom_id), where, events: [] }
  append(trace, format.readHead(request))
  let previous: JsonObject | undefined
  for (const [index, message] of messages.entries()) {
    if (!isObject(message) || !(ROLES.has(message.role) || (api === openaiResponses && message.type))) {
      throw new TracegateError(
        'input',
        `${where}: message ${index + 1} needs a "role" that is one of ${[...ROLES].join(', ')}.`,
      )
    }
    // Only in Responses is one reply a run of items.
    const continuesReply = api === openaiResponses && previous && format.isFromModel(previous)
    if (format.isFromModel(message) && !continuesReply)
      append(trace, [{ name: 'model.response', data: { model } }], 0, index)
    append(trace, format.readMessage(message), 0, index)
    previous = message
  }
  if (reply) addReply(trace, reply, api === openaiResponses ? undefined : messages.length)
  return trace
}

/** `sourceIndex` is undefined when the reply's content has been read already. */
function addReply(trace: Imported, { blocks, ...data }: Reply, sourceIndex: number | undefined): void {
  if (sourceIndex !== undefined) append(trace, [{ name: 'model.response', data }, ...blocks], 0, sourceIndex)
  else Object.assign(trace.events.findLast(({ name }) => name === 'model.response')?.data ?? {}, data)
}

function apiOf(request: JsonObject, response: JsonObject): ChatApi {
  const messages = asObjects(request.messages)
  if (!Array.isArray(request.messages) || messages.some(isResponsesItem)) return openaiResponses
  if (messages.some(({ role, tool_calls }) => role === 'tool' || tool_calls)) return openaiChat
  const isAnthropic =
    request.system !== undefined ||
    response.stop_reason !== undefined ||
    asObjects(request.tools).some((tool) => tool.input_schema) ||
    messages.some(({ content }) =>
      asObjects(content).some(({ type }) => ANTHROPIC_BLOCK.test(asString(type))),
    )
  return isAnthropic ? anthropicMessages : openaiChat
}
