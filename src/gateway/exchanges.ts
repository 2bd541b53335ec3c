import type { ChatApi } from '../providers/api.ts'
import { eventsNamed, type StoredExchange, type TraceEvent } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import { asObjects, isObject, type Json, type JsonObject, textOf } from '../util/json.ts'
import { canonicalSchema } from './canonical-schema.ts'

/** A request of the user's own agent, in the form in which it is stored and compared. */
export interface Request {
  api: string
  fields: JsonObject
  messages: Json[]
}

export interface Exchange {
  request: Request
  status?: number
  response: Json
}

const REFERENCE = '$textOfLine'
const SHORTEST_REFERENCED = 24
// These change how a reply travels or is billed, never what it says.
const TRANSPORT_FIELDS = new Set(['stream', 'stream_options', 'cache_control', 'prompt_cache_key'])
const SCHEMA_FIELDS = new Set(['input_schema', 'parameters', 'schema'])

export function toRequest(format: ChatApi, body: JsonObject, url = ''): Request {
  const { [format.conversation.messagesField]: messages = [], ...rest } = body
  // Azure names the model in the path.
  const deployment = /\/deployments\/([^/?]+)/.exec(url)?.[1]
  if (deployment) rest.deployment = deployment
  // An entry for a remote MCP server holds its credentials.
  for (const list of ['mcp_servers', 'tools']) {
    if (!Array.isArray(rest[list])) continue
    rest[list] = asObjects(rest[list]).map(
      ({ authorization_token, authorization, headers, ...entry }) => entry,
    )
  }
  const fields = Object.entries(rest).filter(([name, value]) => !TRANSPORT_FIELDS.has(name) && value !== null)
  return {
    api: format.name,
    fields: Object.fromEntries(fields.map(([name, value = null]) => [name, withoutCacheMarks(value)])),
    messages: Array.isArray(messages)
      ? messages.map(withoutCacheMarks)
      : [{ role: 'user', content: messages }],
  }
}

function withoutCacheMarks(value: Json): Json {
  return JSON.parse(JSON.stringify(value, (key, child) => (key === 'cache_control' ? undefined : child)))
}

export function withCanonicalSchemas(fields: JsonObject): JsonObject {
  return JSON.parse(
    JSON.stringify(fields, (key, child) => (SCHEMA_FIELDS.has(key) ? canonicalSchema(child) : child)),
  )
}

function payloadOf(event: TraceEvent | undefined): string | undefined {
  if (event?.name === 'tool.result') return textOf(event.data.output)
  if (event?.name === 'tool.call') return textOf(event.data.input)
  return event && 'text' in event.data ? event.data.text : undefined
}

/**
 * Stores exchanges so that a snapshot grows in step with the run: a request keeps only what it adds to the one
 * before, and text that an earlier event already holds becomes a reference to that event's line.
 */
export class ExchangePacker {
  readonly #events: TraceEvent[]
  readonly #lines = new Map<string, number>()
  #indexed = 0
  #previous: Omit<Request, 'api'> = { fields: {}, messages: [] }

  constructor(events: TraceEvent[]) {
    this.#events = events
  }

  pack({ request, status, response }: Exchange): StoredExchange {
    for (; this.#indexed < this.#events.length; this.#indexed++) {
      const text = payloadOf(this.#events[this.#indexed])
      if (text && text.length >= SHORTEST_REFERENCED) this.#lines.set(text, this.#indexed + 1)
    }
    const previous = this.#previous
    this.#previous = request
    const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b)
    const changed = Object.keys({ ...previous.fields, ...request.fields })
      .filter((name) => differs(previous.fields[name], request.fields[name]))
      .map((name) => [name, request.fields[name] ?? null])
    const firstNew = request.messages.findIndex((message, index) =>
      differs(message, previous.messages[index]),
    )
    const keep = firstNew < 0 ? request.messages.length : firstNew
    const stored = {
      fields: Object.fromEntries(changed),
      keep,
      add: request.messages.slice(keep),
      status,
      response,
    }
    const refer = (_: string, value: unknown): unknown =>
      typeof value === 'string' && this.#lines.has(value) ? { [REFERENCE]: this.#lines.get(value) } : value
    return { api: request.api, ...JSON.parse(JSON.stringify(stored, refer)) }
  }
}

export function unpackExchanges(events: TraceEvent[]): Exchange[] {
  const resolve = (_: string, value: unknown): unknown => {
    if (!isObject(value) || typeof value[REFERENCE] !== 'number') return value
    const text = payloadOf(events[value[REFERENCE] - 1])
    if (text !== undefined) return text
    throw new TracegateError(
      'input',
      `The snapshot refers to text on line ${value[REFERENCE]} that is not there. Delete it and record it again.`,
    )
  }
  let previous: Omit<Request, 'api'> = { fields: {}, messages: [] }
  return eventsNamed(events, 'exchange').map(({ data }) => {
    const { api, fields, keep, add, status, response }: StoredExchange = JSON.parse(
      JSON.stringify(data),
      resolve,
    )
    const present = Object.entries({ ...previous.fields, ...fields }).filter(([, value]) => value !== null)
    previous = {
      fields: Object.fromEntries(present),
      messages: [...previous.messages.slice(0, keep), ...add],
    }
    return { request: { api, ...previous }, status, response }
  })
}
