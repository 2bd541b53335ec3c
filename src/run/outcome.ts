import { stripVTControlCharacters } from 'node:util'
import type { Trace } from '../analysis/types.ts'
import type { DataOf } from '../trace/events.ts'
import type { RunOptions } from './options.ts'
import { type Checks, EvalFailure } from './verdict.ts'

const MAX_FAILURE_LENGTH = 2000

export function outcomeOf(
  failure: string | undefined,
  { analysis }: Trace,
  { scorers = [], checks: { passRate = 1 } = {} }: RunOptions<unknown> & { checks?: Checks },
): DataOf<'outcome'> {
  return {
    passed: failure === undefined,
    failure: failure && stripVTControlCharacters(failure).slice(0, MAX_FAILURE_LENGTH).toWellFormed(),
    scorers: scorers.length
      ? Object.fromEntries(
          scorers.flatMap(({ name }) =>
            analysis.scores[name] === undefined ? [] : [[name, analysis.scores[name]]],
          ),
        )
      : undefined,
    passRate: passRate < 1 ? passRate : undefined,
  }
}

/**
 * The recorded failure, if the same assertion passes on a replay that did not run every tool. Such a replay restores
 * only the plain data in `state`, so the assertion must have looked at something else that a tool changed.
 */
export function lostFailure(
  stored: DataOf<'outcome'> | undefined,
  digest: Checks['digest'],
  notRun: Set<string>,
): EvalFailure | undefined {
  if (!notRun.size || !stored?.checks || stored.checks !== digest?.()) return undefined
  return new EvalFailure(
    `${stored.failure}\n\nThis failed so when it was recorded, and the replay cannot show it. ${whatIsLost(notRun)} If you mended it elsewhere, delete the snapshot's last line, which holds the outcome.`,
  )
}

export const whatIsLost = (notRun: Set<string>): string =>
  `${[...notRun].join(' and ')} is not run on replay, and of what it changes only the plain data in "state" comes back: assert on its calls instead.`
