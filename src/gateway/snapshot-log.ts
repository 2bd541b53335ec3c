import type { Delta } from '../providers/api.ts'
import type { Recording } from '../snapshot/recording.ts'
import { withHiddenStream } from '../snapshot/recording.ts'
import type { EventBody, TraceEvent } from '../trace/events.ts'
import { formatEvent } from '../trace/jsonl.ts'
import type { Redactor } from '../trace/redact.ts'
import { stopwatch } from '../util/deadline.ts'
import type { Comparer } from './compare/compare.ts'
import type { Limits } from './limits.ts'
import { Playback } from './replay/playback.ts'

/** An event of the trace, or a piece of a reply that is still streaming. Pieces are not stored. */
export type StreamEvent = TraceEvent | { name: 'delta'; ts: number; data: Delta }

export interface LogOptions {
  redactor: Redactor
  onEvent?: (event: StreamEvent) => void
  /** The snapshot to replay, and how to compare this run with it. Without one, the run is recorded. */
  replayed?: { recording: Recording; comparer: Comparer }
  limits: Limits
}

/** The events of one run: newly recorded, or loaded from the snapshot being replayed. */
export class SnapshotLog {
  readonly playback: Playback | undefined
  /** The run's events up to `trace.end`, without its checks. */
  readonly events: TraceEvent[]
  readonly redactor: Redactor
  readonly #options: LogOptions
  readonly #usedChecks = new Set<TraceEvent>()
  readonly #stopwatch: () => number = stopwatch()
  #skipped = 0
  #newChecks: TraceEvent[] = []
  #secretsRedacted: number
  #place: Promise<() => void> | undefined

  constructor(options: LogOptions) {
    const { replayed, redactor, onEvent } = options
    this.#options = options
    this.redactor = redactor
    this.#secretsRedacted = redactor.size
    this.playback = replayed && new Playback(replayed.recording.events, replayed.comparer, redactor, onEvent)
    this.events = this.playback?.events ?? []
  }

  /** The verdicts and the scorers' exchanges that this run has used. */
  get checks(): TraceEvent[] {
    return [
      ...(this.playback?.checks ?? []).filter((event) => this.#usedChecks.has(event)),
      ...this.#newChecks,
    ]
  }

  get hasPlaceholders(): boolean {
    return this.#options.replayed?.recording.hasPlaceholders ?? this.redactor.placeholders.numbers.size > 0
  }

  get hasNewEvents(): boolean {
    return !this.playback || this.#newChecks.length > 0
  }

  get hasUnusedChecks(): boolean {
    return this.#usedChecks.size < (this.playback?.checks.length ?? 0)
  }

  /** Records an event or, on replay, checks it against the recorded one. */
  note(event: EventBody): void {
    if (this.playback) this.playback.check(event)
    else {
      const stored = this.#asStored(event, this.elapsed())
      this.events.push(stored)
      this.#options.onEvent?.(stored)
    }
  }

  delta(data: Delta): void {
    this.#options.onEvent?.({ name: 'delta', ts: this.elapsed(), data })
  }

  elapsed(): number {
    return this.#stopwatch() + this.#skipped
  }

  /** Advances the run's clock, so that a reused call keeps its original duration. */
  skipTo(ms: number): void {
    this.#skipped += Math.max(0, ms - this.elapsed())
  }

  /** Stores where each placeholder's secret came from, so a replay can tell an unset one from a changed value. */
  noteSecretSources(): void {
    const [start] = this.events
    const sources = this.redactor.sources()
    if (start?.name === 'trace.start' && Object.keys(sources).length) start.data.secrets = sources
  }

  keepCheck(event: TraceEvent): void {
    this.#usedChecks.add(event)
  }

  addCheck<Event extends EventBody>(body: Event): Event {
    const asRecorded = this.playback?.comparer.volatile?.toRecorded(body) ?? body
    const event = this.#asStored(asRecorded, this.events.at(-1)?.ts ?? 0)
    this.#newChecks.push(event)
    return event as unknown as Event
  }

  /** Redacts again if there are new secrets: a response's token may be recognized only once a request sends it. */
  redactAgain(): void {
    const { redactor } = this
    if (redactor.size === this.#secretsRedacted) return
    this.#secretsRedacted = redactor.size
    for (const event of [...(this.playback ? [] : this.events), ...this.#newChecks])
      event.data = redactor.event({ ...event, data: withHiddenStream(event, redactor) } as TraceEvent).data
  }

  /** Drops the exchanges of a check that did not finish. */
  dropNewChecks(caller: string): void {
    this.#newChecks = this.#newChecks.filter(
      ({ name, data }) => name !== 'exchange' || data.caller !== caller,
    )
  }

  /** Waits for a concurrency slot. Replay needs none. */
  async takePlace(): Promise<void> {
    this.#place ??= this.#options.limits.enter()
    await this.#place
  }

  leavePlace(): void {
    this.#place?.then(
      (leave) => leave(),
      () => {},
    )
    // Work that is still running must not take a new slot, which would never be freed.
    this.#place = Promise.resolve(() => {})
  }

  /** An event as it would be read back, so that a test sees the same trace now as on replay. */
  #asStored(body: EventBody, ts: number): TraceEvent {
    return JSON.parse(formatEvent({ ...this.redactor.event(body), ts }))
  }
}
