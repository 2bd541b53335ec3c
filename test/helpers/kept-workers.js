// Gives Vitest's `forks` pool a worker that has finished an earlier run, in place of a new one.
// As with `isolate: false`, the worker keeps its npm packages. The project's own modules are evaluated afresh.
import childProcess from 'node:child_process'
import { EventEmitter } from 'node:events'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'

const { fork } = childProcess
const PRELOAD = join(import.meta.dirname, 'kept-worker.cjs')
const idle = new Set()

export function keepWorkers(keeps) {
  childProcess.fork = keeps ? (...call) => new KeptWorker(call) : fork
  syncBuiltinESMExports()
}

export function endWorkers() {
  for (const child of idle) end(child)
}

function start(file, args, options) {
  const execArgv = [...options.execArgv, '--require', PRELOAD]
  const child = fork(file, args, { ...options, execArgv, stdio: ['ignore', 'inherit', 'inherit', 'ipc'] })
  return child.on('message', ({ hasSdk }) => {
    child.isBound ||= hasSdk
  })
}

function end(child) {
  idle.delete(child)
  child.kill('SIGKILL')
}

/** What the pool uses of a child process. */
class KeptWorker extends EventEmitter {
  #call
  #child
  #hasStopped = false
  #listeners = ['message', 'error', 'exit'].map((event) => [event, (value) => this.emit(event, value)])

  constructor(call) {
    super()
    this.#call = call
  }

  send(message) {
    const { type, context } = message.__vitest_worker_request__ ? message : {}
    if (type === 'start') {
      this.#take(context)
      return this.#child.send({ ...message, nextRun: { cwd: process.cwd(), env: this.#call[2].env } })
    }
    if (type !== 'stop') return this.#child.send(message)
    this.#hasStopped = true
    queueMicrotask(() => this.emit('message', { type: 'stopped', __vitest_worker_response__: true }))
  }

  kill() {
    const child = this.#child
    for (const [event, listener] of this.#listeners) child.off(event, listener)
    if (this.#hasStopped) idle.add(child)
    else child.kill('SIGKILL')
    for (const handle of [child, child.channel]) handle?.unref()
    queueMicrotask(() => this.emit('exit'))
  }

  #take({ environment }) {
    const [file, args, options] = this.#call
    const key = JSON.stringify([options.execArgv, environment.name])
    const run = JSON.stringify([process.cwd(), options.env])
    for (const other of idle) if (other.isBound && other.cwd !== process.cwd()) end(other)
    const fits = (other) => other.key === key && other.connected && (!other.isBound || other.run === run)
    const child = [...idle].find(fits) ?? start(file, args, options)
    Object.assign(child, { key, run, cwd: process.cwd() })
    idle.delete(child)
    for (const handle of [child, child.channel]) handle.ref()
    for (const [event, listener] of this.#listeners) child.on(event, listener)
    this.#child = child
  }
}
