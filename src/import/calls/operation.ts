import type { ReadRequest } from '../../conversations/request.ts'
import type { DataOf, EventBody } from '../../trace/events.ts'
import type { Json } from '../../util/json.ts'
import type { Said } from '../messages.ts'

/** Where a span, a run or a request stands in its trace. Times are in milliseconds. */
export interface Position {
  id: string | undefined
  parent: string | undefined
  /** What a message to the user calls it, as in `the span "chat"`. */
  label: string
  start: number
  end: number
  /** Why it failed, if it did. */
  error: string | undefined
}

export interface LoggedModelCall {
  kind: 'model'
  request: Said[]
  /** Empty if the log does not hold it. */
  reply: Said[]
  response: DataOf<'model.response'>
  /** The reply's, where it is logged on its own. */
  thinking?: EventBody[]
  /** The provider's id for the reply. */
  responseId?: string
  /** The server keeps the history, so the request holds only what is new. */
  isContinuation?: boolean
  /** The request is whole, so one with no list of tools had none. */
  listsTools?: boolean
  /** How to get the messages into the log. */
  fix?: string
}

export interface ToolRun {
  kind: 'tool'
  callId: string | undefined
  name: string
  input: Json | undefined
  output: Json | undefined
  /** The log has cut the output short. This says how to get it whole. */
  cut?: string
}

/** It tells of model calls without being one. What it repeats of them is not read. */
export interface Wrapper {
  kind: 'wrapper'
  /** The calls within it are an agent's own, even if it runs within another's call. */
  isAgent?: boolean
  /** It shows that a model was called while it ran. */
  calledModel: boolean
  /** Some frameworks log the prompt only here. */
  prompt?: EventBody[]
}

/** The thinking of the model call above it. */
interface Thought {
  kind: 'thinking'
  text: string
}

/** `other` is known to be of no concern, and `unread` is not. */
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

/** Its log says that it was made, and no more. */
export const isBlank = ({ request, reply }: LoggedModelCall): boolean =>
  eventsOf([...request, ...reply]).every(({ name }) => name === 'tools' || name === 'unread')

type Period = Pick<Position, 'start' | 'end'>

/** Whether half of either lies within the other. */
export const overlap = (a: Period, b: Period): boolean =>
  [a, b].some(({ start, end }) => {
    const middle = (start + end) / 2
    return Math.max(a.start, b.start) <= middle && middle <= Math.min(a.end, b.end)
  })

export const byStart = (a: Position, b: Position): number => a.start - b.start || a.end - b.end

/** Clocks are read to the millisecond, so one thing may seem to start this long before the last has ended. */
export const CLOCK_STEP = 1
