import { callsIn, requestOf } from '../../conversations/request.ts'
import type { DataOf } from '../../trace/events.ts'
import { canonicalJson } from '../../util/json.ts'
import { eventsOf, type Operation } from './operation.ts'
import { RecentCalls, strayIn } from './recent-calls.ts'

/** A call id this long is random. A shorter one may be a counter, or the tool's name. */
const MIN_UNIQUE_LENGTH = 20

export interface LoggedTrace {
  id: string | undefined
  where: string
  operations: Operation[]
}

interface Held extends LoggedTrace {
  /** A key for each tool call that has no result in this trace, and for each result that has no call. */
  looseEnds: Set<string>
  joinedTo?: Held
}

/**
 * Joins a trace that ends at a tool call to the trace that starts with its result. One run has several trace ids if
 * there is no span around the agent's loop, or if a tool runs in the browser.
 */
export class Joiner {
  readonly #limit: number
  readonly #held = new Set<Held>()
  readonly #byLooseEnd = new Map<string, Held>()

  readonly #recent = new RecentCalls()

  constructor(limit: number) {
    this.#limit = limit
  }

  add(trace: LoggedTrace): void {
    const added: Held = { ...trace, looseEnds: new Set() }
    this.#held.add(added)
    this.#recent.add(trace.operations)
    for (const [end, otherEnd] of looseEndsOf(trace.operations)) {
      const other = this.#byLooseEnd.get(otherEnd)
      if (other) {
        this.#byLooseEnd.delete(otherEnd)
        wholeOf(other).looseEnds.delete(otherEnd)
        this.#join(wholeOf(other), wholeOf(added))
      } else {
        this.#byLooseEnd.set(end, added)
        wholeOf(added).looseEnds.add(end)
      }
    }
  }

  /** Removes and returns traces in order. Unless `all` is set, it stops at the first that may still be joined. */
  take(all: boolean): LoggedTrace[] {
    const taken: Held[] = []
    for (const trace of this.#held) {
      const stray = strayIn(trace.operations)
      if (!all && (stray || trace.looseEnds.size) && this.#held.size <= this.#limit) break
      this.#held.delete(trace)
      for (const end of trace.looseEnds) {
        const owner = this.#byLooseEnd.get(end)
        if (owner && wholeOf(owner) === trace) this.#byLooseEnd.delete(end)
      }
      if (!stray || !this.#recent.accountFor(stray)) taken.push(trace)
    }
    return taken
  }

  #join(kept: Held, other: Held): void {
    if (kept === other) return
    // A joined run takes the id of its earliest trace, whatever the order of the log.
    const isEarlier = (other.operations[0]?.start ?? 0) < (kept.operations[0]?.start ?? 0)
    if (isEarlier) kept.id = other.id
    kept.operations = (isEarlier ? [other, kept] : [kept, other]).flatMap(({ operations }) => operations)
    for (const end of other.looseEnds) kept.looseEnds.add(end)
    other.joinedTo = kept
    this.#held.delete(other)
  }
}

function wholeOf(trace: Held): Held {
  let whole = trace
  while (whole.joinedTo) whole = whole.joinedTo
  return whole
}

/** For each unmatched call or result: its key, and the key that its counterpart in another trace would have. */
function looseEndsOf(operations: Operation[]): [string, string][] {
  const [made, answered] = [new Set<string>(), new Set<string>()]
  for (const call of operations) {
    if (call.kind !== 'model') continue
    const { parts, lastMessage } = requestOf(call.request)
    const keyOf = ({ id, name, input }: Partial<DataOf<'tool.call'>>): string =>
      id && id !== name && id.length >= MIN_UNIQUE_LENGTH
        ? id
        : canonicalJson([lastMessage?.data, id, name, input])
    for (const { data } of callsIn(eventsOf(call.reply))) made.add(keyOf(data))
    const results = parts.at(-1)?.events.filter((event) => event.name === 'tool.result') ?? []
    const earlier = results.length && parts.length > 1 ? callsIn(parts.at(-2)?.events ?? []) : results
    for (const { data } of earlier) answered.add(keyOf(data))
  }
  return [
    ...[...made].filter((key) => !answered.has(key)).map((key) => [`call ${key}`, `result ${key}`]),
    ...[...answered].filter((key) => !made.has(key)).map((key) => [`result ${key}`, `call ${key}`]),
  ] as [string, string][]
}
