import type { ConversationFormat, Reply } from '../providers/api.ts'
import type { EventBody } from '../trace/events.ts'
import type { JsonObject } from '../util/json.ts'

/** The part of the user's code that makes a request. */
export interface Caller {
  /** Stored with its exchanges: `agent`, `setup`, `tool call 3`, its guard, `assert` or `scorer "name"`. */
  name: string
  /** Set for the agent and for tools, whose model calls become steps of the trace. */
  role?: 'agent' | 'tool'
  /** A replay does not run this code, and so makes none of its requests. */
  isNotReplayed?: boolean
  /** Called before each call to a chat API. Returns an error to refuse the call. */
  refuses?(): Error | undefined
  /** Returns a body to send in place of a chat call's own, if any. */
  rewrite?(format: ConversationFormat, body: JsonObject): JsonObject | undefined
  /** Called with each event that a chat call adds to the trace. Returns the event to store. */
  annotate?(event: EventBody): EventBody
  /** `position` is the reply's place in the recording. */
  onReply?(reply: Reply, position: number): void
}

/** Whether a caller is `assert` or a scorer. These come after the run, so they can be recorded again alone. */
export const isCheck = (name = ''): boolean => name === 'assert' || name.startsWith('scorer ')
