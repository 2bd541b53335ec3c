import { stripVTControlCharacters } from 'node:util'
import type { Trace } from '../analysis/types.ts'
import type { DataOf } from '../trace/events.ts'
import type { RunOptions } from './options.ts'
import { type Checks, EvalFailure } from './verdict.ts'

const MAX_FAILURE_LENGTH = 2000

/** `checks` is given only where a replay may reach another verdict from the same checks. */
export function outcomeOf(
  failure: string | undefined,
  { analysis }: Trace,
  { scorers = [], checks: { passRate = 1 } = {} }: RunOptions<unknown> & { checks?: Checks },
  checks?: Checks,
): DataOf<'outcome'> {
  return {
    passed: failure === undefined,
    failure: failure && stripVTControlCharacters(failure).slice(0, MAX_FAILURE_LENGTH).toWellFormed(),
    scorers: scorers.length
      ? Object.fromEntries(scorers.map(({ name }) => [name, analysis.scores[name] ?? 0]))
      : undefined,
    passRate: passRate < 1 ? passRate : undefined,
    checks: checks?.digest?.(),
  }
}

/**
 * A tool that is served from the recording changes only the plain data in `state`. Where the same checks now reach
 * another verdict, they have looked at something else that it changed. Returns the failure that says so.
 */
export function mismatchWith(
  stored: DataOf<'outcome'> | undefined,
  fresh: DataOf<'outcome'>,
  notRun: Set<string>,
): EvalFailure | undefined {
  if (!stored?.checks || stored.checks !== fresh.checks || stored.passed === fresh.passed) return undefined
  const verdicts = stored.passed
    ? `${fresh.failure}\n\nThis passed when it was recorded.`
    : `${stored.failure}\n\nThis failed so when it was recorded, and the replay cannot show it.`
  return new EvalFailure(
    `${verdicts} The likely cause is that ${[...notRun].join(' and ')} is not run on replay, and of what it changes only the plain data in "state" comes back. Assert on its calls instead, or record again with TRACEGATE_MODE=record.`,
  )
}
