import type { Socket } from 'node:net'
import { createInterface } from 'node:readline'
import type { BirpcOptions } from 'birpc'

/** Carries calls over a socket, one line of JSON each. The socket does not keep its process alive. */
export function socketChannel<Remote extends object, Local extends object>(
  socket: Socket,
): BirpcOptions<Remote, Local> {
  // A close follows every error, and both ends listen for that.
  const ignore = (): void => {}
  const lines = createInterface({ input: socket.unref().on('error', ignore) }).on('error', ignore)
  return {
    post: (line) => void socket.write(`${line}\n`),
    on: (listener) => void lines.on('line', listener),
    serialize: JSON.stringify,
    deserialize: JSON.parse,
    // No timeout, since a worker may wait long for a concurrency slot.
    timeout: -1,
  }
}
