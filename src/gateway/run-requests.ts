import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { type Caller, isCheck } from './caller.ts'
import { credentialsOf, isGrant, isTokenExchange } from './credentials.ts'
import { ExchangeRecorder, type Prepared } from './exchange-recorder.ts'
import { isKnownToFormat1, wasRecordedInFormat1 } from './format-1.ts'
import { type HttpOptions, isRefusedOnReplay } from './http-options.ts'
import { storedHttpRequest } from './http-requests.ts'
import { withFileDigests } from './inline-files.ts'
import type { CallContext } from './meter.ts'
import { checkIsOwnCall, type OpenRun } from './misplaced-calls.ts'
import type { Mode } from './mode.ts'
import { PendingRequests } from './pending.ts'
import type { Playback } from './playback.ts'
import type { RecordedExchange } from './recorded-exchanges.ts'
import { relayUnrecorded } from './relay.ts'
import { bodyOf, storedModelCall } from './requests.ts'
import { replayedResponse } from './responses.ts'
import { describeRequest, type ModelCall, routeTo, type Unrecorded } from './routing.ts'
import type { SnapshotLog } from './snapshot-log.ts'
import { type OutboundRequest, type RequestHandler, refusal } from './transports/handler.ts'

export interface RunRequestsOptions {
  log: SnapshotLog
  mode: Mode
  http: HttpOptions
  run: OpenRun
  /** Resolves when the gateway has closed. */
  closed: Promise<unknown>
  callContext(): CallContext
  onUnrecorded?(request: Unrecorded): void
}

/** One invocation of the user's code. A response that arrived after it returned also waits for its return on replay. */
export interface Work {
  hasReturned: boolean
  returned: Promise<unknown>
}

const TOO_LATE =
  'This request began after its agent had answered, so it is no part of the run and was not sent. Await background work, such as a title or a summary, before "agent" returns, or turn it off in evals.'

/** The requests that the user's own code makes during one run. */
export class RunRequests {
  readonly pending = new PendingRequests()
  /** The last request that left with no record of it. */
  lastUnrecorded: { method: string; url: URL } | undefined
  /** Who may make requests now. Once the run has ended, only `assert` and scorers may. */
  stage: 'run' | 'check' | 'closed' = 'run'
  readonly #options: RunRequestsOptions
  #refusal: TracegateError | undefined
  #recorder: ExchangeRecorder | undefined

  constructor(options: RunRequestsOptions) {
    this.#options = options
  }

  handlerFor(
    caller: Caller,
    work: Work = { hasReturned: false, returned: this.#options.closed },
  ): RequestHandler {
    const { log, http, run, onUnrecorded } = this.#options
    const handler = routeTo({
      http,
      isRun: true,
      isReplaying: Boolean(log.playback),
      answer: (request, call) => this.#answer(caller, work, request, call),
      onRefusal: (error) => {
        this.#refusal ??= error
        // Calls already in flight have been counted against the budget, so they may finish before the run fails.
        if (error.code === 'budget') this.pending.current().then(() => run.fail(error))
        else run.fail(error)
      },
      onLeaving: (method, url, reason) => {
        this.lastUnrecorded = { method, url }
        if (reason) onUnrecorded?.({ host: url.host, reason: caller.isNotReplayed ? 'unlisted' : reason })
      },
      onUnanswerable: (url, error) => {
        if (this.#isFormat1 && this.#mayLeave(url))
          return void onUnrecorded?.({ host: url.host, reason: 'unlisted' })
        run.fail(error)
        return error
      },
    })
    return { ...handler, handle: (request) => this.pending.add(handler.handle(request)) }
  }

  /** Throws if a model call failed for good, even if its caller swallowed that. */
  checkNoneFailed(): void {
    if (this.#refusal) throw this.#refusal
    this.#recorder?.failures.throwIfAny()
  }

  closeStreams(): Promise<unknown> | undefined {
    return this.#recorder?.closeStreams()
  }

  get awaitedFailure(): TracegateError | undefined {
    return this.#recorder?.failures.awaited
  }

  get #isFormat1(): boolean {
    return wasRecordedInFormat1(this.#options.log.playback?.events ?? [])
  }

  /** Whether a replay may send a model call that format 1 could not record. `strict` is about other requests. */
  #mayLeave(url: URL): boolean {
    const { allow, strict } = this.#options.http
    return !isRefusedOnReplay(url, { allow, strict: strict && undefined })
  }

  async #answer(
    caller: Caller,
    work: Work,
    request: OutboundRequest,
    given: ModelCall | undefined,
  ): Promise<Response> {
    const { log, run, callContext, onUnrecorded } = this.#options
    if (this.#recorder) await this.#recorder.catchUp()
    if (given && caller.role) checkIsOwnCall(run, given)
    const stage = isCheck(caller.name) ? 'check' : 'run'
    if (stage !== this.stage) return refusal(new Error(TOO_LATE))
    if (this.#wasLetThrough(caller, request, given)) {
      this.lastUnrecorded = request
      onUnrecorded?.({ host: request.url.host, reason: 'format 1' })
      return relayUnrecorded(request, given, callContext(), this.pending)
    }

    const refused = given?.api.conversation && caller.refuses?.()
    if (refused) return refusal(refused)

    const prepared = { ...this.#prepare(caller, request, given), isLate: () => work.hasReturned }
    const exchange = log.recall(stage, (playback) => this.#find(playback, prepared))
    if (exchange === null)
      return Response.json({ access_token: PLACEHOLDER_KEY, token_type: 'Bearer', expires_in: 3600 })
    if (exchange) return this.#replay(exchange, prepared, work)
    this.#recorder ??= new ExchangeRecorder(log, this.pending, run)
    return this.#recorder.send(prepared, callContext())
  }

  /** Whether a snapshot in format 1 lacks this request only because nothing could record it then. */
  #wasLetThrough({ name }: Caller, request: OutboundRequest, call: ModelCall | undefined): boolean {
    const { log, mode } = this.#options
    if (!this.#isFormat1 || !this.#mayLeave(request.url)) return false
    if (isCheck(name) && (mode === 'update' || log.playback?.exchanges.has(name))) return false
    if (!isKnownToFormat1(request, call)) return true
    if (name === 'agent') return false
    if (mode !== 'replay') return true
    throw new TracegateError(
      'config',
      `A model was called from outside "agent" (${describeRequest(request.method, request.url)}), which a snapshot in format 1 does not hold, and this run only replays. Record it again with TRACEGATE_MODE=record.`,
    )
  }

  #prepare(caller: Caller, request: OutboundRequest, given: ModelCall | undefined): Omit<Prepared, 'isLate'> {
    const { redactor, playback } = this.#options.log
    const { url, headers } = request
    const format = given?.api.conversation
    const changed = format && caller.rewrite?.(format, given.body)
    const sent = changed ?? given?.body
    const call = given && sent && { ...given, body: given.api.normalize?.(sent) ?? sent }
    const body = call ? undefined : bodyOf(request)
    const isMadeUp = (value: string): boolean => redactor.recognizer.isMadeUp(value)
    const parts = { method: request.method, url, headers, body, isMadeUp }
    for (const credential of credentialsOf(parts)) redactor.addKey(credential)
    return {
      caller,
      request,
      call,
      changedBody: changed && JSON.stringify(changed),
      stored: call
        ? redactor.value(withFileDigests(storedModelCall(call), playback?.events))
        : redactor.value(withFileDigests(storedHttpRequest(parts), playback?.events), true),
      isTokenExchange: !call && isTokenExchange({ url, body }),
      isGrant: !call && isGrant({ url, body }),
    }
  }

  /** The recorded exchange. Null for an OAuth grant that is not there, as when another test had fetched the token. */
  #find({ exchanges }: Playback, { caller, stored, isGrant }: Prepared): RecordedExchange | null {
    try {
      return exchanges.take(caller, stored)
    } catch (error) {
      const mayBeRecorded = isCheck(caller.name) && this.#options.mode !== 'replay'
      if (isGrant && !mayBeRecorded && isTracegateError(error)) return null
      throw error
    }
  }

  #replay(
    exchange: RecordedExchange,
    { caller, request, call }: Prepared,
    { returned }: Work,
  ): Promise<Response> {
    const { log, closed } = this.#options
    const due = (log.playback as Playback).exchanges.order.dueTimesOf(exchange, request, returned)
    if (call) this.pending.add(due.end)
    if (isCheck(caller.name)) log.keepCheck(exchange.event)
    return replayedResponse({
      exchange,
      request,
      call,
      redactor: log.redactor,
      due,
      closed,
      onReply: (reply) => call?.api.conversation && caller.onReply?.(reply, exchange.position),
    })
  }
}
