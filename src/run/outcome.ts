import { stripVTControlCharacters } from 'node:util'
import type { Trace } from '../analysis/types.ts'
import type { DataOf } from '../trace/events.ts'
import { hasPlaceholder, type Redactor } from '../trace/redact.ts'
import { textOf, toJson } from '../util/json.ts'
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

/** A failure of the user's own checks, once redacted. */
export interface Failed {
  message: string
  actual?: unknown
  /** The failure is known to be about the trace, as opposed to a spy or other side effect of a tool. */
  isAboutTrace: boolean
}

/** The parts of a run that its trace does not hold, and that a replay may lack. */
export interface OffTrace {
  /** The tools that a replay does not run. */
  notRun: Set<string>
  redactor: Redactor
  trace: Trace
}

/** Whether `failures` may depend on skipped tools or on secrets, which a replay may lack. */
export function restsOn(failures: Failed[], { notRun, redactor }: OffTrace): DataOf<'outcome'>['checks'] {
  const isUnexplained = failures.some(({ isAboutTrace }) => !isAboutTrace)
  if (isUnexplained && notRun.size) return 'tools'
  const showsSecret = failures.some(({ message, actual }) => hasPlaceholder(message + textOf(toJson(actual))))
  return showsSecret || (isUnexplained && redactor.found.length) ? 'secrets' : undefined
}

/** Why a replay's result may differ from its recording's. Empty if it cannot differ. */
export function whatIsLost({ notRun, redactor, trace }: OffTrace, only?: string): string {
  if (notRun.size && only !== 'secrets')
    return `${[...notRun].join(' and ')} is not run on replay, and only its changes to plain data in "state" are restored. Assert on its calls instead.`
  if (hasPlaceholder(redactor.placeholders.reveal(JSON.stringify(trace.events))))
    return 'The snapshot hides a secret that this replay does not know.'
  return redactor.configured.size ? 'The snapshot hides a secret that may have another value here.' : ''
}

/** The recorded failure, if it depends on something that this replay lacks. */
export function lostFailure(
  stored: DataOf<'outcome'> | undefined,
  offTrace: OffTrace,
  fix: string,
): EvalFailure | undefined {
  const lost = stored?.checks && whatIsLost(offTrace, stored.checks)
  if (!lost) return undefined
  return new EvalFailure(
    `${stored.failure}\n\nThis failure is from the recording, and replay cannot reproduce it. ${lost} ${fix}`,
  )
}
