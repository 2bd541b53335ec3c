import { field } from '../../providers/gemini/request.ts'
import { TracegateError } from '../../util/errors.ts'
import {
  asObject,
  asObjects,
  asString,
  isLongInteger,
  isObject,
  type Json,
  type JsonObject,
} from '../../util/json.ts'
import { countOf, timesOf, toMs } from '../fields.ts'
import { idOf } from '../importer.ts'
import { labelOf, type Span, type SpanEvent } from './span.ts'

/** The SDKs' default limit. Not every exporter says that it dropped attributes. */
const MAX_ATTRIBUTES = 128
const ANY_VALUE = /^(?:string|int|double|bool|bytes|array|kvlist)Value$/

/** A log record that holds a message of a span. */
export interface LogRecord extends SpanEvent {
  traceId: string
  spanId: string | undefined
  time: number
}

function contextId(record: JsonObject, name: 'traceId' | 'spanId'): string | undefined {
  const context = asObject(record.context ?? record.spanContext ?? record._spanContext)
  return idOf(field(record, name), field(context, name))
}

const resourcesOf = (record: JsonObject): Json | undefined => field(record, 'resourceSpans') ?? record.batches

const isLogRecord = (record: JsonObject): boolean =>
  'body' in record && eventNameOf(record, attributesOf(record.attributes)).startsWith('gen_ai.')

/** Whether a record is a span or a log record, a list of spans, or an OTLP document. */
export function isOpenTelemetry(record: JsonObject): boolean {
  if (record.messages) return false
  const lists = [
    resourcesOf(record),
    field(record, 'resourceLogs'),
    field(record, 'resourceMetrics'),
    record.spans,
  ]
  if (lists.some(Array.isArray) || isLogRecord(record)) return true
  return Boolean(contextId(record, 'traceId') && ('attributes' in record || contextId(record, 'spanId')))
}

export function spansIn(record: JsonObject, where: string): JsonObject[] {
  if (resourcesOf(record))
    return listedIn({ all: resourcesOf(record) }, ['all', 'scopeSpans', 'spans'], where)
  if (record.spans) return listedIn(record, ['spans'], where)
  const isSpan = contextId(record, 'traceId') && !('body' in record)
  return isSpan ? [record] : []
}

export function logRecordsIn(record: JsonObject, where: string): LogRecord[] {
  const records = field(record, 'resourceLogs')
    ? listedIn(record, ['resourceLogs', 'scopeLogs', 'logRecords'], where)
    : 'body' in record
      ? [record]
      : []
  return records.flatMap((log) => {
    const event = eventOf(log)
    if (!event.name.startsWith('gen_ai.')) return []
    return {
      ...event,
      body: field(record, 'resourceLogs') ? fromAnyValue(log.body) : log.body,
      traceId: contextId(log, 'traceId') ?? '',
      spanId: contextId(log, 'spanId'),
      time: toMs(field(log, 'timeUnixNano') ?? log.timestamp ?? log.hrTime),
    }
  })
}

/** The objects at the end of a path of lists. OTLP leaves out a list that is empty. */
function listedIn(parent: JsonObject, [name, ...rest]: string[], where: string): JsonObject[] {
  if (!name) return [parent]
  const list = field(parent, name)
  const isEmpty =
    list === undefined && Object.keys(parent).every((key) => /^(?:resource|scope|schema_?url)$/i.test(key))
  if (isEmpty) return []
  if (Array.isArray(list) && list.every(isObject)) return list.flatMap((item) => listedIn(item, rest, where))
  throw new TracegateError(
    'input',
    `${where} is not valid OTLP/JSON: "${name === 'all' ? 'resourceSpans' : name}" must be a list of objects. Export it again with the OpenTelemetry Collector's file exporter.`,
  )
}

export function toSpan(record: JsonObject): Span {
  const attributes = attributesOf(record.attributes)
  const given = record.events ?? record.span_events
  const events = asObjects(given).map(eventOf)
  const status = asObject(record.status)
  const code = status.code ?? status.status_code ?? record.status_code
  const failed = code === 2 || /ERROR$/i.test(asString(code)) || attributes['error.type'] !== undefined
  const thrown = events.find(({ name }) => name === 'exception')?.attributes['exception.message']
  const start = field(record, 'startTimeUnixNano') ?? field(record, 'startTime') ?? record.timestamp
  // The console exporter gives a duration in microseconds.
  const end =
    field(record, 'endTimeUnixNano') ??
    field(record, 'endTime') ??
    toMs(start) + countOf(record.duration) / 1000
  const dropped = ['droppedAttributesCount', 'droppedEventsCount'].some((name) =>
    countOf(field(record, name) ?? record[`_${name}`]),
  )
  return {
    traceId: contextId(record, 'traceId') ?? '',
    id: contextId(record, 'spanId') ?? idOf(record.id),
    parent:
      idOf(field(record, 'parentSpanId'), field(record, 'parentId')) ??
      contextId(asObject(record.parentSpanContext ?? record.parent), 'spanId'),
    name: asString(record.name),
    label: labelOf('span', record.name),
    ...timesOf(start, end),
    attributes,
    events,
    isIncomplete:
      dropped ||
      [{ attributes }, ...events].some((part) => '' in part.attributes) ||
      Object.keys(attributes).length === MAX_ATTRIBUTES,
    error: failed
      ? asString(status.message || status.description || thrown || attributes['error.type']) || 'error'
      : undefined,
  }
}

const eventNameOf = (record: JsonObject, attributes: JsonObject): string =>
  asString(field(record, 'eventName') || attributes['event.name'] || record.name)

function eventOf(record: JsonObject): SpanEvent {
  const attributes = attributesOf(record.attributes)
  return { name: eventNameOf(record, attributes), attributes, body: record.body }
}

const attributesOf = (given: Json | undefined): JsonObject =>
  Array.isArray(given) ? fromKeyValues(given) : flattened(asObject(given))

/** OTLP's list of keys and values as an object. An entry of unknown shape goes under the key `''`. */
function fromKeyValues(list: Json[]): JsonObject {
  return Object.fromEntries(
    list.map((item) => {
      const { key, value, ...others } = asObject(item)
      const plain = value === undefined && Object.keys(others).length ? undefined : fromAnyValue(value)
      return [plain === undefined ? '' : asString(key), plain ?? null]
    }),
  )
}

/** An OTLP `AnyValue` as plain JSON. Undefined if any part has an unknown shape. */
function fromAnyValue(value: Json | undefined): Json | undefined {
  if (!isObject(value)) return Array.isArray(value) ? undefined : (value ?? null)
  const [entry, ...others] = Object.entries(value)
  if (!entry) return null
  const [kind, inner] = [entry[0].replace(/_v/, 'V'), entry[1]]
  if (others.length || !ANY_VALUE.test(kind)) return undefined
  if (kind !== 'arrayValue' && kind !== 'kvlistValue') {
    if (typeof inner === 'object') return undefined
    return kind === 'intValue' && !isLongInteger(String(inner)) ? Number(inner) : inner
  }
  const { values = [], ...rest } = isObject(inner) ? inner : { values: null }
  if (!Array.isArray(values) || Object.keys(rest).length) return undefined
  if (kind === 'kvlistValue') {
    const fields = fromKeyValues(values)
    return '' in fields ? undefined : fields
  }
  const items = values.map(fromAnyValue)
  return items.includes(undefined) ? undefined : (items as Json[])
}

/** Restores dotted attribute names, which some exporters turn into nested objects. */
function flattened(attributes: JsonObject): JsonObject {
  if (![attributes.openinference, attributes.gen_ai, attributes.ai].some(isObject)) return attributes
  const entriesOf = (value: Json | undefined, key: string): [string, Json | undefined][] =>
    typeof value === 'object' &&
    value &&
    (!Array.isArray(value) || /^llm\.|^gen_ai\.(?:prompt|completion)/.test(key))
      ? Object.entries(value).flatMap(([name, child]) => entriesOf(child, key ? `${key}.${name}` : name))
      : [[key, value]]
  return Object.fromEntries(entriesOf(attributes, ''))
}
