import type { Gateway } from '../gateway/gateway.ts'
import type { Cancellation } from '../util/deadline.ts'
import type { Ending } from './ending.ts'

/** One run of an agent. */
export interface Session {
  gateway: Gateway
  state: unknown
  cancellation: Cancellation
}

/** One message of a conversation. */
export interface ChatMessage {
  role: 'user' | 'assistant'
  content: string
}

/** An agent that can be spoken to: the built-in loop or the user's own code. */
export interface Agent {
  respond(input: string, history: ChatMessage[]): Promise<Ending>
  /** Called after the last reply, for what can only be checked then. */
  finish?(): void
}
