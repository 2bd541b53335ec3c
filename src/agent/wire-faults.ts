import type { EventBody } from '../trace/events.ts'
import { asString, isObject, type JsonObject } from '../util/json.ts'
import { type Fault, faultInjector, type Outcome } from './faults.ts'
import { toObservation } from './observation.ts'

/** Faults for an agent that runs its own tools: the tool does run, and its result is replaced on the way to the model. */
export class WireFaults {
  readonly #nextFault: ReturnType<typeof faultInjector>
  readonly #forced = new Map<string, Outcome>()

  constructor(faults: readonly Fault[] | undefined) {
    this.#nextFault = faultInjector(faults)
  }

  noteReply(blocks: EventBody[]): void {
    for (const { name, data } of blocks) {
      const outcome = name === 'tool.call' && this.#nextFault(data.name)
      if (outcome) this.#forced.set(data.id, outcome)
    }
  }

  /** Undefined if there is nothing to replace. */
  apply(request: JsonObject): JsonObject | undefined {
    if (!this.#forced.size) return undefined
    return JSON.parse(JSON.stringify(request, (_, value) => (isObject(value) ? this.#replace(value) : value)))
  }

  /** A result as the built-in loop would have recorded the same fault. */
  annotate(event: EventBody): EventBody {
    if (event.name !== 'tool.result') return event
    return { name: 'tool.result', data: { ...event.data, ...this.#forced.get(event.data.id) } }
  }

  #replace(part: JsonObject): JsonObject {
    const isOutputItem = asString(part.type).endsWith('_call_output')
    const id = asString(isOutputItem ? part.call_id : (part.tool_use_id ?? part.tool_call_id))
    const outcome = this.#forced.get(id)
    if (!outcome) return part
    const { text, isError } = toObservation({ id, ...outcome })
    if (isOutputItem) return { ...part, output: text }
    return { ...part, content: text, ...(part.tool_use_id !== undefined && { is_error: isError }) }
  }
}
