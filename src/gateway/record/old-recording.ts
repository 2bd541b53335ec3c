import { PLACEHOLDER_KEY } from '../../providers/env.ts'
import { unpackEcho } from '../../snapshot/echo.ts'
import { type Exchange, HTTP_API, unpackExchanges } from '../../snapshot/exchanges.ts'
import { type DataOf, type EventName, eventsNamed, type TraceEvent } from '../../trace/events.ts'
import { hasPlaceholder, type Redactor } from '../../trace/redact.ts'
import { isTracegateError } from '../../util/errors.ts'
import { asObject, asString } from '../../util/json.ts'
import type { Prepared } from '../answerer.ts'
import type { ModelReply } from '../client.ts'
import type { Comparer } from '../compare/compare.ts'
import { comparable, isSameRequest } from '../compare/request-difference.ts'
import { withFileDigests } from '../inline-files.ts'
import type { Asked } from '../replay/playback.ts'
import { Playback } from '../replay/playback.ts'
import { lastReplyIn } from './recording.ts'

/** An exchange, with the usage, cost and duration of the original call. */
export type OldExchange = Exchange & { cost: Pick<DataOf<'model.response'>, 'usage' | 'usd' | 'ms'> }

const GIVEN_TO_LOOP = new Set<EventName>(['trace.start', 'prompt', 'tools', 'user', 'tool.result'])
const READ_BY_JUDGE = new Set<EventName>([...GIVEN_TO_LOOP, 'thinking', 'text', 'tool.call', 'trace.end'])

/** The host of a request that `http.record` lists. Its port is left out, as a test's server gets a new one. */
function hostOf({ api, fields }: Exchange['request']): string | undefined {
  const url = asString(fields.url)
  return api === HTTP_API && URL.canParse(url) ? new URL(url).hostname : undefined
}

export const isWrite = ({ api, fields }: Exchange['request']): boolean =>
  api === HTTP_API && fields.method !== 'GET' && fields.method !== 'HEAD'

/** Drops the `user` and `faults` settings, which don't affect the agent's first request. */
function forTheLoop(event: TraceEvent): TraceEvent {
  if (event.name !== 'trace.start') return event
  const { user, faults, ...settings } = event.data.settings ?? {}
  return { ...event, data: { ...event.data, settings } }
}

/** Looks up unchanged requests in the snapshot that a run is replacing. */
export class OldRecording {
  readonly playback: Playback
  readonly #events: TraceEvent[]
  readonly #comparer: Comparer
  readonly #exchanges = new Set<OldExchange>()
  /** The hosts that the old run wrote to. Their recorded responses may be out of date. */
  readonly #written: Set<string | undefined>
  #followsLoop = true
  #isSameRun: boolean | undefined

  constructor(events: TraceEvent[], comparer: Comparer, redactor: Redactor) {
    this.#events = events
    this.#comparer = comparer
    this.playback = new Playback(events.map(forTheLoop), comparer, redactor)
    const all = unpackExchanges(events)
    for (const { event, ...exchange } of all) {
      const isStep = exchange.model === undefined && exchange.request.api !== HTTP_API
      const request = comparable(withFileDigests(exchange.request, undefined))
      const before = isStep ? events.slice(0, events.indexOf(event)) : []
      const cost = before.findLast((other) => other.name === 'model.response')?.data ?? exchange
      if (!exchange.failure && (exchange.status ?? 200) < 300)
        this.#exchanges.add({ ...exchange, request, cost })
    }
    const writes = all.filter(
      ({ request, model, optional }) => isWrite(request) && model === undefined && !optional,
    )
    this.#written = new Set(writes.map(({ request }) => hostOf(request)))
  }

  get clock(): DataOf<'clock'> | undefined {
    return eventsNamed(this.#events, 'clock')[0]?.data
  }

  get hadSideEffects(): boolean {
    const tools = eventsNamed(this.#events, 'tools').flatMap(({ data }) => data.tools)
    const writes = (name: string): boolean =>
      tools.some((tool) => tool.name === name && tool.effect === 'write')
    return (
      this.#written.size > 0 || eventsNamed(this.#events, 'tool.call').some(({ data }) => writes(data.name))
    )
  }

  /** The loop's next reply, if the model's input is unchanged. `given` is the events since the last reply. */
  reply(given: TraceEvent[]): ModelReply | undefined {
    if (!this.#followsLoop) return undefined
    const reply = unlessMissed(() => {
      for (const event of given) if (GIVEN_TO_LOOP.has(event.name)) this.playback.check(forTheLoop(event))
      return this.playback.reply()
    })
    this.#followsLoop = reply !== undefined
    if (!reply) return undefined
    const { echo, ...response } = reply.response
    // Its blocks already have the current volatile values.
    const blocks = this.playback.redactor.restore(reply.blocks)
    const whole = echo && unpackEcho(this.playback.restore(echo), blocks)
    return ifWhole({ response, blocks, echo: whole, needsEcho: Boolean(echo) })
  }

  /** Stops reusing this recording's replies, once the run has diverged from it. */
  leaveLoop(): void {
    this.#followsLoop = false
  }

  /** `events` are the current run's events so far. */
  userTurn(events: TraceEvent[], answer: string): DataOf<'user.simulated'> | undefined {
    const fresh = [...dialogueIn(events), answer]
    const turn = eventsNamed(this.#events, 'user.simulated')[eventsNamed(events, 'user.simulated').length]
    if (!turn || !this.#comparer.same(dialogueIn(this.#events).slice(0, fresh.length), fresh))
      return undefined
    return ifWhole(this.playback.restore(turn.data))
  }

  /** `events` are all of the current run's events. */
  verdict(events: TraceEvent[], asked: Asked): DataOf<'judge'> | undefined {
    this.#isSameRun ??= this.#comparer.sameItems(judgedPart(this.#events), judgedPart(events))
    if (!this.#isSameRun) return undefined
    return ifWhole(this.playback.restore(unlessMissed(() => this.playback.verdict(asked).data)))
  }

  /** Returns each exchange at most once. With `mayRead`, unpaid GET and HEAD requests are reused too. */
  take({ stored, call }: Prepared, mayRead: boolean): OldExchange | undefined {
    const fresh = comparable(stored)
    const isReadable = mayRead && !isWrite(fresh) && !this.#written.has(hostOf(fresh))
    const found = this.#comparer.best(
      this.#exchanges,
      ({ request, model }) =>
        (Boolean(call) || model !== undefined || isReadable) && isSameRequest(request, fresh, this.#comparer),
    )
    if (!found) return undefined
    this.#exchanges.delete(found)
    const lacksStream =
      call?.streams && !(found.streams ?? found.encoding === 'frames') && !call.api.stream?.framesOf
    return !lacksStream && ifWhole(this.playback.restore([found.response, found.headers])) ? found : undefined
  }
}

function unlessMissed<T>(find: () => T): T | undefined {
  try {
    return find()
  } catch (error) {
    if (isTracegateError(error, 'stale') || isTracegateError(error, 'missing')) return undefined
    throw error
  }
}

/** Undefined if the answer has a placeholder, since a live run needs the real secret. */
function ifWhole<T>(answer: T | undefined): T | undefined {
  const text = JSON.stringify(answer) ?? ''
  return hasPlaceholder(text) || text.includes(PLACEHOLDER_KEY) ? undefined : answer
}

/** The inputs to the simulated user's requests, in order. */
function dialogueIn(events: TraceEvent[]): unknown[] {
  const { settings, history } = eventsNamed(events, 'trace.start')[0]?.data ?? {}
  const turns = events.flatMap((event, index) =>
    event.name === 'user.simulated'
      ? [event.data.output ?? lastReplyIn(events.slice(0, index)), event.data.text]
      : [],
  )
  const { maxTurns, ...user } = asObject(settings?.user)
  return [user, history, eventsNamed(events, 'user')[0]?.data.text, ...turns]
}

/** The events without their times, costs and ids. */
function judgedPart(events: TraceEvent[]): unknown[] {
  return events.flatMap(({ name, data }) => {
    if (!READ_BY_JUDGE.has(name)) return []
    const { text, tools, name: tool, input, output, isError, status, history, agent } = asObject(data)
    return { name, text, tools, tool, input, output, isError: isError || undefined, status, history, agent }
  })
}
