import { statSync } from 'node:fs'
import type { Trace } from '../../analysis/types.ts'
import { sum } from '../../stats/basic.ts'
import { eventsNamed } from '../../trace/events.ts'
import { parseTrace } from '../../trace/jsonl.ts'
import { type Run, type Step, totalSpend, viewRun } from '../../trace/view.ts'
import { digest } from '../../util/digest.ts'
import { isTracegateError } from '../../util/errors.ts'
import { readTextFile } from '../../util/files.ts'
import { oneLine, printable, withoutCarets } from '../../util/text.ts'
import { aspectsOf } from '../diff/first-difference.ts'
import type { RunRecord, TaskRecord, TestFailure, TrialRecord } from '../run/record.ts'
import { THINKING_WITHHELD } from '../terminal/analysis.ts'
import { agentsOf, timelineOf } from '../timeline.ts'
import type { Detail, OverviewRow } from './data.ts'
import { failuresOfTest, failuresOfTrial, shownFailure } from './failures.ts'
import { leadsOf, toleranceOf } from './outcomes.ts'

/** One trace, as the report holds it. */
export interface ReportItem {
  row: OverviewRow
  detail: Detail
}

const idOf = (...parts: unknown[]): string => digest(JSON.stringify(parts), 8)
const reasonOf = (failure?: string): string | undefined => failure && oneLine(withoutCarets(failure), 200)
const NO_DETAIL: Detail = { failures: [], messages: [], facts: [], entries: [], signals: [], steps: [] }

export function itemOfTrace(trace: Trace): ReportItem {
  const { analysis, model } = trace
  const { findings, hints, advisory, breakdown, scores, diagnostics, strengths, inputTokens } = analysis
  const start = eventsNamed(trace.events, 'trace.start')[0]?.data
  const outcome = eventsNamed(trace.events, 'outcome')[0]?.data
  const { totalTokens, usd } = totalSpend(trace.events)
  const signals = [...findings, ...hints, ...advisory].map((signal, index) => ({
    ...signal,
    isHint: index >= findings.length,
    isAdvisory: advisory.includes(signal) || undefined,
  }))
  const agents = agentsOf(trace)
  const labels = [...new Set(trace.steps.map(({ agent }) => agent))]
  const facts: Detail['facts'] = [['Basis', analysis.basis]]
  if (model) facts.push(['Model', oneLine(model, 100)])
  if (labels.length > 1) facts.push(['Agents', oneLine(labels.join(', '), 200)])
  return {
    row: {
      id: idOf(trace.id),
      name: oneLine(start?.task ?? trace.id ?? 'trace', 200),
      eval: start?.eval && oneLine(start.eval, 200),
      taskId: start?.trial || start?.variant ? idOf(start.eval, start.task, start.variant) : undefined,
      trial: start?.trial,
      variant: start?.variant && oneLine(start.variant, 60),
      variantsId: start?.variant && idOf(start.eval, start.task),
      result: outcome && (outcome.passed ? 'passed' : 'failed'),
      reason: reasonOf(outcome?.failure),
      scorers: outcome?.scorers,
      status: analysis.unscored ? 'not read whole' : trace.status,
      score: analysis.unscored ? undefined : analysis.score,
      patterns: findings.map(({ pattern }) => pattern),
      steps: trace.steps.length,
      tokens: totalTokens || undefined,
      usd: totalTokens ? usd : undefined,
      ms: trace.ms,
      input: oneLine(trace.input, 200),
    },
    detail: {
      failures: outcome?.failure ? [shownFailure({ message: outcome.failure })] : [],
      messages: [
        ...(analysis.thinkingWithheld ? [`${THINKING_WITHHELD}.`] : []),
        ...(analysis.unread ? [printable(`Not read: ${analysis.unread.join('; ')}.`)] : []),
      ],
      facts,
      entries: timelineOf(trace, signals),
      signals,
      steps: trace.steps.map((step, index) => ({
        inputTokens: inputTokens.byStep[index] ?? 0,
        aspects: aspectsOf(step).map((aspect) => digest(aspect, 8)),
        ...timesOf(step),
        ...(agents.length > 0 && { agent: agents[index], isAside: step.aside }),
      })),
      analysis: { breakdown, scores, diagnostics, strengths, isEstimated: inputTokens.estimated },
    },
  }
}

function timesOf({ ms, toolCalls }: Step): { modelMs?: number; toolMs?: number } {
  return { modelMs: ms, toolMs: sum(toolCalls.map((call) => call.ms ?? 0)) || undefined }
}

/** The traces of a run, read from disk, with the scores and findings that their tests saw. */
export function* itemsOfRun(run: RunRecord, analyze: (run: Run) => Trace): Generator<ReportItem> {
  const leads = leadsOf(run.tasks)
  for (const task of run.tasks) {
    const { variant } = task
    const names = {
      name: oneLine(task.task, 200),
      eval: oneLine(task.eval, 200),
      variant: variant && oneLine(variant.name, 60),
      variantsId: variant && idOf(task.file, task.eval, task.task),
    }
    const taskId = idOf(task.file, task.eval, task.task, ...(variant ? [variant.name] : []))
    const ofTest = failuresOfTest(task)
    // What fails the whole test is shown with the trials that failed, or with all if none did.
    const isShared = !task.trials.some(({ passed }) => !passed)
    const hasFailed = ({ passed }: TrialRecord): boolean =>
      !passed || (isShared && !task.passed && !task.error)
    const leading = task.trials.find((trial) => hasFailed(trial) !== task.passed)
    for (const [index, trial] of task.trials.entries()) {
      const { row, detail } = itemOfTrial(trial, run.finishedAt, analyze)
      const isError = task.error !== undefined && task.error.message === trial.failure
      const tolerance = toleranceOf(task, trial)
      const tolerated = task.tolerated === 'flaky' ? 'flaky' : 'tolerated'
      const failures = hasFailed(trial)
        ? [...failuresOfTrial(task, trial), ...(task.error ? [] : ofTest)]
        : []
      const aside =
        !hasFailed(trial) &&
        !trial.trial &&
        !task.passed &&
        !task.tolerated &&
        'Its test failed, on something other than this trace.'
      const calls = detail.entries.flatMap(({ kind }, entry) => (kind === 'call' ? entry : []))
      yield {
        row: {
          ...row,
          ...names,
          id: idOf(taskId, index),
          taskId,
          trial: trial.trial,
          capture: trial.capture,
          result: !hasFailed(trial) ? 'passed' : isError ? 'error' : tolerance ? tolerated : 'failed',
          reason: reasonOf(failures[0]?.message),
          lead: trial === leading ? leads.get(task) : undefined,
          scorers: trial.scorers,
        },
        detail: {
          ...detail,
          failures: failures.map(shownFailure),
          blamed: calls[trial.blamedCall ?? -1],
          messages: [...[tolerance, aside].filter((text) => typeof text === 'string'), ...detail.messages],
          facts: [...factsOf(task, trial), ...detail.facts],
        },
      }
    }
    const { error } = task
    const isTold = error
      ? task.trials.some(({ failure }) => failure === error.message)
      : task.trials.length > 0
    if (task.passed || isTold) continue
    const row = { ...names, id: taskId, lead: leading ? undefined : leads.get(task), status: error?.code }
    yield itemWithoutTrace(
      { ...row, result: error ? 'error' : 'failed' },
      ofTest.length || !error ? ofTest : [error],
      task.file,
    )
  }
  for (const { file, name, failures } of run.otherFailures ?? []) {
    const row = { id: idOf(file, name), name: oneLine(name, 200), eval: file === name ? undefined : file }
    yield itemWithoutTrace({ ...row, result: 'failed', lead: { kind: 'failed' } }, failures, file)
  }
}

function itemWithoutTrace(
  row: Omit<OverviewRow, 'patterns'>,
  failures: TestFailure[],
  file: string | undefined,
): ReportItem {
  return {
    row: { ...row, patterns: [], reason: reasonOf(failures[0]?.message) },
    detail: { ...NO_DETAIL, failures: failures.map(shownFailure), facts: file ? [['Eval file', file]] : [] },
  }
}

function factsOf({ threshold }: TaskRecord, { source, file }: TrialRecord): Detail['facts'] {
  const facts: Detail['facts'] = threshold === undefined ? [] : [['Threshold', String(threshold)]]
  return [...facts, ['Source', source], ['File', file]]
}

function itemOfTrial(trial: TrialRecord, finishedAt: number, analyze: (run: Run) => Trace): ReportItem {
  const { file, score, basis, findings, advisory = [], status, tokens, usd } = trial
  const withoutTrace = (reason: string): ReportItem => ({
    row: { id: '', name: '', status, score, patterns: findings.map(({ pattern }) => pattern), tokens, usd },
    detail: {
      ...NO_DETAIL,
      messages: [`There is no timeline to show. ${reason}`],
      signals: findings.map((finding) => ({ ...finding, isHint: false })),
    },
  })
  let trace: Trace
  try {
    trace = analyze(viewRun(parseTrace(readTextFile(file, 'trace'), file)))
  } catch (error) {
    if (isTracegateError(error)) return withoutTrace(error.message)
    throw error
  }
  // The file may have been written since the run.
  const breakdown = trace.analysis.score === score ? trace.analysis.breakdown : []
  const { row, detail } = itemOfTrace({
    ...trace,
    analysis: { ...trace.analysis, score, basis, findings, advisory, breakdown },
  })
  if (statSync(file).mtimeMs > finishedAt + 1)
    detail.messages.push(
      'This file was written after the run, so the score may be that of an earlier recording. Run the evals again.',
    )
  return { row: { ...row, usd }, detail }
}
