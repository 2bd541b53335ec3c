import { textEvent } from '../../providers/content.ts'
import type { TokenUsage } from '../../trace/events.ts'
import { asNumber, asObject, asString, isObject, type JsonObject, textOf } from '../../util/json.ts'
import { checkLength, type Imported, idOf, timeOf, unread } from '../importer.ts'
import {
  asContext,
  BROKE_OFF,
  has,
  type SessionItem,
  sessionTrace,
  unknownLine,
  unreadLine,
  withOneRequest,
} from '../session.ts'
import { fromAnotherAgent, readCodexItem } from './items.ts'
import { readCodexUsage } from './usage.ts'

/** One thread of Codex, from the lines of its rollout file. */
export class Rollout {
  readonly id: string | undefined
  readonly #where: string
  /** The lines before this one are copied from the thread that started this subagent. */
  readonly #firstOwnLine: number
  readonly #isFork: boolean
  #items: SessionItem[] = []
  #model: string | undefined
  /** The reply that the next call may still belong to. */
  #open: SessionItem | undefined
  #lastReply: SessionItem | undefined
  /**
   * True if the log has lines that mark each model request. Early versions write each call beside its result, so only
   * those lines separate the replies.
   */
  #marksRequests = false
  #earlyUsage: TokenUsage | undefined
  #total = ''
  #hasSpoken = false

  constructor(meta: JsonObject, where: string) {
    this.id = idOf(meta.id)
    this.#where = where
    this.#isFork = Boolean(meta.forked_from_id ?? meta.parent_thread_id)
    this.#firstOwnLine = asNumber(meta.subagent_history_start_ordinal)
    const { base_instructions: base, history_base } = meta
    const events = textEvent('prompt', asString(asObject(base).text ?? base))
    if (history_base)
      events.push(unread('task', 'the earlier turns, which are in the file of another thread'))
    this.#items.push({ events })
  }

  /** Whether this is a fork with no item yet. A fork's file starts with its ancestors' `session_meta` lines. */
  get isCopying(): boolean {
    return this.#isFork && this.#items.length === 1
  }

  add(record: JsonObject, where: string): void {
    const { type, payload, ordinal, record_type } = record
    const time = timeOf(record.timestamp)
    const isCopy = typeof ordinal === 'number' && ordinal < this.#firstOwnLine
    const body = asObject(payload)
    checkLength(this.#items, this.#where)
    if (record_type === 'state') this.#noteRequest()
    else if (payload === undefined && type) this.#addItem(record, time)
    else if (type === 'response_item' && isCopy)
      this.#items.push({ events: asContext(readCodexItem(body).flatMap(({ events }) => events)) })
    else if (type === 'response_item') this.#addItem(body, time)
    else if (type === 'event_msg' && !isCopy) this.#addEvent(body, where, time)
    else if (type === 'turn_context') {
      this.#model = asString(body.model) || this.#model
      this.#open = undefined
    } else if (type === 'token_usage_record') this.#noteRequest()
    else if (type === 'compacted') this.#addSummary(asString(body.message), time)
    else if (type === 'inter_agent_communication') this.#items.push({ events: fromAnotherAgent(body), time })
    else if (type !== 'event_msg' && type !== 'world_state')
      this.#items.push(...unknownLine(record, where, body.num_turns))
  }

  finish(): Imported {
    if (this.#hasSpoken && !this.#lastReply)
      this.#items.push(unreadLine(this.#where, 'starts a rollout that is missing its "response_item" lines'))
    // Join the user messages before the first reply, so that an unknown kind of client note is not taken for the task.
    const start = this.#items.findIndex(({ response, end }) => response || end)
    const asking = this.#items.slice(0, Math.max(start, 0)).filter((item) => has(item, 'user'))
    const events = withOneRequest(asking.flatMap((item) => item.events.splice(0)))
    asking.at(-1)?.events.push(...events)
    return sessionTrace(this.id, this.#where, this.#items)
  }

  #noteRequest(): void {
    this.#marksRequests = true
    this.#open = undefined
  }

  #addItem(item: JsonObject, time: number | undefined): void {
    for (const { isFromModel, events } of readCodexItem(item)) {
      const last = this.#items.at(-1)
      const isFurtherCall = this.#marksRequests && events[0]?.name === 'tool.call'
      const reply = last?.response ? last : isFurtherCall ? this.#open : undefined
      if (!isFromModel) {
        this.#items.push({ events, time, isMessage: true })
        if (!has({ events }, 'tool.result')) this.#open = undefined
      } else if (reply) {
        reply.events.push(...events)
        reply.endTime = time
      } else {
        this.#open = { events, time, response: { model: this.#model, usage: this.#earlyUsage } }
        this.#lastReply = this.#open
        this.#earlyUsage = undefined
        this.#items.push(this.#open)
      }
    }
  }

  /** Reads an `event_msg` line. Most only repeat an item for display, and are skipped. */
  #addEvent({ type, info, error, num_turns }: JsonObject, where: string, time: number | undefined): void {
    if (type === 'token_count') this.#addUsage(asObject(info))
    else if (type === 'agent_message') this.#hasSpoken = true
    else if (type === 'turn_aborted' || type === 'error' || (type === 'task_complete' && error))
      this.#items.push({ events: [], time, end: BROKE_OFF })
    else if (type === 'task_started' || type === 'task_complete') this.#items.push({ events: [], time })
    else if (typeof num_turns === 'number') this.#rollBack(num_turns)
    else if (type === 'thread_rolled_back')
      this.#items.push(unreadLine(where, 'is a damaged rollback: it has no "num_turns"'))
    else if (typeof type !== 'string')
      this.#items.push(unreadLine(where, 'is a damaged event: it has no "type"'))
  }

  /** `token_count` precedes its reply in early versions, follows it in later ones, and may be repeated. */
  #addUsage({ last_token_usage: last, total_token_usage: total }: JsonObject): void {
    this.#noteRequest()
    if (!isObject(last) || !last.input_tokens || (total && textOf(total) === this.#total)) return
    this.#total = textOf(total)
    const response = this.#lastReply?.response
    if (response && !response.usage) response.usage = readCodexUsage(last)
    else this.#earlyUsage = readCodexUsage(last)
  }

  /** A compaction's summary may also be logged as a reply, which the user never saw. */
  #addSummary(summary: string, time: number | undefined): void {
    const last = this.#items.findLast(({ events }) => events.length)
    const text = last?.events.findLast((event) => event.name === 'text')?.data.text
    if (last && text && !has(last, 'tool.call') && summary.trimEnd().endsWith(text.trim()))
      this.#items = this.#items.filter((item) => item !== last)
    this.#earlyUsage = undefined
    this.#items.push({ events: textEvent('context', summary), time })
  }

  #rollBack(turns: number): void {
    const starts = this.#items.flatMap((item, index) => (has(item, 'user') ? index : []))
    const undone = turns > 0 ? this.#items.splice(starts.at(-turns) ?? starts[0] ?? this.#items.length) : []
    const events = undone.flatMap((item) => item.events).filter(({ name }) => name === 'unread')
    this.#items.push({ events })
  }
}
