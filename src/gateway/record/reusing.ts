import type { DataOf } from '../../trace/events.ts'
import type { Answerer, Prepared, Send, Verdict } from '../answerer.ts'
import type { ModelReply } from '../client.ts'
import type { Asked } from '../replay/playback.ts'
import { replayedResponse } from '../responses.ts'
import type { SnapshotLog } from '../snapshot-log.ts'
import { isWrite, type OldRecording } from './old-recording.ts'
import type { Recording } from './recording.ts'

export interface ReusingOptions {
  log: SnapshotLog
  recording: Recording
  olds: OldRecording[]
  /** The built-in loop's requests have changed, so at some step it will need a live call. */
  loopGoesLive: boolean
  /** Whether the run has called a tool that replay would skip. */
  hasRunTool(): boolean
}

const AT_ONCE = { head: Promise.resolve(), first: Promise.resolve(), end: Promise.resolve() }

/** Whether a reply's events lack data that its API needs sent back, such as a thinking signature. */
const lacksEcho = ({ echo, blocks }: ModelReply): boolean =>
  !echo && blocks.some(({ name, data }) => name === 'thinking' || 'server' in data)

/**
 * Records a run again, reusing the old snapshot's answer to each unchanged request. Otherwise it is a real run: every
 * tool runs, and every write is sent.
 */
export class Reusing implements Answerer {
  /** What the reused calls once cost. */
  readonly saved: Pick<DataOf<'model.response'>, 'usage' | 'usd'>[] = []
  readonly #options: ReusingOptions
  #hasWritten = false
  #hasGoneLive = false
  /** How many of the run's events have been compared with the old recordings. */
  #shown = 0

  constructor(options: ReusingOptions) {
    this.#options = options
  }

  /** Whether the run has had a side effect. */
  get hasActed(): boolean {
    return this.#hasWritten || this.#options.hasRunTool()
  }

  clock(): DataOf<'clock'> {
    const { olds, recording } = this.#options
    const old = olds.find(({ clock }) => clock)
    // The old run's ids may already be in a real database.
    return recording.clock(old?.hadSideEffects ? { now: old.clock?.now } : old?.clock)
  }

  async reply(send: Send<ModelReply>): Promise<ModelReply> {
    const { log, recording, olds, loopGoesLive } = this.#options
    const replies = olds.map((old) => old.reply(log.events.slice(this.#shown)))
    const reused = replies.find((reply) => reply && !(loopGoesLive && lacksEcho(reply)))
    const blocksOf = (reply?: ModelReply): string => JSON.stringify(reply?.blocks.map(({ data }) => data))
    for (const [index, old] of olds.entries())
      if (!reused || blocksOf(replies[index]) !== blocksOf(reused)) old.leaveLoop()
    this.#hasGoneLive ||= !reused
    if (reused) log.skipTo(log.elapsed() + (reused.response.ms ?? 0))
    const reply = await recording.reply(reused ? this.#sender(reused, reused.response) : send)
    this.#shown = log.events.length
    return reply
  }

  userTurn(answer: string, send: Send<DataOf<'user.simulated'>>): Promise<DataOf<'user.simulated'>> {
    const { log, recording } = this.#options
    const reused = this.#first((old) => old.userTurn(log.events, log.redactor.text(answer)))
    return recording.userTurn(answer, reused ? this.#sender(reused, reused) : send)
  }

  hasVerdict(asked: Asked): boolean {
    return Boolean(this.#first((old) => old.verdict(this.#options.log.events, asked)))
  }

  verdict(asked: Asked, send: Send<Verdict>): Promise<DataOf<'judge'>> {
    const { log, recording } = this.#options
    const reused = this.#first((old) => old.verdict(log.events, asked))
    if (!reused) return recording.verdict(asked, send)
    const { verdict, usage, usd } = reused
    return recording.verdict(asked, this.#sender({ verdict, usage, usd }, reused))
  }

  request(prepared: Prepared): Promise<Response> {
    const { recording, olds } = this.#options
    const { request, call, stored, isTokenExchange } = prepared
    // Reuse HTTP reads only until the first live model call or side effect. After that, fetch current data.
    const mayRead = !this.#hasGoneLive && !this.hasActed
    for (const old of olds) {
      const exchange = old.take(prepared, mayRead)
      if (!exchange) continue
      const { playback } = old
      if (exchange.cost.usage || call) this.saved.push(exchange.cost)
      const replay = { exchange: { ...exchange, leftAt: undefined }, request, call, playback, due: AT_ONCE }
      const respond = (): Promise<Response> =>
        replayedResponse({ ...replay, closed: AT_ONCE.end, onReply() {} })
      return recording.request(prepared, { respond, ms: exchange.cost.ms ?? 0 })
    }
    this.#hasGoneLive ||= Boolean(call)
    this.#hasWritten ||= isWrite(stored) && !isTokenExchange
    return recording.request(prepared)
  }

  #first<T>(find: (old: OldRecording) => T | undefined): T | undefined {
    return this.#options.olds.reduce<T | undefined>((found, old) => found ?? find(old), undefined)
  }

  #sender<T>(answer: T, cost: Reusing['saved'][number]): Send<T> {
    // A verdict that shared its call with another has no cost of its own.
    if (!('verdict' in cost) || cost.usage) this.saved.push(cost)
    return async () => answer
  }
}
