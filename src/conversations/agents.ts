import { numberedLabel } from '../trace/agents/labels.ts'

/** What tells one agent from another. */
export interface AgentSignature {
  agent: string
  prompt: string
  toolNames: string
}

interface Circumstances {
  /** The step that the request carries on from, if any. */
  previous?: AgentSignature
  /** The name in the handoff that led to it. */
  named?: string
  isNested: boolean
}

const NEARLY_ALL = 0.9
const MOST = 0.6

/** Decides which agent a request belongs to. */
export class Agents {
  readonly #byPrompt = new Map<string, string>()
  readonly #labels = new Set<string>()

  labelOf(request: Omit<AgentSignature, 'agent'>, { previous, named, isNested }: Circumstances): string {
    // With no prompt, only its tools and its place say anything of an agent.
    const key = request.prompt ? withoutNumbers(request.prompt) : `${isNested} ${request.toolNames}`
    const isSame =
      previous && (previous.prompt === request.prompt || (!named && isRevised(previous, request)))
    const known = request.prompt && previous?.prompt !== request.prompt ? this.#byPrompt.get(key) : undefined
    const label =
      (named && known === previous?.agent ? undefined : known) ??
      (isSame ? previous.agent : undefined) ??
      named ??
      this.#byPrompt.get(key) ??
      numberedLabel(this.#labels.size + 1)
    this.#labels.add(label)
    if (!this.#byPrompt.has(key)) this.#byPrompt.set(key, label)
    return label
  }

  /** Leaves the first label to the built-in loop. */
  reserveFirst(): void {
    this.#labels.add(numberedLabel(1))
  }
}

/** A clock or a counter makes no other prompt. */
const withoutNumbers = (prompt: string): string => prompt.replace(/\d+/g, '0')

/** Whether a prompt is the one before with a change, such as today's date, a memory or retrieved text. */
function isRevised(before: AgentSignature, now: Omit<AgentSignature, 'agent'>): boolean {
  const [a, b] = [withoutNumbers(before.prompt).trim(), withoutNumbers(now.prompt).trim()]
  const startsAlike = (end: RegExp): boolean => a.split(end, 1)[0] === b.split(end, 1)[0]
  const shared = sharedWords(a, b)
  return (
    shared >= NEARLY_ALL ||
    (shared >= MOST && startsAlike(/[.!?。\n]/)) ||
    (before.toolNames === now.toolNames && (startsAlike(/\n/) || (shared >= MOST && now.toolNames !== '')))
  )
}

/** The share of the shorter text's words that the other has too. */
function sharedWords(a: string, b: string): number {
  const [first, second] = [new Set(a.match(/\S+/g)), new Set(b.match(/\S+/g))]
  const shared = [...first].filter((word) => second.has(word)).length
  return shared / (Math.min(first.size, second.size) || 1)
}
