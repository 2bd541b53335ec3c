import { TracegateError } from '../util/errors.ts'
import { checkDepth, isObject, type JsonObject, MAX_DEPTH, tryParseJson } from '../util/json.ts'
import { type EventName, FORMAT_VERSION, STATUSES, type TraceEvent } from './events.ts'

export const MAX_LINE_LENGTH = 128 * 2 ** 20
export const MAX_EVENTS = 500_000

const FOLLOWS_END = new Set<EventName>(['judge', 'exchange', 'outcome'])

const hasText = ({ text }: JsonObject): boolean => typeof text === 'string'
const hasId = ({ id }: JsonObject): boolean => typeof id === 'string'
const isGiven = (given: unknown): boolean => isObject(given) && Object.values(given).every(Array.isArray)

function isExchange({
  fields,
  add,
  response,
  status = 200,
  headers = {},
  order = [0, 0],
  opened = {},
  encoding,
}: JsonObject): boolean {
  const isStream = Array.isArray(response) && response.every((frame) => isObject(frame) && 'data' in frame)
  return (
    isObject(fields) &&
    Array.isArray(add) &&
    response !== undefined &&
    typeof status === 'number' &&
    status >= 200 &&
    status < 600 &&
    isObject(headers) &&
    Object.keys(headers).every((name) => /^[\w!#$%&'*+.^`|~-]+$/.test(name)) &&
    Array.isArray(order) &&
    order.length === 2 &&
    isObject(opened) &&
    (encoding !== 'frames' || isStream)
  )
}

const isListWith = (list: unknown, field: string): boolean =>
  Array.isArray(list) && list.every((item) => isObject(item) && typeof item[field] === 'string')

function isScoring(scoring: unknown): boolean {
  if (!isObject(scoring)) return false
  const { ignore = [], patterns = [] } = scoring
  return isListWith(ignore, 'pattern') && isListWith(patterns, 'name')
}

const HAS_REQUIRED_FIELDS: Record<EventName, (data: JsonObject) => boolean> = {
  'trace.start': ({ version, history = [], volatile = [] }) =>
    Number.isInteger(version) &&
    isListWith(volatile, 'value') &&
    Array.isArray(history) &&
    history.every((item) => isObject(item) && hasText(item) && isListWith(item.toolCalls ?? [], 'name')),
  prompt: hasText,
  tools: ({ tools }) => isListWith(tools, 'name'),
  user: hasText,
  context: hasText,
  turn: (data) => typeof data.step === 'string' && (typeof data.user === 'string' || hasText(data)),
  'user.simulated': () => true,
  'model.response': ({ usage = {}, given = {}, agent = '' }) =>
    isObject(usage) && isGiven(given) && typeof agent === 'string',
  thinking: hasText,
  text: hasText,
  'tool.call': (data) => hasId(data) && typeof data.name === 'string' && 'input' in data,
  'tool.result': (data) => hasId(data) && 'output' in data,
  unread: ({ what }) => typeof what === 'string',
  'cache.hit': hasId,
  'cache.miss': hasId,
  clock: ({ now, seed }) => typeof now === 'number' && typeof seed === 'string',
  exchange: isExchange,
  state: ({ changes }) =>
    Array.isArray(changes) && changes.every((change) => isObject(change) && Array.isArray(change.path)),
  outcome: ({ passed, scoring = {} }) => typeof passed === 'boolean' && isScoring(scoring),
  'trace.end': ({ status }) => STATUSES.some((known) => known === status),
  judge: (data) => isObject(data.question) && isObject(data.settings) && 'verdict' in data,
}

export function formatEvent({ name, ts, data }: TraceEvent): string {
  const line = JSON.stringify({ name, ts, data })
  if (line.length > MAX_LINE_LENGTH) throw tooLong(`A ${name} event`)
  return `${line}\n`
}

export function formatTrace(events: TraceEvent[]): string {
  return events.map(formatEvent).join('')
}

export function tooLong(where: string): TracegateError {
  return new TracegateError(
    'input',
    `${where} is longer than ${MAX_LINE_LENGTH / 2 ** 20} MiB. Shorten or split it.`,
  )
}

/** Checks one parsed line of a tracegate file. `where` is its `file:line`. */
export function toEvent(value: unknown, where: string): TraceEvent {
  if (
    !isObject(value) ||
    typeof value.name !== 'string' ||
    typeof value.ts !== 'number' ||
    !isObject(value.data)
  ) {
    throw corrupt(where, 'it is not a { name, ts, data } event')
  }
  const { name, data } = value
  if (name === 'trace.start' && typeof data.version === 'number' && data.version > FORMAT_VERSION) {
    throw new TracegateError(
      'input',
      `${where} is in trace format ${data.version}, and this tracegate reads up to ${FORMAT_VERSION}. Upgrade tracegate.`,
    )
  }
  if (!Object.hasOwn(HAS_REQUIRED_FIELDS, name))
    throw corrupt(where, `${JSON.stringify(name)} is not a known event`)
  if (!HAS_REQUIRED_FIELDS[name as EventName](data)) throw corrupt(where, `its ${name} event lacks a field`)
  return value as unknown as TraceEvent
}

/** Reads a whole, finished trace. */
export function parseTrace(text: string, file: string): TraceEvent[] {
  const events: TraceEvent[] = []
  let where = `${file}:1`
  let hasEnded = false
  for (const [index, line] of text
    .replace(/^\uFEFF/, '')
    .split('\n')
    .entries()) {
    if (!line.trim()) continue
    where = `${file}:${index + 1}`
    if (line.length > MAX_LINE_LENGTH) throw tooLong(where)
    if (events.length >= MAX_EVENTS) throw corrupt(where, `a trace holds at most ${MAX_EVENTS} events`)
    const value = tryParseJson(line)
    if (value === undefined) {
      throw corrupt(where, line.startsWith('<<<<<<<') ? 'it holds a merge conflict' : 'it is not valid JSON')
    }
    if (line.length > MAX_DEPTH * 2) checkDepth(value, where)
    const event = toEvent(value, where)
    if ((event.name === 'trace.start') !== (events.length === 0)) {
      throw corrupt(where, 'trace.start belongs on the first line, and only there')
    }
    if (events.at(-1)?.name === 'outcome' || (hasEnded && !FOLLOWS_END.has(event.name)))
      throw corrupt(where, `a ${event.name} event comes after the end`)
    hasEnded ||= event.name === 'trace.end'
    events.push(event)
  }
  if (!hasEnded) throw corrupt(where, 'the trace breaks off here')
  const [start] = events as [TraceEvent<'trace.start'>]
  const { events: count = events.length, digest: _, ...data } = start.data
  if (count !== events.length)
    throw corrupt(file, `it was written with ${count} lines, and has ${events.length}`)
  start.data = data
  return events
}

function corrupt(where: string, reason: string): TracegateError {
  return new TracegateError(
    'input',
    `${where} is corrupt: ${reason}. Restore the file from version control, or delete it and record it again.`,
  )
}
