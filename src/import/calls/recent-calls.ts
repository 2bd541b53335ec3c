import { callsIn } from '../../conversations/request.ts'
import { eventsOf, isBlank, type LoggedModelCall, type Operation, overlap } from './operation.ts'

const KEPT = 2000

interface Recent {
  start: number
  end: number
  outputTokens: number | undefined
  /** The ids and names of the tools that it called. */
  keys: Set<string>
}

/**
 * The latest model calls. A tracer with no active span gives each span its own trace id. Such a lone span is dropped if
 * it only repeats one of these calls.
 */
export class RecentCalls {
  #calls: Recent[] = []

  add(operations: Operation[]): void {
    for (const call of operations) {
      if (call.kind !== 'model' || isBlank(call)) continue
      const { start, end, reply } = call
      const keys = new Set(callsIn(eventsOf(reply)).flatMap(({ data }) => [data.id, data.name]))
      this.#calls.push({ start, end, keys, outputTokens: outputTokensOf(call) })
      if (this.#calls.length > 2 * KEPT) this.#calls = this.#calls.slice(-KEPT)
    }
  }

  accountFor(stray: Operation): boolean {
    const fits = (call: Recent): boolean => {
      if (stray.kind === 'tool') return call.keys.has(stray.callId ?? stray.name)
      if (stray.kind !== 'model') return overlap(call, stray)
      return (
        call.outputTokens !== undefined && call.outputTokens === outputTokensOf(stray) && overlap(call, stray)
      )
    }
    return this.#calls.findLast(fits) !== undefined
  }
}

export const outputTokensOf = ({ response, reply }: LoggedModelCall): number | undefined =>
  (response.usage ?? reply.at(-1)?.response?.usage)?.outputTokens

/** A trace's only relevant span, if that span is the root and holds no messages. */
export function strayIn(operations: Operation[]): Operation | undefined {
  const [only, ...others] = operations.filter(({ kind }) => kind !== 'other')
  if (!only || others.length || only.parent) return undefined
  return only.kind === 'wrapper' || only.kind === 'tool' || (only.kind === 'model' && isBlank(only))
    ? only
    : undefined
}
