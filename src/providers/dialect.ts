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
 * Whether to send an option that tracegate adds by itself. It returns true until the endpoint answers with an error
 * that matches `rejection`, and the request is then built again. Call it only for an option that would be sent.
 */
export type MayTry = (extra: string, rejection: RegExp) => boolean

export interface HttpRequest {
  body: Record<string, unknown>
  /** Headers that this body needs. They override the model's headers. */
  headers?: Record<string, string>
}

export type Post = (request: HttpRequest, signal: AbortSignal) => Promise<Response>

/** How tracegate builds its own requests for one API. */
export interface Dialect {
  api: ChatApi
  defaultBaseURL: string
  /** Loads the client. `network` is for its `fetch`. */
  connect(model: ResolvedModel, network: RequestInit): Promise<Post>
  build(model: ResolvedModel, request: ModelRequest, mayTry: MayTry): HttpRequest
  /** The messages that put a reply back into the conversation. None for an empty one, which APIs refuse. */
  echo(body: JsonObject, model: ResolvedModel): JsonObject[]
  /** Like `echo`, but built from a reply's events, so it has only the text and the calls. */
  restate(blocks: EventBody[]): JsonObject[]
  /** State that later requests need from a reply, such as a container's id. */
  carry?(body: JsonObject): JsonObject | undefined
  /** One part of a user's message. */
  userPart(part: string | Image): JsonObject
  observations(results: Observation[]): JsonObject[]
  /** Advice for a rejected request, if the API's own message does not say what to change in tracegate. */
  fixFor?(detail: string, request: ModelRequest): string | undefined
}

/** A request's messages, with `shared` before the first. `mark` has the fields that make the API cache `shared`. */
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
