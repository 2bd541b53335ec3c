import { statSync } from 'node:fs'
import type { Trace } from '../../analysis/types.ts'
import { sum } from '../../stats/basic.ts'
import { eventsNamed } from '../../trace/events.ts'
import { parseTrace } from '../../trace/jsonl.ts'
import { type Run, totalSpend, viewRun } from '../../trace/view.ts'
import { digest } from '../../util/digest.ts'
import { isTracegateError } from '../../util/errors.ts'
import { readTextFile } from '../../util/files.ts'
import { oneLine, printable, withoutCarets } from '../../util/text.ts'
import type { RunRecord, TaskRecord, TestFailure, TrialRecord } from '../run/record.ts'
import { THINKING_WITHHELD } from '../terminal/analysis.ts'
import { agentsOf, timelineOf } from '../timeline.ts'
import type { Detail, OverviewRow } from './data.ts'
import { failuresOfTest, failuresOfTrial, failuresWithoutTrace, shownFailures } from './failures.ts'
import { leadsOf, toleranceOf } from './outcomes.ts'

/** One trace, as the report holds it. */
export interface ReportItem {
  row: OverviewRow
  detail: Detail
  run?: Run
}

const idOf = (...parts: unknown[]): string => digest(JSON.stringify(parts), 8)
const reasonOf = (failure?: string): string | undefined => failure && oneLine(withoutCarets(failure), 200)
const NO_DETAIL: Detail = {
  failures: [],
  callouts: [],
  messages: [],
  facts: [],
  entries: [],
  signals: [],
  steps: [],
}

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
  const entries = timelineOf(trace, signals)
  return {
    run: trace,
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
      status: analysis.unscored ? 'only partly read' : trace.status,
      score: analysis.unscored ? undefined : analysis.score,
      patterns: findings.map(({ pattern }) => pattern),
      steps: trace.steps.length,
      tokens: totalTokens || undefined,
      usd: totalTokens ? usd : undefined,
      ms: trace.ms,
      input: oneLine(trace.input, 200),
    },
    detail: {
      ...shownFailures(outcome?.failure ? [{ message: outcome.failure }] : [], entries),
      messages: [
        ...(analysis.thinkingWithheld ? [`${THINKING_WITHHELD}.`] : []),
        ...(analysis.unread ? [printable(`Not read: ${analysis.unread.join('; ')}.`)] : []),
      ],
      facts,
      entries,
      signals,
      steps: trace.steps.map((step, index) => ({
        inputTokens: inputTokens.byStep[index] ?? 0,
        modelMs: step.ms,
        toolMs: sum(step.toolCalls.map((call) => call.ms ?? 0)) || undefined,
        ...(agents.length > 0 && { agent: agents[index], isAside: step.aside }),
      })),
      analysis: { breakdown, scores, diagnostics, strengths, isEstimated: inputTokens.estimated },
    },
  }
}

/** The traces of a run, read from disk, with the scores and findings that their tests saw. */
export function* itemsOfRun(run: RunRecord, analyze: (run: Run) => Trace): Generator<ReportItem> {
  for (const [task, lead] of leadsOf(run.tasks)) {
    const { variant } = task
    const taskId = idOf(task.file, task.eval, task.task, ...(variant ? [variant.name] : []))
    const items = itemsOfTask(task, (trial) => itemOfTrial(trial, run.finishedAt, analyze))
    const leading = items.find(({ row }) => (row.result === 'passed') === task.passed)
    for (const [index, item] of items.entries()) {
      const row = {
        ...item.row,
        id: idOf(taskId, index),
        name: oneLine(task.task, 200),
        eval: oneLine(task.eval, 200),
        taskId,
        variant: variant && oneLine(variant.name, 60),
        variantsId: variant && idOf(task.file, task.eval, task.task),
        lead: item === leading ? lead : undefined,
      }
      yield { ...item, row }
    }
  }
  for (const { file, name, failures } of run.otherFailures ?? []) {
    const row = { id: idOf(file, name), name: oneLine(name, 200), eval: file === name ? undefined : file }
    yield itemWithoutTrace({ ...row, result: 'failed', lead: { kind: 'failed' } }, failures, file)
  }
}

/** An item for each trial or capture of a test, and one for a failure that belongs to none of them. */
function itemsOfTask(task: TaskRecord, read: (trial: TrialRecord) => ReportItem): ReportItem[] {
  const { trials, error, passed, trialCount = 0 } = task
  // An error that stopped every trial is listed once.
  const numbers = Array.from({ length: trials.length && trialCount }, (_, index) => index + 1)
  const unfinished = numbers.filter((number) => !trials.some(({ trial }) => trial === number))
  // A failure of the whole test is shown on the failed trials, or on all trials if none failed.
  const failsAll = !passed && !error && !unfinished.length && trials.every((trial) => trial.passed)
  const traced = trials.map((trial) => withResult(read(trial), task, trial, failsAll || !trial.passed))
  const isTold = error ? trials.some(({ failure }) => failure === error.message) : trials.length > 0
  const untraced = (unfinished.length || passed || isTold ? unfinished : [undefined]).map((trial) =>
    itemWithoutTrace(
      { trial, status: error?.code, result: error ? 'error' : 'failed' },
      failuresWithoutTrace(task, trial),
      task.file,
    ),
  )
  return [...traced, ...untraced].sort((a, b) => Number(a.row.trial) - Number(b.row.trial))
}

function withResult(item: ReportItem, task: TaskRecord, trial: TrialRecord, hasFailed: boolean): ReportItem {
  const { row, detail } = item
  const isError = task.error !== undefined && task.error.message === trial.failure
  const tolerance = toleranceOf(task, trial)
  const tolerated = task.tolerated === 'flaky' ? 'flaky' : 'tolerated'
  const all = hasFailed ? [...failuresOfTrial(task, trial), ...(task.error ? [] : failuresOfTest(task))] : []
  const isBystander = !hasFailed && !trial.trial && !task.passed && !task.tolerated
  const remark = isBystander ? 'Its test failed, on something other than this trace.' : tolerance
  const { failures, callouts } = shownFailures(all, detail.entries)
  const calls = detail.entries.flatMap(({ kind }, index) => (kind === 'call' ? index : []))
  const entry = calls[trial.blamedCall ?? -1]
  if (entry !== undefined)
    callouts.push({ entry, kind: 'blamed', caption: 'The failed assertion is nearest to this call' })
  return {
    ...item,
    row: {
      ...row,
      trial: trial.trial,
      capture: trial.capture,
      result: !hasFailed ? 'passed' : isError ? 'error' : tolerance ? tolerated : 'failed',
      reason: reasonOf(all[0]?.message),
      scorers: trial.scorers,
    },
    detail: {
      ...detail,
      failures,
      callouts,
      messages: [...(remark ? [remark] : []), ...detail.messages],
      facts: [...factsOf(task, trial), ...detail.facts],
    },
  }
}

function itemWithoutTrace(row: Partial<OverviewRow>, failures: TestFailure[], file?: string): ReportItem {
  return {
    row: { id: '', name: '', ...row, patterns: [], reason: reasonOf(failures[0]?.message) },
    detail: { ...NO_DETAIL, ...shownFailures(failures, []), facts: file ? [['Eval file', file]] : [] },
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
  return { row: { ...row, usd }, detail, run: trace }
}
