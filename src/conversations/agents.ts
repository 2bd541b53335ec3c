import { numberedLabel } from '../trace/agents/labels.ts'

/** The fields that identify an agent. */
export interface AgentSignature {
  agent: string
  prompt: string
  toolNames: string
}

interface Circumstances {
  /** The step that the request continues, if any. */
  previous?: AgentSignature
  /** The agent named by the handoff call that led to this request. */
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
    // An agent with no prompt is identified by its tools and by whether it is nested.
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

  /** Keeps the first label for the built-in loop, so that a tool's own model calls get another. */
  reserveFirst(): void {
    this.#labels.add(numberedLabel(1))
  }
}

/** Prompts that differ only in numbers, such as a time or a counter, count as the same. */
const withoutNumbers = (prompt: string): string => prompt.replace(/\d+/g, '0')

/** Whether a prompt is the previous one with a small change, such as a date, a memory or retrieved text. */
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
