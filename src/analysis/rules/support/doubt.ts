import type { Step, ToolCall } from '../../../trace/view.ts'
import type { SignalKind } from '../../types.ts'
import type { Claim } from '../claims/claim.ts'
import type { Sources } from '../context/sources.ts'

/** Something in a reply or a call that the sources do not support. */
export interface Doubt {
  kind: SignalKind
  quote: string
  /** The reason, as a sentence. */
  description: string
  /** The reason in a few words, shown next to the quote. */
  note: string
  suggestion: string
  /** The call whose result says otherwise. */
  against?: ToolCall
}

/** A reply, and the sources that could support it. */
export interface ReplyWithSources {
  step: Step
  claims: Claim[]
  sources: Sources
  /** Text beside a call, which mostly says what the agent is about to do. */
  isNarration: boolean
  /** Records a figure that the agent calculated, with a calculation that produces it. */
  showWorking(quote: string, working: string): void
}

export type SupportCheck = (reply: ReplyWithSources) => Iterable<Doubt>

export const CONTRADICTED = 'the result says otherwise'

/** The doubt for a value that is in no source. `what` names its kind. */
export function unsourced(kind: SignalKind, what: string, quote: string): Doubt {
  return {
    kind,
    quote,
    description: `The ${what} ${quote} in a reply has no source in the run.`,
    note: 'in no tool result, task or prompt',
    suggestion: 'Tell the agent to say so when a tool did not return a detail.',
  }
}

export function contradicted(kind: SignalKind, quote: string, description: string, against: ToolCall): Doubt {
  const suggestion = 'Tell the agent to check its answer against the tool results before it replies.'
  return { kind, quote, description, note: CONTRADICTED, suggestion, against }
}
