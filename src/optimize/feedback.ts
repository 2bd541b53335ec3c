import type { Trace } from '../analysis/types.ts'
import { textWithCalls } from '../trace/history.ts'
import { textOf, toJson } from '../util/json.ts'
import { indent, oneLine, plural } from '../util/text.ts'
import { textOfPrompt } from './candidate.ts'
import { describePasses, signed } from './outcome-text.ts'
import { passCount } from './results.ts'
import type { RankedSentence } from './suspects.ts'
import type { Edit, Iteration, TaskResult } from './types.ts'

/** How many tasks to describe, and in how many characters. Passing tasks show what a rewrite must not break. */
const DETAIL = { failed: { tasks: 5, length: 4000 }, passed: { tasks: 3, length: 1000 } }
const MAX_SCHEMA_LENGTH = 800
const MAX_DIFF_LENGTH = 1500
const MAX_NAMED_TASKS = 5
/** How many failed runs of an earlier rewrite to describe, and in how many characters. */
const EARLIER_RUNS = { tasks: 2, length: 1500 }
const MAX_HISTORY = 4
const MAX_CALLS = 8
const MAX_FINDINGS = 5

/** Describes one run for the rewriter. */
export function describeTrace(trace: Trace, failure?: string): string {
  const { findings, diagnostics } = trace.analysis
  const calls = trace.toolCalls.slice(0, MAX_CALLS)
  return [
    ...(trace.history ?? [])
      .slice(-MAX_HISTORY)
      .map((message) => `Earlier, the ${message.role} said: ${oneLine(textWithCalls(message), 300)}`),
    `The user said: ${oneLine(trace.input, 600)}`,
    ...calls.map(
      ({ name, input, outputText }) =>
        `The agent called ${name}(${oneLine(textOf(input), 160)}) -> ${oneLine(outputText, 200)}`,
    ),
    `The agent answered: ${oneLine(trace.output, 600) || `(nothing: the run ended with status ${trace.status})`}`,
    ...(failure ? [`Failed check: ${oneLine(failure, 900)}`] : []),
    ...findings.slice(0, MAX_FINDINGS).map(({ pattern, severity, description, evidence, suggestion }) => {
      const quotes = evidence.slice(0, 3).map(({ quote }) => `"${oneLine(quote, 120)}"`)
      return `Finding, ${pattern} (${severity}): ${description} Evidence: ${quotes.join(', ') || 'none'}. ${suggestion}`
    }),
    ...diagnostics
      .slice(0, MAX_FINDINGS)
      .map(({ name, description, remedy }) => `Diagnostic, ${name}: ${description} ${remedy}`),
  ].join('\n')
}

const detailOf = ({ feedback }: TaskResult, length: number): string =>
  feedback === undefined ? '' : textOf(toJson(feedback)).slice(0, length)

/** Every run of a task so far: with this prompt, and with the original if this is a rewrite. */
type RunsOf = (result: TaskResult) => { own: TaskResult[]; original: TaskResult[] }

/** `results` are worst first. */
export function describeResults(results: TaskResult[], runsOf: RunsOf): string {
  const share = (runs: TaskResult[]): string => `${passCount(runs)} of ${plural(runs.length, 'run')}`
  const told = results.map((result) => {
    const { task, passed, score } = result
    const { own, original } = runsOf(result)
    const heading = [
      `Task "${oneLine(task, 200)}": ${passed ? 'passed' : 'FAILED'}, score ${Math.round(score)}`,
      own.length > 1 && `This prompt passed ${share(own)}`,
      !passed && passCount(original) && `The original prompt passed ${share(original)}`,
    ]
      .filter(Boolean)
      .join('. ')
    // If no task fails, the lowest scores get the detail that failures would.
    const { tasks, length } = DETAIL[passed && !results[0]?.passed ? 'passed' : 'failed']
    const isDetailed = results.filter((other) => other.passed === passed).indexOf(result) < tasks
    const detail = detailOf(result, length)
    return detail && isDetailed ? `${heading}\n${indent(detail)}` : heading
  })
  const tools = new Map(
    results
      .flatMap(({ traces = [] }) => traces.flatMap((trace) => trace.tools ?? []))
      .map((tool) => [tool.name, tool]),
  )
  const toolLines = [...tools.values()].map(
    ({ name, description = '', schema }) =>
      `  ${name}: ${oneLine(description, 300)}${schema ? `\n    Input schema: ${oneLine(JSON.stringify(schema), MAX_SCHEMA_LENGTH)}` : ''}`,
  )
  return [...told, ...(tools.size ? [`The agent's tools:\n${toolLines.join('\n')}`] : [])].join('\n\n')
}

export function describeSuspects(suspects: RankedSentence[]): string {
  const lines = suspects.map(({ text, reason }) => `  "${oneLine(text, 300)}" (${reason})`)
  return lines.length
    ? `Sentences of the prompt that may cause this, likeliest first:\n${lines.join('\n')}`
    : ''
}

/** Describes the edits and rewrites that were tried on one prompt, with their results. */
export function describeAttempts(name: string, edits: Edit[], history: Iteration[]): string[] {
  const isOwn = (attempt: Edit | Iteration): boolean => (attempt.name ?? name) === name
  return [
    ...edits
      .filter((edit) => isOwn(edit) && edit.iteration === undefined)
      // The reason for a refusal is left out, since it may name a held-out task.
      .map(
        (edit) =>
          `${summaryOf(edit)}: ${edit.confirmation ? 'did not hold up' : `${edit.passed} of ${edit.runs} passed`}`,
      ),
    ...history
      .filter(
        (iteration) => isOwn(iteration) && (iteration.outcome === 'kept' || iteration.outcome === 'dropped'),
      )
      .map((iteration) => describeRewrite(iteration, name, history[iteration.parent ?? 0] as Iteration)),
  ]
}

const summaryOf = ({ changes }: Edit | Iteration): string =>
  oneLine(changes.map(({ change }) => change).join('; ') || 'A rewrite', 400)

function describeRewrite(rewrite: Iteration, name: string, parent: Iteration): string {
  const { outcome, change = 0, results, confirmation } = rewrite
  const verdict = outcome === 'kept' ? 'helped' : 'did not help'
  const failed = results.filter(({ passed }) => !passed).slice(0, MAX_NAMED_TASKS)
  const [before, after] = [textOfPrompt(parent, name).split('\n'), textOfPrompt(rewrite, name).split('\n')]
  const only = (lines: string[], others: string[], sign: string): string =>
    lines
      .flatMap((line) => (line.trim() && !others.includes(line) ? `  ${sign} ${line}` : []))
      .join('\n')
      .slice(0, MAX_DIFF_LENGTH)
  return [
    `${summaryOf(rewrite)}: ${verdict}. ${describePasses(rewrite)}, score ${signed(change)}`,
    failed.length && `  Failed: ${failed.map(({ task }) => `"${oneLine(task, 100)}"`).join(', ')}`,
    ...failed
      .slice(0, EARLIER_RUNS.tasks)
      .map((result) => indent(detailOf(result, EARLIER_RUNS.length), '    ')),
    confirmation?.accepted === false && '  It did not hold up on fresh runs.',
    only(before, after, 'Removed:'),
    only(after, before, 'Added:'),
  ]
    .filter(Boolean)
    .join('\n')
}
