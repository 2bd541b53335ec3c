import type { DataOf, EventBody } from '../trace/events.ts'
import { addTo } from '../util/group-by.ts'
import { append, type Imported, unread } from './importer.ts'
import { COMPACTED, type Said } from './messages/format.ts'

/** Writes the messages of one conversation into a trace, and notes where its calls and results do not match. */
export class Transcript {
  readonly #trace: Imported
  readonly #model: string | undefined
  #previous: Said | undefined
  #lastReply: DataOf<'model.response'> | undefined
  #steps = 0
  /** The calls that have no result yet, by id, each with the number of its step. */
  readonly #waiting = new Map<string, { call: DataOf<'tool.call'>; step: number; isExcused?: boolean }[]>()

  constructor(trace: Imported, model: string | undefined) {
    this.#trace = trace
    this.#model = model
  }

  get endsWithReply(): boolean {
    return this.#previous?.isFromModel === true
  }

  add(messages: Said[], sourceIndex?: number, ts = 0): void {
    for (const said of messages) {
      const isSameReply = this.#previous?.isFromModel && (said.isItem || this.#previous.isItem)
      if (said.isFromModel && !isSameReply) {
        this.#steps++
        this.#lastReply = { model: this.#model }
        append(this.#trace, [{ name: 'model.response', data: this.#lastReply }], ts, sourceIndex)
      }
      this.describeLastReply(said.response)
      append(
        this.#trace,
        said.events.flatMap((event) => this.#checked(event)),
        ts,
        sourceIndex,
      )
      this.#previous = said
    }
  }

  describeLastReply(response: DataOf<'model.response'> | undefined): void {
    if (response && this.#lastReply)
      Object.assign(this.#lastReply, response, { model: response.model ?? this.#model })
  }

  /** Stops expecting results for the waiting calls, which were interrupted or run in the background. */
  excuseWaitingCalls(): void {
    for (const entries of this.#waiting.values()) for (const entry of entries) entry.isExcused = true
  }

  /** Every API requires a call's result. So if a later step follows a call with no result, the log lost it. */
  close(ts = 0): void {
    for (const { call, step, isExcused } of [...this.#waiting.values()].flat())
      if (!call.server && !isExcused && step < this.#steps)
        append(
          this.#trace,
          [unread('content', `the result of ${call.name} is missing`)],
          ts,
          call.sourceIndex,
        )
  }

  #checked(event: EventBody): EventBody[] {
    if (event.name === 'unread') return event.data.what === COMPACTED && this.#steps > 1 ? [] : [event]
    if (event.name === 'tool.call') {
      // A call with no id is matched to its result by name.
      event.data.id ||= event.data.name
      addTo(this.#waiting, event.data.id, { call: event.data, step: this.#steps })
    }
    if (event.name !== 'tool.result') return [event]
    const id = this.#callIdFor(event.data.id)
    if (id === undefined) return [unread('part', 'a result has no matching call in the log')]
    const entries = this.#waiting.get(id) ?? []
    entries.splice(
      entries.findIndex(({ step }) => step === entries.at(-1)?.step),
      1,
    )
    if (!entries.length) this.#waiting.delete(id)
    return [{ name: event.name, data: { ...event.data, id } }]
  }

  /** A result that gives a tool's name, or no id, answers the first waiting call that fits. */
  #callIdFor(given: string): string | undefined {
    if (this.#waiting.has(given)) return given
    for (const [id, entries] of this.#waiting)
      if (entries.some(({ call, step }) => step === this.#steps && (!given || call.name === given))) return id
    return undefined
  }
}
