import type { EventBody, StopReason, TokenUsage } from '../trace/events.ts'
import type { Json, JsonObject } from '../util/json.ts'
import type { Env } from './env.ts'

/** One vendor's APIs and credentials. */
export interface Provider {
  apis: Api[]
  /** Variables that hold its keys. They are also read from `.env`, and kept out of snapshots and output. */
  keyVariables: string[]
  /** Cloud credentials, which give access to more than models. They are redacted too, but never loaded from `.env`. */
  cloudVariables?: string[]
  /** Advice for missing credentials, if setting the first of `keyVariables` is not the whole answer. */
  credentialsHint?: string
  /**
   * Placeholder variables that let the SDKs run with no credentials. They are set for eval files whose snapshots use
   * this provider. Return none if the user has credentials. `onlyReplays` is false if the run may also record.
   */
  placeholders?(env: Env, onlyReplays: boolean): Env
  /** The URLs at which clients exchange a real login for a token, which they do even before a replayed call. */
  signIn?: RegExp
  /** The token URL in the placeholder credentials. A request to it never leaves the process. */
  tokenURL?: string
}

/** An endpoint that takes JSON by POST and calls a model. Its readers must accept any JSON, and skip unknown parts. */
export interface Api {
  /** Stored in snapshots, so it never changes. */
  name: string
  /** Tested on the URL's path, without a trailing slash, before the body is read. */
  path: RegExp
  /** Undefined if the request is for another service with the same path, such as a mail service's /messages. */
  recognize(request: JsonRequest): Recognized | undefined
  /**
   * Returns the body to store, compare and read into the trace. The body that is sent does not change. Remove
   * credentials, and values that differ between runs, such as ids that the client generated.
   */
  normalize?(body: JsonObject): JsonObject
  /** Undefined if `body` is not a reply from this API. */
  readReply(body: JsonObject): Reply | undefined
  /** Absent for embeddings, reranking and token counts, which do not become steps. */
  conversation?: ConversationFormat
  stream?: StreamFormat
  /** True if calls cost nothing, as with token counting. */
  isFree?: boolean
}

export type ChatApi = Api & { conversation: ConversationFormat }

export interface JsonRequest {
  url: URL
  headers: Headers
  body: JsonObject
}

export interface Recognized {
  /** The model id to look up prices by. */
  model: string
  streams: boolean
  /** Values in the URL or headers that make a recording stale, such as the model. Never a project or a region. */
  fields?: JsonObject
}

/** An image in a user's message. If its content is available, `url` is a data URL and `data` is base64. */
export interface Image {
  url: string
  data?: string
  mediaType?: string
}

/** One model reply, whichever API it came through. */
export interface Reply {
  model?: string
  /** Thinking, text, calls, and the results of calls that the provider ran. A call's id defaults to its name. */
  blocks: EventBody[]
  stop: StopReason
  stopDetail?: string
  usage?: TokenUsage
}

/** A tool's result, as it is sent to the model. */
export interface Observation {
  id: string
  text: string
  isError: boolean
  attachments?: Attachment[]
}

/** An image or a PDF in a tool's result. */
export interface Attachment {
  mediaType: string
  /** In base64. */
  data: string
}

/** How a request holds the prompt, the tools and the conversation so far. */
export interface ConversationFormat {
  messagesField: string
  /** Reads the prompt and tools that are outside the list of messages. */
  readHead(request: JsonObject): EventBody[]
  readMessage(message: JsonObject): EventBody[]
  isFromModel(message: JsonObject): boolean
  /** The field that names the previous reply, if the server keeps the history. */
  previousField?: string
  /** The call id, if `part` is a tool's result. `part` may be any object in a request. */
  resultIdOf(part: JsonObject): string | undefined
  /** A copy of the part with another result. `faults` uses it. */
  withResult(part: JsonObject, result: Observation): JsonObject
}

export interface StreamFormat {
  /** Used for a response that has this framing's content type. Any other is read as server-sent events. */
  framing?: Framing
  /**
   * Builds the body that an unstreamed request would get. Undefined if the stream is incomplete. `events` are copies,
   * so they may be modified. `isDone` is true if the stream ended with `[DONE]`.
   */
  assemble(events: JsonObject[], isDone: boolean): JsonObject | undefined
  /** An empty reply with the usage so far, for an API that reports some before its stream ends. */
  partial?(events: JsonObject[]): JsonObject
  /** What an event adds to the reply. Only the APIs that the built-in loop calls need it. */
  deltaOf?(event: JsonObject): Partial<Record<Delta['type'], string>>
  /** The reverse of `assemble`, for a client that asks for a stream where a whole reply was recorded. */
  framesOf?(body: JsonObject): Frame[]
}

/** One event of a stream. `data` is parsed if it is a JSON object, and is the raw text otherwise. */
export type Frame = { event?: string; data: Json; [detail: string]: Json | undefined }

/** How frames are encoded as bytes. Reading the output of `write` must give the same frame. */
export interface Framing {
  contentType: string
  reader(onFrame: (frame: Frame) => void): { feed(bytes: Uint8Array): void; end(): void }
  write(frame: Frame): Uint8Array
}

/** A piece of a reply that is still being written. */
export interface Delta {
  type: 'thinking' | 'text'
  text: string
}
