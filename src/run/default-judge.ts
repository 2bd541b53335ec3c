import { type AnalysisOptions, isJudged, scorersOf } from '../analysis/options.ts'
import type { Env } from '../providers/env.ts'
import { type ModelOptions, resolveModel } from '../providers/model.ts'
import { isLoopback } from '../providers/provider-error.ts'
import { eventsNamed, type TraceEvent } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import type { SettledOptions, TaskOptions } from './task.ts'

export const AFTER_FAILURE =
  'The run is kept, so the next one calls only the judge. New recordings are judged by default: to turn that off, set judge: false.'

/**
 * Chooses the judge for a run with a snapshot. A run follows `precedent`, usually its own recording, so that the
 * verdict is the same on every machine. Only a new recording checks where the model is served.
 */
export function withDefaultJudge(
  options: TaskOptions,
  env: Env,
  precedent: TraceEvent[] | undefined,
): SettledOptions {
  const { judge, needsJudge, decidedBy, checks, scorers } = options
  const isWanted = judge === undefined ? needsJudge || decidedBy !== 'rules' : judge === true
  if (!isWanted) return options

  const stored = eventsNamed(precedent ?? [], 'trace.start')[0]?.data.defaultJudge
  const given = typeof options.model === 'string' ? { id: options.model } : options.model
  // An eval with its own agent replays with no TRACEGATE_MODEL, and so must its verdict.
  const model = {
    ...given,
    id: given?.id ?? (options.agent && !judge && stored ? stored : env.TRACEGATE_MODEL),
  }
  const obstacle = stored ? undefined : whyNoJudge(model, env)
  const defaultJudge = obstacle ? undefined : model.id
  if (judge) return { ...options, defaultJudge }
  if (obstacle && needsJudge)
    throw new TracegateError('config', `${needsJudge} There is no default judge, as ${obstacle}.`)
  if (obstacle || (precedent && !stored && !needsJudge)) return options

  const wasShown = eventsNamed(precedent ?? [], 'judge').some(({ data }) => 'expected' in data.question)
  const hidesExpected =
    !needsJudge && !wasShown && Boolean((checks && !checks.ignoresTask) || scorers?.length)
  return { ...options, judge: model, isDefaultJudge: true, hidesExpected, defaultJudge }
}

function whyNoJudge(model: ModelOptions, env: Env): string | undefined {
  if (!model.id) return 'no model is set'
  const { baseURL, apiKey } = resolveModel(model, env)
  // A small local model can fail correct runs.
  if (isLoopback(baseURL)) return 'the model is served from this machine'
  // The user's own agent may call another provider altogether.
  return apiKey ? undefined : 'the model has no key'
}

/** The same options, where only the scorers that are functions get `expected`. */
export function withExpectedInScorers<Options extends AnalysisOptions>(options: Options): Options {
  const { expected } = options
  const scorers = scorersOf(options).map((scorer): typeof scorer =>
    isJudged(scorer)
      ? scorer
      : {
          ...scorer,
          score: ({ trace }) => scorer.score({ trace, expected }),
          explain: ({ trace }) => scorer.explain?.({ trace, expected }),
        },
  )
  return { ...options, scorers, expected: undefined }
}
