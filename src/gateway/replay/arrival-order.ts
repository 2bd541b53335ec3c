import type { ExchangeResult, Moment } from '../../trace/events.ts'
import { atMost, deferred, nextTurn } from '../../util/timers.ts'
import type { OutboundRequest } from '../transports/handler.ts'

/** How many milliseconds longer than the recording a replay may take to reach the same point. */
const SLACK = 1000

export const patienceFor = ({ ms = 0 }: ExchangeResult): number => ms + SLACK

/** The `order` of the exchange at `index`, if no other overlapped it. */
export const plainOrder = (index: number): [number, number] => [2 * index, 2 * index + 1]

/**
 * Resolves once the client has acted on one part of a response. Recording and replay both wait for this before they
 * deliver the next, so that responses take effect in the order of delivery.
 */
export async function afterDelivery({ delivered }: OutboundRequest, moment: Moment): Promise<void> {
  // The wait is bounded, since a client may leave a long response unread until it has the next one.
  if (delivered && moment === 'end') await atMost(SLACK, delivered)
  await nextTurn()
}

/** Each resolves when that part of a response is due. */
export type DueTimes = Record<Moment, Promise<void>>

interface Mark {
  tick: number
  isDone: boolean
  /** Set while a request waits on this mark. Releases that part of the response, and resolves on delivery. */
  release?: () => Promise<void>
}

type Marks = { sent: Mark } & Partial<Record<Moment, Mark>>

/**
 * Releases responses in their recorded order, each after the requests that preceded it have been made. Races then end
 * the same way, and identical requests from different places keep their order.
 */
export class ArrivalOrder {
  readonly #marks: Mark[]
  readonly #byExchange = new Map<ExchangeResult, Marks>()
  #next = 0
  #isPausing = false

  constructor(exchanges: ExchangeResult[]) {
    for (const [index, exchange] of exchanges.entries()) {
      const [sent, end] = exchange.order ?? plainOrder(index)
      const ticks = Object.entries({ sent, ...exchange.opened, end }).filter(
        ([name, tick]) => name === 'end' || tick !== end,
      )
      this.#byExchange.set(
        exchange,
        Object.fromEntries(ticks.map(([name, tick]) => [name, { tick, isDone: false }])) as Marks,
      )
    }
    this.#marks = [...this.#byExchange.values()].flatMap(Object.values).sort((a, b) => a.tick - b.tick)
  }

  sentAt(exchange: ExchangeResult): number {
    return this.#byExchange.get(exchange)?.sent.tick ?? 0
  }

  /**
   * Marks the request as sent, and returns when each part of its response is due.
   * `returned` settles when the code that made the request has returned.
   */
  dueTimesOf(exchange: ExchangeResult, request: OutboundRequest, returned: Promise<unknown>): DueTimes {
    const marks = this.#byExchange.get(exchange)
    if (marks) marks.sent.isDone = true
    this.#advance()
    const turnAfter = async (previous: Promise<void> | undefined, moment: Moment): Promise<void> => {
      await previous
      if (exchange.late === moment) await atMost(patienceFor(exchange), returned)
      const mark = marks?.[moment]
      if (mark && !mark.isDone)
        await this.#waitFor(mark, patienceFor(exchange), () => afterDelivery(request, moment))
    }
    const head = turnAfter(undefined, 'head')
    const first = turnAfter(head, 'first')
    const end = turnAfter(first, 'end')
    const cameWhole = exchange.order && exchange.opened?.first === exchange.order[1]
    return { head, first: cameWhole ? end : first, end }
  }

  /** Marks an exchange as done, so that no other waits for it. */
  skip(exchange: ExchangeResult): void {
    for (const mark of Object.values(this.#byExchange.get(exchange) ?? {})) mark.isDone = true
    this.#advance()
  }

  async #waitFor(mark: Mark, patience: number, delivery: () => Promise<void>): Promise<void> {
    const { promise: released, resolve } = deferred()
    mark.release = () => {
      resolve()
      return delivery()
    }
    this.#advance()
    if (mark.isDone) return
    await atMost(patience, released)
    // Stop waiting for earlier requests that have not come, or an agent that now calls one by one would hang.
    for (let index = this.#next; (this.#marks[index]?.tick ?? Infinity) < mark.tick; index++) {
      const earlier = this.#marks[index] as Mark
      earlier.isDone ||= !earlier.release
    }
    this.#advance()
    await released
  }

  #advance(): void {
    if (this.#isPausing) return
    while (this.#marks[this.#next]?.isDone) this.#next++
    const mark = this.#marks[this.#next]
    if (!mark?.release) return
    mark.isDone = true
    this.#isPausing = true
    mark.release().then(() => {
      this.#isPausing = false
      this.#advance()
    })
  }
}
