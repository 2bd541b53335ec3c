import type { EventBody, StopReason, TokenUsage } from '../trace/events.ts'
import type { Json, JsonObject } from '../util/json.ts'
import type { Env } from './env.ts'

/** All that is known about one vendor's APIs. */
export interface Provider {
  apis: Api[]
  /** Variables that hold its keys. They are also read from `.env`, and kept out of snapshots and output. */
  keyVariables: string[]
  /** Cloud credentials, which give access to more than models. They are redacted too, but never loaded from `.env`. */
  cloudVariables?: string[]
  /** How to get credentials, where that is more than setting the first of `keyVariables`. */
  credentialsHint?: string
  /**
   * Variables that let its SDKs start and send with no credentials, for an eval file whose snapshots use it.
   * Empty where the user has credentials. `onlyReplays` is false if this run may also record.
   */
  standIns?(env: Env, onlyReplays: boolean): Env
  /** Where its clients trade a real login for a token, before a call that may then be replayed. */
  signIn?: RegExp
  /** Where `standIns` makes its clients ask for a token. That request never leaves the process. */
  tokenURL?: string
}

/** One endpoint that takes JSON by POST and calls a model. Readers take any JSON, and skip what they do not know. */
export interface Api {
  /** Stored in snapshots, so it never changes. */
  name: string
  /** Tested on the URL's path, without a last slash, before the body is read. */
  path: RegExp
  /** Undefined if the path matches but the request is not for this API: mail and chat services have a /messages too. */
  recognize(request: JsonRequest): Recognized | undefined
  /**
   * The request's body as it is stored, compared and read into the trace, never as it is sent. It leaves out
   * credentials, and what differs between two runs of one agent, such as ids that the client made up.
   */
  normalize?(body: JsonObject): JsonObject
  /** Undefined if `body` is no reply of this API. */
  readReply(body: JsonObject): Reply | undefined
  /** Absent for embeddings, reranking and token counts, which make no step of a trace. */
  conversation?: ConversationFormat
  stream?: StreamFormat
  /** Its calls cost nothing, as token counts do. */
  isFree?: boolean
}

export type ChatApi = Api & { conversation: ConversationFormat }

export interface JsonRequest {
  url: URL
  headers: Headers
  body: JsonObject
}

export interface Recognized {
  /** The id by which it is priced. */
  model: string
  streams: boolean
  /** Values in the URL or headers that make a recording stale, such as the model. Never a project or a region. */
  fields?: JsonObject
}

/** An image in a user's message. Where its content is at hand, `url` is a data URL and `data` is base64. */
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

/** A tool's result as the model is to read it. */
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
  /** The prompt and tools that stand outside the conversation. */
  readHead(request: JsonObject): EventBody[]
  readMessage(message: JsonObject): EventBody[]
  isFromModel(message: JsonObject): boolean
  /** A field that names an earlier reply, where the server keeps the history. */
  previousField?: string
  /** If `part`, which may be any object in a request, is a tool's result: the id of its call. */
  resultIdOf(part: JsonObject): string | undefined
  /** The same part with another result, for `faults`. */
  withResult(part: JsonObject, result: Observation): JsonObject
}

export interface StreamFormat {
  /** Used for a response that has this framing's content type. Any other is read as server-sent events. */
  framing?: Framing
  /**
   * The body that an unstreamed request would have got, or undefined if the stream broke off. It may change `events`,
   * which are copies of the frames' objects. `isDone` says that the stream ended with `[DONE]`.
   */
  assemble(events: JsonObject[], isDone: boolean): JsonObject | undefined
  /** An empty reply with the usage so far, for an API that reports some before its stream ends. */
  partial?(events: JsonObject[]): JsonObject
  /** What an event adds to the reply. Only the APIs that the built-in loop calls need it. */
  deltaOf?(event: JsonObject): Partial<Record<Delta['type'], string>>
  /** The reverse of `assemble`, for a client that asks for a stream where a whole reply was recorded. */
  framesOf?(body: JsonObject): Frame[]
}

/** One event of a stream. `data` is parsed where it is a JSON object, and the text as it came otherwise. */
export type Frame = { event?: string; data: Json; [detail: string]: Json | undefined }

/** How frames travel as bytes. Reading what `write` wrote gives the same frame. */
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
