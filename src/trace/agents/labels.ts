import type { EventRef } from '../events.ts'

/** The label of the agent whose events have none. */
export const FIRST_AGENT = 'agent'

const HANDOFF = /^(?:transfer|hand_?off|delegate)_?(?:back_)?to_?(\w+)$/i

/** A label for an unnamed agent. It doesn't use the prompt, which may contain secrets. */
export const numberedLabel = (number: number): string =>
  number === 1 ? FIRST_AGENT : `${FIRST_AGENT} ${number}`

export const isNumbered = (label: string): boolean => /^agent(?: \d+)?$/.test(label)

/** The agent to which a tool such as `transfer_to_refunds` hands the conversation. */
export function handoffTarget(tool: string): string | undefined {
  const target = HANDOFF.exec(tool)?.[1]
  // `transfer_to_agent` is a generic tool that takes the target's name as its input.
  return target?.toLowerCase() === FIRST_AGENT ? undefined : target
}

export const isHandoff = (tool: string): boolean => HANDOFF.test(tool)

/** Gives each event its `EventRef`. Writing and reading a trace both use this, so their numbers agree. */
export class EventRefs {
  readonly #counts = new Map<string, number>()

  next(name: string, agent = FIRST_AGENT): EventRef {
    const key = `${name} ${agent}`
    const count = (this.#counts.get(key) ?? 0) + 1
    this.#counts.set(key, count)
    return `${agent}#${count}`
  }
}
