import { asObject, asString } from '../util/json.ts'
import type { ToolCall } from './steps.ts'

// Matched at the end of a name, so a server's prefix is allowed. `submit_order` and `transfer_to_savings` don't match.
const HANDS_OVER =
  /(?:^|_)(?:(?:transfer|escalate|hand_?off|hand_?over)_to_(?:\w+_)?(?:human|agent|operator|representative|support)s?|escalate|hand_?off|hand_?over)$/
const SUBMITS =
  /^(?:submit|finish|done|terminate)$|(?:^|_)(?:submit_(?:answer|solution|patch)|final_(?:answer|result)|attempt_completion|claim_done|task_(?:done|complete)|end_(?:call|conversation))$/
/** How SWE-agent and mini-swe-agent submit from their shell. */
const SUBMIT_COMMAND =
  /^\s*submit\s*$|\becho ["']?(?:COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT)\b/

/** Whether a call hands the conversation over or submits the work, so that no reply is due after it. */
export function endsRun({
  name,
  input,
  isError,
}: Pick<ToolCall, 'name' | 'input'> & { isError?: boolean }): boolean {
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z])|\W/g, '_')
    .toLowerCase()
    .replace(/^.*__/, '')
  const command = asString(asObject(input).command ?? input)
  return !isError && (HANDS_OVER.test(words) || SUBMITS.test(words) || SUBMIT_COMMAND.test(command))
}
