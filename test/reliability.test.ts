import { expect, test, vi } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { recordedProject } from './helpers/recorded-project.ts'
import { ONLY_REWRITES, supportProject, supportScript, weakAgent } from './helpers/support-agent.js'

keepWorkers()

const failAt = (spec) => ({
  FAIL_AT: spec,
  NODE_OPTIONS: `--require ${import.meta.dirname}/helpers/fail-at-write.cjs`,
})
const hangsAtStep2 = (request) => (request.results.length ? { raw() {} } : supportScript(request))
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 })

function isGroupAlive(pid) {
  try {
    return process.kill(-pid, 0)
  } catch {
    return false
  }
}

/** A project whose snapshots are stale. */
async function stale() {
  const { model, project } = await recordedProject(supportProject(), supportScript)
  project.edit('prompts/support.md', 'first', 'at once')
  return { model, project, before: project.snapshots() }
}

test('a kill while recording leaves the old snapshots, and the next run clears up', async () => {
  const { model, project, before } = await stale()
  model.script = hangsAtStep2
  const run = project.start(['run', '-u'], model.env)
  await eventually(() => expect(model.requests).toHaveLength(4))
  run.kill('SIGKILL')
  await run.done
  expect(Object.keys(project.snapshots()).filter((file) => file.endsWith('.tmp'))).toHaveLength(2)
  expect(project.snapshots()).toMatchObject(before)

  model.script = supportScript
  expect((await project.run(['-u'], model.env)).code).toBe(0)
  expect(Object.keys(project.snapshots())).toEqual(Object.keys(before))
})

test.for([
  ['from a terminal', (run) => run.kill('SIGINT')],
  ['to the main process alone', (run) => run.child.kill('SIGINT')],
])('Ctrl-C %s aborts the requests and leaves no process', async ([, interrupt]) => {
  const model = await startModel(hangsAtStep2)
  const run = createProject(supportProject()).start(['run'], model.env)
  await eventually(() => expect([model.requests.length, model.inFlight]).toEqual([4, 2]))
  interrupt(run)
  await eventually(() => expect([model.inFlight, isGroupAlive(run.child.pid)]).toEqual([0, false]))
  expect((await run.done).code).not.toBe(0)
  expect(model.requests).toHaveLength(4)
})

test.for([
  ['full', 'writeFileSync second-order 1 ENOSPC', 'Free some disk space', 2],
  ['read-only', 'openSync second-order.*tmp 1 EROFS', 'Check that its folder is writable', 0],
])('a %s disk is named, and costs no snapshot', async ([, spec, message, callsWasted]) => {
  const { model, project, before } = await stale()
  const { code, output } = await project.run(['-t', 'second', '-u'], { ...model.env, ...failAt(spec) })
  expect([code, output]).toEqual([1, expect.stringContaining(message)])
  expect(project.snapshots()).toEqual(before)
  expect(model.requests).toHaveLength(callsWasted)
})

test('a rename that is refused for a moment, as on Windows, is tried again', async () => {
  const { model, project, before } = await stale()
  const { code } = await project.run(['-u'], { ...model.env, ...failAt('renameSync second-order 1 EPERM') })
  expect(code).toBe(0)
  expect(project.snapshots()).not.toEqual(before)
})

test('two runs at once both leave whole snapshots', async () => {
  const { model, project, before } = await stale()
  // Neither may finish before both have begun.
  model.script = async (request) => {
    await eventually(() => expect(model.requests.length).toBeGreaterThanOrEqual(4))
    return supportScript(request)
  }
  const runs = await Promise.all([project.run(['-u'], model.env), project.run(['-u'], model.env)])
  expect(runs.map(({ code }) => code)).toEqual([0, 0])
  expect(Object.keys(project.snapshots())).toEqual(Object.keys(before))
  expect((await project.run([], { CI: 'true' })).code).toBe(0)
})

test('the prompt and its snapshots change together, wherever applying them is cut short', async () => {
  const files = { ...supportProject(), 'vitest.config.ts': config(ONLY_REWRITES) }
  const { model, project } = await recordedProject(files, weakAgent(), 1)
  const pair = () => ({ ...project.snapshots(), 'prompts/support.md': project.read('prompts/support.md') })
  const old = pair()
  const optimize = (spec) => project.run(['--', '--optimize'], { ...model.env, ...failAt(spec) })
  const APPLYING = 'applying-|__traces__|prompts/support'

  expect((await optimize(`renameSync ${APPLYING} 4 ENOSPC`)).output).toContain('Free some disk space')
  expect(pair()).toEqual(old)

  // The journal is the first rename, then come two snapshots and the prompt.
  for (const nth of [1, 3, 4]) {
    project.write(old)
    expect((await optimize(`renameSync ${APPLYING} ${nth} kill`)).code).toBe(null)
    const next = await project.run([], { CI: 'true' })
    expect(next.output).not.toMatch(/stale|corrupt/)
    expect([next.code, pair()]).toEqual([1, old])
    expect(Object.keys(project.files()).filter((file) => /\.tmp$|applying/.test(file))).toEqual([])
  }
})
