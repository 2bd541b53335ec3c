import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { standaloneEnvironment } from '../src/run/environment.ts'
import { runTask } from '../src/run/run-task.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const EVAL = `
import { captureTrace, defineEval } from 'tracegate'
import { test } from 'vitest'
const { N = 'old', P = 'Help', MORE } = process.env
const tasks = Array.from({ length: 10 }, (_, i) => ({ name: N + i, input: 'Go', vars: { who: 'user' + (i % 5) } }))
defineEval('loop', { prompt: P + ' {{who}}.', tasks, trials: 2, assert() {} })
defineEval(N + ' agent', {
  agent: ({ input }) => fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', {
    method: 'POST',
    body: JSON.stringify({ model: 'm', max_tokens: 9, messages: [{ role: 'user', content: 'Q: ' + input }] }),
  }).then((response) => response.json()).then(({ content }) => content[0].text),
  tasks: ['one', 'two'],
  assert() {},
})
test(N, async () => {
  for (const input of ['a', 'b']) await captureTrace({ input })
})
if (MORE) test('more', () => captureTrace({ input: 'a' }))
`
const answers = (project) =>
  Object.values(project.snapshots())
    .map((text) => /answer \d+/.exec(text)[0])
    .sort()

test('renamed tests keep their recordings, and a shared edit is shown once', async () => {
  let calls = 0
  const model = await startModel(() => `answer ${calls++}`)
  const project = createProject({ 'a.eval.ts': EVAL })
  const run = (args, env) => project.run(args, { ...model.env, ...env })
  expect(await run([])).toMatchObject({ code: 0 })
  const before = answers(project)

  expect(await run(['a.eval', '-u'], { N: 'new' })).toMatchObject({ code: 0 })
  expect(answers(project)).toEqual(before)
  expect(Object.values(project.snapshots()).join()).not.toMatch(/"old/)

  // A plain run copies, and no later run takes the same recording again.
  expect(await run([], { N: 'third' })).toMatchObject({ code: 0 })
  expect(calls).toBe(24)
  expect(await run(['-t', 'more', '-u'], { N: 'third', MORE: '1' })).toMatchObject({ code: 0 })
  expect(calls).toBe(25)

  const reporters = ['--reporter=default', '--reporter=junit', '--outputFile=junit.xml']
  const { output } = await run(reporters, { N: 'third', P: 'Serve', CI: 'true' })
  expect(output).toMatch(/10 failed \| 3 passed/)
  expect(output.match(/\+ Serve user/g)).toHaveLength(1)
  expect(project.read('junit.xml').match(/<failure message="[^"]*third\d[^"]*\+ Serve user/g)).toHaveLength(
    10,
  )
})

test('-u resolves a merge conflict, and leaves any other corrupt snapshot', async () => {
  const model = await startModel(() => 'Hello.')
  const options = { model: { id: 'scripted', baseURL: model.url } }
  const { file, record, run, update } = snapshotted()
  await record(options)
  const text = readFileSync(file, 'utf8')
  writeFileSync(file, `<<<<<<< HEAD\n${text}=======\n${text}>>>>>>> other\n`)
  await expect(run(options)).rejects.toThrow(/has a merge conflict.*: record/)
  expect((await update(options)).source).toBe('replayed')
  expect(readFileSync(file, 'utf8')).toBe(text)
  appendFileSync(file, '{')
  await expect(update(options)).rejects.toThrow('is corrupt')
})

test('an inherited setup file that fails names the option that replaces it', async () => {
  const inherited = "test: { setupFiles: ['./dom.js'] }"
  const project = createProject({
    'vitest.config.ts': config('{ setupFiles: process.env.OWN?.split(",").filter(Boolean) }', inherited),
    'dom.js': 'window.scrollTo = () => {}',
    'own.js': 'console.log("own setup")',
    'a.eval.ts': "import { test } from 'vitest'\ntest('a', () => {})",
  })
  const runs = await Promise.all([{}, { OWN: '' }, { OWN: './own.js' }].map((env) => project.run([], env)))
  expect(runs[0].output).toMatch(/window is not defined[\s\S]*\(dom\.js\).*setupFiles: \[\]/)
  expect(runs.map(({ code }) => code)).toEqual([1, 0, 0])
  expect(runs[2].output).toContain('own setup')
})

test('a former recording stays whole if its checks cannot be made under the new name', async () => {
  const model = await startModel(() => 'Hello.')
  const options = { input: 'Go', model: { id: 'scripted', baseURL: model.url } }
  const former = snapshotted()
  const { trace } = await former.record(options)
  const file = `${former.file}.new`
  const formerly = () => [{ file: former.file, events: trace.events, take: () => true }]
  const snapshot = { file, mode: 'update', name: 'new', identity: {}, formerly }
  const judged = { ...options, judge: options.model }
  await expect(runTask(judged, standaloneEnvironment({}), snapshot)).rejects.toMatchObject({
    code: 'unreadable-reply',
  })
  expect([former.file, file].map((path) => existsSync(path))).toEqual([true, false])
})
