import { callText } from '../analysis/passages.ts'
import type { Trace } from '../analysis/types.ts'
import { oneLine } from '../util/text.ts'
import { worstOf } from './results.ts'
import type { OptimizeResult, TaskResult } from './types.ts'

const MOST_FAILURES = 3
const MOST_CALLS = 4
const LONGEST_CALL = 160
const LONGEST_TEXT = 600

/** A short summary of a run. */
export interface RunInBrief {
  input: string
  /** Its last calls, each with its result. */
  calls: string[]
  answer: string
}

/** A task that the original prompt failed. */
export interface FailureFound {
  task: string
  /** The first line of the failed check's message. */
  check?: string
  before?: RunInBrief
  /** The task's search run with the accepted prompt, if that run passed. */
  after?: RunInBrief
}

export function failuresIn({ history, improved, confirmation }: OptimizeResult): FailureFound[] {
  const failed = (history[0]?.results ?? []).filter(({ passed }) => !passed)
  const fixed = improved && confirmation ? (history[confirmation.iteration]?.results ?? []) : []
  return worstOf(failed, MOST_FAILURES).map((result) => ({
    task: result.task,
    check: result.failure?.trim().split('\n')[0],
    before: inBrief(result),
    after: inBrief(fixed.find(({ task, passed }) => passed && task === result.task)),
  }))
}

function inBrief(result: TaskResult | undefined): RunInBrief | undefined {
  const worst: Trace | undefined = result?.traces?.toSorted((a, b) => a.analysis.score - b.analysis.score)[0]
  return (
    worst && {
      input: oneLine(worst.input, LONGEST_TEXT),
      calls: worst.toolCalls
        .slice(-MOST_CALLS)
        .map(
          (call) => `${oneLine(callText(call), LONGEST_CALL)} -> ${oneLine(call.outputText, LONGEST_CALL)}`,
        ),
      answer: oneLine(worst.output, LONGEST_TEXT),
    }
  )
}
