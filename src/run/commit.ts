import { rmSync } from 'node:fs'
import { untriedFaults } from '../agent/faults.ts'
import { isGiven } from '../analysis/scorers/factory.ts'
import { outagesIn } from '../snapshot/outages.ts'
import { type DataOf, eventsNamed, type TraceEvent } from '../trace/events.ts'
import { hasPlaceholder } from '../trace/redact.ts'
import { totalUsage } from '../trace/view.ts'
import { isTracegateError } from '../util/errors.ts'
import { setField } from '../util/thrown.ts'
import type { Attempt } from './attempt.ts'
import type { Checked } from './check.ts'
import { AFTER_FAILURE } from './default-judge.ts'
import { type Failed, lostFailure, outcomeOf, restsOn, whatIsLost } from './outcome.ts'
import { revealed } from './revealed.ts'
import type { SettledOptions, TaskRun } from './task.ts'
import { isFromAssert } from './verdict.ts'

const HOLDS_SECRET =
  'The snapshot contains a secret. Run with -u to redact it (no model is called), then rotate the secret'

const UNREAD_EXPECTED =
  'Nothing checks "expected". Add a scorer or a judge, or read task.expected in "assert"'

// This is not an error, because evals that check other things may share a dataset.
const isExpectedUnread = ({ expected, checks, scorers, judge }: SettledOptions): boolean =>
  isGiven(expected) && Boolean(checks?.ignoresTask) && !scorers?.length && !judge

/** Saves what is new in a run, and describes the run to its caller. */
export function commit(attempt: Attempt, checked: Checked): TaskRun {
  const { options, file, plan, gateway, replayed, volatile, storedOutcome } = attempt
  const { log } = gateway
  const { trace, scoring, unusedIgnore, state, thrown, failures } = checked
  if (!failures) save(attempt, undefined)
  const failure = failures
    ? (conclude(attempt, checked, failures) ?? withLoss(attempt, checked))
    : checked.failure
  const outages = replayed ? [] : outagesIn(log.events)
  return {
    trace,
    options,
    scoring,
    unusedIgnore,
    state,
    thrown,
    failure,
    storedOutcome,
    baseline: plan.baseline,
    flaky: replayed?.start.flaky,
    followsPass: followsPass(attempt),
    source: file.mode === 'live' ? 'live' : log.hasNewEvents ? 'recorded' : 'replayed',
    reused: reusedBy(attempt),
    newVerdicts: eventsNamed(log.checks, 'judge').filter(
      (event) => !log.playback?.checks.includes(event) && !gateway.reusing?.hasVerdict(event.data),
    ),
    metOutage: outages.length > 0,
    notes: [
      ...outages.map(({ place, what }) => `${place} ${what} during the run`),
      ...untriedFaults(options.faults, trace.toolCalls),
      ...(isExpectedUnread(options) ? [UNREAD_EXPECTED] : []),
      ...(replayed?.isScrubbed && file.mode !== 'update' ? [HOLDS_SECRET] : []),
    ],
    revealed: () => revealed(trace, attempt),
    withCurrentValues: () => volatile?.toCurrent(trace) ?? trace,
    conclude: (own) => conclude(attempt, checked, own),
  }
}

/** Saves what a failed attempt has paid for or learned. */
export function commitUnfinished(attempt: Attempt, error: unknown): void {
  const { options, file, gateway, replayed, hasRun, isJudging } = attempt
  const { log } = gateway
  saveVolatile(attempt)
  const isJudgesFault =
    options.isDefaultJudge &&
    isJudging &&
    !eventsNamed(log.checks, 'judge').length &&
    file.mode !== 'live' &&
    isTracegateError(error) &&
    !['stale', 'missing'].includes(error.code)
  // A run with unfinished checks replaces an existing snapshot only if the default judge was what failed.
  if (hasRun && !replayed && (!file.exists || isJudgesFault)) file.commit(log.events)
  if (isJudgesFault) setField(error, 'message', `${error.message}\n\n${AFTER_FAILURE}`)
}

/** Stores the outcome. Returns the recorded failure if the replay passed only because it cannot reproduce it. */
function conclude(
  attempt: Attempt,
  { trace, scoring, offTrace }: Checked,
  failures: Failed[],
): Error | undefined {
  const { options, file, replayed, volatile } = attempt
  const stored = replayed && attempt.storedOutcome
  // `-u` cannot run a plain test again once its assertions have passed.
  const fix = options.checks
    ? `Record it again with: ${file.snapshot?.command}`
    : `To record it again, delete ${file.snapshot?.shownFile}.`
  const lost = lostFailure(stored, offTrace, fix)
  const outcome = { ...outcomeOf(failures[0]?.message, trace, options), checks: restsOn(failures, offTrace) }
  save(attempt, { ...((lost && stored) || (volatile?.toRecorded(outcome) ?? outcome)), scoring })
  return failures.length ? undefined : lost
}

/** Returns the failure. If the recording passed, adds what the replay lacks. */
function withLoss(
  { replayed, storedOutcome }: Attempt,
  { failure, thrown, offTrace }: Checked,
): Error | undefined {
  if (!failure || !replayed || !storedOutcome?.passed) return failure
  const lost = whatIsLost(
    offTrace,
    isFromAssert(failure, thrown) && !hasPlaceholder(failure.message) ? 'tools' : 'secrets',
  )
  if (lost) setField(failure, 'message', `${failure.message}\n\nThis passed when it was recorded. ${lost}`)
  return failure
}

/** Writes what was recorded. `-u` also drops unused checks, hides secrets and refreshes the outcome, with no model call. */
function save(attempt: Attempt, outcome: DataOf<'outcome'> | undefined): void {
  const { file, plan, gateway, replayed, isAdopted, storedOutcome } = attempt
  const { log } = gateway
  if (saveVolatile(attempt)) return
  const isOutdated =
    outcome &&
    (log.hasUnusedChecks || replayed?.isScrubbed || JSON.stringify(outcome) !== JSON.stringify(storedOutcome))
  // `diff` and `confirm` need an outcome, so any local run adds one that is missing.
  const mayRewrite = file.updates || (replayed?.isUnfinished && file.mode === 'new' && !file.snapshot?.writes)
  if (!log.hasNewEvents && !isAdopted && !file.hasConflict && !(mayRewrite && isOutdated)) return
  const start = startOf(log.events)
  if (start && outcome) start.followsPass = (!outcome.passed && followsPass(attempt)) || undefined
  const ts = log.events.at(-1)?.ts ?? 0
  const last = outcome ? [{ name: 'outcome', ts, data: log.redactor.value(outcome) } as const] : []
  file.commit([...log.events, ...log.checks, ...last])
  if (plan.former && file.updates) rmSync(plan.former.file, { force: true })
}

/** Saves the volatile values found by replaying a new recording. False if there are no new ones. */
function saveVolatile({ file, replayed, volatile }: Attempt): boolean {
  const notes = (file.snapshot?.isNew && volatile?.notes) || []
  if (!replayed || !notes.length || JSON.stringify(notes) === JSON.stringify(replayed.start.volatile))
    return false
  replayed.start.volatile = notes
  file.commit(replayed.events)
  return true
}

const startOf = (events: TraceEvent[] = []): DataOf<'trace.start'> | undefined =>
  eventsNamed(events.slice(0, 1), 'trace.start')[0]?.data

function followsPass({ file, plan, replayed }: Attempt): boolean {
  if (replayed) return Boolean(replayed.start.followsPass)
  if (file.mode === 'live') return false
  return Boolean(
    eventsNamed(plan.baseline ?? [], 'outcome')[0]?.data.passed || startOf(plan.baseline)?.followsPass,
  )
}

function reusedBy({ gateway: { log, reusing }, replayed }: Attempt): TaskRun['reused'] {
  const kept =
    replayed && log.hasNewEvents
      ? [...log.events, ...log.checks.filter((event) => replayed.events.includes(event))]
      : []
  const calls = reusing?.saved ?? kept.flatMap(({ data }) => ('usage' in data ? data : []))
  return calls.length ? { calls: calls.length, usd: totalUsage(calls).usd } : undefined
}
