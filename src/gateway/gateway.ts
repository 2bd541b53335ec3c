import type { Prices } from '../providers/prices.ts'
import type { DataOf, StoredMessage } from '../trace/events.ts'
import type { Cancellation } from '../util/deadline.ts'
import { TracegateError } from '../util/errors.ts'
import { deferred, nextTurn } from '../util/timers.ts'
import type { Answerer, CheckAnswerer, RunContext, Send, Work } from './answerer.ts'
import type { Caller } from './caller.ts'
import type { ModelReply } from './client.ts'
import { type Difference, StaleError } from './compare/difference.ts'
import { type OpenRun, openRuns } from './misplaced-calls.ts'
import { PendingRequests } from './pending.ts'
import { Recording } from './record/recording.ts'
import { Reusing, type ReusingOptions } from './record/reusing.ts'
import { replaying, replayOrRecord } from './replay/replaying.ts'
import { describeRequest } from './routing.ts'
import { RunRequests } from './run-requests.ts'
import { type LogOptions, SnapshotLog } from './snapshot-log.ts'
import { ToolGates } from './tool-gate.ts'
import { withHandler } from './transports/index.ts'
import type { OpenProxy } from './transports/proxy.ts'

export interface GatewayOptions
  extends LogOptions,
    Pick<RunContext, 'mode' | 'http' | 'showsDeltas' | 'onUnrecorded'> {
  /** Old snapshots whose answers a new recording may reuse. */
  reuse?: Pick<ReusingOptions, 'olds' | 'loopGoesLive'>
  prices?: Prices
  /** The gateway cancels the run when it refuses a request, since the caller might swallow the error. */
  cancellation: Cancellation
}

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
  readonly #closing = deferred()
  #clock: DataOf<'clock'> | undefined

  constructor(options: GatewayOptions) {
    const { mode, reuse, cancellation, limits, prices } = options
    const log = new SnapshotLog(options)
    const { playback } = log
    this.#options = options
    this.log = log
    this.tools = new ToolGates(log)
    this.#run = { inputs: [], history: [], pieces: [], fail: (error) => cancellation.cancel(error) }
    const context: RunContext = {
      ...options,
      log,
      run: this.#run,
      pending: this.#pending,
      closed: this.#closing.promise,
      callContext: () => ({ limits, prices, signal: cancellation.signal, msLeft: this.msLeft }),
    }

    // The one place that decides how a run's calls are answered.
    const recording = new Recording(context)
    const replay = playback && replaying(context, playback)
    this.reusing =
      reuse && new Reusing({ ...reuse, log, recording, hasRunTool: () => this.tools.notRun.size > 0 })
    this.#recording = recording
    this.#answerer = replay ?? this.reusing ?? recording
    this.checks = replay ? replayOrRecord(replay, recording, mode) : this.#answerer
    const answerers = { run: this.#answerer, check: this.checks }
    this.#requests = new RunRequests({ ...context, recording, answerers })
  }

  /** Tells the gateway what was said before the run. */
  hearHistory(history: StoredMessage[]): void {
    this.#run.history = history
  }

  /** Tells the gateway the user's next message. `pieces` are the strings inside a structured message. */
  hear(input: string, pieces: string[] = []): void {
    this.#run.pieces = this.#run.pieces.concat(pieces)
    this.#run.inputs.push(input)
    openRuns.add(this.#run)
  }

  /** Runs the user's own code, and routes its requests through this gateway under the name of `caller`. */
  as<T>(caller: Caller, work: () => T): T {
    const { promise: returned, resolve } = deferred()
    const progress: Work = { hasReturned: false, returned }
    const onReturn = (): void => {
      progress.hasReturned = true
      resolve()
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
    return (await opening).origin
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

  /** Waits for pending requests. Throws if one was refused or never succeeded, even if the error was caught. */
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

  /** Ends the run. With `hasOwnAgent`, replay has matched the steps as requests, so their events are skipped. */
  async end(data: DataOf<'trace.end'>, hasOwnAgent: boolean): Promise<void> {
    await this.settle()
    this.#endRun('check')
    await this.#recording.exchanges?.closeStreams()
    const { playback } = this.log
    const leftOut = this.leftOut()
    if (hasOwnAgent) playback?.skipToEnd()
    this.log.note({ name: 'trace.end', data: { ...data, ms: this.log.elapsed() } })
    this.log.redactAgain()
    if (leftOut) throw new StaleError(leftOut)
  }

  /** Adds a hint that names the last unrecorded request, whose live answer is a likely cause of the difference. */
  withLikelyCause(difference: Difference): Difference {
    const request = this.#requests.lastUnrecorded
    if (!request || request.method === 'CONNECT') return difference
    const hint = `Before that, ${describeRequest(request.method, request.url)} was sent without being recorded, so its answer may have changed. To replay it too, add http: { record: ['${request.url.hostname}'] } to the eval or the plugin.`
    return { ...difference, hint }
  }

  close(): void {
    this.#endRun('closed')
    this.#recording.exchanges?.closeStreams()
    this.#closing.resolve()
    this.log.leavePlace()
  }

  #endRun(stage: RunRequests['stage']): void {
    this.#requests.stage = stage
    openRuns.delete(this.#run)
    for (const opening of this.#proxies.values()) opening.then(({ close }) => close()).catch(() => {})
    this.#proxies.clear()
  }
}
