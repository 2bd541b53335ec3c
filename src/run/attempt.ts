import { isSimulated } from '../agent/user.ts'
import { Comparer } from '../gateway/compare/compare.ts'
import { explainMissing, explainStale, type StaleError } from '../gateway/compare/difference.ts'
import type { VolatileValues } from '../gateway/compare/volatile.ts'
import { Gateway } from '../gateway/gateway.ts'
import { joinHttpOptions } from '../gateway/http-options.ts'
import { withinOuterLimits } from '../gateway/outside.ts'
import { OldRecording } from '../gateway/record/old-recording.ts'
import { PROVIDERS } from '../providers/providers.ts'
import { eventsIn, type SnapshotFile, type UnownedSnapshot } from '../snapshot/file.ts'
import { openRecording, type Recording } from '../snapshot/recording.ts'
import { type DataOf, eventsNamed, type TraceEvent } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import { redactError } from '../trace/redact-error.ts'
import { Cancellation, stopwatch, within } from '../util/deadline.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { textOf, toJson } from '../util/json.ts'
import { withDefaultJudge } from './default-judge.ts'
import { type RunEnvironment, redactorFor } from './environment.ts'
import { DEFAULT_TIMEOUT, type SettledOptions, type TaskOptions } from './task.ts'

/** One way to run a task. With neither `replay` nor `reuse`, every call is sent. */
export interface Plan {
  replay?: TraceEvent[]
  /** Where `replay` came from, if that is the snapshot of a former name. */
  former?: UnownedSnapshot
  reuse?: { recordings: TraceEvent[][]; loopGoesLive: boolean }
  /** The snapshot that a new run is compared with. */
  baseline?: TraceEvent[]
}

/** What the steps of one attempt at a task share. */
export class Attempt {
  readonly options: SettledOptions
  readonly environment: RunEnvironment
  readonly file: SnapshotFile
  readonly plan: Plan
  readonly cancellation = new Cancellation()
  readonly redactor: Redactor
  readonly gateway: Gateway
  /** The recording being replayed, if any. */
  readonly replayed: Recording | undefined
  readonly volatile: VolatileValues | undefined
  /** The outcome that the snapshot held. */
  readonly storedOutcome: DataOf<'outcome'> | undefined
  /** The agent's run has finished and can be saved. */
  hasRun = false
  isJudging = false
  /** This attempt has claimed a snapshot recorded under the test's former name. */
  isAdopted = false
  readonly #unfollow: (() => void)[]

  static async open(
    options: TaskOptions,
    environment: RunEnvironment,
    file: SnapshotFile,
    plan: Plan,
  ): Promise<Attempt> {
    const starts = [plan.replay ?? [], ...(plan.reuse?.recordings ?? [])].map(([start]) => start?.data ?? {})
    // Most snapshots have no volatile value, and their replay need not load this.
    const isNeeded = file.snapshot?.isNew || options.normalize || starts.some((start) => 'volatile' in start)
    const volatility = isNeeded ? await import('../gateway/compare/volatile.ts') : undefined
    return new Attempt(options, environment, file, plan, volatility?.VolatileValues)
  }

  private constructor(
    given: TaskOptions,
    environment: RunEnvironment,
    file: SnapshotFile,
    plan: Plan,
    Volatile: typeof VolatileValues | undefined,
  ) {
    const { snapshot } = file
    const precedent = (snapshot?.comparedWith && eventsIn(snapshot.comparedWith)) || plan.replay
    const options: SettledOptions = snapshot ? withDefaultJudge(given, environment.env, precedent) : given
    const { model, judge, user, signal, normalize } = options
    const { cancellation } = this
    const redactor = redactorFor(environment, model, judge, isSimulated(user) ? user.model : undefined)
    redactor.recognizer.testText = () => [environment.source?.() ?? '', textOf(toJson(options.expected))]

    function open(
      events: TraceEvent[],
      own: Redactor,
      use: 'replay' | 'reuse',
    ): { recording: Recording; comparer: Comparer } {
      const recording = openRecording(events, own, use)
      const { secrets, volatile: notes = [] } = recording.start
      const volatile = Volatile && new Volatile(notes, environment.root, Boolean(snapshot?.isNew))
      return { recording, comparer: new Comparer(normalize, own, secrets, volatile) }
    }
    const replayed = plan.replay && open(plan.replay, redactor, 'replay')
    const olds = plan.reuse?.recordings.map((events) => {
      const reader = redactor.reader()
      return new OldRecording(events, open(events, reader, 'reuse').comparer, reader)
    })

    this.options = options
    this.environment = environment
    this.file = file
    this.plan = plan
    this.redactor = redactor
    this.replayed = replayed?.recording
    this.volatile = replayed?.comparer.volatile
    this.storedOutcome = eventsNamed(plan.replay ?? plan.baseline ?? [], 'outcome')[0]?.data
    this.#unfollow = [
      environment.cancellation.onCancel((reason) => cancellation.cancel(reason)),
      cancellation.follow(signal),
    ]
    // A machine that records has real logins, and SDK clients sign in even before a replayed call.
    const allow =
      file.mode !== 'replay' || snapshot?.isNew ? PROVIDERS.flatMap(({ signIn }) => signIn ?? []) : []
    this.gateway = new Gateway({
      replayed,
      reuse: plan.reuse && olds && { olds, loopGoesLive: plan.reuse.loopGoesLive },
      redactor,
      cancellation,
      mode: file.mode,
      limits: snapshot ? environment.limits : withinOuterLimits(environment.limits),
      prices: environment.prices,
      http: joinHttpOptions(environment.http, joinHttpOptions({ allow }, options.http)),
      showsDeltas: !environment.redact?.length,
      onEvent: options.onEvent,
      onUnrecorded: environment.onUnrecorded,
    })
  }

  /** Gives one stage of the attempt the task's `timeout`. */
  inTime<T>(what: string, work: (own: Cancellation) => Promise<T>): Promise<T> {
    const { timeout = DEFAULT_TIMEOUT } = this.options
    const elapsed = stopwatch()
    this.gateway.msLeft = () => timeout - elapsed()
    const error = (): Error =>
      this.gateway.awaitedFailure ??
      new TracegateError(
        'timeout',
        `${what} timed out after ${timeout} ms. Raise "timeout" if it needs longer.`,
      )
    return within({ ms: timeout, error, parent: this.cancellation }, work)
  }

  /** Adds the test's name, the difference and the command to an error, and redacts it. */
  async explained(error: unknown): Promise<unknown> {
    return redactError(await this.#explain(error), this.redactor)
  }

  close(): void {
    this.gateway.close()
    this.file.discard()
    for (const stop of this.#unfollow) stop()
  }

  async #explain(error: unknown): Promise<unknown> {
    const { snapshot } = this.file
    if (snapshot && isTracegateError(error, 'missing')) return explainMissing(error.message, snapshot)
    if (!snapshot || !isTracegateError(error, 'stale') || !('difference' in error)) return error
    const { prompt } = this.options
    const source =
      typeof prompt === 'object'
        ? { ...prompt, file: displayPath(prompt.file, this.environment.root) }
        : undefined
    return explainStale(this.gateway.withLikelyCause((error as StaleError).difference), snapshot, source)
  }
}
