import type { Recording } from '../snapshot/recording.ts'
import { withHiddenStream } from '../snapshot/scrub.ts'
import type { EventBody, TraceEvent } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import type { Comparer } from './compare/compare.ts'
import type { Limits } from './limits.ts'
import { type Listeners, Recorder, stored } from './record/recorder.ts'
import { Playback } from './replay/playback.ts'

export interface LogOptions extends Listeners {
  /** The snapshot to replay, and how to compare this run with it. Without one, the run is recorded. */
  replayed?: { recording: Recording; comparer: Comparer }
  limits: Limits
}

/** The events of one run: those that it records, or those that it is checked against. */
export class SnapshotLog {
  readonly playback: Playback | undefined
  readonly recorder: Recorder
  readonly redactor: Redactor
  readonly #options: LogOptions
  readonly #usedChecks = new Set<TraceEvent>()
  #newChecks: TraceEvent[] = []
  #secretsRedacted: number
  #place: Promise<() => void> | undefined

  constructor(options: LogOptions) {
    const { replayed, redactor } = options
    this.#options = options
    this.redactor = redactor
    this.#secretsRedacted = redactor.size
    this.recorder = new Recorder(options)
    this.playback = replayed && new Playback(replayed.recording.events, replayed.comparer, options)
  }

  /** The run's events up to `trace.end`, without its checks. */
  get events(): TraceEvent[] {
    return (this.playback ?? this.recorder).events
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
    else this.recorder.emit(event)
  }

  keepCheck(event: TraceEvent): void {
    this.#usedChecks.add(event)
  }

  addCheck<Event extends EventBody>(body: Event): Event {
    const asRecorded = this.playback?.comparer.volatile?.toRecorded(body) ?? body
    const event = stored(asRecorded, this.events.at(-1)?.ts ?? 0, this.redactor)
    this.#newChecks.push(event)
    return event as unknown as Event
  }

  /** Redacts again if there are new secrets: a response's token may be recognized only once a request sends it. */
  redactAgain(): void {
    const { redactor } = this
    if (redactor.size === this.#secretsRedacted) return
    this.#secretsRedacted = redactor.size
    for (const event of [...this.recorder.events, ...this.#newChecks])
      event.data = redactor.event({ ...event, data: withHiddenStream(event, redactor) } as TraceEvent).data
  }

  /** Forgets what a check recorded before it failed to finish. */
  dropNewChecks(caller: string): void {
    this.#newChecks = this.#newChecks.filter(
      ({ name, data }) => name !== 'exchange' || data.caller !== caller,
    )
  }

  /** Waits for a place among the concurrent recordings. Replay needs none. */
  async takePlace(): Promise<void> {
    this.#place ??= this.#options.limits.enter()
    await this.#place
  }

  leavePlace(): void {
    this.#place?.then(
      (leave) => leave(),
      () => {},
    )
    // Work that is still running must not take a new place, which would never be freed.
    this.#place = Promise.resolve(() => {})
  }
}
