import { hasSeveralAgents } from '../../trace/agents/links.ts'
import type { Run, Step } from '../../trace/view.ts'
import { once } from '../../util/once.ts'
import type { Evidence } from '../types.ts'
import type { Conversation } from './conversation.ts'

/** For each prompt, the step where the timeline shows it. With a single agent, that is always step 1. */
const promptSteps = once(({ steps }: Run): Map<string, number> => {
  const isShared = hasSeveralAgents(steps)
  const places = new Map<string, number>()
  for (const { given, step } of steps)
    if (given && !places.has(given.prompt)) places.set(given.prompt, isShared ? step : 1)
  return places
})

/**
 * Maps one conversation's evidence to step numbers of the whole run.
 * Text that several agents were given points to the one step that shows it.
 */
export function placedInRun(run: Run, { originals }: Conversation, evidence: Evidence[]): Evidence[] {
  if (!originals) return evidence
  return evidence.map((item) => placed(run, originals[item.step - 1], item, item === evidence.at(-1)))
}

function placed(run: Run, original: Step | undefined, evidence: Evidence, isFault: boolean): Evidence {
  if (!original?.given) return { ...evidence, step: run.steps.length + 1 }
  const { step, given, text, thinking, toolCalls } = original
  const holds = (words: string): boolean => words.includes(evidence.quote)
  const isOwn =
    (isFault && holds(text)) ||
    thinking.some((thought) => holds(thought.text)) ||
    toolCalls.some(({ name, outputText }) => name === evidence.quote || holds(outputText))
  if (isOwn) return { ...evidence, step }
  const message = given.messages.find(({ text }) => holds(text))
  const prompt = holds(given.prompt) ? promptSteps(run).get(given.prompt) : undefined
  return { ...evidence, step: message?.step ?? prompt ?? step }
}
