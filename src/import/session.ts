// What the logs of Claude Code and Codex have in common: a long session, with the client's own lines among the messages.
import { textEvent } from '../providers/content.ts'
import type { DataOf, EventBody } from '../trace/events.ts'
import { asObject, asString, type JsonObject, textOf } from '../util/json.ts'
import { append, type Imported, unread } from './importer.ts'
import { isAnywhere } from './messages/shape.ts'
import { Transcript } from './transcript.ts'

/** A whole model reply, or any other single line of the log. */
export interface SessionItem {
  events: EventBody[]
  /** Present only on a model reply. */
  response?: DataOf<'model.response'>
  /** True if the item counts towards `sourceIndex`. Replies always count. */
  isMessage?: boolean
  time?: number
  /** When the last piece of a reply was written. */
  endTime?: number
  /** True if earlier calls with no result are still running in the background. */
  leavesCalls?: boolean
  /** How the run ended. It is ignored if another reply follows. */
  end?: DataOf<'trace.end'>
}

/** An outage or an interruption. */
export const BROKE_OFF: DataOf<'trace.end'> = { status: 'incomplete', output: '' }

const NO_TASK = "the user's request, which the log does not hold"

export const has = ({ events }: Pick<SessionItem, 'events'>, name: EventBody['name']): boolean =>
  events.some((event) => event.name === name)

export function sessionTrace(id: string | undefined, where: string, items: SessionItem[]): Imported {
  const trace: Imported = { id, where, events: [] }
  const transcript = new Transcript(trace, undefined)
  const firstReply = items.findIndex(({ response }) => response)
  const opening = firstReply < 0 ? items : items.slice(0, firstReply)
  const isAsked = opening.some((item) => has(item, 'user'))
  if (firstReply < 0 && !isAsked && !items.some((item) => has(item, 'unread') || has(item, 'tool.result')))
    return { ...trace, isIdle: true }

  let ts = items.find(({ time }) => time)?.time ?? 0
  if (!isAsked) append(trace, [unread('task', NO_TASK)], ts)
  const prompts = new Set<string>()
  const callTimes = new Map<string, number | undefined>()
  let [messages, end]: [number, SessionItem['end']] = [0, undefined]
  for (const [index, item] of items.entries()) {
    const { response, time, endTime = time } = item
    const events = item.events.flatMap((event): EventBody[] => {
      if (event.name === 'tool.call') callTimes.set(event.data.id, endTime)
      if (event.name === 'tool.result') event.data.ms = between(callTimes.get(event.data.id), time)
      if (event.name !== 'prompt') return [event]
      if (prompts.size === prompts.add(event.data.text).size) return []
      // A prompt applies to the whole run, so one that first appears after a reply is only context.
      return index < opening.length ? [event] : textEvent('context', event.data.text)
    })
    // A client that is closed during a call writes no result for it.
    if (has(item, 'user') || item.end || item.leavesCalls) transcript.excuseWaitingCalls()
    if (response) response.ms = index ? between(ts, endTime) : undefined
    ts = endTime ?? ts
    const sourceIndex = response || item.isMessage ? messages++ : undefined
    transcript.add([{ isFromModel: Boolean(response), events, response }], sourceIndex, ts)
    end = item.end ?? (response ? undefined : end)
  }
  transcript.close(ts)
  if (end && firstReply >= 0) append(trace, [{ name: 'trace.end', data: { ...end } }], ts)
  return trace
}

const between = (start: number | undefined, end: number | undefined): number | undefined =>
  start && end ? Math.max(end - start, 0) : undefined

/** Splits leading tagged notes, as context, from the user's own words. `tags` matches an opening tag's name. */
export function withoutNotes(text: string, tags: RegExp): EventBody[] {
  let rest = text
  for (;;) {
    const tag = /^\s*<([\w-]+)[ >]/.exec(rest)?.[1]
    const closing = tag && tags.test(tag) ? rest.indexOf(`</${tag}>`) : -1
    if (closing < 0) break
    rest = rest.slice(closing + `</${tag}>`.length).trimStart()
  }
  return [...textEvent('context', text.slice(0, text.length - rest.length)), ...textEvent('user', rest)]
}

/** Joins the `user` events of one message into a single event, which comes last. */
export function withOneRequest(events: EventBody[]): EventBody[] {
  const texts = events.flatMap(({ name, data }) => (name === 'user' ? data.text : []))
  return [...events.filter(({ name }) => name !== 'user'), ...textEvent('user', texts.join('\n'))]
}

/** Turns events that were inherited from another run into context, and drops its thinking. */
export function asContext(events: EventBody[]): EventBody[] {
  return events.flatMap((event): EventBody[] => {
    if (event.name === 'tool.call') return textEvent('context', textOf(event.data.input))
    if (event.name === 'tool.result') return textEvent('context', textOf(event.data.output))
    if (event.name === 'text' || event.name === 'user') return textEvent('context', event.data.text)
    return event.name === 'thinking' ? [] : [event]
  })
}

const SPOKEN_TYPE = /^(?:user|assistant|(?:input_|output_)?text)$|tool_(?:use|result)$|_call(?:_output)?$/

function isSpoken(object: JsonObject): boolean {
  const isMessage = ('role' in object && 'content' in object) || 'content' in asObject(object.message)
  return isMessage || SPOKEN_TYPE.test(asString(object.type))
}

/** Each release adds line types, so an unknown one is reported only if it may contain a message, call or result. */
export function unknownLine(record: JsonObject, where: string, isSuspect: unknown): SessionItem[] {
  const fault = `is a line of type ${JSON.stringify(record.type)}, which may hold a message`
  return isSuspect || isAnywhere(record, isSpoken) ? [unreadLine(where, fault)] : []
}

/** An item that reports the line at `where` as unread. `fault` completes the sentence. */
export const unreadLine = (where: string, fault: string): SessionItem & { where: string } => ({
  where,
  events: [unread('part', `${where} ${fault}`)],
})
