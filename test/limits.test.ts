import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Ledger } from '../src/gateway/limits.ts'
import { Coordinator } from '../src/vitest/node/coordinator.ts'
import { RemoteLimits } from '../src/vitest/worker/remote-limits.ts'
import { temporaryFolder } from './helpers/in-process.ts'

function serve(ledger) {
  const coordinator = new Coordinator(ledger)
  onTestFinished(() => coordinator.close())
  return { address: coordinator.address, worker: () => new RemoteLimits(coordinator.address, () => {}) }
}

const isWaiting = (promise) => Promise.race([promise.then(() => false), sleep(100, true)])

test('places go in the order of asking, and leaving twice frees one', async () => {
  const ledger = new Ledger({}, 1)
  const [first, second, third] = [ledger.enter(), ledger.enter(), ledger.enter()]
  const leave = await first
  leave()
  leave()
  const leaveSecond = await second
  expect(await isWaiting(third)).toBe(true)
  leaveSecond()
  await third
})

// A loop over that many free places would never end.
test('a concurrency that stands for no limit costs nothing', async () => {
  const ledger = new Ledger({}, Number.MAX_SAFE_INTEGER)
  const leave = await ledger.enter()
  leave()
  expect(await isWaiting(ledger.enter())).toBe(false)
})

test('workers share the places', async () => {
  const { worker } = serve(new Ledger({}, 1))
  const leave = await worker().enter()
  const next = worker().enter()
  expect(await isWaiting(next)).toBe(true)
  leave()
  await next
})

test('spending is counted by the time that settle resolves, an unknown price included', async () => {
  const ledger = new Ledger({ calls: 1 })
  const limits = serve(ledger).worker()
  await limits.admit('model', true)
  await limits.settle({ tokens: 120, usd: 0.5 })
  expect(ledger.spent).toEqual({ calls: 1, tokens: 120, usd: 0.5 })
  await limits.settle({ tokens: 1 })
  expect(ledger.spent.usd).toBeUndefined()
  await expect(limits.admit('model', true)).rejects.toMatchObject({
    name: 'TracegateError',
    code: 'budget',
    message: expect.stringContaining('budget of 1 model call is spent'),
  })
})

test('a worker that dies gives back the place that it holds and the one that it waits for', async () => {
  const { address, worker } = serve(new Ledger({}, 1))
  const relay = await relayTo(address)
  const dying = new RemoteLimits(relay.address, () => {})
  await dying.enter()
  const waiting = dying.enter()
  expect(await isWaiting(waiting)).toBe(true)
  relay.cut()
  await expect(waiting).rejects.toThrow("Vitest's main process, which keeps the budget, is gone")
  expect(await worker().enter()).toBeTypeOf('function')
})

test('a worker that cannot reach the main process stops, and says why', async () => {
  const onLost = vi.fn()
  const limits = new RemoteLimits(join(temporaryFolder(), 'absent.sock'), onLost)
  await expect(limits.admit('model', true)).rejects.toThrow('is gone')
  await expect(limits.settle({ tokens: 1, usd: 0 })).rejects.toThrow('is gone')
  expect(onLost).toHaveBeenCalledWith(expect.objectContaining({ code: 'budget' }))
})

/** Stands between a worker and the main process, so that the test can end their connection. */
async function relayTo(target) {
  const sockets = []
  const address = join(temporaryFolder(), 'relay.sock')
  const server = createServer((socket) => {
    const onward = connect(target)
    sockets.push(socket, onward)
    socket.pipe(onward).pipe(socket)
  })
  await once(server.listen(address), 'listening')
  onTestFinished(() => void server.close())
  return {
    address,
    cut() {
      for (const socket of sockets) socket.destroy()
    },
  }
}
