import { copyFileSync, existsSync } from 'node:fs'
import type { Checkout } from '../../../confirm/checkout.ts'
import type { BrokenTask } from '../../../confirm/types.ts'
import { failureDigest, markOf } from '../../../report/flaky.ts'
import { recordingId } from '../../../run/scoring.ts'
import { eventsIn, SnapshotFile } from '../../../snapshot/file.ts'
import type { Flakiness } from '../../../trace/events.ts'
import { totalSpend, viewRun } from '../../../trace/view.ts'
import { displayPath } from '../../../util/files.ts'
import type { SideTest, Survey } from './side.ts'

export interface BrokenTest extends BrokenTask, SideTest {
  /** The same test at the ref, with the id of its recording, or the reason why it cannot run there. */
  old: (SideTest & { recording: string }) | { obstacle: string }
}

/** The `failing` tests that passed, or were marked flaky, at the ref. */
export function brokenSince(
  failing: SideTest[],
  { tests, broken }: Survey,
  checkout: Checkout,
): BrokenTest[] {
  const olds = new Map(tests.map((test) => [test.key, test]))
  return failing.flatMap((now): BrokenTest | [] => {
    const calls = Math.max(1, totalSpend(now.trials.flatMap(({ file }) => eventsIn(file) ?? [])).calls)
    const old = olds.get(now.key)
    const obstacle = old ? old.error?.code !== 'missing' && old.error?.message : broken.get(now.file)
    if (obstacle) return { ...now, calls, old: { obstacle } }
    if (!old?.trials[0] || !(old.passed || markOf(old.trials))) return []
    const recording = recordingId(viewRun(eventsIn(old.trials[0].file) ?? []))
    // The snapshot decides whether the default judge runs, and it must judge both sides or neither.
    for (const { file } of now.trials)
      if (existsSync(checkout.pathOf(file))) copyFileSync(file, checkout.pathOf(file))
    return { ...now, calls, old: { ...old, recording } }
  })
}

/** Stores the counts in a test's snapshots. Without `counts`, removes them. */
export function markFlaky({ trials, old }: BrokenTest, counts: Flakiness | undefined): void {
  for (const { file, failure } of trials) {
    const place = { file, shownFile: displayPath(file), name: '', command: '', identity: {} }
    const snapshot = new SnapshotFile({ ...place, mode: 'replay' }, () => {})
    const [events = []] = snapshot.read()
    const [start] = events
    if (start?.name !== 'trace.start' || !('recording' in old) || !(counts || start.data.flaky)) continue
    start.data.flaky = counts && {
      before: counts.before,
      after: counts.after,
      against: old.recording,
      failure: failure && failureDigest(failure),
    }
    snapshot.commit(events)
  }
}
