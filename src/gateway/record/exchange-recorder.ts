import { Conversations } from '../../conversations/conversations.ts'
import { readRequest } from '../../conversations/request.ts'
import { PLACEHOLDER_KEY } from '../../providers/env.ts'
import { otherCallOf } from '../../providers/other-calls.ts'
import type { StoredRequest } from '../../snapshot/exchanges.ts'
import { type Exchange, ExchangePacker } from '../../snapshot/exchanges.ts'
import type { EventBody, ExchangeResult, Moment } from '../../trace/events.ts'
import { stopwatch } from '../../util/deadline.ts'
import { TracegateError } from '../../util/errors.ts'
import { atMost } from '../../util/timers.ts'
import type { Prepared, RunContext } from '../answerer.ts'
import { isCheck } from '../caller.ts'
import type { CallContext, Charged } from '../meter.ts'
import { checkHasCredentials, type OpenStream, type Received, relay } from '../relay.ts'
import { afterDelivery, plainOrder } from '../replay/arrival-order.ts'
import { storedResponse } from '../responses.ts'
import { FailedCalls } from './failed-calls.ts'

/** A response from an old snapshot, used instead of the network. */
export interface Reused {
  respond(): Promise<Response>
  /** How long the original call took. */
  ms: number
}

const FREE: CallContext['limits'] = { admit: async () => {}, settle: async () => {} }

/** Milliseconds to wait for a stream to close. After its last event, a server ends the response at once. */
const LONGEST_CLOSE = 250

/** Sends the requests of the user's own code, and records each with its response. */
export class ExchangeRecorder {
  readonly failures = new FailedCalls()
  readonly #context: RunContext
  readonly #packer: ExchangePacker
  readonly #conversations: Conversations
  /** Model streams that are still open but that their client has stopped reading, with their requests. */
  readonly #left = new Map<OpenStream, StoredRequest>()
  readonly #otherStreams = new Set<OpenStream>()
  #lastDelivery: Promise<void> = Promise.resolve()
  #ticks = 0
  #count = 0
  #inFlight = 0

  constructor(context: RunContext) {
    this.#context = context
    this.#conversations = new Conversations(context.run.history)
    this.#packer = new ExchangePacker(context.log.events)
  }

  /**
   * Waits briefly for abandoned streams to end. A client may stop reading at the last event, and that reply must be
   * recorded before its next request.
   */
  async catchUp(): Promise<void> {
    if (this.#left.size)
      await atMost(LONGEST_CLOSE, Promise.all([...this.#left.keys()].map(({ ended }) => ended)))
  }

  /** Closes any open streams that are not model calls. */
  closeStreams(): Promise<unknown> {
    return abortAll([...this.#otherStreams])
  }

  async send(prepared: Prepared, reused?: Reused): Promise<Response> {
    const { log, pending, run } = this.#context
    const context = this.#context.callContext()
    const { caller, request, call, stored } = prepared
    if (!reused) checkHasCredentials(request, call)
    if (call?.body.background === true && !call.streams) {
      throw new TracegateError(
        'config',
        `A call to "${call.model}" with background: true cannot be recorded, as its reply comes by polling. Turn "background" off in evals, or add stream: true.`,
      )
    }
    // If the client repeats a request, it has given up on the earlier stream.
    const stalled = [...this.#left].filter(([, other]) => JSON.stringify(other) === JSON.stringify(stored))
    if (stalled.length) await abortAll(stalled.map(([stream]) => stream))

    const { role } = caller
    const format = call?.api.conversation
    const eventsOf =
      format &&
      role &&
      this.#conversations.sent({ read: () => readRequest(format, call.body), role, inputs: run.inputs })
    const elapsed = stopwatch()
    const sentAt = log.elapsed()
    const ticks: Ticks = { sent: this.#ticks++ }
    this.#inFlight++
    if (call) this.failures.sent(stored)

    const onMoment = async (moment: Moment): Promise<void> => {
      // The start of a stream is ordered only when another request is in flight.
      if (moment === 'end' || this.#inFlight > 1) {
        const previous = this.#lastDelivery
        this.#lastDelivery = previous.then(() => afterDelivery(request, moment))
        await previous
        ticks[moment] ??= this.#ticks++
      }
      if (prepared.work.hasReturned) ticks.late ??= moment
    }
    const onEnd = async (received: Received): Promise<void> => {
      await onMoment('end')
      this.#inFlight--
      if (context.signal.aborted) return
      const { charged, stream } = received
      if (reused) log.skipTo(sentAt + reused.ms)
      if (reused && charged) charged.response.ms = reused.ms
      if (call) this.failures.ended(stored, call, request.url, received, elapsed())
      if (stream?.cameInPieces === false && ticks.head !== undefined) ticks.first = ticks.end
      const step = charged && eventsOf ? eventsOf(charged.response, charged.reply.blocks) : undefined
      for (const event of step ?? []) log.note(caller.annotate?.(event) ?? event)

      const result = storedResponse(received, call, log.redactor)
      const timing = isCheck(caller.name) ? { late: ticks.late } : timingOf(ticks, this.#count++)
      const mayWait = [...Object.values(timing), result.failure, result.leftAt].some(
        (value) => value !== undefined,
      )
      const other = call ? undefined : otherCallOf(request)
      const cost: Partial<Charged['response']> = other?.isPaid
        ? { model: other.path }
        : (!step && charged?.response) || {}
      const { model, usage, usd } = cost
      const exchange: Exchange = {
        request: stored,
        caller: caller.name === 'agent' ? undefined : caller.name,
        optional: (prepared.isTokenExchange && JSON.stringify(result).includes(PLACEHOLDER_KEY)) || undefined,
        ...timing,
        ms: mayWait ? elapsed() : undefined,
        model,
        usage: model === undefined ? undefined : (usage ?? { inputTokens: 0, outputTokens: 0 }),
        usd,
        ...result,
      }
      const event: EventBody = { name: 'exchange', data: this.#packer.pack(exchange, isCheck(caller.name)) }
      if (isCheck(caller.name)) log.addCheck(event)
      else log.note(event)
      if (charged && format) caller.onReply?.(charged.reply, this.#count)
    }

    await log.takePlace()
    return relay(reused ? { ...request, send: reused.respond } : request, call, {
      context: reused ? { ...context, limits: FREE } : context,
      pending,
      body: prepared.changedBody,
      onOpen: (stream) => {
        if (!call) this.#otherStreams.add(stream)
        stream.ended.then(() => this.#left.delete(stream) || this.#otherStreams.delete(stream))
      },
      onMoment: (moment) => onMoment(moment).then(() => call && this.failures.heard()),
      onLeft: (stream) => {
        ticks.end ??= this.#ticks++
        this.#left.set(stream, stored)
      },
      onEnd,
    })
  }
}

type Ticks = { sent: number; late?: Moment } & Partial<Record<Moment, number>>

/** `index` is the exchange's position in its run. */
function timingOf(
  { sent, head, first, end = sent, late }: Ticks,
  index: number,
): Pick<ExchangeResult, 'order' | 'opened' | 'late'> {
  const [plainSent, plainEnd] = plainOrder(index)
  const opened = (head ?? first) === undefined ? undefined : { head, first: first && Math.min(first, end) }
  return { order: sent === plainSent && end === plainEnd && !opened ? undefined : [sent, end], opened, late }
}

function abortAll(streams: OpenStream[]): Promise<unknown> {
  for (const { abort } of streams) abort()
  return Promise.all(streams.map(({ ended }) => ended))
}
