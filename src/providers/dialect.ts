import type { EventBody, ToolDefinition } from '../trace/events.ts'
import { asString, type JsonObject } from '../util/json.ts'
import type { ChatApi, Image, Observation } from './api.ts'
import type { Env } from './env.ts'
import type { ResolvedModel } from './model.ts'

/** A tool to offer. `native` is sent in its place, for tools whose definition is the provider's own. */
export interface OfferedTool extends ToolDefinition {
  native?: JsonObject
}

export interface ModelRequest {
  system: string
  tools: OfferedTool[]
  messages: JsonObject[]
  /** Goes before the text of the only message. Other requests start with it too. */
  shared?: string
  maxTokens?: number
  /** Ask for thinking, even if the user did not say so. */
  think: boolean
  /** Ask for structured output. */
  schema?: JsonObject
  /** What `Dialect.carry` took from earlier replies. */
  carried?: JsonObject
}

/** A model whose base URL and key are both filled in. */
export type Endpoint = ResolvedModel & { baseURL: string; apiKey: string }

/**
 * Says whether to send something that tracegate adds by itself: yes, until the endpoint answers with an error that
 * matches `rejection`. The request is then built again. Ask only about what would really be sent.
 */
export type MayTry = (extra: string, rejection: RegExp) => boolean

export interface HttpRequest {
  url: string
  headers: Headers
  body: Record<string, unknown>
}

/** How tracegate's own calls are put to one API. */
export interface Dialect {
  api: ChatApi
  defaultBaseURL: string
  build(model: Endpoint, request: ModelRequest, mayTry: MayTry): HttpRequest
  /** The messages that put a reply back into the conversation. None for an empty one, which APIs refuse. */
  echo(body: JsonObject, model: ResolvedModel): JsonObject[]
  /** The same from a reply's events, with its text and its calls alone. */
  restate(blocks: EventBody[]): JsonObject[]
  /** What later requests need from a reply, beside its messages. */
  carry?(body: JsonObject): JsonObject | undefined
  /** One part of a user's message. */
  userPart(part: string | Image): JsonObject
  observations(results: Observation[]): JsonObject[]
  /** The fix for a rejected request, where the API's own message does not give it in tracegate's terms. */
  fixFor?(detail: string, request: ModelRequest): string | undefined
}

/** A request's messages, with its shared text in place. `mark` is what asks the API to cache up to a part. */
export function messagesOf(
  { messages, shared }: ModelRequest,
  { userPart }: Dialect,
  mark: JsonObject | false,
): JsonObject[] {
  if (!shared) return messages
  const rest = asString(messages[0]?.content)
  return [
    { role: 'user', content: mark ? [{ ...userPart(shared), ...mark }, userPart(rest)] : shared + rest },
  ]
}

export const SCHEMA_REJECTION = /output_config|format|schema|structured/i

/** Keeps the base URL's query, as Azure's `?api-version=`, and does not repeat a path that it already ends with. */
export function endpointURL(baseURL: string, path: string): string {
  const url = new URL(baseURL)
  const base = url.pathname.replace(/\/$/, '')
  url.pathname = base.endsWith(path) ? base : base + path
  return url.href
}

/** The variables that become headers, for an endpoint that may have them. */
export const headerVariables = ({ isForeign }: Endpoint): Env => (isForeign ? {} : process.env)

/** The `own` headers that are set, and over them the `Name: value` lines of an SDK's `*_CUSTOM_HEADERS` variable. */
export function headersWith(custom: string | undefined, own: Record<string, string | undefined>): Headers {
  const headers = new Headers({ accept: 'application/json' })
  for (const [name, value] of Object.entries(own)) if (value?.trim()) headers.set(name, value)
  for (const line of custom?.split('\n') ?? []) {
    const colon = line.indexOf(':')
    if (colon > 0) headers.set(line.slice(0, colon).trim(), line.slice(colon + 1))
  }
  return headers
}
