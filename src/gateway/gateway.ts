import { randomBytes } from 'node:crypto'
import type { Delta } from '../providers/api.ts'
import type { Prices } from '../providers/prices.ts'
import type { DataOf, EventBody, StoredMessage, TraceEvent } from '../trace/events.ts'
import type { Cancellation } from '../util/deadline.ts'
import { TracegateError } from '../util/errors.ts'
import { nextTurn } from '../util/timers.ts'
import type { Caller } from './caller.ts'
import type { ModelReply } from './client.ts'
import { type Difference, StaleError } from './difference.ts'
import type { HttpOptions } from './http-options.ts'
import type { CallContext } from './meter.ts'
import { type OpenRun, openRuns } from './misplaced-calls.ts'
import { describeRequest, proxyOrigins, type Unrecorded } from './routing.ts'
import { RunRequests, type Work } from './run-requests.ts'
import { type LogOptions, SnapshotLog } from './snapshot-log.ts'
import { ToolGates } from './tool-gate.ts'
import { unintercepted } from './transports/handler.ts'
import { withHandler } from './transports/index.ts'
import type { OpenProxy } from './transports/proxy.ts'

export interface GatewayOptions extends LogOptions {
  http: HttpOptions
  prices?: Prices
  /** Whether streamed pieces of a reply reach `onEvent`. A secret can span pieces, so they cannot be redacted. */
  showsDeltas: boolean
  /** Ends the run. The gateway cancels it with any refusal, which a caller might swallow. */
  cancellation: Cancellation
  onUnrecorded?(request: Unrecorded): void
}

/** How one of tracegate's own callers reaches its model, when there is no recording to answer it. */
type Send<Result> = (context: CallContext) => Promise<Result>

/** Handles every outbound call of one run. Its callers do not know whether they are being replayed. */
export class Gateway {
  readonly log: SnapshotLog
  readonly tools: ToolGates
  /** The milliseconds until the current stage (the run, its analysis or `assert`) times out. */
  msLeft: (() => number) | undefined
  readonly #options: GatewayOptions
  readonly #run: OpenRun
  readonly #requests: RunRequests
  readonly #proxies = new Map<string, Promise<OpenProxy>>()
  #onClose: (() => void) | undefined
  #clock: DataOf<'clock'> | undefined

  constructor(options: GatewayOptions) {
    this.#options = options
    this.log = new SnapshotLog(options)
    this.tools = new ToolGates(this.log)
    this.#run = { inputs: [], history: [], pieces: [], fail: (error) => options.cancellation.cancel(error) }
    this.#requests = new RunRequests({
      ...options,
      log: this.log,
      run: this.#run,
      closed: new Promise<void>((resolve) => {
        this.#onClose = resolve
      }),
      callContext: () => this.#callContext(),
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
    this.#clock ??= this.log.recall('run', (playback) => playback.clock())
    if (!this.#clock) {
      this.#clock = { now: Date.now(), seed: randomBytes(8).toString('hex') }
      this.log.note({ name: 'clock', data: this.#clock })
    }
    return this.#clock
  }

  /** The built-in loop's next reply. */
  async reply(
    send: (context: CallContext, onDelta?: (delta: Delta) => void) => Promise<ModelReply>,
  ): Promise<ModelReply> {
    const { log } = this
    this.tools.rememberSecrets()
    const recalled = log.recall('run', (playback) => playback.reply())
    if (recalled) return recalled
    const onDelta = this.#options.showsDeltas ? (delta: Delta) => log.recorder.delta(delta) : undefined
    const reply = await this.#send((context) => send(context, onDelta))
    for (const event of [{ name: 'model.response', data: reply.response } as const, ...reply.blocks])
      log.note(event)
    return reply
  }

  /** What the simulated user says in a turn, counted from 0. */
  async simulatedUser(turn: number, send: Send<DataOf<'user.simulated'>>): Promise<string | undefined> {
    const data =
      this.log.recall('run', (playback) => playback.simulatedUser(turn)) ?? (await this.#send(send))
    this.log.note({ name: 'user.simulated', data })
    return data.text
  }

  /** The snapshot's verdict on a question, or undefined if the judge is to be asked. */
  storedVerdict(asked: Pick<DataOf<'judge'>, 'question' | 'settings'>): TraceEvent<'judge'> | undefined {
    return this.log.recall('check', (playback) => playback.verdict(this.log.redactor.value(asked)))
  }

  /** The judge's verdict on one question. */
  async verdict(
    asked: Pick<DataOf<'judge'>, 'question' | 'settings'>,
    send: Send<Omit<DataOf<'judge'>, 'question' | 'settings'>>,
  ): Promise<DataOf<'judge'>> {
    const { log } = this
    const recalled = this.storedVerdict(asked)
    if (recalled) log.keepCheck(recalled)
    return (recalled ?? log.addCheck({ name: 'judge', data: { ...asked, ...(await this.#send(send)) } })).data
  }

  /** Waits for pending requests, and throws if any was refused or failed for good, even if the error was caught. */
  async settle({ mayHaveBegun = false } = {}): Promise<void> {
    // A client takes a few ticks from being called to making its request.
    if (mayHaveBegun) await nextTurn()
    if (!this.#requests.pending.isEmpty) await this.#requests.pending.drain()
    this.#options.cancellation.throwIfCancelled()
    this.#requests.checkNoneFailed()
    this.log.redactAgain()
  }

  /** The error whose Retry-After a client is waiting out, if any. It explains a timeout. */
  get awaitedFailure(): TracegateError | undefined {
    return this.#requests.awaitedFailure
  }

  /** The recorded requests that the run has not made so far, as a difference. Undefined if there are none. */
  leftOut(): Difference | undefined {
    return this.log.playback?.exchanges.leftOut()
  }

  /** Ends the run. `hasOwnAgent` says that its steps were read from its exchanges. */
  async end(data: DataOf<'trace.end'>, hasOwnAgent: boolean): Promise<void> {
    await this.settle()
    this.#endRun('check')
    await this.#requests.closeStreams()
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
    this.#requests.closeStreams()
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

  async #send<Result>(send: Send<Result>): Promise<Result> {
    await this.log.takePlace()
    return unintercepted(() => send(this.#callContext()))
  }

  #callContext(): CallContext {
    const { limits, prices, cancellation } = this.#options
    return { limits, prices, signal: cancellation.signal, msLeft: this.msLeft }
  }
}
