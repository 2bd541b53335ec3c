import type { ConversationFormat } from '../providers/api.ts'
import { messagesOf } from '../providers/content.ts'
import type { EventBody } from '../trace/events.ts'
import { asObject, type JsonObject } from '../util/json.ts'

/** One reply of the model in a request's history, or all the messages between two replies. */
export interface Part {
  isFromModel: boolean
  events: EventBody[]
}

export interface ReadRequest {
  /** The first part has the request's system prompt and tools, and is never from the model. */
  parts: Part[]
  /** The server keeps the history, so the request holds only what is new. */
  isContinuation: boolean
  prompt: string
  toolNames: string
  lastMessage: EventBody | undefined
}

export function readRequest(format: ConversationFormat, request: JsonObject): ReadRequest {
  const messages = messagesOf(format, request).map((message) => ({
    isFromModel: format.isFromModel(message),
    events: format.readMessage(message),
  }))
  return requestOf(
    [{ isFromModel: false, events: format.readHead(request) }, ...messages],
    continuesOnServer(request, format.previousField),
  )
}

export const continuesOnServer = (request: JsonObject, previousField = 'previous_response_id'): boolean =>
  Boolean(request[previousField] ?? request.conversation ?? asObject(request.thread).previous_message_id)

/** Builds a request from messages that were already turned into events. */
export function requestOf(messages: Part[], isContinuation = false): ReadRequest {
  const parts: Part[] = [{ isFromModel: false, events: [] }]
  for (const { isFromModel, events } of messages) {
    if (parts.at(-1)?.isFromModel !== isFromModel) parts.push({ isFromModel, events: [] })
    for (const event of events) parts.at(-1)?.events.push(event)
  }
  const told = toldIn(parts)
  return {
    parts,
    isContinuation,
    prompt: told.flatMap(({ name, data }) => (name === 'prompt' ? data.text : [])).join('\n\n'),
    toolNames: told
      .flatMap(({ name, data }) => (name === 'tools' ? data.tools.map((tool) => tool.name) : []))
      .join(),
    lastMessage: told.findLast(({ name }) => name === 'user'),
  }
}

/** The events of the parts that the model did not write. */
export const toldIn = (parts: Part[]): EventBody[] =>
  parts.flatMap(({ isFromModel, events }) => (isFromModel ? [] : events))

/** The calls that the client has to answer. */
export const callsIn = (events: EventBody[]): EventBody<'tool.call'>[] =>
  events.filter((event): event is EventBody<'tool.call'> => event.name === 'tool.call' && !event.data.server)
