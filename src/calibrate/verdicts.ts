import { analyzeOffline } from '../analysis/analyze.ts'
import { judge } from '../analysis/judge/judge.ts'
import type { AskJudge } from '../analysis/types.ts'
import type { Spend } from '../gateway/limits.ts'
import { type ModelOptions, resolveModel } from '../providers/model.ts'
import { isRefusal } from '../providers/provider-error.ts'
import { standaloneEnvironment } from '../run/environment.ts'
import { liveJudge } from '../run/standalone.ts'
import { eventsNamed, type TraceEvent } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { toJson } from '../util/json.ts'
import { plural } from '../util/text.ts'

/**
 * After this many failed calls in a row, the endpoint is taken to be at fault,
 * and the judge is asked no more.
 */
const MAX_FAILED_CALLS = 5

export interface JudgeSettings {
  model: ModelOptions
  maxCalls: number
  concurrency: number
  /** Called with a notice of the planned calls, before any is made. */
  announce: (text: string) => void
}

export type Judged = { verdict: TraceEvent<'judge'>; isStored: boolean } | { error: string }

export interface Verdicts {
  model: string
  /** In the order of the runs. */
  results: Judged[]
  spent: Spend
}

/** The judge's verdict on each run: the one that its snapshot has from the same model, or else a new one. */
export async function verdictsOn(runs: Run[], settings: JudgeSettings): Promise<Verdicts> {
  const { maxCalls, concurrency } = settings
  const environment = standaloneEnvironment({ budget: { calls: maxCalls }, concurrency })
  const live = liveJudge(settings.model, environment)
  const { id: model } = resolveModel(settings.model, environment.env)
  const stored = runs.map((run) => storedVerdict(run, model))

  const needed = stored.filter((verdict) => !verdict).length
  if (needed > maxCalls)
    throw new TracegateError(
      'budget',
      `Judging ${plural(needed, 'trace')} takes at least as many model calls, and the limit is ${maxCalls}. Nothing was spent. Raise --max-calls, or name fewer traces.`,
    )
  if (needed)
    settings.announce(
      `Asking "${model}" about ${plural(needed, 'trace')}, in at most ${plural(maxCalls, 'call')}.`,
    )

  let failedCalls = 0
  async function ask(run: Run): Promise<Judged> {
    const leave = await environment.limits.enter()
    try {
      if (failedCalls >= MAX_FAILED_CALLS)
        return { error: `The judge was not asked, as ${MAX_FAILED_CALLS} calls in a row had failed.` }
      const verdict = await freshVerdict(run, live)
      failedCalls = 0
      return { verdict, isStored: false }
    } catch (error) {
      if (!isTracegateError(error) || error.code === 'config') throw error
      if (error.code === 'provider' && !isRefusal(error)) failedCalls++
      const spent = `The limit of ${plural(maxCalls, 'model call')} was reached. Raise --max-calls.`
      return { error: error.code === 'budget' ? spent : error.message }
    } finally {
      leave()
    }
  }
  const results = await Promise.all(
    runs.map((run, index): Judged | Promise<Judged> => {
      const verdict = stored[index]
      return verdict ? { verdict, isStored: true } : ask(run)
    }),
  )
  return { model, results, spent: environment.limits.spent }
}

function storedVerdict(run: Run, model: string): TraceEvent<'judge'> | undefined {
  const verdict = eventsNamed(run.events, 'judge').find(
    ({ data }) => data.question.kind === 'analysis' && data.settings.model === model,
  )
  // This throws on a corrupt verdict, before anything is spent on the other traces.
  if (verdict) analyzeOffline(run, {}, [verdict])
  return verdict
}

async function freshVerdict(run: Run, live: AskJudge): Promise<TraceEvent<'judge'>> {
  const question = { kind: 'analysis' } as const
  const verdict = await live(question, (complete) => judge(run, question, complete))
  return { name: 'judge', ts: 0, data: { question, settings: {}, verdict: toJson(verdict) } }
}
