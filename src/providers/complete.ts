import type { JsonObject } from '../util/json.ts'

/** A one-off question to a model, with no tools: what the judge, the rewriter and the simulated user ask. */
export interface CompletionRequest {
  system: string
  /** Goes before `user` in the same message. Other requests start with the same text, so it is worth caching. */
  shared?: string
  user: string
  /**
   * Asks for structured output where the endpoint has it. The reply may still be any text.
   * Objects must be closed, with no numeric or length bounds.
   */
  schema?: JsonObject
  /** For the reply. A budget for thinking comes on top. */
  maxTokens?: number
}

export interface Completion {
  /** Without the model's thinking. */
  text: string
  /** The reply ran out of tokens, or the provider stopped it. */
  truncated: boolean
  /** The provider's reason, if it stopped the reply. */
  stopDetail?: string
}

export type Complete = (request: CompletionRequest) => Promise<Completion>
