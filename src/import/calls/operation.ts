import type { ReadRequest } from '../../conversations/request.ts'
import type { DataOf, EventBody } from '../../trace/events.ts'
import type { Json } from '../../util/json.ts'
import type { Said } from '../messages.ts'

/** The position of a span, a run or a request in its trace. Times are in milliseconds. */
export interface Position {
  id?: string
  parent?: string
  /** Its name in messages to the user, as in `the span "chat"`. */
  label: string
  start: number
  end: number
  /** Why it failed, if it did. */
  error?: string
}

export interface LoggedModelCall {
  kind: 'model'
  request: Said[]
  /** Empty if the log does not hold it. */
  reply: Said[]
  response: DataOf<'model.response'>
  /** The reply's thinking, where the log has it in a separate span. */
  thinking?: EventBody[]
  /** The provider's id for the reply. */
  responseId?: string
  /** The server keeps the history, so the request holds only what is new. */
  isContinuation?: boolean
  /** The call is part of a server-side thread, and the log does not say whether it is the first. */
  isThreaded?: boolean
  /** The whole request was logged, so if it lists no tools, the model had none. */
  listsTools?: boolean
  /** Advice to show if the log lacks the messages. */
  fix?: string
}

export interface ToolRun {
  kind: 'tool'
  callId?: string
  name: string
  input: Json | undefined
  output: Json | undefined
  /** Advice to show if the log truncated the output. Absent otherwise. */
  cut?: string
}

/** A span around model calls, such as an agent's. Its copies of their messages are not read. */
export interface Wrapper {
  kind: 'wrapper'
  /** An agent's model calls are its own, even if it runs inside another model call. */
  isAgent?: boolean
  /** The span shows that a model was called while it ran, so the log should hold that call. */
  calledModel: boolean
  /** Some frameworks log the prompt only here. */
  prompt?: EventBody[]
}

/** A span that holds the thinking of the model call that encloses it. */
interface Thought {
  kind: 'thinking'
  text: string
}

/** What a span did. `other` is irrelevant to the trace. `unread` was not understood, and may matter. */
export type Activity =
  LoggedModelCall | ToolRun | Wrapper | Thought | { kind: 'other' } | { kind: 'unread'; what: string }

export type Operation<Kind extends Activity = Activity> = Position & Kind

/** A model call that got a reply, as one step. */
export interface AnsweredModelCall extends Position, Pick<LoggedModelCall, 'response' | 'listsTools'> {
  request: ReadRequest
  blocks: EventBody[]
}

export const eventsOf = (messages: Pick<Said, 'events'>[]): EventBody[] =>
  messages.flatMap(({ events }) => events)

export const isUnread = ({ name }: EventBody): boolean => name === 'unread'

export const hasFailed = ({ error, reply }: Operation<LoggedModelCall>): boolean =>
  error !== undefined && eventsOf(reply).every(isUnread)

/** Whether a call was logged with no readable messages. */
export const isBlank = ({ request, reply }: LoggedModelCall): boolean =>
  eventsOf([...request, ...reply]).every(({ name }) => name === 'tools' || name === 'unread')

type Period = Pick<Position, 'start' | 'end'>

/** Whether the midpoint of either period lies within the other. */
export const overlap = (a: Period, b: Period): boolean =>
  [a, b].some(({ start, end }) => {
    const middle = (start + end) / 2
    return Math.max(a.start, b.start) <= middle && middle <= Math.min(a.end, b.end)
  })

export const byStart = (a: Position, b: Position): number => a.start - b.start || a.end - b.end

/** Times are rounded, so an operation may seem to start this long before the previous one ends. */
export const CLOCK_STEP = 1
