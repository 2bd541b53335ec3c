import { recordingId } from '../../run/scoring.ts'
import { mean } from '../../stats/basic.ts'
import { type DataOf, eventsNamed, type Flakiness } from '../../trace/events.ts'
import type { Run } from '../../trace/view.ts'
import { markOf } from '../flaky.ts'
import { enoughPassed } from '../gate.ts'

/** The outcome stored in a task's snapshots. Every field is undefined unless each trial stores one. */
export interface Outcomes {
  /** As its test decided: enough trials passed for the eval's `passRate`. */
  passed: boolean | undefined
  /** The failure message of its first failed trial. */
  failure: string | undefined
  /** Means over the trials. */
  scorers: Record<string, number> | undefined
  /** Set where it fails, and `tracegate confirm` found it flaky. */
  flaky?: Flakiness
  trials: Pick<DataOf<'outcome'>, 'passed' | 'scorers'>[] | undefined
}

/** `earlier` is the task's first trial at the ref. A task is flaky only against the recording that it was compared with. */
export function outcomesOf(runs: Run[], earlier?: Run): Outcomes {
  const stored = runs.flatMap(({ events }) => eventsNamed(events, 'outcome')[0]?.data ?? [])
  const [first] = stored
  if (!first || stored.length < runs.length)
    return { passed: undefined, failure: undefined, scorers: undefined, trials: undefined }
  const meanOf = (name: string): number => mean(stored.flatMap(({ scorers }) => scorers?.[name] ?? []))
  const passed = enoughPassed(stored, first.passRate ?? 1)
  const marks = runs.map(({ events }) => eventsNamed(events, 'trace.start')[0]?.data.flaky)
  const mark = markOf(stored.map(({ failure }, index) => ({ flaky: marks[index], failure })))
  const isFlaky = !passed && mark && earlier && mark.against === recordingId(earlier)
  return {
    passed,
    flaky: isFlaky ? { before: mark.before, after: mark.after } : undefined,
    failure: stored.find(({ passed }) => !passed)?.failure,
    scorers: Object.fromEntries(Object.keys(first.scorers ?? {}).map((name) => [name, meanOf(name)])),
    trials: stored.map(({ passed, scorers }) => ({ passed, scorers })),
  }
}

/** Whether a snapshot stores an outcome. Only its last line is read, so unchanged snapshots need no parsing. */
export function storesOutcome(snapshot: string): boolean {
  const text = snapshot.trimEnd()
  return /"name":\s*"outcome"/.test(text.slice(text.lastIndexOf('\n') + 1))
}
