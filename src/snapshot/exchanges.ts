import type { ExchangeResult, StoredExchange, TraceEvent } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import { isObject, type Json, type JsonObject, mapValues, textOf } from '../util/json.ts'

/** A request in the form in which it is stored and compared. */
export interface StoredRequest {
  /** The name of a provider's API, or `HTTP_API`. */
  api: string
  fields: JsonObject
  messages: Json[]
}

/** The `api` of a request that `http.record` lists, or that `otherCallOf` recognizes. */
export const HTTP_API = 'http'

/** A request made by the user's own code, and its response. */
export interface Exchange extends ExchangeResult {
  request: StoredRequest
}

interface Packed {
  line: number
  request: StoredRequest
}

const TEXT_REFERENCE = '$textOfLine'
const FIELD_REFERENCE = '$fieldOfRequest'
const SHORTEST_REFERENCED = 24
const NOTHING: Omit<StoredRequest, 'api'> = { fields: {}, messages: [] }

const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b)

function payloadOf(event: TraceEvent | undefined): string | undefined {
  if (event?.name === 'tool.result') return textOf(event.data.output)
  if (event?.name === 'tool.call') return textOf(event.data.input)
  return event && 'text' in event.data ? event.data.text : undefined
}

/**
 * Stores exchanges so that a snapshot grows in step with the run: a request keeps only what it adds to an earlier
 * one, and text that an earlier event already holds becomes a reference to that event's line.
 */
export class ExchangePacker {
  readonly #events: TraceEvent[]
  readonly #lines = new Map<string, number>()
  /** The latest request, keyed by its API and its first two, one or no messages. */
  readonly #byOpening = new Map<string, Packed>()
  #indexed = 0
  #lastLine = 0

  /** `events` grows as the run does, and each exchange must become its next line. */
  constructor(events: TraceEvent[]) {
    this.#events = events
  }

  /** With `standsAlone`, the exchange builds on no other and none builds on it, so each can be removed by itself. */
  pack({ request, response, ...result }: Exchange, standsAlone = false): StoredExchange {
    for (; this.#indexed < this.#events.length; this.#indexed++) {
      const text = payloadOf(this.#events[this.#indexed])
      if (text && text.length >= SHORTEST_REFERENCED) this.#lines.set(text, this.#indexed + 1)
    }
    const lastLine = this.#lastLine
    const base = standsAlone ? undefined : this.#replaceBase(request)
    const { fields, messages } = base?.request ?? NOTHING
    const changed = Object.keys({ ...fields, ...request.fields })
      .filter((name) => differs(fields[name], request.fields[name]))
      .map((name) => [name, request.fields[name] ?? null])
    const firstNew = request.messages.findIndex((message, index) => differs(message, messages[index]))
    const keep = firstNew < 0 ? request.messages.length : firstNew

    const refer = (_: string, value: unknown): unknown =>
      typeof value === 'string' && this.#lines.has(value)
        ? { [TEXT_REFERENCE]: this.#lines.get(value) }
        : value
    // Some APIs repeat the request's tools in each reply, and several times in a stream.
    const referInResponse = (key: string, value: unknown): unknown =>
      Array.isArray(value) &&
      isObject(value[0]) &&
      Object.hasOwn(request.fields, key) &&
      !differs(value, request.fields[key])
        ? { [FIELD_REFERENCE]: key }
        : refer(key, value)
    const after = base?.line ?? 0
    return {
      api: request.api,
      caller: result.caller,
      after: after === lastLine && !standsAlone ? undefined : after,
      ...JSON.parse(
        JSON.stringify(
          { fields: Object.fromEntries(changed), keep, add: request.messages.slice(keep) },
          refer,
        ),
      ),
      ...result,
      response: JSON.parse(JSON.stringify(response, referInResponse)),
    }
  }

  #replaceBase(request: StoredRequest): Packed | undefined {
    const openings = [2, 1, 0].map((count) => request.api + JSON.stringify(request.messages.slice(0, count)))
    const base = openings.map((opening) => this.#byOpening.get(opening)).find(Boolean)
    this.#lastLine = this.#events.length + 1
    for (const opening of openings) this.#byOpening.set(opening, { line: this.#lastLine, request })
    return base
  }
}

/** Each exchange of a snapshot, with the event that holds it. */
export function unpackExchanges(events: TraceEvent[]): (Exchange & { event: TraceEvent })[] {
  const requests = new Map<number, Omit<StoredRequest, 'api'>>([[0, NOTHING]])
  let lastLine = 0
  function resolved<T>(value: T, fields: JsonObject = {}): T {
    if (Array.isArray(value)) return value.map((item) => resolved(item, fields)) as T
    if (!isObject(value)) return value
    const { [TEXT_REFERENCE]: line, [FIELD_REFERENCE]: field } = value
    if (typeof line === 'number') return (payloadOf(events[line - 1]) ?? notThere('text', line)) as T
    return (
      typeof field === 'string' ? fields[field] : mapValues(value, (child) => resolved(child, fields))
    ) as T
  }

  return events.flatMap((event, index) => {
    if (event.name !== 'exchange') return []
    const { api, after = lastLine, fields, keep, add, response, ...result } = event.data
    const base = requests.get(after) ?? notThere('a request', after)
    const present = Object.entries({ ...base.fields, ...resolved(fields) }).filter(
      ([, value]) => value !== null,
    )
    const request = {
      api,
      fields: Object.fromEntries(present),
      messages: [...base.messages.slice(0, keep), ...resolved(add)],
    }
    lastLine = index + 1
    requests.set(lastLine, request)
    return { ...result, request, response: resolved(response, request.fields), event }
  })
}

function notThere(what: string, line: number): never {
  throw new TracegateError(
    'input',
    `The snapshot refers to ${what} on line ${line} that is not there. Delete it and record it again.`,
  )
}
