import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { analyzeOffline } from '../analysis/analyze.ts'
import { briefFor } from '../analysis/judge/briefs.ts'
import { docketOf } from '../analysis/judge/docket.ts'
import { judgeOf } from '../analysis/judge/judge.ts'
import { roomIn, windowsOf } from '../analysis/judge/transcript.ts'
import type { Spend } from '../gateway/limits.ts'
import { type ModelOptions, modelSettings, resolveModel } from '../providers/model.ts'
import { isTurnedDown } from '../providers/provider-error.ts'
import { standaloneEnvironment } from '../run/environment.ts'
import { completerFor } from '../run/standalone.ts'
import { sum } from '../stats/basic.ts'
import { eventsNamed, type TraceEvent } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import { digest } from '../util/digest.ts'
import { isTracegateError, messageOf, TracegateError } from '../util/errors.ts'
import { writeAtomically } from '../util/files.ts'
import { type Json, toJson, tryParseJson } from '../util/json.ts'
import { plural } from '../util/text.ts'

/** After this many failed calls in a row, the endpoint is assumed to be down and no more calls start. */
const MAX_FAILED_CALLS = 5

const QUESTION = { kind: 'analysis' } as const

export interface JudgeSettings {
  model: ModelOptions
  maxCalls: number
  concurrency: number
  /** The folder that keeps each new verdict, so that none is paid for twice. */
  cache: string
  /** Prints a notice, such as the planned calls or a cache that cannot be written. */
  announce: (text: string) => void
}

export type Judged =
  { verdict: TraceEvent<'judge'>; source: 'snapshot' | 'cache' | 'model' } | { error: string }

export interface Verdicts {
  model: string
  /** In the order of the runs. */
  results: Promise<Judged>[]
  spent: Spend
  /** Starts no more calls. Those under way finish, and their verdicts are kept. */
  stop(): void
}

/**
 * Gets the judge's verdict on each run. A verdict by the same model in the snapshot or the cache is reused. Throws
 * before any call if the rest need more than `maxCalls`.
 */
export function verdictsOn(runs: Run[], settings: JudgeSettings): Verdicts {
  const { maxCalls, concurrency, announce } = settings
  const environment = standaloneEnvironment({ budget: { calls: maxCalls }, concurrency })
  const complete = completerFor(settings.model, environment)
  const model = resolveModel(settings.model, environment.env)
  const room = roomIn(model)

  const plans = runs.map((run) => {
    const windows = windowsOf(run, undefined, docketOf(run).remarks, room).map((window) => window(''))
    const asked = [model.id, modelSettings(model), briefFor([QUESTION], windows.length > 1), windows]
    const file = join(settings.cache, `${digest(JSON.stringify(asked), 32)}.json`)
    return { run, file, calls: windows.length, known: knownVerdict(run, model.id, file) }
  })
  const open = plans.filter(({ known }) => !known)
  const needed = sum(open.map(({ calls }) => calls))
  if (needed > maxCalls)
    throw new TracegateError(
      'budget',
      `Judging ${plural(open.length, 'trace')} takes at least ${plural(needed, 'model call')}, and the limit is ${maxCalls}. Nothing was spent. Raise --max-calls, or name fewer traces.`,
    )
  const cached = plans.filter(({ known }) => known?.source === 'cache').length
  if (cached) announce(`Using ${plural(cached, 'verdict')} from an earlier run.`)
  if (needed)
    announce(
      `Asking "${model.id}" about ${plural(open.length, 'trace')}, in at most ${plural(maxCalls, 'call')}.`,
    )

  let [failedCalls, isStopped, canKeep] = [0, false, true]
  function keep(file: string, verdict: Json): void {
    try {
      writeAtomically(file, JSON.stringify(verdict))
    } catch (error) {
      // The verdict is already paid for, so use it even if it cannot be cached.
      if (canKeep)
        announce(
          `The verdicts could not be cached, so the next run will pay for them again. ${messageOf(error)}`,
        )
      canKeep = false
    }
  }
  async function ask(run: Run, file: string): Promise<Judged> {
    const leave = await environment.limits.enter()
    try {
      if (isStopped) return { error: 'The judge was not asked.' }
      if (failedCalls >= MAX_FAILED_CALLS)
        return { error: `The judge was not asked, as ${MAX_FAILED_CALLS} calls in a row had failed.` }
      const verdict = toJson(await judgeOf(run, [QUESTION], model)(QUESTION, complete))
      keep(file, verdict)
      failedCalls = 0
      return { verdict: eventOf(verdict), source: 'model' }
    } catch (error) {
      if (!isTracegateError(error) || error.code === 'config') {
        isStopped = true
        throw error
      }
      if (error.code === 'provider' && !isTurnedDown(error)) failedCalls++
      const spent = `The limit of ${plural(maxCalls, 'model call')} was reached. Raise --max-calls, or run it again to continue.`
      return { error: error.code === 'budget' ? spent : error.message }
    } finally {
      leave()
    }
  }
  const results = plans.map(async ({ run, file, known }) => known ?? ask(run, file))
  // Avoids unhandled rejections if the caller stops at the first result that throws.
  void Promise.allSettled(results)
  return {
    model: model.id,
    results,
    spent: environment.limits.spent,
    stop() {
      isStopped = true
    },
  }
}

function knownVerdict(run: Run, model: string, file: string): Exclude<Judged, { error: string }> | undefined {
  const stored = eventsNamed(run.events, 'judge').find(
    ({ data }) => data.question.kind === 'analysis' && data.settings.model === model,
  )
  if (stored) {
    // This throws on a corrupt verdict, before anything is spent on the other traces.
    analyzeOffline(run, {}, [stored])
    return { verdict: stored, source: 'snapshot' }
  }
  const cached = existsSync(file) && tryParseJson(readFileSync(file, 'utf8'))
  return cached ? { verdict: eventOf(cached), source: 'cache' } : undefined
}

function eventOf(verdict: Json): TraceEvent<'judge'> {
  return { name: 'judge', ts: 0, data: { question: QUESTION, settings: {}, verdict } }
}
