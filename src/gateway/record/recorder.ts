import type { Delta } from '../../providers/api.ts'
import type { EventBody, TraceEvent } from '../../trace/events.ts'
import { formatEvent } from '../../trace/jsonl.ts'
import type { Redactor } from '../../trace/redact.ts'
import { stopwatch } from '../../util/deadline.ts'

/** An event of the trace, or a piece of a reply that is still streaming. Pieces are not stored. */
export type StreamEvent = TraceEvent | { name: 'delta'; ts: number; data: Delta }

export interface Listeners {
  redactor: Redactor
  onEvent?: (event: StreamEvent) => void
}

/** An event as it would be read back, so that a test sees the same trace now as on replay. */
export function stored(body: EventBody, ts: number, redactor: Redactor): TraceEvent {
  return JSON.parse(formatEvent({ ...redactor.event(body), ts }))
}

/** Writes a live run down as it happens. */
export class Recorder {
  readonly events: TraceEvent[] = []
  readonly #stopwatch: () => number = stopwatch()
  readonly #listeners: Listeners
  #skipped = 0

  constructor(listeners: Listeners) {
    this.#listeners = listeners
  }

  elapsed(): number {
    return this.#stopwatch() + this.#skipped
  }

  /** Moves the run's time on, so that a reused call takes as long as it did when it was paid for. */
  skipTo(ms: number): void {
    this.#skipped += Math.max(0, ms - this.elapsed())
  }

  emit(body: EventBody): void {
    const event = stored(body, this.elapsed(), this.#listeners.redactor)
    this.events.push(event)
    this.#listeners.onEvent?.(event)
  }

  delta(data: Delta): void {
    this.#listeners.onEvent?.({ name: 'delta', ts: this.elapsed(), data })
  }

  /** Stores where each placeholder's secret came from, so a replay can tell an unset one from a changed value. */
  noteSecretSources(): void {
    const [start] = this.events
    const sources = this.#listeners.redactor.sources()
    if (start?.name === 'trace.start' && Object.keys(sources).length) start.data.secrets = sources
  }
}
