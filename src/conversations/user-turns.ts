import type { EventBody, EventRef } from '../trace/events.ts'
import type { StoredMessages } from './messages.ts'

interface UserTurn {
  text: string
  /** Its first step. */
  step: EventRef
  /** How many messages with the same text were stored before this turn. */
  earlier: number
}

/** Tracks what the user said in each turn, since with several conversations the requests do not show that. */
export class UserTurns {
  readonly #messages: StoredMessages
  readonly #turns: UserTurn[] = []
  /** For each turn's text, how many stored messages had that text as of the turn's latest step. */
  readonly #stored = new Map<string, number>()
  #written = 0

  constructor(messages: StoredMessages) {
    this.#messages = messages
  }

  /** Whether no step has followed the last of `inputs` yet. */
  isNew(inputs: string[]): boolean {
    return inputs.length > this.#turns.length
  }

  /** Whether a new turn repeats an earlier turn's `text`, and no message has been stored for the repeat yet. */
  isSaidAgain(text: string, inputs: string[]): boolean {
    return (
      this.isNew(inputs) &&
      text === inputs.at(-1) &&
      this.#stored.get(text) === this.#messages.saying(text).length
    )
  }

  note(inputs: string[], step: EventRef): void {
    for (const text of inputs.slice(this.#turns.length))
      this.#turns.push({ text, step, earlier: this.#stored.get(text) ?? 0 })
    const text = inputs.at(-1)
    if (text !== undefined) this.#stored.set(text, this.#messages.saying(text).length)
  }

  /** An event for each turn that has none yet. */
  unwritten(): EventBody[] {
    const turns = this.#turns.slice(this.#written)
    this.#written = this.#turns.length
    return turns.map(({ text, step, earlier }) => {
      const user = this.#messages.saying(text)[earlier]
      return { name: 'turn', data: user ? { step, user } : { step, text } }
    })
  }
}
