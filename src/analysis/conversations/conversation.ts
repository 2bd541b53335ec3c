import type { Run, Step } from '../../trace/view.ts'
import { once } from '../../util/once.ts'

/**
 * One conversation of a run, in the shape of a `Run`. Rules read one conversation at a time. Its steps are renumbered
 * from 1, and `prompt` and `tools` come from its last step. A run with only one conversation is used unchanged.
 */
export interface Conversation extends Run {
  /** The same steps as they are in the whole run, with their original numbers. */
  originals?: Step[]
  /** The latest steps of the conversation that this one branched off. `isCut` means that older ones were left out. */
  branchedFrom?: { steps: Step[]; isCut: boolean }
  /** User messages that this conversation was shown, though they were meant for another agent. */
  overheard?: string
}

/** A step's number in the whole run. */
export const numberInRun = ({ originals }: Conversation, step: number): number =>
  originals?.[step - 1]?.step ?? step

const variantsOf = once((_: Run) => new Map<Run['tools'], Map<string, Run>>())

/** The conversation with the prompt and tools that one of its steps was given. */
export function givenAt(run: Conversation, step: number): Conversation {
  const { prompt, tools } = run.steps[step - 1]?.given ?? run
  if (prompt === run.prompt && tools === run.tools) return run
  const byPrompt = variantsOf(run).get(tools) ?? new Map<string, Run>()
  const variant = byPrompt.get(prompt) ?? { ...run, prompt, tools }
  variantsOf(run).set(tools, byPrompt.set(prompt, variant))
  return variant
}

/** For each step, the user's latest message. */
export const requestsOf = once(({ steps }: Run): string[] => {
  let request = ''
  return steps.map(({ userMessages }) => {
    request = userMessages.at(-1)?.text ?? request
    return request
  })
})
