import type { Input } from '../agent/input.ts'
import { analyzeRun } from '../analysis/analyze.ts'
import { falseAlarmLine } from '../analysis/ignore.ts'
import { ANALYSIS_RULES, type AnalysisOptions, checkAnalysisOptions } from '../analysis/options.ts'
import type { Analysis, AskJudge, Trace } from '../analysis/types.ts'
import type { Complete } from '../providers/complete.ts'
import { checkModel, JUDGE_RULE, MODEL_RULE, type Model, resolveModel } from '../providers/model.ts'
import type { Redactor } from '../trace/redact.ts'
import { redactError } from '../trace/redact-error.ts'
import { type Run, viewRun } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { isObject } from '../util/json.ts'
import { checkOptions, is } from '../util/options.ts'
import { sections } from '../util/text.ts'
import {
  ENVIRONMENT_RULES,
  type EnvironmentOptions,
  type RunEnvironment,
  redactorFor,
  standaloneEnvironment,
} from './environment.ts'
import { type AnyCapture, type CaptureOptions, checkedCaptureOptions } from './options.ts'
import { runTask } from './run-task.ts'
import { analyzeAsScored, storedScoring } from './scoring.ts'
import { type Checks, failureOf } from './verdict.ts'

/** A trace whose `value` has the type that its `agent` returns. */
export type TraceWithValue<Value> = unknown extends Value
  ? Trace
  : Trace & { value: Awaited<Value> extends Streamed ? unknown : Awaited<Value> }

type Streamed = Response | ReadableStream | AsyncIterable<unknown> | { toUIMessageStream: unknown }

/** A trace with the state that its run left behind. */
export type TraceWithState<State, Value = unknown> = TraceWithValue<Value> & { state: State }

export interface Threshold {
  /** The lowest score that passes, out of 100. */
  threshold?: number
}

export const THRESHOLD_RULES = { threshold: is.score }

/** The failure if a captured run misses a threshold or the expected answer. The caller checks its status. */
export async function missedCheck(
  trace: Trace,
  options: AnyCapture,
  checks: Pick<Checks, 'threshold' | 'describeScore'>,
  redactor: Redactor,
): Promise<Error | undefined> {
  const missed = await failureOf(
    { trace, state: undefined },
    { ...options, allowStatus: [trace.status], checks },
    { redactor, inTime: (_what, work) => work() },
  )
  return missed && redactError(missed, redactor)
}

/**
 * Runs an agent on one task against the model, and analyzes the run. It reads and writes no snapshot.
 * If the run misses a threshold or the expected answer, it throws an error that has the `trace`.
 */
export async function captureTrace<State = undefined, Said extends Input = string, Value = unknown>(
  options: CaptureOptions<State, Said, Value> & EnvironmentOptions & Threshold,
): Promise<TraceWithState<State, Value>> {
  const checked = checkedCaptureOptions(options as AnyCapture, undefined, {
    ...ENVIRONMENT_RULES,
    ...THRESHOLD_RULES,
  })
  const environment = standaloneEnvironment(options)
  const { trace, revealed, state, thrown } = await runTask(checked, environment)
  if (thrown) throw thrown
  const captured = { ...revealed(), state } as TraceWithState<State, Value>
  const redactor = redactorFor(environment, checked.model, checked.judge)
  const describeScore = ({ analysis }: Trace, wanted: string): string =>
    sections(`Expected a score ${wanted}, got ${analysis.score}`, falseAlarmLine(analysis.findings))
  const missed = await missedCheck(trace, checked, { threshold: options.threshold, describeScore }, redactor)
  // Not enumerable, so that printing the error does not print the whole trace.
  if (missed) throw Object.defineProperty(missed, 'trace', { value: captured })
  return captured
}

export interface AnalyzeOptions extends AnalysisOptions, EnvironmentOptions {
  /** A model to judge the trace, or `true` for `model`. Without one, no model is called. */
  judge?: Model | boolean
  model?: Model
  signal?: AbortSignal
}

const ANALYZE_RULES = {
  ...ANALYSIS_RULES,
  ...ENVIRONMENT_RULES,
  expected: is.anything,
  judge: JUDGE_RULE,
  model: MODEL_RULE,
  signal: is.object,
}

/** Analyzes a trace from `readTraces` or `captureTrace`, with the rules and, if asked, a judge. */
export async function analyzeTrace(trace: Run, options: AnalyzeOptions = {}): Promise<Analysis> {
  checkIsRun('analyzeTrace', trace)
  checkOptions('analyzeTrace', options, ANALYZE_RULES)
  const { judge } = options
  checkAnalysisOptions('analyzeTrace', options, Boolean(judge))
  const ask = judge
    ? liveJudge(judge === true ? options.model : judge, standaloneEnvironment(options))
    : undefined
  return analyzeRun(trace, options, ask)
}

function liveJudge(model: Model | undefined, environment: RunEnvironment): AskJudge {
  const redactor = redactorFor(environment, model)
  const complete = completerFor(model, environment, redactor)
  return async (run, questions) => {
    const { judgeOf } = await import('../analysis/judge/judge.ts')
    // The rules may quote part of a secret, which no redactor would know, so they are given a redacted copy.
    const events = run.events.map((event) => redactor.event(event))
    const hidden = redactor.placeholders.numbers.size
      ? viewRun(events.map((event) => redactor.event(event)))
      : run
    const judge = judgeOf(hidden, questions, resolveModel(model, environment.env))
    const verdicts: unknown[] = []
    for (const question of questions) verdicts.push(redactor.restore(await judge(question, complete)))
    return verdicts
  }
}

/** One-off questions to a model, outside any snapshot. Secrets reach neither the model nor an error. */
export function completerFor(
  model: Model | undefined,
  environment: RunEnvironment,
  redactor = redactorFor(environment, model),
): Complete {
  checkModel('The model', model)
  const resolved = resolveModel(model, environment.env)
  return async (request) => {
    const { completer } = await import('../gateway/client.ts')
    const complete = completer(resolved, { ...environment, signal: environment.cancellation.signal })
    try {
      const shared = request.shared && redactor.text(request.shared)
      const { text, ...rest } = await complete({ ...request, shared, user: redactor.text(request.user) })
      return { text: redactor.restore(text), ...rest }
    } catch (error) {
      throw redactError(error, redactor)
    }
  }
}

/** A run with its offline analysis, and the verdicts and scoring that it has stored. */
export function analyzed(run: Run): Trace {
  return { ...run, analysis: analyzeAsScored(run, storedScoring(run)) }
}

export function checkIsRun(where: string, value: unknown): asserts value is Run {
  if (isObject(value) && Array.isArray(value.steps) && Array.isArray(value.toolCalls)) return
  const fix =
    value instanceof Promise ? 'It got a promise: add an await.' : 'Get one from captureTrace or readTraces.'
  throw new TracegateError('config', `${where} needs a trace. ${fix}`)
}
