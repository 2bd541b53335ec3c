import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { decoded } from '../fields.ts'
import { unread } from '../importer.ts'
import { unknownMessage } from '../messages/format.ts'
import { isMessage, readMessage, type Said } from '../messages.ts'
import type { Span, SpanEvent } from './span.ts'

const MESSAGE = /^gen_ai\.(?:(\w+)\.)?message$/

/** The conventions of 2024, with an event or a log record for each message. */
export function readMessageEvents(span: Span): { request: Said[]; reply: Said[]; ending: Json | undefined } {
  // Pydantic AI lists them in an attribute.
  const listed = asObjects(decoded(span.attributes.events)).map((body) => ({
    name: asString(body['event.name']),
    attributes: {},
    body,
  }))
  const events: SpanEvent[] = [...span.events, ...listed]
  const choices = events.filter(({ name }) => name === 'gen_ai.choice').map(fieldsOf)
  const choice = choices.find(({ index }) => !Number(index))
  const request = events.flatMap((event) => {
    const match = MESSAGE.exec(event.name)
    return match ? readEvent(match[1], fieldsOf(event)) : []
  })
  if (!choice) return { request, reply: [], ending: undefined }
  const { message = choice.content, tool_calls } = choice
  const fields = isObject(message) ? { tool_calls, ...message } : { tool_calls, content: message }
  return { request, reply: readEvent('assistant', fields), ending: choice.finish_reason }
}

function fieldsOf({ attributes, body }: SpanEvent): JsonObject {
  const whole = decoded(body ?? attributes['gen_ai.event.content'])
  if (isObject(whole)) return whole
  // An attribute holds a list of blocks as JSON.
  const blocksOf = (value: Json | undefined): Json | undefined => {
    const list = decoded(value)
    return Array.isArray(list) && list.every(isObject) ? list.map(asConverse) : value
  }
  const { content, message, tool_calls, ...rest } = attributes
  return { ...rest, content: blocksOf(content), message: blocksOf(message), tool_calls: decoded(tool_calls) }
}

/** Restores Converse's `{ toolUse }` block, which Strands for TypeScript flattens. */
const asConverse = ({ type, ...block }: JsonObject): JsonObject =>
  type === 'toolUse' ? { toolUse: block } : { ...block, ...(type !== undefined && { type }) }

function readEvent(kind: string | undefined, fields: JsonObject): Said[] {
  const { content, tool_calls, id, parts } = fields
  const role = asString(fields.role) || kind
  const isFromModel = role === 'assistant'
  if (isObject(content) && content.parts) return readMessage(content)
  if (parts) return readMessage({ ...fields, role })
  if ((content ?? undefined) === undefined && !asObjects(tool_calls).length) {
    const what =
      'a message is logged without its content. Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true'
    return [{ isFromModel, events: [unread('content', what)] }]
  }
  const holdsResults = asObjects(content).some((block) => asObject(block).toolResult)
  const message = {
    role: holdsResults ? 'user' : role,
    content,
    tool_calls,
    tool_call_id: id ?? fields.tool_call_id,
  }
  return isMessage(message) ? readMessage(message) : unknownMessage(fields)
}
