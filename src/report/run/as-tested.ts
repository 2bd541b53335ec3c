import { recordingId, type Scored } from '../../run/scoring.ts'
import { eventsNamed } from '../../trace/events.ts'
import type { Run } from '../../trace/view.ts'
import { oncePerText } from '../../util/once.ts'
import { loadLastRun } from './last-run.ts'

const scoredIn = oncePerText((root) => {
  const trials = loadLastRun(root)?.tasks.flatMap((task) => task.trials) ?? []
  return new Map(trials.map(({ scored }) => [scored?.recording, scored]))
})

/** How the last run of Vitest in this folder scored a snapshot, if it ran its test. */
export function lastScored(run: Run): Scored | undefined {
  const isSnapshot = eventsNamed(run.events, 'trace.start')[0]?.data.task !== undefined
  return isSnapshot ? scoredIn(process.cwd()).get(recordingId(run)) : undefined
}
