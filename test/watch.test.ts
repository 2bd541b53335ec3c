import { expect, test, vi } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { createProject } from './helpers/project.ts'

const EVAL = `import { defineEval } from 'tracegate'
  import { beforeAll } from 'vitest'
  beforeAll(() => fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', {
    method: 'POST',
    body: JSON.stringify({ model: 'm', max_tokens: 9, messages: [{ role: 'user', content: 'hook' }] }),
  }).then((response) => response.text()))
  defineEval('a', { prompt: 'First.', tasks: ['task'], threshold: 0 })`

// Vitest listens for keys only on a terminal.
const WATCH = `import { startVitest } from 'vitest/node'
  const vitest = await startVitest('test', [], { watch: true, update: process.env.UPDATE === '1' })
  process.stdin.on('data', () => vitest.updateSnapshot())`

test.for([
  ['-u', { UPDATE: '1' }],
  ['TRACEGATE_MODE=record', { TRACEGATE_MODE: 'record' }],
  ['TRACEGATE_MODE=live', { TRACEGATE_MODE: 'live' }],
  ['no flag', {}],
])('watch mode with %s pays on the first run and for u, and not for a save', async ([name, env]) => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({ 'a.eval.ts': EVAL, 'watch.js': WATCH })
  const watcher = project.spawn('watch.js', { ...model.env, ...env })
  async function paidAfter(runs) {
    await vi.waitFor(
      () => expect(watcher.output.match(/ing for file changes/g) ?? [], watcher.output).toHaveLength(runs),
      { timeout: 60_000 },
    )
    return model.requests.splice(0).map(({ input }) => input)
  }
  expect(await paidAfter(1)).toEqual(['hook', 'task'])
  const recorded = project.snapshots()

  project.edit('a.eval.ts', 'First.', 'Second.')
  expect(await paidAfter(2)).toEqual([])
  expect(project.snapshots()).toEqual(recorded)

  watcher.child.stdin.write('u')
  expect(await paidAfter(3)).toEqual(['hook', 'task'])

  if (name !== '-u') return
  project.edit('a.eval.ts', 'Second.', 'Third.')
  expect(await paidAfter(4)).toEqual([])
  project.edit('vitest.config.ts', 'scripted', 'other')
  expect(await paidAfter(5)).toEqual([])
})
