import { outagesIn } from '../snapshot/outages.ts'
import { redactError } from '../trace/redact-error.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { type Analyzed, analyzeThrough } from './analyze.ts'
import type { Attempt } from './attempt.ts'
import type { Executed } from './execute.ts'
import { checkNamedPrompts } from './named-prompts.ts'
import { type Failed, lostFailure, type OffTrace } from './outcome.ts'
import { seeingRevealed } from './revealed.ts'
import { failureOf, isFromAssert } from './verdict.ts'

export interface Checked extends Executed, Analyzed {
  offTrace: OffTrace
  failure?: Error
  /** `failure` plus the soft failures. Undefined if the caller checks later, or if a check could not run. */
  failures?: Failed[]
}

/** Analyzes the run, and runs the task's checks. */
export async function check(attempt: Attempt, executed: Executed): Promise<Checked> {
  const { options, environment, gateway, redactor, volatile } = attempt
  const { log } = gateway
  const { checks } = options
  const analyzed = await analyze(attempt, executed)
  const { trace } = analyzed
  if (log.hasPlaceholders) environment.onHidden?.({ redactor, stored: JSON.stringify(trace.events) })
  const inTime = <T>(what: string, work: () => Promise<T>): Promise<T> => attempt.inTime(what, work)
  const found = await failureOf({ ...executed, trace }, options, { gateway, redactor, volatile, inTime })
  const failure = (await attempt.explained(found)) as Error | undefined
  const checked = {
    ...executed,
    ...analyzed,
    failure,
    offTrace: { notRun: gateway.tools.notRun, redactor, trace },
  }
  if (isTracegateError(failure)) log.dropNewChecks('assert')
  if (!checks || isTracegateError(failure)) return checked

  const soft = (checks.softFailures?.() ?? []).map((error) => redactError(error, redactor))
  const failures = [...(failure ? [failure] : []), ...soft].map((error) => ({
    message: error.message,
    actual: Reflect.get(error, 'actual'),
    isAboutTrace:
      (error === failure && !isFromAssert(failure, executed.thrown)) || !!checks.isAbout?.(trace, error),
  }))
  if (needsRecording(attempt, failures, checked.offTrace))
    throw new TracegateError('stale', 'It has to be recorded again.')
  return { ...checked, failures }
}

function analyze(attempt: Attempt, { value, thrown }: Executed): Promise<Analyzed> {
  const { options, environment, gateway, file } = attempt
  // Skipped under the optimizer, which changes prompts and checks for itself that they were sent.
  if (!thrown && !file.snapshot?.writes) checkNamedPrompts(options, gateway.log, environment.root)
  const work = (): Promise<Analyzed> =>
    analyzeThrough(gateway, seeingRevealed(options, attempt), environment, value, () => {
      attempt.isJudging = true
    })
  return options.judge || options.scorers?.length ? attempt.inTime('The analysis', work) : work()
}

/** Whether `-u` must record again: the replay fails on a recorded outage, or cannot reproduce a recorded failure. */
function needsRecording(
  { file, replayed, isAdopted, storedOutcome }: Attempt,
  failures: Failed[],
  offTrace: OffTrace,
): boolean {
  if (!file.updates || !replayed || isAdopted) return false
  return failures.length
    ? outagesIn(replayed.events).length > 0
    : Boolean(lostFailure(storedOutcome, offTrace, ''))
}
