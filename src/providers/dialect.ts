import type { EventBody, ToolDefinition } from '../trace/events.ts'
import { asString, type JsonObject } from '../util/json.ts'
import type { ChatApi, Image, Observation } from './api.ts'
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

/**
 * Says whether to send something that tracegate adds by itself: yes, until the endpoint answers with an error that
 * matches `rejection`. The request is then built again. Ask only about what would really be sent.
 */
export type MayTry = (extra: string, rejection: RegExp) => boolean

export interface HttpRequest {
  body: Record<string, unknown>
  /** Those that the body needs, over the model's. */
  headers?: Record<string, string>
}

export type Post = (request: HttpRequest, signal: AbortSignal) => Promise<Response>

/** How tracegate's own calls are put to one API. */
export interface Dialect {
  api: ChatApi
  defaultBaseURL: string
  /** Loads the client. `network` is for its `fetch`. */
  connect(model: ResolvedModel, network: RequestInit): Promise<Post>
  build(model: ResolvedModel, request: ModelRequest, mayTry: MayTry): HttpRequest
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
