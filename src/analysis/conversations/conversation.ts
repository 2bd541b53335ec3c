import type { Run, Step } from '../../trace/view.ts'
import { once } from '../../util/once.ts'

/**
 * One conversation of a run, as a run of its own, which is what a rule reads. Its steps are numbered from 1, and
 * its `prompt` and `tools` are those of the last. A run with one conversation is that conversation as it stands.
 */
export interface Conversation extends Run {
  /** Its steps as the whole run has them. */
  originals?: Step[]
  /** The steps of the conversation from which it branched off. `isCut` says that there were more. */
  branchedFrom?: { steps: Step[]; isCut: boolean }
  /** Words of the user that it was shown, and that were meant for another agent. */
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
