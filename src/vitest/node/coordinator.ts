import { randomBytes } from 'node:crypto'
import { rmSync } from 'node:fs'
import { createServer, type Server, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createBirpc } from 'birpc'
import type { Ledger } from '../../gateway/limits.ts'
import type { TracegateError } from '../../util/errors.ts'
import type { LimitsRpc } from '../protocol.ts'
import { socketChannel } from '../socket-channel.ts'

/** Serves one ledger to every worker, so that `budget` and `concurrency` hold for the whole run. */
export class Coordinator {
  readonly address: string
  ledger: Ledger
  readonly #server: Server
  readonly #cleanUp = (): void => rmSync(this.address, { force: true })

  constructor(ledger: Ledger) {
    const name = `tracegate-${randomBytes(6).toString('hex')}`
    this.address = process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : join(tmpdir(), `${name}.sock`)
    this.ledger = ledger
    this.#server = createServer((socket) => this.#serve(socket))
      // Ignore a failure to listen: replay needs no socket, and a recording fails when it cannot connect.
      .on('error', () => {})
      .listen(this.address)
      .unref()
    if (process.platform !== 'win32') process.once('exit', this.#cleanUp)
  }

  close(): void {
    this.#server.close()
    process.off('exit', this.#cleanUp)
  }

  #serve(socket: Socket): void {
    const places = new Map<number, () => void>()
    let lastPlace = 0
    const limits: LimitsRpc = {
      enter: async () => {
        const leave = await this.ledger.enter()
        if (socket.destroyed) leave()
        places.set(++lastPlace, leave)
        return lastPlace
      },
      leave(place) {
        places.get(place)?.()
        places.delete(place)
      },
      admit: (model, priced) =>
        this.ledger.admit(model, priced).then(
          () => undefined,
          ({ code, message }: TracegateError) => ({ code, message }),
        ),
      settle: (cost) => this.ledger.settle(cost),
      halt: (reason) => this.ledger.halt(reason),
    }
    createBirpc(limits, socketChannel(socket))
    // Release the concurrency slots of a worker that dies.
    socket.on('close', () => {
      for (const leave of places.values()) leave()
    })
  }
}
