import { addTo } from '../../util/group-by.ts'
import { asString, type Json, type JsonObject } from '../../util/json.ts'
import type { Activity, Position } from '../calls/operation.ts'
import { unread } from '../importer.ts'
import type { Said } from '../messages.ts'

/** A span's event, or a log record that belongs to it. */
export interface SpanEvent {
  name: string
  attributes: JsonObject
  body?: Json
}

/** A span, whichever exporter or platform wrote it. */
export interface Span extends Position {
  traceId?: string
  name: string
  attributes: JsonObject
  events: SpanEvent[]
  /** True if attributes or events were dropped by a limit, or had an unknown shape. */
  isIncomplete?: boolean
}

/** Reads a span by one set of conventions. Undefined if it does not follow them. */
export type Convention = (span: Span) => Activity | undefined

export const labelOf = (noun: string, name: Json | undefined): string =>
  asString(name) ? `the ${noun} "${asString(name)}"` : `an unnamed ${noun}`

/** Turns attributes such as `prefix.0.role` and `prefix.1.role` back into a list. */
export function indexed(attributes: JsonObject, prefix: string): JsonObject[] {
  const items = new Map<number, [string, Json | undefined][]>()
  for (const [key, value] of Object.entries(attributes)) {
    const match = key.startsWith(prefix) ? /^\.(\d+)\.(.+)/.exec(key.slice(prefix.length)) : null
    if (match) addTo(items, Number(match[1]), [match[2] as string, value])
  }
  return [...items].sort(([a], [b]) => a - b).map(([, entries]) => Object.fromEntries(entries))
}

/** An `unread` message, if a flattened message lost its role or content. Only a reply may have no content. */
export function lostFields(role: Json | undefined, content: Json | undefined): Said[] | undefined {
  if (role === 'assistant' || (role !== undefined && content !== undefined)) return undefined
  return [
    { isFromModel: false, events: [unread('content', 'a message is logged without its role or content')] },
  ]
}

/** The fields of an item from `indexed`, without those of its nested `lists`. */
export const ownFields = (item: JsonObject, ...lists: string[]): JsonObject =>
  Object.fromEntries(
    Object.entries(item).filter(([key]) => !lists.some((list) => key.startsWith(`${list}.`))),
  )

export const unprefixed = (fields: JsonObject, prefix: string): JsonObject =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [key.replace(prefix, ''), value]))
