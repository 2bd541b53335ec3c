// Runs one Node program after another in this process, so that Vite and Vitest are loaded only once.
// Each gets its own arguments, folder and environment, and ends as a process does: when it has nothing left to do.
import { once } from 'node:events'
import { realpathSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { endWorkers, keepWorkers } from './kept-workers.js'

const UNSETTLED_AWAIT = 13

// A program's unreferenced timers would die with its process. One of Vitest's calls `process.exit`.
const timers = new Set()
globalThis.setTimeout = new Proxy(setTimeout, {
  apply(...call) {
    const timer = Reflect.apply(...call)
    timers.add(timer)
    return timer
  },
})

// Two pipes may be read in either order, and a terminal shows both streams as they were written.
const [writeOut, writeError] = [process.stdout, process.stderr].map((stream) => stream.write.bind(stream))
const SWITCH = process.argv[2]
process.stderr.write = (text, ...rest) => writeOut(SWITCH + Buffer.from(text) + SWITCH, ...rest)

const EMITTERS = [process, process.stdin, process.stdout, process.stderr]
const listeners = () =>
  EMITTERS.flatMap((emitter) =>
    emitter.eventNames().flatMap((name) => emitter.listeners(name).map((call) => ({ emitter, name, call }))),
  )

async function run({ script, args, cwd, env, keepsWorkers, end }) {
  const before = new Set(listeners().map(({ call }) => call))
  for (const name of Object.keys(process.env)) delete process.env[name]
  Object.assign(process.env, env)
  process.chdir(cwd)
  keepWorkers(keepsWorkers)
  // In place, as the parser of Vitest keeps the array.
  process.argv.splice(1, Infinity, script, ...args)

  process.channel.unref()
  let usualCode = UNSETTLED_AWAIT
  import(`${pathToFileURL(realpathSync(script))}?${end}`).then(() => {
    usualCode = 0
  })
  await once(process, 'beforeExit')
  process.channel.ref()
  const code = process.exitCode ?? usualCode

  for (const { emitter, name, call } of listeners().filter(({ call }) => !before.has(call))) {
    emitter.off(name, call)
    if (name === 'exit') call(code)
  }
  for (const timer of timers) clearTimeout(timer)
  timers.clear()
  for (const write of [writeOut, writeError]) write(`${end}${code}\n`)
  process.exitCode = undefined
}

process.on('message', run).on('disconnect', endWorkers)
