import type { EventBody, TraceEvent, Unread } from '../trace/events.ts'
import { MAX_EVENTS } from '../trace/jsonl.ts'
import { TracegateError } from '../util/errors.ts'
import { type Json, type JsonObject, textOf } from '../util/json.ts'
import { oneLine } from '../util/text.ts'

/** One trace, as read from a file. */
export interface Imported {
  /** The trace's id in the file, if it has one. */
  id?: string
  /** The `file:line` on which it starts. */
  where: string
  events: TraceEvent[]
  /** The `labels` field of its record. It is kept out of the events, so that no analysis can see it. */
  labels?: Json
  /** True for a session in which the model was never asked anything. It is skipped without an error. */
  isIdle?: boolean
}

/** Takes a file's records in order, and returns each trace as soon as it is complete. */
export interface RecordReader {
  push(record: JsonObject, where: string): Imported[]
  finish?(): Imported[]
  /** Claims a record that would not, on its own, be recognized as this format. */
  continues?(record: JsonObject): boolean
}

/** One trace format. */
export interface Importer {
  recognizes(record: JsonObject): boolean
  open(): RecordReader
}

/** A reader for a format in which each record is a whole trace. */
export function eachRecord(read: (record: JsonObject, where: string) => Imported | Imported[]): RecordReader {
  return {
    push: (record, where) =>
      [read(record, where)].flat().map((trace) => ({ ...trace, labels: record.labels })),
  }
}

/** A reader for traces that follow each other. `take` adds a record to the open trace, or returns a new one. */
export function inSequence<Open>(
  take: (open: Open | undefined, record: JsonObject, where: string) => Open | undefined,
  close: (open: Open) => Imported,
): RecordReader {
  let open: Open | undefined
  return {
    finish: () => (open ? [close(open)] : []),
    push(record, where) {
      const last = open
      open = take(last, record, where)
      return last && last !== open ? [close(last)] : []
    },
  }
}

/** Adds events to a trace. Their `data` is not copied, so a reader can still fill it in later. */
export function append(trace: Imported, bodies: EventBody[], ts = 0, sourceIndex?: number): void {
  for (const { name, data } of bodies) {
    if (sourceIndex !== undefined) data.sourceIndex = sourceIndex
    trace.events.push({ name, ts, data } as TraceEvent)
  }
  checkLength(trace.events, trace.where)
}

/** An event that marks something that could not be read, so that the trace never passes as clean. */
export const unread = (of: Unread['of'], what: string): EventBody => ({
  name: 'unread',
  data: { of, what: oneLine(what, 300) },
})

export function unknownFormat(where: string, record: Json): TracegateError {
  return new TracegateError(
    'input',
    `${where} is not in a known trace format: ${oneLine(textOf(record), 80)}. node_modules/tracegate/docs/importing.md lists the formats, and how to save each.`,
  )
}

export function checkLength(items: unknown[], where: string): void {
  if (items.length <= MAX_EVENTS) return
  throw new TracegateError('input', `The trace at ${where} has more than ${MAX_EVENTS} events. Split it.`)
}

export function idOf(...candidates: (Json | undefined)[]): string | undefined {
  return candidates.find((id) => (typeof id === 'string' && id) || typeof id === 'number')?.toString()
}

/** An ISO date as milliseconds. */
export function timeOf(date: Json | undefined): number | undefined {
  return (typeof date === 'string' && Date.parse(date)) || undefined
}
