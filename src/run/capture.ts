import { isSimulated } from '../agent/user.ts'
import { analyzeRun } from '../analysis/analyze.ts'
import type { Trace } from '../analysis/types.ts'
import { Comparer } from '../gateway/compare.ts'
import { explainMissing, explainStale, type SnapshotLabel, type StaleError } from '../gateway/difference.ts'
import type { CallContext } from '../gateway/meter.ts'
import { Playback } from '../gateway/playback.ts'
import { Recorder } from '../gateway/recorder.ts'
import { resolveModel } from '../providers/model.ts'
import { ownTariff } from '../providers/prices.ts'
import { eventsNamed, type TraceEvent } from '../trace/events.ts'
import { formatEvent, formatTrace, parseTrace } from '../trace/jsonl.ts'
import type { Redactor } from '../trace/redact.ts'
import { viewRun } from '../trace/view.ts'
import { Cancellation, within } from '../util/deadline.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { displayPath, PendingFile, readIfExists, writeAtomically } from '../util/files.ts'
import { type Context, redactorFor } from './context.ts'
import type { Mode } from './mode.ts'
import type { CaptureOptions } from './options.ts'
import { type Aftermath, type Identity, runAgent } from './run-agent.ts'
import { verdictBook } from './verdicts.ts'

export const DEFAULT_TIMEOUT = 300_000

/** Where a run is kept, and what may be done to it. */
export interface Snapshot extends SnapshotLabel {
  file: string
  /** The file's path from the project's root. */
  shownFile: string
  mode: Mode
  identity: Identity
  /** Act on the mode, but write nothing. */
  readOnly?: boolean
}

export interface Captured extends Aftermath {
  trace: Trace
  source: 'replayed' | 'recorded' | 'live'
  /** In live mode, the snapshot's events, if there is one. */
  baseline?: TraceEvent[]
}

interface Analyzed {
  trace: Trace
  verdicts: TraceEvent<'judge'>[]
}

/** One run of one task: replayed or recorded as the snapshot's mode says, then analyzed. */
export function capture(
  options: CaptureOptions<unknown>,
  context: Context,
  snapshot?: Snapshot,
): Promise<Captured> {
  return new Capture(options, context, snapshot).run()
}

class Capture {
  readonly #options: CaptureOptions<unknown>
  readonly #context: Context
  readonly #snapshot: Snapshot | undefined
  readonly #mode: Mode
  readonly #comparer: Comparer
  #redactor: Redactor
  #leave: (() => void) | undefined
  #isOver = false

  constructor(options: CaptureOptions<unknown>, context: Context, snapshot: Snapshot | undefined) {
    this.#options = options
    this.#context = context
    this.#snapshot = snapshot
    this.#mode = snapshot?.mode ?? 'live'
    this.#comparer = new Comparer(options.normalize)
    this.#redactor = this.#newRedactor()
  }

  async run(): Promise<Captured> {
    try {
      const text = this.#snapshot && readIfExists(this.#snapshot.file)
      const recorded =
        text === undefined || this.#mode === 'record'
          ? undefined
          : parseTrace(text, this.#snapshot?.shownFile ?? '')
      if (this.#mode === 'live') return { ...(await this.#record(false)), source: 'live', baseline: recorded }
      if (!recorded && this.#mode === 'replay') throw new TracegateError('missing', 'The recording')
      return (recorded && (await this.#replay(recorded))) ?? (await this.#record(text === undefined))
    } catch (error) {
      throw this.#redactor.error(await this.#explain(error))
    } finally {
      this.#isOver = true
      this.#leave?.()
    }
  }

  /** Undefined if the recording is stale and may be replaced. */
  async #replay(recorded: TraceEvent[]): Promise<Captured | undefined> {
    const redactor = this.#redactor
    const log = new Playback(recorded, this.#comparer, { redactor, onEvent: this.#options.onEvent })
    let aftermath: Aftermath
    try {
      aftermath = await this.#inTime('run', (cancellation) =>
        runAgent(this.#options, this.#context, this.#snapshot?.identity ?? {}, {
          live: false,
          log,
          redactor,
          cancellation,
        }),
      )
    } catch (error) {
      if (this.#mode === 'update' && isTracegateError(error, 'stale')) return undefined
      throw error
    }

    const { trace, verdicts } = await this.#analyze(this.#repriced(log.events), recorded)
    const stored = eventsNamed(recorded, 'judge')
    const hasNew = verdicts.some((verdict) => !stored.includes(verdict))
    const hasObsolete = this.#mode === 'update' && verdicts.length < stored.length
    if ((hasNew || hasObsolete) && this.#target)
      writeAtomically(this.#target, formatTrace([...log.events, ...verdicts]))
    return { ...aftermath, trace, source: hasNew ? 'recorded' : 'replayed' }
  }

  async #record(isFirstRecording: boolean): Promise<Captured> {
    await this.#enter()
    // Placeholders are numbered from the start of the run that is stored.
    this.#redactor = this.#newRedactor()
    const redactor = this.#redactor
    const file = this.#target ? new PendingFile(this.#target) : undefined
    const log = new Recorder({ redactor, onEvent: this.#options.onEvent }, file)
    const streams = !this.#context.redact?.length
    try {
      const aftermath = await this.#inTime('run', (cancellation) => {
        const session = {
          live: true,
          log,
          redactor,
          cancellation,
          streams,
          calls: this.#calls(cancellation),
        } as const
        return runAgent(this.#options, this.#context, this.#snapshot?.identity ?? {}, session)
      })
      const { trace, verdicts } = await this.#analyze(log.events, []).catch((error) => {
        // The agent's run is paid for. It is kept without the judge's verdict, but never in place of a whole one.
        if (isFirstRecording) file?.commit()
        throw error
      })
      for (const verdict of verdicts) file?.append(formatEvent(verdict))
      file?.commit()
      return { ...aftermath, trace, source: 'recorded' }
    } finally {
      file?.discard()
    }
  }

  async #analyze(events: TraceEvent[], recorded: TraceEvent[]): Promise<Analyzed> {
    const options = this.#options
    const run = viewRun(events)
    const { judge } = options
    const analyze = async (cancellation: Cancellation): Promise<Analyzed> => {
      const book = judge
        ? verdictBook({
            run,
            recorded,
            model: resolveModel(judge === true ? options.model : judge, this.#context.env),
            mode: this.#mode,
            comparer: this.#comparer,
            redactor: this.#redactor,
            calls: () => this.#enter().then(() => this.#calls(cancellation)),
          })
        : undefined
      // The trace is redacted, so what it is compared with must be too.
      const analysis = await analyzeRun(
        run,
        { ...options, expected: this.#redactor.value(options.expected) },
        book?.ask,
      )
      const verdicts = book?.used ?? []
      return { trace: { ...run, events: [...events, ...verdicts], analysis }, verdicts }
    }
    return judge || options.scorers?.length ? this.#inTime('analysis', analyze) : analyze(new Cancellation())
  }

  get #target(): string | undefined {
    return this.#mode === 'live' || this.#snapshot?.readOnly ? undefined : this.#snapshot?.file
  }

  /** Waits for a place among the run's concurrent recordings. Replay needs none. */
  async #enter(): Promise<void> {
    this.#leave ??= await this.#context.limits.enter()
    if (this.#isOver) this.#leave()
  }

  #calls({ signal }: Cancellation): CallContext {
    return { limits: this.#context.limits, prices: this.#context.prices, signal }
  }

  #inTime<T>(what: string, work: (cancellation: Cancellation) => Promise<T>): Promise<T> {
    const ms = this.#options.timeout ?? DEFAULT_TIMEOUT
    const error = (): Error =>
      new TracegateError(
        'timeout',
        `The ${what} timed out after ${ms} ms. Raise "timeout" if it needs longer.`,
      )
    return within({ ms, error, parent: this.#context.cancellation }, (own) =>
      // Whatever is still in flight when a run fails stops with it.
      work(own).catch((failure) => {
        own.cancel(failure)
        throw failure
      }),
    )
  }

  /** The user's own prices apply at once, without recording again. */
  #repriced(events: TraceEvent[]): TraceEvent[] {
    const { prices } = this.#context
    if (!prices) return events
    return events.map((event) => {
      if (event.name !== 'model.response' || !event.data.usage) return event
      const usd = ownTariff(event.data.model ?? '', prices)?.(event.data.usage) ?? event.data.usd
      return { ...event, data: { ...event.data, usd } }
    })
  }

  #newRedactor(): Redactor {
    const { model, judge, user } = this.#options
    return redactorFor(this.#context, model, judge, isSimulated(user) ? user.model : undefined)
  }

  async #explain(error: unknown): Promise<unknown> {
    const snapshot = this.#snapshot
    if (snapshot && isTracegateError(error, 'missing')) return explainMissing(error.message, snapshot)
    if (!snapshot || !isTracegateError(error, 'stale') || !('difference' in error)) return error
    const { prompt } = this.#options
    const source =
      typeof prompt === 'object'
        ? { file: displayPath(prompt.file, this.#context.root), text: prompt.text }
        : undefined
    return explainStale((error as StaleError).difference, snapshot, source)
  }
}
