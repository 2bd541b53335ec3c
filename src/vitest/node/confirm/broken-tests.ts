import { copyFileSync, existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { TestCase } from 'vitest/node'
import type { Checkout } from '../../../confirm/checkout.ts'
import type { BrokenTask } from '../../../confirm/types.ts'
import { failureDigest, isExcused } from '../../../report/flaky.ts'
import type { TrialRecord } from '../../../report/run/record.ts'
import { eventsIn, SnapshotFile } from '../../../snapshot/file.ts'
import type { Flakiness } from '../../../trace/events.ts'
import { totalSpend } from '../../../trace/view.ts'
import { displayPath } from '../../../util/files.ts'
import { oneLine } from '../../../util/text.ts'
import { namesOf } from '../obsolete.ts'
import { keyOf, type Side } from './side.ts'

export interface BrokenTest extends BrokenTask {
  now: TestCase
  /** Its replayed trials, each with the absolute path of its snapshot. */
  trials: TrialRecord[]
  /** The same test at the ref, or why that cannot run as it did. */
  old: TestCase | string
  /** What an earlier `confirm` stored. */
  flaky?: Flakiness
}

const fileOf = ({ module, project }: TestCase): string =>
  displayPath(module.moduleId, project.vitest.config.root)

export const isFailing = (test: TestCase): boolean => {
  const { error, fails } = test.meta().tracegate ?? {}
  return test.result().state === 'failed' && !error && !fails
}

/** Those of the `failing` tests that pass at the ref. Both sides are replayed, so this calls no model. */
export async function brokenSince(
  failing: TestCase[],
  before: Side,
  checkout: Checkout,
): Promise<BrokenTest[]> {
  const files = new Set(failing.map(fileOf))
  const { tests, broken } = await before.survey((file) => files.has(file))
  const olds = new Map(tests.map((test) => [keyOf(test), test]))
  return failing.flatMap((now) => {
    const old = olds.get(keyOf(now))
    const error = old?.meta().tracegate?.error
    const obstacle = old ? error?.code !== 'missing' && error?.message : broken.get(fileOf(now))
    if (!obstacle && old?.result().state !== 'passed') return []
    const test = describe(now, obstacle ? oneLine(obstacle.split('\n', 1)[0] ?? '', 300) : (old as TestCase))
    // The default judge follows a task's snapshot, and must read both sides or neither.
    for (const { file } of test.trials)
      if (existsSync(checkout.pathOf(file))) copyFileSync(file, checkout.pathOf(file))
    return test
  })
}

function describe(now: TestCase, old: BrokenTest['old']): BrokenTest {
  const { tracegate: meta, tracegateDescription } = now.meta()
  const trials = (meta?.trials ?? []).map((trial) => ({
    ...trial,
    file: resolve(now.project.vitest.config.root, trial.file),
  }))
  const mark = trials.every(({ flaky, failure }) => isExcused(flaky, failure)) ? trials[0]?.flaky : undefined
  return {
    eval:
      namesOf(now)
        .slice(0, meta?.variant ? -2 : -1)
        .join(' > ') || fileOf(now),
    task: now.name,
    variant: meta?.variant?.name,
    calls: Math.max(1, totalSpend(trials.flatMap(({ file }) => eventsIn(file) ?? [])).calls),
    promptFiles: [...new Set(tracegateDescription?.prompts.map(({ file }) => file))],
    now,
    old,
    trials,
    flaky: mark && { before: mark.before, after: mark.after },
  }
}

/** Stores the counts in a test's snapshots. A new recording does not have them. */
export function markFlaky({ trials }: BrokenTest, { before, after }: Flakiness): void {
  for (const { file, failure } of trials) {
    const snapshot = new SnapshotFile(
      { file, shownFile: displayPath(file), mode: 'replay', name: '', command: '', identity: {} },
      () => {},
    )
    const [events = []] = snapshot.read()
    const [start] = events
    if (start?.name === 'trace.start')
      start.data.flaky = { before, after, failure: failure && failureDigest(failure) }
    snapshot.commit(events)
  }
}
