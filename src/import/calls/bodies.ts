import { continuesOnServer } from '../../conversations/request.ts'
import { asObject, asObjects, type Json, type JsonObject } from '../../util/json.ts'
import { decoded } from '../fields.ts'
import { idOf, unread } from '../importer.ts'
import { readHead } from '../messages/head.ts'
import { like } from '../messages/shape.ts'
import { isMessage, readMessage, readRequest, readResponse, type Said } from '../messages.ts'
import { eventsOf, type LoggedModelCall } from './operation.ts'

/** Text that starts like JSON or a printed Python value, or that marks truncated or hidden content. */
const DATA = /^\s*(?:\[\s*){0,2}\{\s*["']|^<truncated|^__REDACTED__$/
const FLATTENED = /^(?:system|developer|user): [\s\S]*\nassistant: .*\ntool: /

/** Decodes an attribute, which may hold a list as one JSON text or as a list of JSON texts. Undefined if empty. */
function opened(given: Json | undefined): Json | undefined {
  const value = Array.isArray(given)
    ? given.flatMap((item): Json[] => (typeof item === 'string' ? [decoded(item) ?? item].flat() : [item]))
    : decoded(given)
  return value === '' || (typeof value === 'object' && !Object.keys(value ?? {}).length) ? undefined : value
}

const CUT_SHORT = 'are truncated, hidden or not JSON. Raise the limit on attribute length'
const notRead = (isFromModel: boolean, fault: string): Said[] => [
  { isFromModel, events: [unread('content', `the messages of a model call ${fault}`)] },
]

/** Reads a request in any provider's or framework's shape, which may be written as JSON text. */
export function requestIn(given: Json | undefined): Said[] {
  const value = opened(given)
  if (value === undefined) return []
  if (like(FLATTENED)(value)) return notRead(false, 'are logged as one text, without the tool calls')
  return like(DATA)(value) ? notRead(false, CUT_SHORT) : readRequest(value)
}

/** Reads a reply in any provider's or framework's shape, which may be written as JSON text. */
export function replyIn(given: Json | undefined): Said[] {
  const value = opened(given)
  if (value === undefined) return []
  if (like(DATA)(value)) return notRead(true, CUT_SHORT)
  if (!Array.isArray(value)) return readResponse(value)
  const messages = value.map((item) =>
    asObject(item).parts ? { role: 'assistant', ...asObject(item) } : item,
  )
  // If every message has text and a finish reason, they are alternative choices, and only the first is read.
  const isChoice = (item: Json): boolean =>
    isMessage(item) && Boolean(asObject(item).finish_reason) && asObjects(asObject(item).parts).some(isText)
  return readResponse(messages.every(isChoice) ? messages.slice(0, 1) : messages)
}

const isText = ({ type }: JsonObject): boolean => type === 'text'

/** A model call that is logged as its input and output. */
export function callWith(
  input: Json | undefined,
  output: Json | undefined,
): Omit<LoggedModelCall, 'response'> {
  const [sent, received] = [asObject(decoded(input)), asObject(decoded(output))]
  const request = requestIn(input)
  // OpenAI's Responses repeat the prompt and tools, which some logs hold nowhere else.
  const names = new Set(eventsOf(request).map(({ name }) => name))
  const repeated = received.object === 'response' && names.size ? readHead(received) : []
  return {
    kind: 'model',
    request: [{ isFromModel: false, events: repeated.filter(({ name }) => !names.has(name)) }, ...request],
    reply: replyIn(output),
    responseId: idOf(received.id),
    isContinuation: [sent, received].some((body) => continuesOnServer(body)),
  }
}

/** What a tool returned. LangChain logs it wrapped in a tool message, which is unwrapped here. */
export function toolOutput(given: Json | undefined): Json | undefined {
  const value = decoded(given)
  const [event] = isMessage(value) ? eventsOf(readMessage(value as Json)) : []
  return event?.name === 'tool.result' ? event.data.output : given
}
