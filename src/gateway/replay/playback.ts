import type { Frame } from '../../providers/api.ts'
import {
  type DataOf,
  type EventBody,
  type EventName,
  eventsNamed,
  type StateChange,
  type TraceEvent,
} from '../../trace/events.ts'
import type { Redactor } from '../../trace/redact.ts'
import { TracegateError } from '../../util/errors.ts'
import type { Json } from '../../util/json.ts'
import type { ModelReply } from '../client.ts'
import type { Comparer } from '../compare/compare.ts'
import { StaleError } from '../compare/difference.ts'
import { differenceOf } from '../compare/event-difference.ts'
import { RecordedExchanges } from './recorded-exchanges.ts'

const INCIDENTAL = new Set<EventName>([
  'clock',
  'cache.hit',
  'cache.miss',
  'user.simulated',
  'exchange',
  'state',
])
const IN_REPLY = new Set<EventName>(['thinking', 'text', 'tool.call'])

const GOES_ON =
  'the run now continues past the end of the recording (did maxTurns, stallWindow or the turns change?)'
const ENDS_EARLY =
  'the run now ends before the recording does (did maxTurns, stallWindow or the turns change?)'

/** Whether playback skips an event. One with an `agent` is from a tool's model call, matched as an exchange. */
const isIncidental = ({ name, data }: EventBody): boolean => INCIDENTAL.has(name) || data.agent !== undefined

export type Asked = Pick<DataOf<'judge'>, 'question' | 'settings'>

export interface RecordedResults {
  results: { result: DataOf<'tool.result'>; cached: boolean }[]
  changes?: StateChange[]
}

/**
 * Looks up answers in a snapshot. The user's own code is matched by its requests. tracegate's own calls are matched
 * only by what the user supplied, so that changes to tracegate's wording never make a snapshot stale.
 */
export class Playback {
  /** The recording up to the run's end. */
  readonly events: TraceEvent[]
  /** The events that the judge, the scorers and `assert` added after the run. */
  readonly checks: TraceEvent[]
  readonly #all: TraceEvent[]
  readonly comparer: Comparer
  readonly redactor: Redactor
  readonly #onEvent: ((event: TraceEvent) => void) | undefined
  readonly #serverCalls = new Set<string>()
  #exchanges: RecordedExchanges | undefined
  #position = 0

  constructor(
    recorded: TraceEvent[],
    comparer: Comparer,
    redactor: Redactor,
    onEvent?: (event: TraceEvent) => void,
  ) {
    const end = recorded.findIndex(({ name }) => name === 'trace.end') + 1
    this.events = recorded.slice(0, end)
    this.checks = recorded.slice(end).filter(({ name }) => name !== 'outcome')
    this.#all = recorded
    this.comparer = comparer
    this.redactor = redactor
    this.#onEvent = onEvent
  }

  get exchanges(): RecordedExchanges {
    this.#exchanges ??= new RecordedExchanges(this.#all, this.comparer)
    return this.#exchanges
  }

  /** Throws if an event of this run differs from the recorded one. */
  check(body: EventBody): void {
    if (isIncidental(body)) return
    const fresh = this.redactor.event(body)
    const recorded = this.#take(fresh.name)
    const difference = differenceOf(recorded, fresh, this.comparer, this.events)
    if (difference) throw new StaleError(difference)
    if (recorded.name === 'trace.end' && fresh.name === 'trace.end') {
      recorded.data = {
        ...(this.comparer.volatile?.toRecorded(fresh.data) ?? fresh.data),
        ms: recorded.data.ms,
      }
    }
    // A tool's `effect` is taken from this run, and not from the recording.
    if (recorded.name === 'tools' && fresh.name === 'tools')
      for (const [index, tool] of recorded.data.tools.entries()) tool.effect = fresh.data.tools[index]?.effect
    this.#onEvent?.(recorded)
  }

  clock(): DataOf<'clock'> {
    const clock = eventsNamed(this.events, 'clock')[0]
    if (!clock) throw new StaleError({ summary: 'the run now uses now() or uuid()' })
    return clock.data
  }

  reply(): ModelReply {
    const response = this.#take('model.response')
    this.#onEvent?.(response)
    const blocks: TraceEvent[] = []
    while (this.#isInReply(this.events[this.#position])) blocks.push(this.#pass())
    // Thinking is signed, so it keeps the recorded values.
    return {
      response: response.data,
      blocks: blocks.map((block) => (block.name === 'thinking' ? block : this.#withCurrentValues(block))),
    }
  }

  /** The recorded results of the tool calls in the last reply, in call order. */
  results(): RecordedResults {
    const found: RecordedResults = { results: [] }
    let cached = false
    for (let index = this.#position, event = this.events[index]; event; event = this.events[++index]) {
      if (event.name === 'state') found.changes = event.data.changes
      if (!isIncidental(event)) {
        if (event.name !== 'tool.result') break
        found.results.push({ result: event.data, cached })
      }
      cached = event.name === 'cache.hit'
    }
    return found
  }

  /** True if a version 1 snapshot stored this MCP result as `output`. */
  holdsPart(result: DataOf<'tool.result'>, output: Json): boolean {
    return Boolean(result.isPartial) && this.comparer.same(result.output, this.redactor.value(output, true))
  }

  /** Puts this run's secrets and volatile values into a recorded value. */
  restore<T>(value: T): T {
    return this.redactor.restore(this.#withCurrentValues(value))
  }

  restoreFrames(frames: Frame[]): Frame[] {
    const { volatile } = this.comparer
    volatile?.noteAnswer()
    return this.redactor.restore(volatile?.framesToCurrent(frames) ?? frames)
  }

  /** `turn` is counted from 0. */
  simulatedUser(turn: number): DataOf<'user.simulated'> {
    const recorded = eventsNamed(this.events, 'user.simulated')[turn]
    if (!recorded)
      throw new StaleError({ summary: 'the conversation now continues past the end of the recording' })
    return this.restore(recorded.data)
  }

  verdict(asked: Asked): TraceEvent<'judge'> {
    const { question, settings } = this.redactor.value(asked)
    const event = eventsNamed(this.checks, 'judge').find(
      ({ data }) => data.question.kind === question.kind && data.question.name === question.name,
    )
    if (!event) throw new TracegateError('missing', "The judge's verdict in the recording")
    const [before, after] = [
      { ...event.data.question, ...event.data.settings },
      { ...question, ...settings },
    ]
    const difference = this.comparer.difference('the judge, a rubric or the expected answer', before, after)
    if (difference) throw new StaleError({ ...difference, hint: 'Only the judge will be called again.' })
    return event
  }

  /** Skips to `trace.end`, for a run whose requests were matched as exchanges. */
  skipToEnd(): void {
    for (let next = this.#peek(); next && next.name !== 'trace.end'; next = this.#peek()) this.#pass()
  }

  #withCurrentValues<T>(value: T): T {
    const { volatile } = this.comparer
    volatile?.noteAnswer()
    return volatile ? volatile.toCurrent(value) : value
  }

  #isInReply(event: TraceEvent | undefined): boolean {
    if (!event || isIncidental(event)) return false
    if (event.name === 'tool.call' && event.data.server) this.#serverCalls.add(event.data.id)
    return IN_REPLY.has(event.name) || (event.name === 'tool.result' && this.#serverCalls.has(event.data.id))
  }

  #pass(): TraceEvent {
    const event = this.events[this.#position++] as TraceEvent
    this.#onEvent?.(event)
    return event
  }

  #peek(): TraceEvent | undefined {
    let next = this.events[this.#position]
    for (; next && isIncidental(next); next = this.events[this.#position]) this.#pass()
    return next
  }

  #take<Name extends EventName>(name: Name): TraceEvent<Name> {
    const next = this.#peek()
    if (next?.name !== name) throw new StaleError({ summary: name === 'trace.end' ? ENDS_EARLY : GOES_ON })
    this.#position++
    return next as TraceEvent<Name>
  }
}
