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

/** The built-in loop or the user's own code, behind one interface. */
export interface Agent {
  /** `conversation` is every message so far, and ends with a user message. */
  respond(conversation: Message[]): Promise<Ending>
  /** Runs the checks that need the whole run, after the last reply. */
  finish?(): void
}
