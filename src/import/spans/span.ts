import type { DataOf, EventBody } from '../../trace/events.ts'
import {
  asObject,
  asObjects,
  asString,
  checkDepth,
  isObject,
  type Json,
  type JsonObject,
  tryParseJson,
} from '../../util/json.ts'
import { isLongInteger } from '../../util/long-integers.ts'
import { idOf, timeOf } from '../importer.ts'

/** A span, whichever exporter wrote it. Times are in milliseconds. */
export interface Span {
  traceId: string
  isRoot: boolean
  name: string
  start: number
  end: number
  attributes: JsonObject
  /** The status message, if the span failed. */
  error: string | undefined
}

export interface ModelSpan {
  kind: 'model'
  /** The prompt, the tools and the conversation so far, a list for each message. */
  input: EventBody[][]
  output: EventBody[]
  response: DataOf<'model.response'>
}

export interface ToolSpan {
  kind: 'tool'
  id: string | undefined
  name: string
  input: Json | undefined
  output: Json | undefined
}

/** Reads a span by one set of conventions. Undefined if it is no model call or tool call in them. */
export type Convention = (span: Span) => ModelSpan | ToolSpan | undefined

const traceIdOf = (record: JsonObject): string | undefined => {
  const context = asObject(record.context ?? record.spanContext)
  return idOf(record.traceId, record.trace_id, context.trace_id, context.traceId)
}

/** The spans of a record: itself, a list of them, or an OTLP document. Undefined if it is none of these. */
export function spansIn(record: JsonObject): Span[] | undefined {
  const resources = record.resourceSpans ?? record.resource_spans ?? record.batches
  if (Array.isArray(resources)) {
    const scopes = asObjects(resources).flatMap((resource) =>
      asObjects(resource.scopeSpans ?? resource.scope_spans),
    )
    return scopes.flatMap(({ spans }) => asObjects(spans)).map(toSpan)
  }
  if (Array.isArray(record.spans)) return asObjects(record.spans).map(toSpan)
  const isSpan = traceIdOf(record) && ['attributes', 'spanId', 'span_id'].some((field) => field in record)
  return isSpan ? [toSpan(record)] : undefined
}

function toSpan(record: JsonObject): Span {
  const status = asObject(record.status)
  const code = status.code ?? status.status_code ?? record.status_code
  const attributes = Array.isArray(record.attributes)
    ? fromKeyValues(record.attributes)
    : flattened(asObject(record.attributes))
  const failed = code === 2 || asString(code).endsWith('ERROR') || attributes['error.type'] !== undefined
  const start = toMs(
    record.startTimeUnixNano ?? record.start_time_unix_nano ?? record.start_time ?? record.startTime,
  )
  const end = toMs(record.endTimeUnixNano ?? record.end_time_unix_nano ?? record.end_time ?? record.endTime)
  return {
    traceId: traceIdOf(record) ?? '',
    isRoot: !idOf(record.parentSpanId, record.parent_span_id, record.parent_id, record.parentId),
    name: asString(record.name),
    start: start || end,
    end: end || start,
    attributes,
    error: failed
      ? asString(status.message ?? status.description ?? attributes['error.type']) || 'error'
      : undefined,
  }
}

function toMs(time: Json | undefined): number {
  if (Array.isArray(time)) return toMs(time[0]) * 1000 + toMs(time[1]) / 1e6
  if (typeof time === 'object') return 0
  const number = Number(time)
  if (!Number.isFinite(number)) return timeOf(time) ?? 0
  // Exporters count in nanoseconds, microseconds or milliseconds, and only the size tells which.
  return number > 1e17 ? number / 1e6 : number > 1e14 ? number / 1e3 : number
}

function fromKeyValues(list: Json | undefined): JsonObject {
  return Object.fromEntries(asObjects(list).map(({ key, value }) => [asString(key), fromAnyValue(value)]))
}

function fromAnyValue(value: Json | undefined): Json {
  const { stringValue, intValue, doubleValue, boolValue, arrayValue, kvlistValue } = asObject(value)
  if (arrayValue) return asObjects(asObject(arrayValue).values).map(fromAnyValue)
  if (kvlistValue) return fromKeyValues(asObject(kvlistValue).values)
  return typeof intValue === 'string' && !isLongInteger(intValue)
    ? Number(intValue)
    : (stringValue ?? intValue ?? doubleValue ?? boolValue ?? null)
}

/** Some exporters nest attributes by the dots in their names. */
function flattened(attributes: JsonObject): JsonObject {
  if (!isObject(attributes.openinference)) return attributes
  const entriesOf = (value: Json | undefined, key: string): [string, Json | undefined][] =>
    typeof value === 'object' && value
      ? Object.entries(value).flatMap(([name, child]) => entriesOf(child, key ? `${key}.${name}` : name))
      : [[key, value]]
  return Object.fromEntries(entriesOf(attributes, ''))
}

/** An attribute that is a number, which some exporters write as text. */
export const countOf = (value: Json | undefined): number =>
  typeof value === 'object' ? 0 : Number(value) || 0

/** An attribute that may be JSON written as text. */
export function decoded(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !/^[[{]/.test(value)) return value
  const parsed = tryParseJson(value) ?? value
  checkDepth(parsed, "A span's attribute")
  return parsed
}

/** The list that attributes such as `prefix.0.role` and `prefix.1.role` spell out. */
export function indexed(attributes: JsonObject, prefix: string): JsonObject[] {
  const items = new Map<number, [string, Json | undefined][]>()
  for (const [key, value] of Object.entries(attributes)) {
    const match = key.startsWith(prefix) ? /^\.(\d+)\.(.+)/.exec(key.slice(prefix.length)) : null
    if (!match) continue
    const entries = items.get(Number(match[1])) ?? []
    entries.push([match[2] as string, value])
    items.set(Number(match[1]), entries)
  }
  return [...items].sort(([a], [b]) => a - b).map(([, entries]) => Object.fromEntries(entries))
}
