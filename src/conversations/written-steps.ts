import type { EventBody, EventRef } from '../trace/events.ts'
import { digest } from '../util/digest.ts'
import { canonicalJson, textOf } from '../util/json.ts'
import type { AgentSignature } from './agents.ts'
import { callsIn, type Part, type ReadRequest, toldIn } from './request.ts'

/** A step that the trace holds. */
export interface WrittenStep extends AgentSignature {
  ref: EventRef
  /** Counted from 1, in the order of the trace. */
  number: number
  given: { prompt: EventRef[]; tools: EventRef[] }
  /** The user messages that its request held. */
  heard: Set<EventRef>
  /** For each id, how many of its calls have no result yet. */
  unanswered: Map<string, number>
  handsOffTo?: string
}

/** The step that a request continues, and the index of the first of the request's parts that comes after it. */
export interface Continued {
  step: WrittenStep
  from: number
}

/** Finds the step that a request continues, although agents trim and rewrite their history, and ids repeat. */
export class WrittenSteps {
  /** The steps for each key, in order. The first `passed` steps have already been continued. */
  readonly #byKey = new Map<string, { steps: WrittenStep[]; passed: number }>()
  readonly #continued = new Set<WrittenStep>()

  /** `history` is what the step's request held. */
  add(step: WrittenStep, history: Part[], blocks: EventBody[]): void {
    const [prompt, before] = [digest(step.prompt), digestOf(history)]
    const keys = [
      ...replyKeys(blocks).flatMap((reply) => [`${prompt} ${before} ${reply}`, `${before} ${reply}`, reply]),
      ...blocks.flatMap(({ name, data }) => (name === 'tool.call' ? `id ${data.id}` : [])),
      `${prompt} ${before}`,
      `history ${before}`,
    ]
    for (const key of new Set(keys))
      if (!this.#byKey.get(key)?.steps.push(step)) this.#byKey.set(key, { steps: [step], passed: 0 })
  }

  markContinued(step: WrittenStep): void {
    this.#continued.add(step)
  }

  /** The step that a request continues. Only the first `known` steps existed when the request was sent. */
  continuedBy({ parts, prompt }: ReadRequest, known: number): Continued | undefined {
    const last = parts.findLastIndex(({ isFromModel }) => isFromModel)
    const at = (index: number, keys: (string | undefined)[]): Continued | undefined => {
      for (const key of keys) {
        const step = key && this.#find(key, known)
        if (step) return { step, from: index + 1 }
      }
      return undefined
    }
    const byResult = (): Continued | undefined => {
      const result = parts.at(-1)?.events.find((event) => event.name === 'tool.result')
      const found = result && at(last, [`id ${result.data.id}`])
      return found?.step.unanswered.has(result?.data.id ?? '') ? found : undefined
    }
    if (last < 0) return byResult()

    const [own, before] = [digest(prompt), digestOf(parts.slice(0, last))]
    const { events } = parts[last] as Part
    const reply = replyKeys(events).at(-1)
    let found =
      at(last, reply ? [`${own} ${before} ${reply}`, `${before} ${reply}`, reply] : []) ??
      byResult() ??
      at(last, [`${own} ${before}`])
    // The agent's code may have written the last replies itself, such as a made-up call, so try earlier ones.
    for (let index = last - 2; !found && index > 0; index -= 2)
      found = at(index, replyKeys((parts[index] as Part).events).slice(-1))
    return found ?? at(last, [`history ${before}`])
  }

  /** The only step whose call has this id. */
  onlyCaller(id: string): WrittenStep | undefined {
    const steps = this.#byKey.get(`id ${id}`)?.steps
    return steps?.length === 1 ? steps[0] : undefined
  }

  hasCall(id: string): boolean {
    return this.#byKey.has(`id ${id}`)
  }

  /** The first step with this key that has not been continued yet, or else the latest. */
  #find(key: string, known: number): WrittenStep | undefined {
    const entry = this.#byKey.get(key)
    if (!entry) return undefined
    const { steps } = entry
    while (this.#continued.has(steps[entry.passed] as WrittenStep)) entry.passed++
    const open = steps[entry.passed]
    return open && open.number <= known ? open : steps.findLast(({ number }) => number <= known)
  }
}

/** Lookup keys for a reply: its text, or one key per call, since an agent may keep only some calls. */
function replyKeys(blocks: EventBody[]): string[] {
  const calls = callsIn(blocks).map(({ data }) => canonicalJson([data.id, data.name, data.input]))
  const text = blocks.findLast((block) => block.name === 'text')?.data.text.trim()
  return (calls.length ? calls : text ? [text] : []).map((key) => `reply ${digest(key)}`)
}

function digestOf(history: Part[]): string {
  const textIn = ({ name, data }: EventBody): string | [] =>
    name === 'user' ? data.text : name === 'tool.result' ? textOf(data.output) : []
  return digest(toldIn(history).flatMap(textIn).join('\n'))
}
