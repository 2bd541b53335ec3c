import { EventRefs } from '../trace/agents/labels.ts'
import type { EventBody, EventRef } from '../trace/events.ts'
import { addTo } from '../util/group-by.ts'

export type GivenEvent = EventBody<'prompt' | 'tools' | 'user'>

export const isGivenEvent = (event: EventBody): event is GivenEvent =>
  event.name === 'prompt' || event.name === 'tools' || event.name === 'user'

const keyOf = ({ name, data }: GivenEvent): string =>
  `${name} ${name === 'tools' ? JSON.stringify(data.tools) : data.text}`

/** The prompts, tool lists and user messages that the trace holds, so that each is written once. */
export class StoredMessages {
  readonly #refs = new EventRefs()
  /** For each distinct message, one reference for each time that it was stored. */
  readonly #byKey = new Map<string, EventRef[]>()

  /** Returns a lookup for one request's messages, in order: its second "yes" matches the second stored "yes". */
  reader(): (message: GivenEvent) => EventRef | undefined {
    const counts = new Map<string, number>()
    return (message) => {
      const key = keyOf(message)
      const count = counts.get(key) ?? 0
      counts.set(key, count + 1)
      return this.#byKey.get(key)?.[count]
    }
  }

  add(message: GivenEvent, agent: string): EventRef {
    const [key, ref] = [keyOf(message), this.#refs.next(message.name, agent)]
    addTo(this.#byKey, key, ref)
    return ref
  }

  /** The references of the stored user messages that have exactly this text. */
  saying(text: string): EventRef[] {
    return this.#byKey.get(keyOf({ name: 'user', data: { text } })) ?? []
  }
}
