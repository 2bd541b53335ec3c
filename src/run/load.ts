import { explainMissing, type StaleError } from '../gateway/compare/difference.ts'
import { mayRefuseHistory } from '../providers/provider-error.ts'
import { eventsIn, type SnapshotFile } from '../snapshot/file.ts'
import { isTracegateError } from '../util/errors.ts'
import { setField } from '../util/thrown.ts'
import type { Attempt, Plan } from './attempt.ts'
import type { TaskOptions } from './task.ts'

const AFTER_REUSE =
  'The run reused replies from its old snapshot, which the provider may no longer accept. It was not retried, because it already had a side effect. To record it from the start, set TRACEGATE_MODE=record.'

/** Yields the ways to run a task, cheapest first. Receives each failure, and ends if nothing else should be tried. */
export function* load(
  file: SnapshotFile,
  { needsJudge }: TaskOptions,
): Generator<Plan, undefined, { error: unknown; attempt: Attempt }> {
  const { snapshot, mode } = file
  const recordings = file.read()
  const baseline = mode === 'record' && snapshot && !snapshot.writes ? eventsIn(snapshot.file) : recordings[0]
  if (mode === 'live') return void (yield { baseline })
  if (snapshot && !file.exists && mode === 'replay') {
    const missing = explainMissing('The recording', snapshot)
    if (needsJudge) missing.message += `\n\nUnless a hosted model records and judges it: ${needsJudge}`
    throw missing
  }

  for (const former of (!file.exists && mode !== 'record' && snapshot?.formerly?.()) || []) {
    const { error, attempt } = yield { replay: former.events, former }
    if (attempt.isAdopted || !(isTracegateError(error, 'stale') || isTracegateError(error, 'missing'))) return
  }

  let loopGoesLive = file.hasConflict
  for (const replay of recordings) {
    const { error } = yield { replay }
    if (mode !== 'update' || !isTracegateError(error, 'stale')) return
    const { difference } = error as Partial<StaleError>
    loopGoesLive ||= Boolean(difference && !difference.isRequest)
  }

  // The optimizer's runs are samples, so they reuse nothing.
  if (recordings.length && file.updates) {
    const { error, attempt } = yield { baseline, reuse: { recordings: file.read(), loopGoesLive } }
    const { reusing } = attempt.gateway
    if (attempt.hasRun || !reusing?.saved.length || !mayRefuseHistory(error)) return
    if (reusing.hasActed)
      return void setField(error as Error, 'message', `${(error as Error).message}\n\n${AFTER_REUSE}`)
  }
  yield { baseline }
}
