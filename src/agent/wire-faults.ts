import type { ToolOutcome } from '../gateway/tool-gate.ts'
import type { ConversationFormat } from '../providers/api.ts'
import type { EventBody } from '../trace/events.ts'
import { isObject, type JsonObject } from '../util/json.ts'
import { type Fault, faultInjector } from './faults.ts'
import { toObservation } from './observation.ts'

/** Injects faults for the user's own agent. The tool still runs, but the model is sent a different result. */
export class WireFaults {
  readonly #nextFault: ReturnType<typeof faultInjector>
  readonly #forced = new Map<string, ToolOutcome>()
  /** Some APIs use the tool's name as a call's id. Such calls and their results are matched by their order. */
  readonly #names = new Set<string>()
  readonly #keyOfCall = this.#numbering()
  readonly #keyOfEvent = this.#numbering()

  constructor(faults: readonly Fault[] | undefined) {
    this.#nextFault = faultInjector(faults)
  }

  noteReply(blocks: EventBody[]): void {
    for (const { name, data } of blocks) {
      if (name !== 'tool.call') continue
      if (data.id === data.name) this.#names.add(data.id)
      const [key, outcome] = [this.#keyOfCall(data.id), this.#nextFault(data.name)]
      if (outcome) this.#forced.set(key, outcome)
    }
  }

  /** The request with the faulted results replaced. Undefined if there is nothing to replace. */
  apply(format: ConversationFormat, request: JsonObject): JsonObject | undefined {
    if (!this.#forced.size) return undefined
    const keyOf = this.#numbering()
    const replace = (_: string, part: unknown): unknown => {
      const id = isObject(part) ? format.resultIdOf(part) : undefined
      const outcome = id !== undefined && this.#forced.get(keyOf(id))
      return outcome ? format.withResult(part as JsonObject, toObservation({ id, ...outcome })) : part
    }
    return JSON.parse(JSON.stringify(request, replace))
  }

  /** Gives a result event the fields that the built-in loop would have recorded for the same fault. */
  annotate(event: EventBody): EventBody {
    if (event.name !== 'tool.result') return event
    return {
      name: 'tool.result',
      data: { ...event.data, ...this.#forced.get(this.#keyOfEvent(event.data.id)) },
    }
  }

  #numbering(): (id: string) => string {
    const counts = new Map<string, number>()
    return (id) => (this.#names.has(id) ? `${id} ${counts.set(id, (counts.get(id) ?? 0) + 1).get(id)}` : id)
  }
}
