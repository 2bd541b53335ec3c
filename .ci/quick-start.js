// The README's quick start, from the packed package, against a scripted model on loopback.
// node .ci/quick-start.js TARBALL FOLDER npm|PATH_TO_PNPM ZOD_VERSION
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { listen } from '../test/helpers/scripted-server.js'

const [tarball, folder, manager, zod] = process.argv.slice(2)
const SCORES = { reasoningClarity: 90, goalAdherence: 90, toolUse: 90, errorRecovery: 90 }

const model = await listen(({ body, input, results }) => {
  if (!body.tools) return JSON.stringify({ scores: SCORES, findings: [] })
  const id = /[A-Z]-\d+/.exec(input)[0]
  return results.length
    ? `Order ${id} is ${JSON.parse(results[0]).status}.`
    : { calls: [['get_order', { id }]] }
})

async function run(command, args, { CI = '', fails = false, says = /./ } = {}) {
  const { error, output } = await new Promise((resolve) =>
    execFile(command, args, { env: { ...process.env, NO_COLOR: '1', CI } }, (error, stdout, stderr) =>
      resolve({ error, output: stdout + stderr }),
    ),
  )
  assert.ok(Boolean(error) === fails && says.test(output), `${command} ${args.join(' ')}\n${output}`)
}
const exec = (args, expected) =>
  run(manager, ['exec', ...(manager === 'npm' ? ['--'] : []), ...args], expected)
const edit = (file, from, to) => writeFileSync(file, readFileSync(file, 'utf8').replace(from, to))

async function recordAndReplay(says) {
  rmSync('evals/__traces__', { recursive: true, force: true })
  writeFileSync('.env', `ANTHROPIC_BASE_URL=${model.url}\n`)
  await exec(['vitest', 'run'], { says })
  const calls = model.requests.length
  rmSync('.env')
  await exec(['vitest', 'run'], { CI: 'true', says })
  assert.equal(model.requests.length, calls)
}

mkdirSync(folder, { recursive: true })
process.chdir(folder)
writeFileSync('package.json', '{ "type": "module" }')
await run(manager, ['add', '-D', 'vitest@4.1', `zod@${zod}`, 'jsdom@26', 'msw@2', 'axios@1', tarball])
await exec(['tracegate', 'init'])
await recordAndReplay(/2 tasks: 2 passed/)

// Unit tests on jsdom, with a strict MSW.
writeFileSync('dom.js', 'window.scrollTo = () => {}')
writeFileSync(
  'msw.js',
  `import { setupServer } from 'msw/node'
import { beforeAll } from 'vitest'
beforeAll(() => setupServer().listen({ onUnhandledRequest: 'error' }))`,
)
writeFileSync('unit.test.js', "import { test } from 'vitest'\ntest('unit', () => window.scrollTo())")
const CONFIG = 'vitest.config.ts'
const blocked = { fails: true, says: /tracegate\(\{ setupFiles: \[\] \}\)/ }
edit(CONFIG, 'plugins:', "test: { environment: 'jsdom', setupFiles: ['./msw.js'] }, plugins:")
rmSync('evals/__traces__', { recursive: true })
writeFileSync('.env', `ANTHROPIC_BASE_URL=${model.url}\n`)
await exec(['vitest', 'run', 'evals'], blocked)
edit(CONFIG, "'./msw.js'", "'./dom.js', './msw.js'")
await exec(['vitest', 'run', 'evals'], blocked)
edit(CONFIG, 'tracegate({', 'tracegate({ setupFiles: [],')

// MSW where it is wanted: it answers a tool's requests. Their address is the scripted model's, which would not.
writeFileSync(
  'evals/mocked.eval.ts',
  `import axios from 'axios'
import { http, HttpResponse } from 'msw'
import { setupServer } from 'msw/node'
import { defineEval, tool } from 'tracegate'
import { afterAll, beforeAll } from 'vitest'
const url = '${model.url}/orders'
const server = setupServer(http.get(url, () => HttpResponse.json({ status: 'mocked' })))
beforeAll(() => server.listen({ onUnhandledRequest: 'bypass' }))
afterAll(() => server.close())
const clients = { fetch: async () => (await fetch(url)).json(), axios: async () => (await axios.get(url)).data }
for (const [name, run] of Object.entries(clients))
  defineEval(name, {
    tools: [tool({ name: 'get_order', run })],
    // As docs/requests.md says, a mock of node:http cannot be told from the network.
    http: { allow: name === 'axios' ? [url] : [] },
    tasks: ['Where is order A-1001?'],
    assert: ({ trace }) => trace.toolCalls[0].output.status === 'mocked',
  })`,
)
await recordAndReplay(/Tests +5 passed/)
await model.close()
console.log(`The quick start passes with ${manager}, zod ${zod}, jsdom and MSW`)
