import { basename } from 'node:path'
import { checkNoOutage } from '../snapshot/outages.ts'
import { eventsNamed } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import type { Attempt } from './attempt.ts'
import { runAgent } from './run-agent.ts'

export type Executed = Awaited<ReturnType<typeof runAgent>>

/** Runs the agent through the attempt's gateway. */
export async function execute(attempt: Attempt): Promise<Executed> {
  const { options, environment, file, gateway, replayed } = attempt
  const { log } = gateway
  if (!replayed) {
    await log.takePlace()
    file.prepare()
  }
  const executed = await attempt.inTime('The run', (cancellation) =>
    runAgent(options, environment, file.snapshot?.identity ?? {}, { gateway, cancellation }),
  )
  if (!replayed) {
    checkNoOutage(log.events, file)
    log.noteSecretSources()
  }
  adopt(attempt)
  for (const { data } of eventsNamed(log.events, 'trace.start')) data.defaultJudge = options.defaultJudge
  attempt.hasRun = true
  return executed
}

/** Claims a snapshot recorded under this test's former name, once it has replayed. */
function adopt(attempt: Attempt): void {
  const { plan, file, replayed, redactor } = attempt
  if (!plan.former || !replayed) return
  if (!plan.former.take()) throw new TracegateError('stale', 'Another test took the recording.')
  attempt.isAdopted = true
  // Only `-u` removes a snapshot. Until then, the copy keeps other tests from taking the same one.
  const copyOf = file.updates ? replayed.start.copyOf : basename(plan.former.file)
  Object.assign(replayed.start, redactor.value(file.snapshot?.identity), { copyOf })
}
