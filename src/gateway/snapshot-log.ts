import type { EventBody, TraceEvent } from '../trace/events.ts'
import { numbersIn } from '../trace/placeholders.ts'
import type { Redactor } from '../trace/redact.ts'
import { isTracegateError } from '../util/errors.ts'
import type { Comparer } from './compare.ts'
import type { Limits } from './limits.ts'
import type { Mode } from './mode.ts'
import { Playback } from './playback.ts'
import { type Listeners, Recorder, stored } from './recorder.ts'
import { scrub, withHiddenStream } from './scrub.ts'

export interface LogOptions extends Listeners {
  /** The snapshot to replay. Without one, the run is live. */
  recorded?: TraceEvent[]
  mode: Mode
  comparer: Comparer
  limits: Limits
}

/** The events of one run, and the one rule for whether a call is answered from them or sent. */
export class SnapshotLog {
  readonly playback: Playback | undefined
  readonly recorder: Recorder
  readonly redactor: Redactor
  /** The snapshot's file holds secrets, which its events here no longer do. */
  readonly isScrubbed: boolean
  readonly #options: LogOptions
  readonly #usedChecks = new Set<TraceEvent>()
  #newChecks: TraceEvent[] = []
  /** The highest number among the snapshot's placeholders. */
  readonly #taken: number
  #secretsRedacted: number
  #place: Promise<() => void> | undefined

  constructor(options: LogOptions) {
    this.#options = options
    this.redactor = options.redactor
    this.#secretsRedacted = options.redactor.size
    this.#taken = numbersIn(JSON.stringify(options.recorded ?? [])).reduce(
      (most, number) => Math.max(most, number),
      0,
    )
    this.isScrubbed = options.recorded ? scrub(options.recorded, options.redactor, this.#taken) : false
    this.recorder = new Recorder(options)
    this.playback = options.recorded && new Playback(options.recorded, options.comparer, options)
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
    return this.playback ? this.#taken > 0 || this.isScrubbed : this.redactor.placeholders.numbers.size > 0
  }

  get hasNewEvents(): boolean {
    return !this.playback || this.#newChecks.length > 0
  }

  get hasUnusedChecks(): boolean {
    return this.#usedChecks.size < (this.playback?.checks.length ?? 0)
  }

  /**
   * What `find` finds in the snapshot, or undefined if the call is to be sent. A run replays whole or not at all.
   * A check (the judge, a scorer or `assert`) comes after the run, so it can be recorded alone if the mode allows.
   */
  recall<Found>(stage: 'run' | 'check', find: (playback: Playback) => Found): Found | undefined {
    try {
      return this.playback && find(this.playback)
    } catch (error) {
      const { mode } = this.#options
      const mayRecord = isTracegateError(error, 'missing')
        ? mode !== 'replay'
        : mode === 'update' && isTracegateError(error, 'stale')
      if (stage === 'run' || !mayRecord) throw error
      return undefined
    }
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
    const event = stored(body, this.events.at(-1)?.ts ?? 0, this.redactor)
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
