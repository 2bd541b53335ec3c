import { PLACEHOLDER_KEY } from '../../providers/env.ts'
import type { DataOf } from '../../trace/events.ts'
import { isTracegateError } from '../../util/errors.ts'
import type { Answerer, Asked, Prepared } from '../answerer.ts'
import { isCheck } from '../caller.ts'
import type { ModelReply } from '../client.ts'
import type { PendingRequests } from '../pending.ts'
import { replayedResponse } from '../responses.ts'
import type { SnapshotLog } from '../snapshot-log.ts'
import type { Playback } from './playback.ts'
import type { RecordedExchange } from './recorded-exchanges.ts'

export interface ReplayingOptions {
  log: SnapshotLog
  playback: Playback
  pending: PendingRequests
  /** Resolves when the gateway has closed. */
  closed: Promise<unknown>
  /** Whether a check's call that the snapshot lacks may be sent. */
  mayRecordChecks: boolean
}

/** Answers every call from the snapshot. Where that has no answer, it throws at once, and never returns a rejection. */
export class Replaying implements Answerer {
  readonly #options: ReplayingOptions
  #turns = 0

  constructor(options: ReplayingOptions) {
    this.#options = options
  }

  clock(): DataOf<'clock'> {
    return this.#options.playback.clock()
  }

  reply(): Promise<ModelReply> {
    return Promise.resolve(this.#options.playback.reply())
  }

  userTurn(): Promise<DataOf<'user.simulated'>> {
    return Promise.resolve(this.#options.playback.simulatedUser(this.#turns++))
  }

  hasVerdict(asked: Asked): boolean {
    return Boolean(this.#options.playback.verdict(asked))
  }

  verdict(asked: Asked): Promise<DataOf<'judge'>> {
    const event = this.#options.playback.verdict(asked)
    this.#options.log.keepCheck(event)
    return Promise.resolve(event.data)
  }

  request(prepared: Prepared): Promise<Response> {
    const { log, playback, pending, closed } = this.#options
    const { caller, request, call, work } = prepared
    const exchange = this.#find(prepared)
    if (!exchange)
      return Promise.resolve(
        Response.json({ access_token: PLACEHOLDER_KEY, token_type: 'Bearer', expires_in: 3600 }),
      )
    const due = playback.exchanges.order.dueTimesOf(exchange, request, work.returned)
    if (call) pending.add(due.end)
    if (isCheck(caller.name)) log.keepCheck(exchange.event)
    return replayedResponse({
      exchange,
      request,
      call,
      playback,
      due,
      closed,
      onReply: (reply) => call?.api.conversation && caller.onReply?.(reply, exchange.position),
    })
  }

  /** Undefined for an OAuth grant that is not there, as when another test had fetched the token. */
  #find({ caller, stored, isGrant }: Prepared): RecordedExchange | undefined {
    const { playback, mayRecordChecks } = this.#options
    try {
      return playback.exchanges.take(caller, stored)
    } catch (error) {
      if (isGrant && !(isCheck(caller.name) && mayRecordChecks) && isTracegateError(error)) return undefined
      throw error
    }
  }
}
