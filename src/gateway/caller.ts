import type { ConversationFormat, Reply } from '../providers/api.ts'
import type { EventBody } from '../trace/events.ts'
import type { JsonObject } from '../util/json.ts'

/** The part of the user's code that makes a request. */
export interface Caller {
  /** Stored with its exchanges: `agent`, `setup`, `tool call 3`, its guard, `assert` or `scorer "name"`. */
  name: string
  /** Whether its model calls are steps of the trace, and as whose. */
  role?: 'agent' | 'tool'
  /** Asked before each call to a chat API. */
  refuses?(): Error | undefined
  /** A body to send in place of such a call's own. */
  rewrite?(format: ConversationFormat, body: JsonObject): JsonObject | undefined
  /** Called with each event that such a call adds to the trace. */
  annotate?(event: EventBody): EventBody
  /** `position` is the reply's place in the recording. */
  onReply?(reply: Reply, position: number): void
}

/** Checks come after the run, so a changed one is recorded again by itself. */
export const isCheck = (name = ''): boolean => name === 'assert' || name.startsWith('scorer ')
