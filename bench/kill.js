// Kills runs at random moments, and checks that nothing is lost or torn and that the next run recovers.
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { readTraces } from 'tracegate/core'
import { listen } from '../test/helpers/scripted-server.js'
import { CURE, supportProject, weakAgent } from '../test/helpers/support-agent.js'
import { install, ROOT, start, VITEST, write } from './workspace.js'

const KILLS = Number(process.argv[2] ?? 100)
const PROMPT = 'prompts/support.md'

install()
const model = await listen(async (request) => (await sleep(Math.random() * 30)) ?? weakAgent()(request))
const vitest = (args, env = model.env) => start('app', [process.execPath, VITEST, 'run', ...args], env)
const folder = join(ROOT, 'app/evals/__traces__/support.eval')
const read = (file) => readFileSync(join(ROOT, 'app', file), 'utf8')
const names = () => readdirSync(folder)

const files = {
  ...supportProject(),
  'vitest.config.ts':
    "import { tracegate } from 'tracegate/plugin'\nexport default { plugins: [tracegate({ model: 'scripted' })] }",
}
write('app', files)
await vitest([]).done
const snapshots = Object.fromEntries(
  names()
    .map((name) => `evals/__traces__/support.eval/${name}`)
    .map((file) => [file, read(file)]),
)
const cured = `${files[PROMPT]}${CURE}\n`

const KINDS = [
  { name: 'recording', args: [], prompt: cured, snapshots: {} },
  { name: '-u', args: ['-u'], prompt: cured, snapshots },
  { name: '--optimize', args: ['--', '--optimize'], prompt: files[PROMPT], snapshots },
]

function reset(kind) {
  rmSync(join(ROOT, 'app'), { recursive: true })
  write('app', { ...files, ...kind.snapshots, [PROMPT]: kind.prompt })
  model.requests.length = 0
}

/** Start-up writes nothing, so the clock starts at the first model call. */
async function begin(kind) {
  reset(kind)
  const run = vitest(kind.args)
  while (!model.requests.length) await sleep(1)
  return run
}

async function check(kind) {
  const whole = names().filter((name) => name.endsWith('.jsonl'))
  if (whole.length) await readTraces(whole.map((name) => join(folder, name)))
  if (whole.length < Object.keys(kind.snapshots).length) throw new Error('A snapshot was lost.')
  if (![kind.prompt, cured].includes(read(PROMPT))) throw new Error('The prompt is torn.')
  // After --optimize either pair will do, but it must be a pair: the old one fails its assertions, and is not stale.
  const { code, output } = await (kind.name === '--optimize' ? vitest([], { CI: 'true' }) : vitest(kind.args))
    .done
  if (/stale|missing|corrupt/.test(output) || code !== (read(PROMPT) === cured ? 0 : 1))
    throw new Error(`The next run did not recover:\n${output}`)
  if (names().length !== 2) throw new Error(`Left behind: ${names()}`)
}

for (const [index, kind] of KINDS.entries()) {
  const timed = await begin(kind)
  const began = performance.now()
  await timed.done
  const duration = performance.now() - began
  const wanted = Math.floor((KILLS + KINDS.length - 1 - index) / KINDS.length)
  for (let kills = 0; kills < wanted; ) {
    const { child, done } = await begin(kind)
    await Promise.race([sleep(Math.random() * duration), done])
    if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL')
    if ((await done).code === null) kills++
    await check(kind)
  }
  console.log(`${kind.name}: ${wanted} kills, nothing lost or torn, and the next run recovered each time`)
}
model.close()
