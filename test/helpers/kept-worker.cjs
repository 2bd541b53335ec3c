// Preloaded in a worker that outlives its run. It takes on the folder and environment of each new one.
const { env } = process
const usualGlobals = new Set(Object.keys(globalThis))

// Vitest adds a listener for each run, and Node's warning about that would land in a test's output.
process.setMaxListeners(0)

function useEnv(variables) {
  for (const name of Object.keys(env)) delete env[name]
  Object.assign(env, variables)
}

let isWrapped = false
let hasSdk = false

/** tracegate restores a worker's first environment before each later file, which here is another run's. */
function keepEnvBetweenFiles(runner) {
  if (isWrapped || !runner?.onBeforeCollect) return
  isWrapped = true
  runner.onBeforeCollect = new Proxy(runner.onBeforeCollect, {
    apply(...call) {
      const variables = { ...env }
      Reflect.apply(...call)
      useEnv(variables)
    },
  })
}

function prepare({ cwd, env: variables }) {
  process.chdir(cwd)
  useEnv(variables)
  // An SDK needs its own globals for as long as it is loaded.
  for (const name of hasSdk ? [] : Object.keys(globalThis))
    if (!usualGlobals.has(name) && !name.startsWith('__')) delete globalThis[name]
  globalThis.__vitest_worker__?.evaluatedModules.clear()
  keepEnvBetweenFiles(globalThis.__vitest_index__?.TestRunner.prototype)
}

// A listener would take the first message before Vitest has added its own.
process.emit = new Proxy(process.emit, {
  apply(emit, self, [event, message, ...rest]) {
    if (event === 'message' && message.nextRun) prepare(message.nextRun)
    return Reflect.apply(emit, self, [event, message, ...rest])
  },
})

/** An SDK may keep the endpoint that it first found, so a worker that has loaded one must stay with its project. */
function hasLoadedSdk() {
  const files = [...globalThis.__vitest_worker__.evaluatedModules.fileToModulesMap.keys()]
  return files.some((file) => /\/node_modules\/(?!(?:@?vitest|vite|tracegate|zod)\/)/.test(file))
}

process.send = new Proxy(process.send, {
  apply(send, self, [message, ...rest]) {
    if (message.type !== 'testfileFinished') return Reflect.apply(send, self, [message, ...rest])
    hasSdk ||= hasLoadedSdk()
    return Reflect.apply(send, self, [{ ...message, hasSdk }, ...rest])
  },
})
