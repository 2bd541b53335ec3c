import type { JsonObject } from '../util/json.ts'

/** A single request to a model, with no tools. The judge, the rewriter and the simulated user make these. */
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
  /** The limit for the reply. A thinking budget is added to it. */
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
