import { randomBytes } from 'node:crypto'
import type { Delta } from '../../providers/api.ts'
import { replyText } from '../../providers/content.ts'
import { packEcho } from '../../snapshot/echo.ts'
import type { DataOf, TraceEvent } from '../../trace/events.ts'
import type { Answerer, Prepared, RunContext, Send, Verdict } from '../answerer.ts'
import type { ModelReply } from '../client.ts'
import type { Asked } from '../replay/playback.ts'
import { unintercepted } from '../transports/handler.ts'
import { ExchangeRecorder, type Reused } from './exchange-recorder.ts'

/** The text of the last reply among `events`. */
export const lastReplyIn = (events: TraceEvent[]): string =>
  replyText(events.slice(events.findLastIndex(({ name }) => name === 'model.response') + 1))

/** Sends every call, and records it with its answer. */
export class Recording implements Answerer {
  /** Undefined until the user's own code has made a request. */
  exchanges: ExchangeRecorder | undefined
  readonly #context: RunContext

  constructor(context: RunContext) {
    this.#context = context
  }

  clock(kept?: Partial<DataOf<'clock'>>): DataOf<'clock'> {
    const data = { now: kept?.now ?? Date.now(), seed: kept?.seed ?? randomBytes(8).toString('hex') }
    this.#context.log.note({ name: 'clock', data })
    return data
  }

  async reply(send: Send<ModelReply>): Promise<ModelReply> {
    const { log, showsDeltas } = this.#context
    const reply = await this.#send(send, showsDeltas ? (delta) => log.delta(delta) : undefined)
    const { response, blocks, echo, needsEcho } = reply
    log.note({
      name: 'model.response',
      data: { ...response, echo: echo && needsEcho ? packEcho(echo, blocks) : undefined },
    })
    for (const block of blocks) log.note(block)
    return reply
  }

  async userTurn(answer: string, send: Send<DataOf<'user.simulated'>>): Promise<DataOf<'user.simulated'>> {
    const { log } = this.#context
    const output = log.redactor.text(answer) === lastReplyIn(log.events) ? undefined : answer
    const data = { ...(await this.#send(send)), output }
    log.note({ name: 'user.simulated', data })
    return data
  }

  hasVerdict(): boolean {
    return false
  }

  async verdict(asked: Asked, send: Send<Verdict>): Promise<DataOf<'judge'>> {
    return this.#context.log.addCheck({ name: 'judge', data: { ...asked, ...(await this.#send(send)) } }).data
  }

  request(prepared: Prepared, reused?: Reused): Promise<Response> {
    this.exchanges ??= new ExchangeRecorder(this.#context)
    return this.exchanges.send(prepared, reused)
  }

  async #send<Result>(send: Send<Result>, onDelta?: (delta: Delta) => void): Promise<Result> {
    await this.#context.log.takePlace()
    return unintercepted(() => send(this.#context.callContext(), onDelta))
  }
}
