import { StaleError } from '../gateway/difference.ts'
import { type Exchange, toRequest, unpackExchanges } from '../gateway/exchanges.ts'
import { requestDifference } from '../gateway/request-difference.ts'
import type { ChatApi } from '../providers/api.ts'
import { apiNamed } from '../providers/providers.ts'
import { serverSentEvents } from '../providers/server-sent-events.ts'
import { asObject, textOf } from '../util/json.ts'
import { plural } from '../util/text.ts'
import type { ModelCall } from './intercept.ts'
import type { Answered, CallHandler } from './own-agent.ts'
import type { ReplaySession } from './session.ts'
import type { WireFaults } from './wire-faults.ts'

/** Answers an agent's calls from a recording. Calls are matched by content, so their order may vary. */
export class CallReplayer implements CallHandler {
  readonly #session: ReplaySession
  readonly #faults: WireFaults
  readonly #recorded: Exchange[]
  readonly #unused: Exchange[]

  constructor(session: ReplaySession, faults: WireFaults) {
    this.#session = session
    this.#faults = faults
    this.#recorded = unpackExchanges(session.log.events)
    this.#unused = [...this.#recorded]
  }

  get isSpent(): boolean {
    return !this.#unused.length
  }

  async answer(call: ModelCall): Promise<Answered> {
    const { redactor, log } = this.#session
    const format = apiNamed(call.api) as ChatApi
    const fresh = redactor.value(toRequest(format, this.#faults.apply(call.body) ?? call.body, call.url))
    const differenceFrom = ({ request }: Exchange): ReturnType<typeof requestDifference> =>
      requestDifference(format.conversation, request, fresh, log.comparer)

    const index = this.#unused.findIndex((exchange) => !differenceFrom(exchange))
    const [exchange] = index < 0 ? [] : this.#unused.splice(index, 1)
    if (!exchange) {
      const next = this.#unused[0]
      throw new StaleError(
        (next && differenceFrom(next)) ?? { summary: 'the agent now makes more model calls' },
      )
    }

    const body = redactor.restore(exchange.response)
    const { status = 200 } = exchange
    const streams = status === 200 && call.body.stream === true
    const response = new Response(
      streams
        ? Buffer.concat(format.stream?.framesOf?.(asObject(body)).map(serverSentEvents.write) ?? [])
        : textOf(body),
      {
        status,
        headers: { 'content-type': streams ? 'text/event-stream; charset=utf-8' : 'application/json' },
      },
    )
    const reply = status === 200 ? format.readReply(asObject(body)) : undefined
    return { response, reply: reply && { ...reply, position: this.#recorded.indexOf(exchange) } }
  }

  check(): void {}

  finish(): void {
    const { length } = this.#unused
    if (length)
      throw new StaleError({ summary: `the agent now leaves out ${plural(length, 'recorded model call')}` })
    this.#session.log.skipToEnd()
  }
}
