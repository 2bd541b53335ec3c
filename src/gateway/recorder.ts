import { randomBytes } from 'node:crypto'
import type { Delta } from '../providers/api.ts'
import type { DataOf, EventBody, TraceEvent } from '../trace/events.ts'
import { formatEvent } from '../trace/jsonl.ts'
import type { Redactor } from '../trace/redact.ts'
import { stopwatch } from '../util/deadline.ts'
import type { PendingFile } from '../util/files.ts'

/** An event of the trace, or a piece of a reply that is still streaming. Pieces are not stored. */
export type StreamEvent = TraceEvent | { name: 'delta'; ts: number; data: Delta }

export interface Listeners {
  redactor: Redactor
  onEvent?: (event: StreamEvent) => void
}

/** Writes a live run down as it happens. */
export class Recorder {
  readonly events: TraceEvent[] = []
  readonly elapsed: () => number = stopwatch()
  readonly #listeners: Listeners
  readonly #file: PendingFile | undefined
  #clock: DataOf<'clock'> | undefined

  constructor(listeners: Listeners, file?: PendingFile) {
    this.#listeners = listeners
    this.#file = file
  }

  emit(body: EventBody): void {
    const line = formatEvent({ ...this.#listeners.redactor.event(body), ts: this.elapsed() })
    // Read back, so that a test sees the same trace now as on replay.
    const event: TraceEvent = JSON.parse(line)
    this.#file?.append(line)
    this.events.push(event)
    this.#listeners.onEvent?.(event)
  }

  delta(data: Delta): void {
    this.#listeners.onEvent?.({ name: 'delta', ts: this.elapsed(), data })
  }

  clock(): DataOf<'clock'> {
    if (!this.#clock) {
      this.#clock = { now: Date.now(), seed: randomBytes(8).toString('hex') }
      this.emit({ name: 'clock', data: this.#clock })
    }
    return this.#clock
  }
}
