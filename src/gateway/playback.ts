import { type DataOf, type EventBody, type EventName, eventsNamed, type TraceEvent } from '../trace/events.ts'
import type { Turn } from './client.ts'
import type { Comparer } from './compare.ts'
import { StaleError } from './difference.ts'
import { differenceOf } from './event-difference.ts'
import type { Listeners } from './recorder.ts'

const INCIDENTAL = new Set<EventName>(['clock', 'cache.hit', 'cache.miss', 'user.simulated'])
const IN_REPLY = new Set<EventName>(['thinking', 'text', 'tool.call'])

const GOES_ON =
  'the run now goes on where the recording ends (did maxTurns, stallWindow or the turns change?)'
const ENDS_EARLY =
  'the run now ends before the recording does (did maxTurns, stallWindow or the turns change?)'

/** Walks through a recording, handing out the model's part and checking the user's part against it. */
export class Playback {
  /** The recording up to its end, without the judge's verdicts. */
  readonly events: TraceEvent[]
  readonly comparer: Comparer
  readonly #listeners: Listeners
  readonly #serverCalls = new Set<string>()
  #position = 0

  constructor(recorded: TraceEvent[], comparer: Comparer, listeners: Listeners) {
    this.events = recorded.filter((event) => event.name !== 'judge')
    this.comparer = comparer
    this.#listeners = listeners
  }

  /** Checks an event that this run produced. Throws if the recording has another. */
  emit(body: EventBody): void {
    if (INCIDENTAL.has(body.name)) return
    const fresh = this.#listeners.redactor.event(body)
    const recorded = this.#take(fresh.name)
    const difference = differenceOf(recorded, fresh, this.comparer, this.events)
    if (difference) throw new StaleError(difference)
    if (recorded.name === 'trace.end' && fresh.name === 'trace.end') {
      recorded.data = { ...fresh.data, ms: recorded.data.ms }
    }
    // What the tools declare today counts, whatever they declared when they were recorded.
    if (recorded.name === 'tools' && fresh.name === 'tools')
      for (const [index, tool] of recorded.data.tools.entries()) tool.effect = fresh.data.tools[index]?.effect
    this.#listeners.onEvent?.(recorded)
  }

  clock(): DataOf<'clock'> {
    const clock = eventsNamed(this.events, 'clock')[0]
    if (!clock) throw new StaleError({ summary: 'the run now uses now() or uuid()' })
    return clock.data
  }

  reply(): Turn {
    const response = this.#take('model.response')
    this.#listeners.onEvent?.(response)
    const blocks: TraceEvent[] = []
    for (
      let next = this.events[this.#position];
      next && this.#isInReply(next);
      next = this.events[this.#position]
    ) {
      blocks.push(next)
      this.#pass(next)
    }
    return { response: response.data, blocks }
  }

  /** The results of the calls in the reply that was just handed out, in call order. */
  results(): { result: DataOf<'tool.result'>; cached: boolean }[] {
    const results = []
    let cached = false
    for (let index = this.#position, event = this.events[index]; event; event = this.events[++index]) {
      if (event.name === 'tool.result') results.push({ result: event.data, cached })
      else if (!INCIDENTAL.has(event.name)) break
      cached = event.name === 'cache.hit'
    }
    return results
  }

  /** Passes over everything before the end, for a run whose requests were checked another way. */
  skipToEnd(): void {
    for (let next = this.#peek(); next && next.name !== 'trace.end'; next = this.#peek()) this.#pass(next)
  }

  #isInReply(event: TraceEvent): boolean {
    if (event.name === 'tool.call' && event.data.server) this.#serverCalls.add(event.data.id)
    return IN_REPLY.has(event.name) || (event.name === 'tool.result' && this.#serverCalls.has(event.data.id))
  }

  #pass(event: TraceEvent): void {
    this.#position++
    this.#listeners.onEvent?.(event)
  }

  #peek(): TraceEvent | undefined {
    let next = this.events[this.#position]
    for (; next && INCIDENTAL.has(next.name); next = this.events[this.#position]) this.#pass(next)
    return next
  }

  #take<Name extends EventName>(name: Name): TraceEvent<Name> {
    const next = this.#peek()
    if (next?.name !== name) throw new StaleError({ summary: name === 'trace.end' ? ENDS_EARLY : GOES_ON })
    this.#position++
    return next as TraceEvent<Name>
  }
}
