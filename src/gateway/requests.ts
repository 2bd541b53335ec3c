import { isUtf8 } from 'node:buffer'
import { parse as parseForm } from 'node:querystring'
import type { ConversationFormat } from '../providers/api.ts'
import type { StoredRequest } from '../snapshot/exchanges.ts'
import { digest } from '../util/digest.ts'
import {
  asObject,
  asObjects,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  tryParseJson,
} from '../util/json.ts'
import { canonicalSchema } from './compare/canonical-schema.ts'
import type { ModelCall } from './routing.ts'
import type { OutboundRequest } from './transports/handler.ts'

// These change how a reply travels or is billed, never what it says.
const TRANSPORT_FIELDS = new Set(['stream', 'stream_options', 'cache_control', 'prompt_cache_key'])
const SCHEMA_FIELDS = /^(?:input_?schema|parameters(?:JsonSchema)?|(?:response(?:Json)?)?schema)$/i

export function storedModelCall({
  api,
  body,
  fields: fromUrl,
}: Omit<ModelCall, 'model' | 'streams'>): StoredRequest {
  const { [api.conversation?.messagesField ?? '']: messages = [], ...rest } = { ...body, ...fromUrl }
  // An entry for a remote MCP server holds its credentials.
  for (const list of ['mcp_servers', 'tools']) {
    if (!Array.isArray(rest[list])) continue
    rest[list] = asObjects(rest[list]).map(
      ({ authorization_token, authorization, headers, ...entry }) => entry,
    )
  }
  const fields = Object.entries(rest).flatMap(([name, value = null]) =>
    TRANSPORT_FIELDS.has(name) || value === null ? [] : [[name, withoutCacheMarks(value)]],
  )
  return {
    api: api.name,
    fields: Object.fromEntries(fields),
    messages: Array.isArray(messages)
      ? messages.map(withoutCacheMarks)
      : [{ role: 'user', content: messages }],
  }
}

function withoutCacheMarks(value: Json): Json {
  const text = JSON.stringify(value)
  if (!text.includes('"cache_control"')) return value
  return JSON.parse(text, (key, child) => (key === 'cache_control' ? undefined : child))
}

/** The body to store: parsed JSON or form fields, or a digest for an upload. */
export function bodyOf({ headers, body }: OutboundRequest): Json | undefined {
  if (!body.length) return undefined
  const type = headers.get('content-type') ?? ''
  // The boundary is random.
  const boundary = /boundary="?([^";]+)/.exec(type)?.[1]
  if (boundary || !isUtf8(body))
    return `[sha256 ${digest(body.toString('latin1').replaceAll(boundary ?? '', ''))}]`
  const text = body.toString()
  // JSON and forms are told apart by content, since clients send either under the other's content type, or under none.
  const json = tryParseJson(text)
  if (json !== undefined || !(type.includes('x-www-form-urlencoded') || /^[\w.%[\]-]+=\S*$/.test(text)))
    return json ?? text
  return mapValues(parseForm(text, undefined, undefined, { maxKeys: 0 }), (value) =>
    /^[[{]/.test(`${value}`) ? (tryParseJson(`${value}`) ?? value) : value,
  )
}

export function withCanonicalSchemas(fields: JsonObject): JsonObject {
  return JSON.parse(
    JSON.stringify(fields, (key, child) => (SCHEMA_FIELDS.test(key) ? canonicalSchema(child) : child)),
  )
}

/** Sorts the results of parallel calls by id, since an agent may append them in the order in which they finish. */
export function withSortedResults(messages: Json[], format: ConversationFormat | undefined): Json[] {
  if (!format) return messages
  const partsOf = (message: Json): Json[] => Object.values(asObject(message)).filter(Array.isArray).flat()
  const idOf = (part: Json): string | undefined => (isObject(part) ? format.resultIdOf(part) : undefined)
  const withSortedParts = (message: Json): Json =>
    partsOf(message).length > 1
      ? mapValues(asObject(message), (value) => (Array.isArray(value) ? sortRuns(value, idOf) : value))
      : message
  return sortRuns(messages.map(withSortedParts), (message) => {
    const [only, ...others] = partsOf(message)
    return idOf(message) ?? (only === undefined || others.length ? undefined : idOf(only))
  })
}

/** Sorts each run of consecutive items that have an id. */
function sortRuns(items: Json[], idOf: (item: Json) => string | undefined): Json[] {
  let stretch = 0
  return items
    .map((item) => {
      const id = idOf(item)
      if (id === undefined) stretch += 2
      return { item, id: id ?? '', stretch: id === undefined ? stretch - 1 : stretch }
    })
    .sort((a, b) => a.stretch - b.stretch || Number(a.id > b.id) - Number(a.id < b.id))
    .map(({ item }) => item)
}
