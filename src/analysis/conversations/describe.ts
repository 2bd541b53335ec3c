import type { Step } from '../../trace/view.ts'
import { oneLine } from '../../util/text.ts'

/** The label of a step's agent, noting whether the step is an aside or ran inside a tool call. */
export function describeAgent({ agent, aside, within }: Step): string {
  if (!within) return aside ? `${agent}, aside` : agent
  const call = within.name === agent ? 'the call' : oneLine(within.name, 40)
  return `${agent}, inside ${call} of step ${within.step}`
}
