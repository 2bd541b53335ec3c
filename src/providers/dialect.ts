import type { ToolDefinition } from '../trace/events.ts'
import type { JsonObject } from '../util/json.ts'
import type { ChatApi, Observation } from './api.ts'
import type { ResolvedModel } from './model.ts'

/** A tool to offer. `native` is sent in its place, for tools whose definition is the provider's own. */
export interface OfferedTool extends ToolDefinition {
  native?: JsonObject
}

export interface ModelRequest {
  system: string
  tools: OfferedTool[]
  messages: JsonObject[]
  maxTokens?: number
  /** Ask for thinking, even if the user did not say so. */
  think: boolean
  /** Ask for structured output. */
  schema?: JsonObject
}

export interface Transport {
  fetch: typeof fetch
  signal: AbortSignal
}

/** How tracegate's own calls are put to one API, through its SDK. */
export interface Dialect {
  api: ChatApi
  defaultBaseURL: string
  send(model: ResolvedModel, request: ModelRequest, transport: Transport): Promise<Response>
  /** The message that puts a reply back into the conversation. */
  echo(body: JsonObject, model: ResolvedModel): JsonObject
  observations(results: Observation[]): JsonObject[]
}
