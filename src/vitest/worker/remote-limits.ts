import { connect } from 'node:net'
import type { BirpcReturn } from 'birpc'
import type { Cost, Limits } from '../../gateway/limits.ts'
import { TracegateError } from '../../util/errors.ts'
import { type LimitsRpc, ONLY_REPLAYS } from '../protocol.ts'

type Main = BirpcReturn<LimitsRpc, object>

/** The run's budget and concurrency, as kept by the main process. A run that only replays never connects. */
export class RemoteLimits implements Limits {
  readonly #address: string
  readonly #onLost: (error: Error) => void
  #connection: Promise<Main> | undefined

  constructor(address: string, onLost: (error: Error) => void) {
    this.#address = address
    this.#onLost = onLost
  }

  async enter(): Promise<() => void> {
    const main = await this.#main()
    const place = await main.enter()
    // If the connection is lost, the slot is already free.
    return () => void main.leave.asEvent(place).catch(() => {})
  }

  async admit(model: string, priced: boolean): Promise<void> {
    const refusal = await (await this.#main()).admit(model, priced)
    if (refusal) throw new TracegateError(refusal.code, refusal.message)
  }

  async settle(cost: Cost): Promise<void> {
    await (await this.#main()).settle(cost)
  }

  async halt(reason: string): Promise<void> {
    await (await this.#main()).halt(reason)
  }

  #main(): Promise<Main> {
    this.#connection ??= this.#connect()
    return this.#connection
  }

  async #connect(): Promise<Main> {
    if (!this.#address) throw new TracegateError('config', ONLY_REPLAYS)
    const [{ createBirpc }, { socketChannel }] = await Promise.all([
      import('birpc'),
      import('../socket-channel.ts'),
    ])
    const socket = connect(this.#address)
    const main = createBirpc<LimitsRpc, object>({}, socketChannel(socket))
    socket.on('close', () => {
      this.#connection = undefined
      const error = new TracegateError(
        'budget',
        "The run was stopped: Vitest's main process, which keeps the budget, is gone.",
      )
      main.$rejectPendingCalls(({ reject }) => reject(error))
      main.$close()
      this.#onLost(error)
    })
    return main
  }
}
