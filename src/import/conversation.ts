import { field } from '../providers/gemini/request.ts'
import { TracegateError } from '../util/errors.ts'
import { groupBy } from '../util/group-by.ts'
import { asObject, asString, isObject, type Json, type JsonObject } from '../util/json.ts'
import { decoded } from './fields.ts'
import { append, checkLength, eachRecord, type Imported, type Importer, idOf, unread } from './importer.ts'
import { ROLES } from './messages/chat.ts'
import { readHead } from './messages/head.ts'
import { assembled, openResponse } from './messages/response-body.ts'
import { like, present, strangersIn } from './messages/shape.ts'
import {
  isMessage,
  listIn,
  MESSAGES_FIELDS,
  messagesIn,
  readMessage,
  readResponse,
  repliesIn,
} from './messages.ts'
import { Transcript } from './transcript.ts'

const REQUEST_FIELDS = ['request', 'responses_create_params', 'body', 'params']
/** Where a log may keep the reply, if its messages do not end with one. */
const REPLY_FIELDS = ['response', 'output', 'completion', 'responseMessages']
/** Request fields that mean that the server keeps part of the conversation. */
const KEPT_ELSEWHERE = ['previousResponseId', 'previousInteractionId', 'cachedContent']

/** Messages of any provider or framework, as a list or a request, with or without the response. */
export const conversation: Importer = {
  recognizes(record) {
    const request = requestOf(record)
    return (
      Array.isArray(request.messages) ||
      MESSAGES_FIELDS.some((name) => listIn(request[name])) ||
      (messagesIn(request) !== undefined && openResponse(responseOf(record)) !== undefined) ||
      listIn(responseOf(record).output) !== undefined
    )
  },
  open: () => eachRecord(readThreads),
}

/** A conversation with one message per line. */
export const messageLines: Importer = {
  recognizes: looksLikeMessage,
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
      finish: () => readThreads({ messages }, start),
    }
  },
}

/** Also true for an invalid role, so that the error can say what is wrong with the message. */
export function looksLikeMessage(value: Json): boolean {
  return typeof asObject(value).role === 'string' || isMessage(value)
}

/** A request's or a response's body, which may be stored as JSON text or as a stream of server-sent events. */
function bodyOf(value: Json | undefined): JsonObject {
  const body = decoded(asObject(value).body ?? value)
  return like(/^(?:data|event)?:/)(body) ? (assembled(asString(body)) ?? asObject(value)) : asObject(body)
}

const responseOf = (record: JsonObject): JsonObject =>
  isObject(record.response) ? bodyOf(record.response) : record

function requestOf(record: JsonObject): JsonObject {
  const wrapped = REQUEST_FIELDS.map((name) => record[name]).find(isObject)
  return wrapped && !record.messages ? bodyOf(wrapped) : record
}

const threadOf = (message: Json): string =>
  idOf(field(asObject(message), 'threadId'), field(asObject(message), 'chatId')) ?? ''

/** One trace for each thread or chat id, since a table of messages may hold several chats. */
function readThreads(record: JsonObject, where: string): Imported[] {
  const threads = groupBy(Array.isArray(record.messages) ? record.messages : [], threadOf)
  if (threads.size < 2 || threads.has('')) return [readConversation(record, where)]
  return Array.from(threads, ([id, messages]) => readConversation({ ...record, id, messages }, where))
}

export function readConversation(record: JsonObject, where: string): Imported {
  const request = requestOf(record)
  const messages = messagesIn(request) ?? []
  const trace: Imported = { id: idOf(record.id, record.custom_id), where, events: [] }
  const model =
    openResponse(responseOf(record))?.response?.model ??
    (asString(request.model ?? request.modelId) || undefined)
  const transcript = new Transcript(trace, model)

  append(trace, readHead(request))
  const elsewhere = KEPT_ELSEWHERE.find((name) => present(field(request, name)))
  if (elsewhere || /^conv_/.test(asString(asObject(request.conversation).id ?? request.conversation)))
    append(trace, [
      unread('content', 'the earlier turns are kept by the provider. Log every request, as a HAR file does'),
    ])

  for (const [index, message] of messages.entries()) {
    const { role, type } = asObject(message)
    if (!isMessage(message) && (role || !type))
      throw new TracegateError(
        'input',
        `${where}: message ${index + 1} needs a "role" that is one of ${ROLES.join(', ')}.`,
      )
    transcript.add(readMessage(message), index)
  }
  addReply(record, transcript, messages.length)
  transcript.close()
  return trace
}

/** A reply that is stored outside the record's list of messages, if any. */
function replyOf(record: JsonObject, hasAnswer: boolean): Json | undefined {
  const { messages, response, ...rest } = record
  if (isObject(response)) {
    const body = bodyOf(response)
    // A failed request has no reply, and a finished conversation needs none.
    return body.error || (hasAnswer && !openResponse(body)) ? undefined : body
  }
  if (openResponse(rest) && !(hasAnswer && messages)) return rest
  return hasAnswer ? undefined : REPLY_FIELDS.map((name) => record[name]).find(present)
}

function addReply(record: JsonObject, transcript: Transcript, index: number): void {
  const hasAnswer = transcript.endsWithReply
  const reply = replyOf(record, hasAnswer)
  const body = reply === undefined ? undefined : repliesIn(reply)
  // The output may hold every later turn, as in a rollout, so each item gets its own index.
  for (const [offset, message] of (body?.messages ?? []).entries())
    transcript.add(readMessage(message), index + offset)
  transcript.describeLastReply(body?.response)
  if (body || hasAnswer) return

  const others = strangersIn(record, ['labels', 'response', ...REQUEST_FIELDS, ...MESSAGES_FIELDS])
  const stray = others.find((name) => holdsReply(record[name]))
  const what = stray && `the field "${stray}" may hold the reply. Name it "response"`
  if (reply !== undefined) transcript.add(readResponse(reply), index)
  else if (what) transcript.add([{ isFromModel: false, events: [unread('part', what)] }], index)
}

const holdsReply = (value: Json | undefined): boolean =>
  listIn(value) !== undefined || repliesIn(bodyOf(value)) !== undefined
