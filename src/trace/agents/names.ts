import { oneLine } from '../../util/text.ts'
import type { LinkedStep } from '../steps.ts'
import { FIRST_AGENT, handoffTarget, isNumbered } from './labels.ts'

const MAX_LABEL_LENGTH = 32
const MAX_WORDS = 4
const READ_LENGTH = 2000
/** "You are the billing agent for Acme." */
const ROLE = /\bYou(?: are|'re) (?:an? |the |our |(?=[A-Z]))([^.,:;!?\n]+)/
const END_OF_ROLE = / (?:for|of|at|in|on|that|who|which|with|and|to|whose) .*/
const LOOSE_END = /(?: (?:the|an?|for|of|at|in|on|to|with|and|as|if|this))+$/i

/** Gives a readable label to each agent that the recording only numbered. Prompts are redacted by now. */
export function nameAgents(steps: LinkedStep[]): void {
  const names = new Map<string, string>()
  const propose = (nameOf: (linked: LinkedStep) => string | undefined): void => {
    for (const linked of steps) {
      const name = names.has(linked.step.agent) ? undefined : nameOf(linked)
      if (name) names.set(linked.step.agent, name)
    }
  }
  const isAlone = steps.every(({ step, data }) => step.agent === FIRST_AGENT || step.within || data.nested)
  propose(({ step: { agent } }) =>
    !isNumbered(agent) || (agent === FIRST_AGENT && isAlone) ? agent : undefined,
  )
  propose(({ step, parent }) =>
    parent?.step.agent === step.agent
      ? undefined
      : parent?.step.toolCalls.map(({ name }) => handoffTarget(name)).find(Boolean),
  )
  const outer = new Set(steps.flatMap(({ step }) => (step.within ? [] : step.agent)))
  propose(({ step }) => (outer.has(step.agent) ? undefined : step.within?.name))
  propose(({ step, given }) => nameIn(given.prompt) || step.agent)

  const uses = new Map<string, number>()
  for (const [agent, name] of names) {
    const label = oneLine(name, MAX_LABEL_LENGTH)
    const count = (uses.get(label) ?? 0) + 1
    uses.set(label, count)
    names.set(agent, count > 1 ? `${label} (${count})` : label)
  }
  for (const { step } of steps) step.agent = names.get(step.agent) ?? step.agent
}

/** The role that a prompt gives, or else its first words. */
function nameIn(prompt: string): string {
  const start = prompt.slice(0, READ_LENGTH)
  const role = ROLE.exec(start)?.[1]?.replace(END_OF_ROLE, '')
  const words = (role ?? /\p{L}[^.,:;!?\n。，]*/u.exec(start)?.[0] ?? '').trim().split(/\s+/)
  return words.slice(0, MAX_WORDS).join(' ').replace(LOOSE_END, '')
}
