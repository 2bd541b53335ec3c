import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { isDeepStrictEqual, stripVTControlCharacters } from 'node:util'

const NODE = process.env.TEST_NODE ?? process.execPath
const STREAMS = ['stdout', 'stderr']

/** Variables that Node or a library reads only once, as they do CI. */
const READ_ONCE =
  /^(?:NODE_\w+|\w+_COLOR|\w+_PROXY|GITHUB_ACTIONS|DEBUG|TERM|TZ|LANG|LC_\w+|HOME|TMPDIR|FAIL_AT)$/i
/** Node keeps each config that was imported, and with it a whole Vitest. */
const RUNS_PER_HOST = 60

/** A host sends its standard error through standard output, between two of these. */
const SWITCH = '\uF8F0'

const idleHosts = new Set()

/** The environment of a user's terminal, with no key, endpoint or trace of the Vitest that runs this test. */
export function cleanEnv(extra = {}) {
  const isKept = ([name]) => /^(?:PATH|HOME|TMPDIR|LANG|SYSTEMROOT|ANTHROPIC_CONFIG_DIR)$/i.test(name)
  return { ...Object.fromEntries(Object.entries(process.env).filter(isKept)), NO_COLOR: '1', ...extra }
}

/** Runs a script in a new process. */
export function startProcess({ script, args, cwd, env, input }) {
  const child = spawn(NODE, [script, ...args], { cwd, env: cleanEnv(env), detached: true })
  const handle = follow(child)
  for (const stream of STREAMS)
    child[stream].setEncoding('utf8').on('data', (text) => handle.add(stream, text))
  if (input !== undefined) child.stdin.end(input)
  return handle
}

/** Runs a script in a process that has already loaded its modules, unless that could change the result. See host.js. */
export function runInHost(program) {
  const { env = {}, input, keepsWorkers } = program
  const readOnce = Object.entries(env).filter(([name]) => READ_ONCE.test(name))
  if (input || (readOnce.length && !keepsWorkers)) return startProcess(program)
  const host = takeHost({ CI: env.CI, ...Object.fromEntries(readOnce) })
  const handle = follow(host.child)
  const end = randomUUID()
  const ending = new RegExp(`${end}(\\d+)\\n`, 'g')

  const codes = STREAMS.map(
    (stream) =>
      new Promise((resolve) => {
        let tail = ''
        let isError = false
        host.child[stream].on('data', function read(text) {
          for (const [index, part] of text.split(SWITCH).entries()) {
            if (index) isError = !isError
            handle.add(isError ? 'stderr' : stream, part)
          }
          tail = tail.slice(-100) + text
          const [found] = tail.matchAll(ending)
          if (!found) return
          host.child[stream].off('data', read)
          resolve(Number(found[1]))
        })
      }),
  )
  Promise.all(codes).then(([code]) => {
    for (const part of ['output', 'stdout']) handle[part] = handle[part].replace(ending, '')
    handle.end(code)
    // fail-at-write.cjs counts the writes of its whole process.
    if (!env.FAIL_AT && ++host.runs < RUNS_PER_HOST) idleHosts.add(host)
    else host.child.disconnect()
  })
  host.child.send({ ...program, env: cleanEnv(env), end })
  return handle
}

function takeHost(env) {
  const idle = [...idleHosts].find((host) => isDeepStrictEqual(host.env, env))
  return idleHosts.delete(idle) ? idle : startHost(env)
}

/** An idle host ends by itself when this process does. */
function startHost(env) {
  const child = spawn(NODE, [join(import.meta.dirname, 'host.js'), SWITCH], {
    env: cleanEnv(env),
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    detached: true,
  })
  const host = { child, env, runs: 0 }
  for (const stream of STREAMS) child[stream].setEncoding('utf8')
  child.on('exit', () => idleHosts.delete(host))
  return host
}

/** Collects a program's output until its process closes, or until `end` is called. */
function follow(child) {
  let isRunning = true
  const handle = {
    child,
    stdout: '',
    output: '',
    add(stream, text) {
      handle.output += stripVTControlCharacters(text)
      if (stream === 'stdout') handle.stdout += text
    },
    /** Signals the process and its workers, as a terminal does. */
    kill: (signal) => isRunning && killGroup(child, signal),
  }
  handle.done = new Promise((resolve, reject) => {
    handle.end = (code) => {
      isRunning = false
      child.off('close', handle.end).off('error', reject)
      resolve({ code, output: handle.output, stdout: handle.stdout })
    }
    child.on('close', handle.end).on('error', reject)
  })
  return handle
}

function killGroup(child, signal) {
  try {
    process.kill(-child.pid, signal)
  } catch (error) {
    if (error.code !== 'ESRCH') throw error
  }
}
