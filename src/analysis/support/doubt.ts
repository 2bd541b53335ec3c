import type { Run, Step, ToolCall } from '../../trace/view.ts'
import { once } from '../../util/once.ts'
import type { Claim } from '../claims/claim.ts'
import { hasDocuments } from '../context/recent.ts'
import type { Sources } from '../context/sources.ts'
import type { Features } from '../fitted/model.ts'
import { verbOf } from '../reading/effects.ts'
import { says } from '../reading/sentence.ts'
import { nameWords, stem, termsOf } from '../reading/words.ts'

export type DoubtKind =
  | 'identifier'
  | 'location'
  | 'version'
  | 'figure'
  | 'count'
  | 'working'
  | 'unit'
  | 'moment'
  | 'name'
  | 'quotation'
  | 'flag'
  | 'state'
  | 'negation'
  | 'binding'
  | 'schedule'
  | 'content'
  /** The same, where the agent was told to keep to its sources. */
  | 'heldContent'
  | 'failedAction'
  | 'missingAction'
  | 'check'
  | 'citation'
  | 'input'

/** Something in a reply or a call that the context does not support. The fitted model says how much that means. */
export interface Doubt {
  kind: DoubtKind
  quote: string
  features: Features
  /** Why, as a sentence. */
  description: string
  /** Why, in a few words to stand beside the quote. */
  note: string
  /** The call whose result says otherwise. */
  against?: ToolCall
}

/** A reply, and all that it may rest on. */
export interface ReplyWithSources {
  step: Step
  claims: Claim[]
  context: Sources
  /** Text beside a call, which mostly says what the agent is about to do. */
  isNarration: boolean
}

export type SupportCheck = (reply: ReplyWithSources) => Doubt[]

/** The doubt for a value that is in no source. `what` names its kind in the description. */
export function unsourced(kind: DoubtKind, what: string, quote: string, features: Features): Doubt {
  return {
    kind,
    quote,
    features,
    description: `The ${what} ${quote} in a reply has no source in the run.`,
    note: 'in no tool result, task or prompt',
  }
}

/** How a value is put forward, as features that every kind of doubt shares. */
export function mannerOf({ context, isNarration }: ReplyWithSources, claim: Claim, token: number): Features {
  const stance = claim.stanceAt(token)
  const isHeld = context.keepsToSources
  return {
    // If the agent must keep to its sources, that covers its advice and its common knowledge too.
    [isHeld && (stance === 'advice' || stance === 'general') ? 'heldAside' : stance]: stance !== 'statement',
    denied: claim.isDeniedAt(token),
    narration: isNarration,
    noResults: !context.hasResults && !isHeld,
    lookupSkipped: !context.hasResults && hasFittingTool(context.run),
    noSources: !context.hasSources,
    held: isHeld,
    // An agent that has read documents adds what it knows itself, unless it was told not to.
    research: !isHeld && hasDocuments(context.recent),
    size: sizeOf(context),
  }
}

/** Whether a tool was made for what the task asks about. */
const hasFittingTool = once(({ input, tools = [] }: Run): boolean => {
  const asked = termsOf(input.slice(0, 1000))
  return tools.some(({ name }) =>
    nameWords(name).some((word) => word !== verbOf(name) && asked.has(stem(word))),
  )
})

/** Whether the agent puts a value forward as its own idea, and not as something that it found. */
export function isProposed({ context }: ReplyWithSources, claim: Claim, token: number): boolean {
  const stance = claim.stanceAt(token)
  return stance === 'example' || stance === 'plan' || (stance === 'advice' && !context.keepsToSources)
}

/** Whether a clause offers what stands at a token as true, however carefully. */
export const isAsserted = (claim: Claim, token: number): boolean =>
  ['statement', 'hedge'].includes(claim.stanceAt(token))

/**
 * The context's vocabulary size on a log scale, from 0 to 1.5. A larger context is
 * likelier to support a claim in other words.
 */
export const sizeOf = ({ vocabulary }: Sources): number =>
  Math.min(1.5, Math.log10(Math.max(vocabulary.size, 30) / 30) / 1.5)

/**
 * How many numbers the context has, on a log scale from 0 (ten or fewer) to 1.5. With
 * many, more figures can be derived by chance.
 */
export const manyNumbersIn = ({ facts }: Sources): number =>
  Math.min(1.5, Math.log10(Math.max(facts.numbers().length, 10) / 10))

export const asksWhy = once(({ input }: Run): boolean => says(input.slice(0, 300), 'asksExplanation'))
