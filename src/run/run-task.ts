import { untriedFaults } from '../agent/faults.ts'
import { isSimulated } from '../agent/user.ts'
import type { Ignore } from '../analysis/options.ts'
import type { Trace } from '../analysis/types.ts'
import { Comparer } from '../gateway/compare.ts'
import { explainMissing, explainStale, type StaleError } from '../gateway/difference.ts'
import { Gateway } from '../gateway/gateway.ts'
import { joinHttpOptions } from '../gateway/http-options.ts'
import { outagesIn } from '../gateway/outages.ts'
import { withinOuterLimits } from '../gateway/outside.ts'
import { secretSourcesOf } from '../gateway/stand-ins.ts'
import { type DataOf, eventsNamed, type Scoring, type TraceEvent } from '../trace/events.ts'
import { hasPlaceholder, type Redactor } from '../trace/redact.ts'
import { Cancellation, stopwatch, within } from '../util/deadline.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { textOf, toJson } from '../util/json.ts'
import { setField } from '../util/thrown.ts'
import { type Analyzed, analyzeThrough } from './analyze.ts'
import { AFTER_FAILURE, type SettledOptions, withDefaultJudge } from './default-judge.ts'
import { type RunEnvironment, redactorFor } from './environment.ts'
import { checkNamedPrompts } from './named-prompts.ts'
import type { AnyCapture } from './options.ts'
import { type Failed, lostFailure, outcomeOf, restsOn, whatIsLost } from './outcome.ts'
import { revealed, seeingSecrets } from './revealed.ts'
import { runAgent } from './run-agent.ts'
import { type Snapshot, SnapshotFile } from './snapshot-file.ts'
import { eventsIn } from './unowned.ts'
import { type Checks, failureOf, isFromAssert } from './verdict.ts'

export const DEFAULT_TIMEOUT = 300_000

const HOLDS_SECRET =
  'The snapshot holds a secret. Run with -u to hide it, with no model call, and replace the secret'

export interface TaskOptions extends AnyCapture {
  /** Without checks, only the run's status is judged, and the caller reports the outcome through `conclude`. */
  checks?: Checks
  /** What is wrong with the options if no default judge stands in for an unset `judge`. */
  needsJudge?: string
}

export interface TaskRun {
  trace: Trace
  options: SettledOptions
  scoring?: Scoring
  /** The entries of `ignore` that matched nothing. */
  unusedIgnore: Ignore[]
  /** The verdicts that this run paid for. */
  newVerdicts: TraceEvent[]
  /** The trace as the user's checks get it, with the secrets that were not listed. Never print or store it. */
  revealed(): Trace
  state: unknown
  /** What the user's own agent threw. */
  thrown?: Error
  /** Why the task did not pass. A `TracegateError` says that it could not be checked. */
  failure?: Error
  source: 'replayed' | 'recorded' | 'live'
  /** What the user should know of a run that may well have passed. */
  notes: string[]
  /** It has just recorded an outage of a host. */
  metOutage: boolean
  /** In live mode, the snapshot's events, if there is one. */
  baseline?: TraceEvent[]
  /** What the snapshot held before this run. */
  storedOutcome?: DataOf<'outcome'>
  /** Stores the outcome of the caller's own checks. Returns the recorded failure if a replay cannot reproduce it. */
  conclude(failures: Failed[]): Error | undefined
}

/** Takes one task to its verdict: replayed or recorded as the snapshot's mode says, analyzed, and checked. */
export async function runTask(
  options: TaskOptions,
  environment: RunEnvironment,
  snapshot?: Snapshot,
): Promise<TaskRun> {
  const file = new SnapshotFile(snapshot, ({ message }) => environment.limits.halt(message).catch(() => {}))
  const recorded = file.read()
  if (file.mode === 'live')
    return { ...(await attempt(options, environment, file)), source: 'live', baseline: recorded }
  if (snapshot && !recorded && file.mode === 'replay') {
    const missing = explainMissing('The recording', snapshot)
    if (options.needsJudge)
      missing.message += `\n\nUnless a hosted model records and judges it: ${options.needsJudge}`
    throw missing
  }
  if (!file.exists && file.mode !== 'record') {
    const reused = await reuseFormer(options, environment, file)
    if (reused) return reused
  }
  return attempt(options, environment, file, recorded).catch((error) => {
    if (recorded && file.mode === 'update' && isTracegateError(error, 'stale'))
      return attempt(options, environment, file)
    throw error
  })
}

/** Replays what a renamed test recorded under its former name, if any such snapshot is fresh. */
async function reuseFormer(
  options: TaskOptions,
  environment: RunEnvironment,
  file: SnapshotFile,
): Promise<TaskRun | undefined> {
  for (const candidate of file.snapshot?.formerly?.() ?? []) {
    let isAdopted = false
    try {
      return await attempt(options, environment, file, candidate.events, (redactor) => {
        isAdopted = file.adopt(candidate, redactor)
        if (!isAdopted) throw new TracegateError('stale', 'Another test took the recording.')
      })
    } catch (error) {
      if (isAdopted || !(isTracegateError(error, 'stale') || isTracegateError(error, 'missing'))) throw error
    }
  }
  return undefined
}

async function attempt(
  given: TaskOptions,
  environment: RunEnvironment,
  file: SnapshotFile,
  recorded?: TraceEvent[],
  onFresh?: (redactor: Redactor) => void,
): Promise<TaskRun> {
  const { snapshot } = file
  const precedent = (snapshot?.comparedWith && eventsIn(snapshot.comparedWith)) || recorded
  const options: SettledOptions = snapshot ? withDefaultJudge(given, environment.env, precedent) : given
  const { model, judge, user, checks, signal, timeout = DEFAULT_TIMEOUT } = options
  const cancellation = new Cancellation()
  const unfollow = [
    environment.cancellation.onCancel((reason) => cancellation.cancel(reason)),
    cancellation.follow(signal),
  ]
  const redactor = redactorFor(environment, model, judge, isSimulated(user) ? user.model : undefined)
  redactor.recognizer.testText = () => [environment.source?.() ?? '', textOf(toJson(options.expected))]
  const gateway = new Gateway({
    recorded,
    redactor,
    cancellation,
    mode: file.mode,
    comparer: new Comparer(options.normalize, redactor, recorded && secretSourcesOf(recorded)),
    limits: snapshot ? environment.limits : withinOuterLimits(environment.limits),
    prices: environment.prices,
    http: joinHttpOptions(environment.http, options.http),
    showsDeltas: !environment.redact?.length,
    onEvent: options.onEvent,
    onUnrecorded: environment.onUnrecorded,
  })
  const { log } = gateway

  function inTime<T>(what: string, work: (own: Cancellation) => Promise<T>): Promise<T> {
    const elapsed = stopwatch()
    gateway.msLeft = () => timeout - elapsed()
    const error = (): Error =>
      gateway.awaitedFailure ??
      new TracegateError(
        'timeout',
        `${what} timed out after ${timeout} ms. Raise "timeout" if it needs longer.`,
      )
    return within({ ms: timeout, error, parent: cancellation }, work)
  }
  const explained = async (error: unknown): Promise<unknown> =>
    redactor.error(snapshot ? await explain(error, snapshot, gateway, options, environment) : error)

  try {
    await gateway.open()
    if (!recorded) file.prepare()
    const { state, value, thrown } = await inTime('The run', (own) =>
      runAgent(options, environment, snapshot?.identity ?? {}, { gateway, cancellation: own }),
    )
    if (!recorded) file.checkNoOutage(log.events)
    if (!recorded) log.recorder.noteSecretSources()
    onFresh?.(redactor)
    for (const { data } of eventsNamed(log.events, 'trace.start')) data.defaultJudge = options.defaultJudge

    let isJudging = false
    const analyze = (): Promise<Analyzed> =>
      analyzeThrough(gateway, seeingSecrets(options, redactor), environment, value, () => {
        isJudging = true
      })
    const checked = async (): Promise<Analyzed> => {
      // The optimizer alters prompts to see where they go, and has its own check of that.
      if (!thrown && !snapshot?.writes) checkNamedPrompts(options, log, environment.root)
      return judge || options.scorers?.length ? inTime('The analysis', analyze) : analyze()
    }
    const { trace, scoring, unusedIgnore } = await checked().catch((error) => {
      const hasNoVerdict = options.isDefaultJudge && isJudging && !eventsNamed(log.checks, 'judge').length
      const isJudgesFault =
        hasNoVerdict &&
        file.mode !== 'live' &&
        isTracegateError(error) &&
        !['stale', 'missing'].includes(error.code)
      // The agent's run is already paid for, so save it without its checks. That replaces a snapshot only if the
      // check that failed is one that nobody asked for.
      if (!recorded && (!file.exists || isJudgesFault)) file.write(log.events)
      if (isJudgesFault) setField(error, 'message', `${error.message}\n\n${AFTER_FAILURE}`)
      throw error
    })

    const offTrace = { notRun: gateway.tools.notRun, redactor, trace }
    const stored = recorded && file.storedOutcome
    const conclude: TaskRun['conclude'] = (failures) => {
      const lost = lostFailure(stored, offTrace, howToRecord(snapshot, options))
      const outcome = {
        ...outcomeOf(failures[0]?.message, trace, options),
        checks: restsOn(failures, offTrace),
      }
      file.save(log, { ...((lost && stored) || outcome), scoring })
      return failures.length ? undefined : lost
    }

    if (log.hasPlaceholders) environment.onHidden?.({ redactor, stored: JSON.stringify(trace.events) })
    const found = await failureOf({ trace, state, thrown }, options, { gateway, redactor, inTime })
    let failure = (await explained(found)) as Error | undefined
    if (isTracegateError(failure)) log.dropNewChecks('assert')
    // There is no outcome to store yet if the caller checks later, or if a check could not be made.
    if (!checks || isTracegateError(failure)) file.save(log, undefined)
    else {
      const soft = (checks.softFailures?.() ?? []).map((error) => redactor.error(error))
      const failures = [...(failure ? [failure] : []), ...soft].map((error) => ({
        message: error.message,
        actual: Reflect.get(error, 'actual'),
        isAboutTrace:
          (error === failure && !isFromAssert(failure, thrown)) || !!checks.isAbout?.(trace, error),
      }))
      // Only a new recording can pass where a replay cannot show the failure, or where it came of an outage.
      const needsRecording = failures.length
        ? recorded && outagesIn(recorded).length
        : lostFailure(stored, offTrace, '')
      if (needsRecording && file.updates && !onFresh)
        throw new TracegateError('stale', 'It has to be recorded again.')
      const lost =
        failure &&
        stored?.passed &&
        whatIsLost(
          offTrace,
          isFromAssert(failure, thrown) && !hasPlaceholder(failure.message) ? 'tools' : 'secrets',
        )
      failure = conclude(failures) ?? failure
      if (failure && lost)
        setField(failure, 'message', `${failure.message}\n\nThis passed when it was recorded. ${lost}`)
    }
    const outages = recorded ? [] : outagesIn(log.events)
    return {
      trace,
      options,
      scoring,
      unusedIgnore,
      newVerdicts: eventsNamed(log.checks, 'judge').filter((event) => !log.playback?.checks.includes(event)),
      metOutage: outages.length > 0,
      revealed: () => revealed(trace, redactor),
      state,
      thrown,
      failure,
      source: log.hasNewEvents ? 'recorded' : 'replayed',
      notes: [
        ...outages.map(({ place, what }) => `${place} ${what} during the run`),
        ...untriedFaults(options.faults, trace.toolCalls),
        ...(log.isScrubbed && file.mode !== 'update' ? [HOLDS_SECRET] : []),
      ],
      storedOutcome: file.storedOutcome,
      conclude,
    }
  } catch (error) {
    // Whatever is still in flight when a run fails stops with it.
    cancellation.cancel(error)
    throw await explained(error)
  } finally {
    gateway.close()
    file.discard()
    for (const stop of unfollow) stop()
  }
}

/** `-u` cannot run a plain test again once its assertions have passed. */
const howToRecord = (snapshot: Snapshot | undefined, { checks }: TaskOptions): string =>
  checks ? `Record it again with: ${snapshot?.command}` : `To record it again, delete ${snapshot?.shownFile}.`

async function explain(
  error: unknown,
  snapshot: Snapshot,
  gateway: Gateway,
  { prompt }: TaskOptions,
  { root }: RunEnvironment,
): Promise<unknown> {
  if (isTracegateError(error, 'missing')) return explainMissing(error.message, snapshot)
  if (!isTracegateError(error, 'stale') || !('difference' in error)) return error
  const source = typeof prompt === 'object' ? { ...prompt, file: displayPath(prompt.file, root) } : undefined
  return explainStale(gateway.withLikelyCause((error as StaleError).difference), snapshot, source)
}
