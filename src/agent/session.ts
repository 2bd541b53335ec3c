import type { CallContext } from '../gateway/meter.ts'
import type { Playback } from '../gateway/playback.ts'
import type { Recorder } from '../gateway/recorder.ts'
import type { Status, StopReason } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import type { Cancellation } from '../util/deadline.ts'

interface Common {
  state: unknown
  redactor: Redactor
  cancellation: Cancellation
}

export interface LiveSession extends Common {
  live: true
  log: Recorder
  calls: CallContext
  /** Whether pieces of a reply may be passed on. A secret can span pieces, so they cannot be redacted. */
  streams: boolean
}

export interface ReplaySession extends Common {
  live: false
  log: Playback
}

/** One run of an agent: against the model, or against a recording. */
export type Session = LiveSession | ReplaySession

/** One message of a conversation. */
export interface ChatMessage {
  role: 'user' | 'assistant'
  content: string
}

export interface Ending {
  status: Status
  /** The reply to the user. */
  output: string
  /** What the user's own agent threw. Its calls are recorded all the same, so that the failure replays. */
  thrown?: Error
}

/** An agent that can be spoken to: the built-in loop or the user's own code. */
export interface Agent {
  respond(input: string, history: ChatMessage[]): Promise<Ending>
  /** Called after the last reply, for what can only be checked then. */
  finish?(): void
}

/** The ways of stopping that cut a reply short. */
export const STATUS_OF_STOP: Partial<Record<StopReason, Status>> = {
  max_tokens: 'max_tokens',
  refusal: 'refusal',
  other: 'stopped',
}
