import type { Prices } from '../providers/prices.ts'
import type { Mode } from '../snapshot/mode.ts'
import type { DataOf, EventBody, StoredMessage } from '../trace/events.ts'
import type { Cancellation } from '../util/deadline.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { nextTurn } from '../util/timers.ts'
import { type Answerer, type CheckAnswerer, firstOrElse, type Send, type Work } from './answerer.ts'
import type { Caller } from './caller.ts'
import type { ModelReply } from './client.ts'
import { type Difference, StaleError } from './compare/difference.ts'
import type { HttpOptions } from './http-options.ts'
import type { CallContext } from './meter.ts'
import { type OpenRun, openRuns } from './misplaced-calls.ts'
import { PendingRequests } from './pending.ts'
import { Recording } from './record/recording.ts'
import { Reusing, type ReusingOptions } from './record/reusing.ts'
import { Replaying } from './replay/replaying.ts'
import { describeRequest, proxyOrigins, type Unrecorded } from './routing.ts'
import { RunRequests } from './run-requests.ts'
import { type LogOptions, SnapshotLog } from './snapshot-log.ts'
import { ToolGates } from './tool-gate.ts'
import { withHandler } from './transports/index.ts'
import type { OpenProxy } from './transports/proxy.ts'

export interface GatewayOptions extends LogOptions {
  mode: Mode
  /** What a recording may take its answers from. */
  reuse?: Pick<ReusingOptions, 'olds' | 'loopGoesLive'>
  http: HttpOptions
  prices?: Prices
  showsDeltas: boolean
  /** Ends the run. The gateway cancels it with any refusal, which a caller might swallow. */
  cancellation: Cancellation
  onUnrecorded?(request: Unrecorded): void
}

/** Whether a mode allows a check's call that a replay found missing or stale. */
const mayRecord = (mode: Mode, error: unknown): boolean =>
  isTracegateError(error, 'missing')
    ? mode !== 'replay'
    : mode === 'update' && isTracegateError(error, 'stale')

/** Handles every outbound call of one run. Its callers do not know whether they are being replayed. */
export class Gateway {
  readonly log: SnapshotLog
  readonly tools: ToolGates
  /** Answers the judge. */
  readonly checks: CheckAnswerer
  readonly reusing: Reusing | undefined
  /** The milliseconds until the current stage (the run, its analysis or `assert`) times out. */
  msLeft: (() => number) | undefined
  readonly #options: GatewayOptions
  readonly #run: OpenRun
  readonly #answerer: Answerer
  readonly #recording: Recording
  readonly #requests: RunRequests
  readonly #pending = new PendingRequests()
  readonly #proxies = new Map<string, Promise<OpenProxy>>()
  #onClose: (() => void) | undefined
  #clock: DataOf<'clock'> | undefined

  constructor(options: GatewayOptions) {
    const { mode, reuse, cancellation } = options
    const log = new SnapshotLog(options)
    const { playback } = log
    this.#options = options
    this.log = log
    this.tools = new ToolGates(log)
    this.#run = { inputs: [], history: [], pieces: [], fail: (error) => cancellation.cancel(error) }
    const closed = new Promise<void>((resolve) => {
      this.#onClose = resolve
    })
    const shared = { ...options, log, closed, run: this.#run, pending: this.#pending }

    // The one place that decides how a run's calls are answered.
    const recording = new Recording({ ...shared, callContext: () => this.#callContext() })
    const replaying = playback && new Replaying({ ...shared, playback, mayRecordChecks: mode !== 'replay' })
    this.reusing =
      reuse && new Reusing({ ...reuse, log, recording, hasRunTool: () => this.tools.notRun.size > 0 })
    this.#recording = recording
    this.#answerer = replaying ?? this.reusing ?? recording
    this.checks = replaying
      ? firstOrElse(replaying, recording, (error) => mayRecord(mode, error))
      : this.#answerer
    this.#requests = new RunRequests({
      ...shared,
      recording,
      answerers: { run: this.#answerer, check: this.checks },
    })
  }

  /** A run that calls the model waits here for a concurrency slot. A replay needs none. */
  async open(): Promise<void> {
    if (!this.log.playback) await this.log.takePlace()
  }

  /** Tells the gateway what was said before the run. */
  hearHistory(history: StoredMessage[]): void {
    this.#run.history = history
  }

  /** Tells the gateway what the user says next. `pieces` are the texts within it, if it is no plain text. */
  hear(input: string, pieces: string[] = []): void {
    this.#run.pieces = this.#run.pieces.concat(pieces)
    this.#run.inputs.push(input)
    openRuns.add(this.#run)
  }

  note(event: EventBody): void {
    this.log.note(event)
  }

  /** Runs the user's own code, and routes its requests through this gateway under the name of `caller`. */
  as<T>(caller: Caller, work: () => T): T {
    let onReturn = (): void => {}
    const progress: Work = {
      hasReturned: false,
      returned: new Promise<void>((resolve) => {
        onReturn = () => {
          progress.hasReturned = true
          resolve()
        }
      }),
    }
    let result: T | undefined
    try {
      result = withHandler(this.#requests.handlerFor(caller, progress), work)
      return result
    } finally {
      if (result instanceof Promise) result.then(onReturn, onReturn)
      else onReturn()
    }
  }

  /** A base URL on loopback that leads to `upstream`, for as long as the run lasts. */
  async proxy(upstream: string, caller: Caller): Promise<string> {
    const { openProxy } = await import('./transports/proxy.ts')
    if (this.#requests.stage !== 'run')
      throw new TracegateError('config', 'proxy() was called after its run had ended. Await it in "agent".')
    const opening = this.#proxies.get(upstream) ?? openProxy(upstream, this.#requests.handlerFor(caller))
    this.#proxies.set(upstream, opening)
    const { origin } = await opening
    proxyOrigins.add(origin)
    return origin
  }

  clock(): DataOf<'clock'> {
    this.#clock ??= this.#answerer.clock()
    return this.#clock
  }

  /** The built-in loop's next reply. */
  async reply(send: Send<ModelReply>): Promise<ModelReply> {
    this.tools.rememberSecrets()
    return this.#answerer.reply(send)
  }

  /** What the simulated user says to the agent's `answer`. Undefined if it ends the conversation. */
  async userTurn(answer: string, send: Send<DataOf<'user.simulated'>>): Promise<string | undefined> {
    return (await this.#answerer.userTurn(answer, send)).text
  }

  /** Waits for pending requests, and throws if any was refused or failed for good, even if the error was caught. */
  async settle({ mayHaveBegun = false } = {}): Promise<void> {
    // A client takes a few ticks from being called to making its request.
    if (mayHaveBegun) await nextTurn()
    if (!this.#pending.isEmpty) await this.#pending.drain()
    this.#options.cancellation.throwIfCancelled()
    this.#requests.checkNoneFailed()
    this.log.redactAgain()
  }

  /** The error whose Retry-After a client is waiting out, if any. It explains a timeout. */
  get awaitedFailure(): TracegateError | undefined {
    return this.#recording.exchanges?.failures.awaited
  }

  /** The recorded requests that the run has not made so far, as a difference. Undefined if there are none. */
  leftOut(): Difference | undefined {
    return this.log.playback?.exchanges.leftOut()
  }

  /** Ends the run. `hasOwnAgent` says that its steps were read from its exchanges. */
  async end(data: DataOf<'trace.end'>, hasOwnAgent: boolean): Promise<void> {
    await this.settle()
    this.#endRun('check')
    await this.#recording.exchanges?.closeStreams()
    const { playback, recorder } = this.log
    const leftOut = this.leftOut()
    if (hasOwnAgent) playback?.skipToEnd()
    this.log.note({ name: 'trace.end', data: { ...data, ms: recorder.elapsed() } })
    this.log.redactAgain()
    if (leftOut) throw new StaleError(leftOut)
  }

  /** Adds a hint that names the last unrecorded request, whose live answer is a likely cause of the difference. */
  withLikelyCause(difference: Difference): Difference {
    const request = this.#requests.lastUnrecorded
    if (!request || request.method === 'CONNECT') return difference
    const hint = `Before that, ${describeRequest(request.method, request.url)} went out and is not recorded, so its answer may have changed. To replay it too, add http: { record: ['${request.url.hostname}'] } to the eval or the plugin.`
    return { ...difference, hint }
  }

  close(): void {
    this.#endRun('closed')
    this.#recording.exchanges?.closeStreams()
    this.#onClose?.()
    this.log.leavePlace()
  }

  #endRun(stage: RunRequests['stage']): void {
    this.#requests.stage = stage
    openRuns.delete(this.#run)
    for (const opening of this.#proxies.values()) {
      opening.then(
        ({ origin, close }) => {
          proxyOrigins.delete(origin)
          close()
        },
        () => {},
      )
    }
    this.#proxies.clear()
  }

  #callContext(): CallContext {
    const { limits, prices, cancellation } = this.#options
    return { limits, prices, signal: cancellation.signal, msLeft: this.msLeft }
  }
}
