// Bound at import, so that a test's fake timers cannot stop them.
import { clearTimeout, setImmediate, setTimeout } from 'node:timers'
import type { ExchangeResult } from '../trace/events.ts'
import type { OutboundRequest } from './transports/handler.ts'

/** How much longer than when it was recorded a replay may take to get to the same place. */
const SLACK = 1000

export const patienceFor = ({ ms = 0 }: ExchangeResult): number => ms + SLACK

/** When the exchange at `index` was sent and answered, if no other overlapped it. */
export const plainOrder = (index: number): [number, number] => [2 * index, 2 * index + 1]

/**
 * Resolves once the client has acted on the answer that it is being given. Recording and replay both wait for this
 * before they give the next, so that the order in which answers are given is the order in which they take effect.
 */
export function afterDelivery({ delivered }: Pick<OutboundRequest, 'delivered'>): Promise<void> {
  return new Promise((resolve) => {
    if (!delivered) return void setImmediate(resolve)
    // A client may not read a long response until it has the next.
    const timer = setTimeout(resolve, SLACK)
    delivered.then(() => {
      clearTimeout(timer)
      setImmediate(resolve)
    })
  })
}

interface Mark {
  tick: number
  isDone: boolean
  /** Set on an answer that a request is waiting for. It resolves once that is delivered. */
  release?: () => Promise<void>
}

/**
 * Hands out answers in the order in which they came, each once the requests that preceded it have been made.
 * So races end as they did, and identical requests from different places are made in the same order again.
 */
export class ArrivalOrder {
  readonly #marks: Mark[]
  readonly #byExchange = new Map<ExchangeResult, [sent: Mark, answered: Mark]>()
  #next = 0
  #isPausing = false

  constructor(exchanges: ExchangeResult[]) {
    for (const [index, exchange] of exchanges.entries()) {
      const [sent, answered] = exchange.order ?? plainOrder(index)
      this.#byExchange.set(exchange, [
        { tick: sent, isDone: false },
        { tick: answered, isDone: false },
      ])
    }
    this.#marks = [...this.#byExchange.values()].flat().sort((a, b) => a.tick - b.tick)
  }

  sentAt(exchange: ExchangeResult): number {
    return this.#byExchange.get(exchange)?.[0].tick ?? 0
  }

  /** Notes that the request was made, and resolves when its answer is due. */
  turnOf(exchange: ExchangeResult, request: OutboundRequest): Promise<void> {
    const [sent, answered] = this.#byExchange.get(exchange) ?? []
    if (!sent || !answered || answered.isDone) return Promise.resolve()
    sent.isDone = true
    return new Promise((resolve) => {
      // An agent that now makes its calls one by one would wait for ever.
      const timer = setTimeout(() => this.#giveUpBefore(answered), patienceFor(exchange))
      answered.release = () => {
        clearTimeout(timer)
        resolve()
        return afterDelivery(request)
      }
      this.#advance()
    })
  }

  /** Nothing is to wait for this one. */
  skip(exchange: ExchangeResult): void {
    for (const mark of this.#byExchange.get(exchange) ?? []) mark.isDone = true
    this.#advance()
  }

  #giveUpBefore(answered: Mark): void {
    for (let index = this.#next; (this.#marks[index]?.tick ?? Infinity) < answered.tick; index++) {
      const mark = this.#marks[index] as Mark
      if (!mark.release) mark.isDone = true
    }
    this.#advance()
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
