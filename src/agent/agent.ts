import type { Gateway } from '../gateway/gateway.ts'
import type { Cancellation } from '../util/deadline.ts'
import type { Ending } from './ending.ts'
import type { Message } from './message.ts'

/** One run of an agent. */
export interface AgentRun {
  gateway: Gateway
  state: unknown
  cancellation: Cancellation
}

/** An agent that can be spoken to: the built-in loop or the user's own code. */
export interface Agent {
  /** `conversation` is all that has been said, and ends with a message of the user. */
  respond(conversation: Message[]): Promise<Ending>
  /** Called after the last reply, for what can only be checked then. */
  finish?(): void
}
