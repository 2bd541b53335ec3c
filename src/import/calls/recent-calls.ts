import { callsIn } from '../../conversations/request.ts'
import { eventsOf, type Operation } from './operation.ts'

const KEPT = 2000

/**
 * A tracer with no context manager gives each span a trace id of its own. A wrapper or a tool's span is then
 * accounted for by a model call in a trace nearby.
 */
export class RecentCalls {
  #calls: { start: number; end: number; keys: Set<string> }[] = []

  add(operations: Operation[]): void {
    for (const call of operations) {
      if (call.kind !== 'model') continue
      const keys = new Set(callsIn(eventsOf(call.reply)).flatMap(({ data }) => [data.id, data.name]))
      if (this.#calls.push({ start: call.start, end: call.end, keys }) > 2 * KEPT)
        this.#calls = this.#calls.slice(-KEPT)
    }
  }

  accountFor(stray: Operation): boolean {
    const fits = ({ start, end, keys }: { start: number; end: number; keys: Set<string> }): boolean =>
      stray.kind === 'tool' ? keys.has(stray.callId ?? stray.name) : start <= stray.end && stray.start <= end
    return this.#calls.findLast(fits) !== undefined
  }
}

/** The only span of a trace, if it is one that tells of a model call without being one. */
export function strayIn([only, ...others]: Operation[]): Operation | undefined {
  const isStray = only && !others.length && !only.parent && (only.kind === 'wrapper' || only.kind === 'tool')
  return isStray ? only : undefined
}
