import { randomBytes } from 'node:crypto'
import { rmSync } from 'node:fs'
import { createServer, type Server, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Ledger } from '../../gateway/limits.ts'
import type { TracegateError } from '../../util/errors.ts'
import type { Answer, Request } from '../protocol.ts'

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
    this.#server = createServer((socket) => this.#serve(socket.unref()))
      // Replay needs no socket. A recording that cannot reach it fails there.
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
    const answer = (message: Answer): void => void socket.write(`${JSON.stringify(message)}\n`)

    const handle = async (request: Request): Promise<void> => {
      const { id } = request
      switch (request.op) {
        case 'enter': {
          const leave = await this.ledger.enter()
          places.set(id, leave)
          return socket.destroyed ? leave() : answer({ id })
        }
        case 'leave':
          places.get(id)?.()
          return void places.delete(id)
        case 'settle':
          return this.ledger.settle(request.tokens, request.usd).then(() => answer({ id }))
        case 'admit':
          return this.ledger.admit(request.model, request.priced).then(
            () => answer({ id }),
            ({ code, message }: TracegateError) => answer({ id, error: { code, message } }),
          )
      }
    }
    createInterface({ input: socket })
      .on('line', (line) => handle(JSON.parse(line)))
      .on('error', () => {})
    // A worker that dies gives its places back.
    socket
      .on('error', () => {})
      .on('close', () => {
        for (const leave of places.values()) leave()
      })
  }
}
