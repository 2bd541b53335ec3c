import { mkdirSync, renameSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { startServer } from './helpers/http-server.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const EVAL = `import { captureTrace, defineEval } from 'tracegate'
  import { beforeAll, test } from 'vitest'
  const { NAME = 'old', PROMPT = 'Help.', BREAK } = process.env
  if (BREAK === 'load') throw new Error('No.')
  beforeAll(() => { if (BREAK === 'hook') throw new Error('No.') })
  const agent = BREAK === 'agent' ? () => { throw new Error('No key.') } : undefined
  defineEval.skipIf(BREAK === 'skip')(NAME, { prompt: PROMPT, tasks: ['one', 'two'], trials: 2, agent, threshold: 0 })
  test(NAME + ' plain', async () => {
    if (BREAK === 'plain') throw new Error('No.')
    await captureTrace({ prompt: PROMPT, input: 'three' })
  })`
const OTHER = "import { defineEval } from 'tracegate'\ndefineEval('other', { tasks: ['four'], threshold: 0 })"
const CONFIG = config(
  "{ model: { id: 'scripted', maxRetries: 0 }, budget: { calls: Number(process.env.CALLS ?? 99) } }",
  "test: { exclude: ['**/node_modules/**', process.env.EXCLUDE ?? 'none'] }",
)

async function recorded() {
  const model = await startModel(({ count }) => `Answer ${count}.`)
  const project = createProject({
    'vitest.config.ts': CONFIG,
    'evals/a.eval.ts': EVAL,
    'evals/other.eval.ts': OTHER,
    'evals/__traces__/README.md': 'Recordings.',
  })
  const run = (args, env) =>
    project.run(['--no-isolate', '--maxWorkers=1', ...args], { ...model.env, ...env })
  expect((await run([])).code).toBe(0)
  project.commit()
  const move = (from, to) => renameSync(project.path(from), project.path(to))
  return { model, project, run, move, before: project.snapshots() }
}

test('a renamed or moved eval file keeps its recordings, and pays nothing', async () => {
  const { model, project, run, move, before } = await recorded()
  const renamed = (to) =>
    Object.fromEntries(
      Object.entries(before).map(([file, text]) => [file.replace('evals/__traces__/a.eval', to), text]),
    )
  model.script = () => httpError(503, 'Down.')

  move('evals/a.eval.ts', 'evals/b.eval.ts')
  expect((await run(['-u'])).code).toBe(0)
  expect(project.snapshots()).toEqual(renamed('evals/__traces__/b.eval'))
  expect(project.exists('evals/__traces__/a.eval')).toBe(false)

  mkdirSync(project.path('src'))
  move('evals/b.eval.ts', 'src/c.eval.ts')
  expect((await run(['-u'])).code).toBe(0)
  expect(project.snapshots()).toEqual(renamed('src/__traces__/c.eval'))

  // A plain run copies them, and the copies can be renamed in turn.
  move('src/c.eval.ts', 'src/d.eval.ts')
  expect((await run([])).output).toContain('5 obsolete snapshots')
  expect((await run(['-u'], { NAME: 'new' })).code).toBe(0)
  expect(Object.keys(project.snapshots()).filter((file) => !file.includes('d.eval/new'))).toHaveLength(2)
  expect(model.requests).toHaveLength(6)
})

test.for([
  ['file', 'evals/b.eval.ts', {}],
  ['eval', 'evals/a.eval.ts', { NAME: 'new' }],
])(
  '-u deletes nothing that it failed to replace, after renaming the %s and editing it',
  async ([kind, file, names]) => {
    const { model, project, run, move, before } = await recorded()
    move('evals/a.eval.ts', file)
    const env = { ...names, PROMPT: 'Serve.' }
    const answer = model.script
    async function keepsAll(args, more, script = answer) {
      model.script = script
      const { output } = await run([...args, '-u'], { ...env, ...more })
      expect(project.snapshots(), JSON.stringify([args, more])).toMatchObject(before)
      project.git('clean', '--force', 'evals/__traces__')
      return output
    }
    const outage = () => httpError(503, 'Down.')
    expect(await keepsAll([], {}, outage)).toMatch(/kept 5 obsolete snapshots.*Run -u again/)
    await keepsAll([], { CALLS: '3' })
    for (const BREAK of ['skip', 'plain']) await keepsAll([], { BREAK })
    if (kind === 'file') {
      for (const BREAK of ['load', 'hook', 'agent']) await keepsAll([], { BREAK })
      await keepsAll(['--bail=1'], {}, outage)
      await keepsAll([], { TRACEGATE_MODE: 'record' }, outage)
      await keepsAll(['--exclude', file])
      await keepsAll(['--dir', 'src'])
      await keepsAll([], { EXCLUDE: file })
      for (const shard of ['1/2', '2/2']) await keepsAll([`--shard=${shard}`])

      model.requests.length = 0
      model.script = () => new Promise(() => {})
      const interrupted = project.start(['run', '-u'], { ...model.env, ...env })
      await vi.waitFor(() => expect(model.requests.length).toBeGreaterThan(0), { timeout: 60_000 })
      interrupted.kill('SIGINT')
      await interrupted.done
      expect(project.snapshots()).toMatchObject(before)
    }

    model.script = answer
    expect((await run(['-u'], env)).output).toContain('5 obsolete snapshots removed')
  },
)

test('-u keeps the snapshot of a renamed task whose new recording met an outage', async () => {
  const api = await startServer(() => 'sunny')
  const model = await startModel(({ results }) => (results.length ? 'Done.' : { calls: [['weather', {}]] }))
  const project = createProject({
    'a.eval.ts': `import { defineEval } from 'tracegate'
      defineEval('a', {
        tasks: [process.env.TASK],
        tools: [{ name: 'weather', run: async () => (await fetch('${api.url}')).text() }],
        http: { record: ['${api.host}'] },
        threshold: 0,
      })`,
  })
  await project.run([], { ...model.env, TASK: 'old' })
  const before = project.snapshots()
  expect(Object.keys(before)).toHaveLength(1)

  api.answer = (_, response) => response.writeHead(503).end('Down')
  const { output } = await project.run(['-u'], { ...model.env, TASK: 'new' })
  expect(output).toContain('127.0.0.1 answered 503 during the run')
  expect(project.snapshots()).toMatchObject(before)
})
