// The packed package, installed outside the checkout beside its peers, and the means to time commands in it.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const REPO = fileURLToPath(new URL('..', import.meta.url))
export const ROOT = mkdtempSync(join(tmpdir(), 'tracegate-bench-'))
export const VITEST = join(ROOT, 'node_modules/vitest/vitest.mjs')
export const CLI = join(ROOT, 'node_modules/tracegate/dist/cli.js')
process.on('exit', () => rmSync(ROOT, { recursive: true, force: true }))

const npm = (cwd, ...args) => execFileSync('npm', [...args, '--silent'], { cwd, encoding: 'utf8' })
const megabytes = () =>
  Number(
    execFileSync('du', ['-sk', '--apparent-size', join(ROOT, 'node_modules')], { encoding: 'utf8' }).split(
      '\t',
    )[0],
  ) / 1024

/** Returns the sizes, in MiB, of the tarball and of what tracegate adds to Vitest and zod. */
export function install(...peers) {
  write('', { 'package.json': '{ "type": "module" }' })
  const tarball = join(ROOT, npm(REPO, 'pack', '--pack-destination', ROOT).trim().split('\n').at(-1))
  npm(ROOT, 'install', 'vitest@4', 'zod')
  const before = megabytes()
  npm(ROOT, 'install', tarball)
  const added = megabytes() - before
  if (peers.length) npm(ROOT, 'install', ...peers)
  return { tarball: readFileSync(tarball).length / 2 ** 20, added }
}

export function write(project, files) {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(ROOT, project, file)), { recursive: true })
    writeFileSync(join(ROOT, project, file), text)
  }
}

/** Starts a command with none of this machine's keys or endpoints. */
export function start(project, command, env = {}) {
  const { PATH, HOME } = process.env
  const child = spawn(command[0], command.slice(1), {
    cwd: join(ROOT, project),
    env: { PATH, HOME, NO_COLOR: '1', ...env },
    detached: true,
  })
  const streams = Promise.all([child.stdout.toArray(), child.stderr.toArray()])
  const done = once(child, 'close').then(async ([code]) => ({
    code,
    output: (await streams).flat().join(''),
  }))
  return { child, done }
}

/** Seconds of CPU and of wall time, and the largest process's memory in MiB. It needs GNU time. */
export async function measure(project, args, env) {
  const report = join(ROOT, 'time.txt')
  const { code, output } = await start(
    project,
    ['time', '-o', report, '-f', '%U %S %e %M', process.execPath, ...args],
    env,
  ).done
  if (code !== 0) throw new Error(`${project} failed:\n${output.slice(-3000)}`)
  const [user, system, wall, kilobytes] = readFileSync(report, 'utf8').trim().split(' ').map(Number)
  return { cpu: user + system, wall, memory: kilobytes / 1024 }
}

/** The median of each figure of each contender. They take turns, so that a busy moment hits them all. */
export async function medians(rounds, contenders) {
  const results = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]))
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) results[name].push(await run())
  }
  const median = (values) => values.sort((a, b) => a - b)[Math.floor(values.length / 2)]
  const summarize = (runs) =>
    Object.fromEntries(Object.keys(runs[0]).map((figure) => [figure, median(runs.map((run) => run[figure]))]))
  return Object.fromEntries(Object.entries(results).map(([name, runs]) => [name, summarize(runs)]))
}
