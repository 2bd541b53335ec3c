// Gives Vitest's `forks` pool a worker that has finished an earlier run, in place of a new one.
// As with `isolate: false`, the worker keeps its npm packages. The project's own modules are evaluated afresh.
import childProcess from 'node:child_process'
import { EventEmitter } from 'node:events'
import { syncBuiltinESMExports } from 'node:module'
import glob from 'fast-glob'

const { fork } = childProcess
const idle = new Set()
let keptFor

/** Keeps workers for the project in `folder`, or for none. Those of any other project are ended. */
export function keepWorkersFor(folder) {
  if (folder === keptFor) return
  keptFor = folder
  for (const child of idle) child.kill('SIGKILL')
  idle.clear()
  childProcess.fork = folder ? (...call) => new KeptWorker(call) : fork
  syncBuiltinESMExports()
}

/** What the pool uses of a child process. */
class KeptWorker extends EventEmitter {
  #call
  #child
  #root
  #hasStopped = false
  #listeners = ['message', 'error', 'exit'].map((event) => [event, (value) => this.emit(event, value)])

  constructor(call) {
    super()
    this.#call = call
  }

  send(message) {
    const { type, context } = message.__vitest_worker_request__ ? message : {}
    if (type === 'start') this.#take(context)
    if (type === 'run')
      context.invalidates = glob.sync('**', { cwd: this.#root, absolute: true, ignore: ['**/node_modules'] })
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

  #take({ config, environment }) {
    const [file, args, options] = this.#call
    const key = JSON.stringify([options, config.root, config.name, environment.name])
    const child =
      [...idle].find((other) => other.key === key && other.connected) ??
      Object.assign(fork(file, args, { ...options, stdio: ['ignore', 'inherit', 'inherit', 'ipc'] }), { key })
    idle.delete(child)
    for (const handle of [child, child.channel]) handle.ref()
    for (const [event, listener] of this.#listeners) child.on(event, listener)
    this.#child = child
    this.#root = config.root
  }
}
