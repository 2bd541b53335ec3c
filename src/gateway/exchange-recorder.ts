import type { EventBody } from '../trace/events.ts'
import { stopwatch } from '../util/deadline.ts'
import { afterDelivery, plainOrder } from './arrival-order.ts'
import { type Caller, isCheck } from './caller.ts'
import { Conversations } from './conversations.ts'
import { type Exchange, ExchangePacker } from './exchanges.ts'
import { FailedCalls } from './failed-calls.ts'
import type { CallContext } from './meter.ts'
import type { PendingRequests } from './pending.ts'
import { type Received, relay } from './relay.ts'
import type { StoredRequest } from './requests.ts'
import { storedResponse } from './responses.ts'
import type { ModelCall } from './routing.ts'
import type { SnapshotLog } from './snapshot-log.ts'
import type { OutboundRequest } from './transports/handler.ts'

/** A request of the user's own code, ready to be replayed or recorded. */
export interface Prepared {
  caller: Caller
  request: OutboundRequest
  call: ModelCall | undefined
  /** To be sent in place of the client's. */
  changedBody?: string
  stored: StoredRequest
  /** A client may keep a token from one test to the next, so a run need not ask for one again. */
  isTokenExchange: boolean
}

/** Sends the requests of the user's own code, and writes each down with what came of it. */
export class ExchangeRecorder {
  readonly failures = new FailedCalls()
  readonly #log: SnapshotLog
  readonly #pending: PendingRequests
  readonly #inputs: string[]
  readonly #packer: ExchangePacker
  readonly #conversations = new Conversations()
  readonly #leftStreams: Promise<unknown>[] = []
  #lastDelivery: Promise<void> = Promise.resolve()
  #ticks = 0
  #count = 0

  constructor(log: SnapshotLog, pending: PendingRequests, inputs: string[]) {
    this.#log = log
    this.#pending = pending
    this.#inputs = inputs
    this.#packer = new ExchangePacker(log.events)
  }

  /** A client may stop reading at a stream's last event. Its next request must find that reply written down. */
  async catchUp(): Promise<void> {
    await Promise.allSettled(this.#leftStreams)
  }

  async send(prepared: Prepared, context: CallContext): Promise<Response> {
    const { caller, request, call, stored, isTokenExchange } = prepared
    const { role } = caller
    const format = call?.api.conversation
    const eventsOf =
      format && role && this.#conversations.sent({ format, request: call.body, role, inputs: this.#inputs })
    const elapsed = stopwatch()
    const sent = this.#ticks++
    let answered: number | undefined
    if (call) this.failures.sent(stored)

    const onEnd = async (received: Received): Promise<void> => {
      const turn = this.#lastDelivery
      this.#lastDelivery = turn.then(() => afterDelivery(request))
      await turn
      if (context.signal.aborted) return
      answered ??= this.#ticks++
      const { charged } = received
      if (call) this.failures.ended(stored, call, request.url, received)
      const step = charged && eventsOf ? eventsOf(charged.response, charged.reply.blocks) : undefined
      for (const event of step ?? []) this.#log.recorder.emit(caller.annotate?.(event) ?? event)

      const result = storedResponse(received, call, this.#log.redactor)
      const order =
        isCheck(caller.name) || `${[sent, answered]}` === `${plainOrder(this.#count++)}`
          ? undefined
          : [sent, answered]
      const { model, usage, usd } = (!step && charged?.response) || {}
      this.#write({
        request: stored,
        caller: caller.name === 'agent' ? undefined : caller.name,
        optional: isTokenExchange || undefined,
        order: order as Exchange['order'],
        ms: order || result.failure || result.leftAt !== undefined ? elapsed() : undefined,
        model,
        usage: model === undefined ? undefined : (usage ?? { inputTokens: 0, outputTokens: 0 }),
        usd,
        ...result,
      })
      if (charged && format) caller.onReply?.(charged.reply, this.#count)
    }

    await this.#log.takePlace()
    return relay(request, call, {
      context,
      pending: this.#pending,
      body: prepared.changedBody,
      onLeft: (ended) => {
        answered ??= this.#ticks++
        this.#leftStreams.push(ended.catch(() => {}))
      },
      onEnd,
    })
  }

  #write(exchange: Exchange): void {
    const standsAlone = isCheck(exchange.caller)
    const event: EventBody = { name: 'exchange', data: this.#packer.pack(exchange, standsAlone) }
    if (standsAlone) this.#log.addCheck(event)
    else this.#log.recorder.emit(event)
  }
}
