import { analyzeRun } from '../analysis/analyze.ts'
import { matchesOf } from '../analysis/custom.ts'
import { hasRubric, isJudged, scorersOf } from '../analysis/options.ts'
import type { ListedScorer } from '../analysis/scorers/types.ts'
import type { Trace } from '../analysis/types.ts'
import type { Gateway } from '../gateway/gateway.ts'
import { resolveModel } from '../providers/model.ts'
import { ownCost, type Prices } from '../providers/prices.ts'
import type { TraceEvent } from '../trace/events.ts'
import { viewRun } from '../trace/view.ts'
import { withExpectedInScorers } from './default-judge.ts'
import type { RunEnvironment } from './environment.ts'
import { judgeThrough } from './judge.ts'
import { scoringOf } from './scoring.ts'
import type { SettledOptions } from './task.ts'

export type Analyzed = { trace: Trace } & ReturnType<typeof scoringOf>

/** Analyzes a run that has ended. Its judge and its scorers call through the run's gateway. */
export async function analyzeThrough(
  gateway: Gateway,
  options: SettledOptions,
  { env, prices }: RunEnvironment,
  value: unknown,
  onJudging: () => void,
): Promise<Analyzed> {
  const { log } = gateway
  const { judge } = options
  const run = { ...viewRun(await repriced(log.events, prices)), value }
  const scorers = scorersOf(options).map(
    (scorer): ListedScorer =>
      isJudged(scorer)
        ? scorer
        : {
            ...scorer,
            score: (input) => gateway.as({ name: `scorer "${scorer.name}"` }, () => scorer.score(input)),
          },
  )
  const ask = judge
    ? judgeThrough(gateway, resolveModel(judge === true ? options.model : judge, env))
    : undefined
  // The trace is redacted, so `expected` must be too.
  const expected = log.redactor.value(options.expected)
  // Each `detect` is called once, here, so that what it found can be stored.
  const detected = (options.patterns ?? []).map((pattern) => {
    const { name, severity, suggestion } = pattern
    const base = { name, severity, suggestion }
    return hasRubric(pattern)
      ? { ...base, rubric: pattern.rubric, matches: undefined }
      : { ...base, matches: matchesOf(run, pattern) }
  })
  const patterns = options.patterns?.map((own, index) =>
    hasRubric(own) ? own : { ...own, detect: () => detected[index]?.matches },
  )
  const all = { ...options, patterns, scorers, expected }
  if (ask) onJudging()
  // `settle` throws if a model call failed, which takes precedence over what a scorer returned or threw.
  const analysis = await analyzeRun(
    run,
    options.hidesExpected ? withExpectedInScorers(all) : all,
    ask,
  ).finally(() => gateway.settle())
  const events = [...run.events, ...(await repriced(log.checks, prices))]
  const trace = { ...run, events, analysis }
  return { trace, ...scoringOf(trace, options, detected) }
}

/** Recomputes costs from the user's own prices, so that a new price needs no new recording. */
async function repriced(events: TraceEvent[], prices: Prices | undefined): Promise<TraceEvent[]> {
  if (!prices) return events
  return Promise.all(
    events.map(async (event) => {
      if (event.name !== 'model.response' && event.name !== 'exchange') return event
      const { model = '', usage } = event.data
      const usd = usage && (await ownCost(model, usage, prices))
      return usd === undefined ? event : ({ ...event, data: { ...event.data, usd } } as TraceEvent)
    }),
  )
}
