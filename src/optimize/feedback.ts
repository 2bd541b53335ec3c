import type { Trace } from '../analysis/types.ts'
import { textOf, toJson } from '../util/json.ts'
import { indent, oneLine } from '../util/text.ts'
import type { RankedSentence } from './suspects.ts'
import type { Edit, Iteration, TaskResult } from './types.ts'

const DETAILED_TASKS = 5
const MAX_FEEDBACK_LENGTH = 4000
const MAX_HISTORY = 4
const MAX_CALLS = 8
const MAX_FINDINGS = 5

/** What a rewriter should know of one run. */
export function describeTrace(trace: Trace, failure?: string): string {
  const { findings, diagnostics } = trace.analysis
  const calls = trace.toolCalls.slice(0, MAX_CALLS)
  return [
    ...(trace.history ?? [])
      .slice(-MAX_HISTORY)
      .map(({ role, text }) => `Earlier, the ${role} said: ${oneLine(text, 300)}`),
    `The user said: ${oneLine(trace.input, 600)}`,
    ...calls.map(
      ({ name, input, outputText }) =>
        `The agent called ${name}(${oneLine(textOf(input), 160)}) -> ${oneLine(outputText, 200)}`,
    ),
    `The agent answered: ${oneLine(trace.output, 600) || `(nothing: the run ended with status ${trace.status})`}`,
    ...(failure ? [`Failed check: ${oneLine(failure, 600)}`] : []),
    ...findings.slice(0, MAX_FINDINGS).map(({ pattern, severity, description, evidence, suggestion }) => {
      const quotes = evidence.slice(0, 3).map(({ quote }) => `"${oneLine(quote, 120)}"`)
      return `Finding, ${pattern} (${severity}): ${description} Evidence: ${quotes.join(', ') || 'none'}. ${suggestion}`
    }),
    ...diagnostics
      .slice(0, MAX_FINDINGS)
      .map(({ name, description, remedy }) => `Diagnostic, ${name}: ${description} ${remedy}`),
  ].join('\n')
}

/** `results` are worst first. Only the worst few are told in full. */
export function describeResults(results: TaskResult[]): string {
  const told = results.map(({ task, passed, score, feedback }, index) => {
    const heading = `Task "${oneLine(task, 200)}": ${passed ? 'passed' : 'FAILED'}, score ${Math.round(score)}`
    const detail = feedback === undefined ? '' : textOf(toJson(feedback)).slice(0, MAX_FEEDBACK_LENGTH)
    return detail && index < DETAILED_TASKS ? `${heading}\n${indent(detail)}` : heading
  })
  const tools = new Map(
    results
      .flatMap(({ traces = [] }) => traces.flatMap((trace) => trace.tools ?? []))
      .map((tool) => [tool.name, tool]),
  )
  const toolLines = [...tools.values()].map(
    ({ name, description = '' }) => `  ${name}: ${oneLine(description, 300)}`,
  )
  return [...told, ...(tools.size ? [`The agent's tools:\n${toolLines.join('\n')}`] : [])].join('\n\n')
}

export function describeSuspects(suspects: RankedSentence[]): string {
  const lines = suspects.map(({ text, reason }) => `  "${oneLine(text, 300)}" (${reason})`)
  return lines.length
    ? `Sentences of the prompt that may cause this, likeliest first:\n${lines.join('\n')}`
    : ''
}

/** What has been tried on one prompt, and how each did. */
export function describeAttempts(name: string, edits: Edit[], history: Iteration[]): string[] {
  const isOwn = (attempt: Edit | Iteration): boolean => (attempt.name ?? name) === name
  const what = ({ changes, prompt }: Edit | Iteration): string =>
    oneLine(changes.map(({ change }) => change).join('; ') || `"${prompt}"`, 400)
  return [
    ...edits
      .filter((edit) => isOwn(edit) && edit.iteration === undefined)
      // The reason for a refusal is left out, since it may name a held-out task.
      .map(
        (edit) =>
          `${what(edit)}: ${edit.confirmation ? 'did not hold up' : `${edit.passed} of ${edit.runs} passed`}`,
      ),
    ...history
      .filter(
        (iteration) => isOwn(iteration) && (iteration.outcome === 'kept' || iteration.outcome === 'dropped'),
      )
      .map(
        (iteration) =>
          `${what(iteration)}: ${iteration.outcome === 'kept' ? 'helped' : 'did not help'} (${(iteration.change ?? 0).toFixed(0)} points)`,
      ),
  ]
}
