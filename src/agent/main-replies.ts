import { hasSeveralAgents, Links } from '../trace/agents/links.ts'
import type { TraceEvent } from '../trace/events.ts'
import { viewRun } from '../trace/view.ts'

/**
 * A turn's replies without those of a guardrail or a title call.
 * `earlier` counts the replies of the turns before, and `output` is what the agent returned.
 */
export function mainReplies<Reply>(
  replies: Reply[],
  earlier: number,
  events: TraceEvent[],
  output?: string,
): Reply[] {
  if (replies.length < 2 || !Links.areIn(events)) return replies
  // A replay has the whole recording, so cut it down to the events that the live run had at this point.
  let left = earlier + replies.length
  const end = events.findIndex(({ name, data }) => {
    if (name === 'model.response' && data.stop) left--
    return name === 'exchange' && left <= 0
  })
  const { steps } = viewRun([
    ...(end < 0 ? events : events.slice(0, end)),
    { name: 'trace.end', ts: 0, data: { status: 'completed', output } },
  ])
  // Steps from before the run have no `stop`, and are not among `replies`.
  const replied = steps.filter(({ stop }) => stop).slice(earlier)
  return hasSeveralAgents(steps) ? replies.filter((_, index) => !replied[index]?.aside) : replies
}
