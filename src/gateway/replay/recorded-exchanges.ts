import { apiNamed } from '../../providers/providers.ts'
import { type Exchange, HTTP_API, type StoredRequest, unpackExchanges } from '../../snapshot/exchanges.ts'
import type { TraceEvent } from '../../trace/events.ts'
import { TracegateError } from '../../util/errors.ts'
import { groupBy } from '../../util/group-by.ts'
import { plural } from '../../util/text.ts'
import { type Caller, isCheck } from '../caller.ts'
import type { Comparer } from '../compare/compare.ts'
import { type Difference, StaleError } from '../compare/difference.ts'
import { comparable, isSameRequest, requestDifference } from '../compare/request-difference.ts'
import { QUEUE_REMEDY } from '../misplaced-calls.ts'
import { ArrivalOrder } from './arrival-order.ts'
import { twinBlinder } from './twins.ts'

const SHARED_HINT = `If tests share a cache, each recording depends on test order: create the cache in "setup". If they share a queue, a call may belong to another test. ${QUEUE_REMEDY}`

export type RecordedExchange = Exchange & { event: TraceEvent; position: number }

const isChat = ({ api }: StoredRequest): boolean => Boolean(apiNamed(api)?.conversation)

interface Unused {
  /** In the order in which they were sent, so that identical requests each get their own reply. */
  inOrder: Set<RecordedExchange>
  /** An index by request content, built when a request first comes out of order. */
  byContent?: Map<string, RecordedExchange[]>
}

/** A snapshot's exchanges. Each is replayed once, to the caller that repeats its request. */
export class RecordedExchanges {
  readonly order: ArrivalOrder
  readonly #comparer: Comparer
  readonly #byCaller = new Map<string, Unused>()
  readonly #answered: Exchange[] = []

  constructor(events: TraceEvent[], comparer: Comparer) {
    const all = unpackExchanges(events).map((exchange, position) => ({ ...exchange, position }))
    this.#comparer = comparer
    this.order = new ArrivalOrder(all.filter(({ caller }) => !isCheck(caller)))
    for (const exchange of all.toSorted((a, b) => this.order.sentAt(a) - this.order.sentAt(b))) {
      const { caller = 'agent', optional } = exchange
      const unused = this.#byCaller.get(caller) ?? { inOrder: new Set() }
      this.#byCaller.set(caller, unused)
      unused.inOrder.add(exchange)
      if (optional) this.order.skip(exchange)
    }
  }

  has(caller: string): boolean {
    return this.#byCaller.has(caller)
  }

  /** Takes the caller's unused exchange that matches `request`, or throws the difference from the nearest one. */
  take({ name }: Caller, request: StoredRequest): RecordedExchange {
    const unused = this.#byCaller.get(name)
    if (!unused && isCheck(name))
      throw new TracegateError('missing', `The request of ${name} in the recording`)
    const found = unused && this.#match(unused, request)
    if (found && unused.inOrder.delete(found)) {
      this.#answered.push(found)
      return found
    }

    const left = [...(unused?.inOrder ?? [])]
    const nearest =
      left.find((exchange) => exchange.request.api === request.api && !exchange.optional) ??
      left.find((exchange) => isChat(request) && isChat(exchange.request))
    const { method, url } = request.fields
    const more =
      request.api === HTTP_API ? `a request that was not recorded (${method} ${url})` : 'more model calls'
    const difference = (nearest &&
      requestDifference(comparable(nearest.request), comparable(request), this.#comparer)) ?? {
      summary: `${name === 'agent' ? 'the agent' : name} now makes ${more}`,
      hint: SHARED_HINT,
    }
    throw new StaleError({ ...difference, isRequest: true })
  }

  #match(unused: Unused, given: StoredRequest): RecordedExchange | undefined {
    const comparer = this.#comparer
    // Nearly every request is the next one, spelled as it was recorded.
    const [next] = unused.inOrder
    if (!comparer.volatile && next && isSameRequest(next.request, given, comparer)) return next

    const fresh = comparable(given)
    const matches = ({ request }: Exchange): boolean =>
      request.messages.length === fresh.messages.length && isSameRequest(comparable(request), fresh, comparer)
    // The index cannot find a request that differs in a volatile value, or has a fallback in place of a secret.
    return (
      this.#sameContent(unused, fresh) ??
      comparer.best(unused.inOrder, matches) ??
      this.#matchAcrossTwins(unused, fresh)
    )
  }

  #matchAcrossTwins({ inOrder }: Unused, fresh: StoredRequest): RecordedExchange | undefined {
    const blind = twinBlinder(this.#answered)
    const comparer = this.#comparer
    return (
      blind &&
      comparer.best(inOrder, ({ request }) =>
        isSameRequest(blind(comparable(request)), blind(fresh), comparer),
      )
    )
  }

  #sameContent(unused: Unused, fresh: StoredRequest): RecordedExchange | undefined {
    unused.byContent ??= groupBy([...unused.inOrder].reverse(), ({ request }) =>
      this.#comparer.view(comparable(request)),
    )
    const twins = unused.byContent.get(this.#comparer.view(fresh)) ?? []
    let twin = twins.pop()
    while (twin && !unused.inOrder.has(twin)) twin = twins.pop()
    // Called for its side effect: it pairs the recorded placeholders and volatile values with current ones.
    if (twin) isSameRequest(comparable(twin.request), fresh, this.#comparer)
    return twin
  }

  /** Drops a caller's exchanges, for a tool that is not run on replay and so makes none of its requests. */
  skip(caller: string): void {
    for (const exchange of this.#byCaller.get(caller)?.inOrder ?? []) this.order.skip(exchange)
    this.#byCaller.delete(caller)
  }

  /** The recorded requests that the run has not made so far, as a difference. Undefined if there are none. */
  leftOut(): Difference | undefined {
    const left = [...this.#byCaller]
      .flatMap(([caller, { inOrder }]) => (isCheck(caller) ? [] : [...inOrder]))
      .filter(({ optional }) => !optional)
    const [first] = left
    if (!first) return undefined
    const { api, fields } = first.request
    const what = plural(left.length, api === HTTP_API ? 'recorded request' : 'recorded model call')
    return {
      summary: `the ${first.caller ? 'run' : 'agent'} now leaves out ${what}${api === HTTP_API ? ` (${fields.method} ${fields.url})` : ''}`,
      hint: SHARED_HINT,
      isRequest: true,
    }
  }
}
