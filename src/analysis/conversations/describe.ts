import type { Step } from '../../trace/view.ts'
import { oneLine } from '../../util/text.ts'

/** Who took a step, and where it stands if that is not in the conversation with the user. */
export function describeAgent({ agent, aside, within }: Step): string {
  if (!within) return aside ? `${agent}, aside` : agent
  const call = within.name === agent ? 'the call' : oneLine(within.name, 40)
  return `${agent}, inside ${call} of step ${within.step}`
}
