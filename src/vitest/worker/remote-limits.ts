import { connect, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import type { Limits } from '../../gateway/limits.ts'
import { TracegateError } from '../../util/errors.ts'
import type { Answer, Request } from '../protocol.ts'

/** The run's budget and concurrency, as kept by the main process. A run that only replays never connects. */
export class RemoteLimits implements Limits {
  readonly #address: string
  readonly #onLost: (error: Error) => void
  readonly #waiting = new Map<number, (answer: Answer) => void>()
  #socket: Socket | undefined
  #lastId = 0

  constructor(address: string, onLost: (error: Error) => void) {
    this.#address = address
    this.#onLost = onLost
  }

  async enter(): Promise<() => void> {
    const id = ++this.#lastId
    await this.#ask({ id, op: 'enter' })
    return () => this.#send({ id, op: 'leave' })
  }

  admit(model: string, priced: boolean): Promise<void> {
    return this.#ask({ id: ++this.#lastId, op: 'admit', model, priced })
  }

  settle(tokens: number, usd: number | undefined): Promise<void> {
    return this.#ask({ id: ++this.#lastId, op: 'settle', tokens, usd })
  }

  async #ask(request: Request): Promise<void> {
    const { error } = await new Promise<Answer>((resolve) => {
      this.#waiting.set(request.id, resolve)
      this.#send(request)
    })
    this.#waiting.delete(request.id)
    if (error) throw new TracegateError(error.code, error.message)
  }

  #send(request: Request): void {
    this.#socket ??= this.#connect()
    this.#socket.write(`${JSON.stringify(request)}\n`)
  }

  #connect(): Socket {
    const socket = connect(this.#address).unref()
    createInterface({ input: socket })
      .on('line', (line) => {
        const answer: Answer = JSON.parse(line)
        this.#waiting.get(answer.id)?.(answer)
      })
      // A close follows every error.
      .on('error', () => {})
    return socket.on('close', () => {
      this.#socket = undefined
      const error = new TracegateError(
        'budget',
        "The run was stopped: Vitest's main process, which keeps the budget, is gone.",
      )
      for (const [id, answer] of this.#waiting) answer({ id, error })
      this.#onLost(error)
    })
  }
}
