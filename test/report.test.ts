import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { supportProject, supportScript } from './helpers/support-agent.js'

keepWorkers()

// How the page looks and behaves is tested in Chromium: see browser/.

const CHAT = JSON.stringify({
  id: 'chat',
  messages: [
    { role: 'user', content: 'Hello </script><!--' },
    { role: 'assistant', content: 'Hello.' },
  ],
})

const dataOf = (html, id) => JSON.parse(new RegExp(`id="${id}">(.*?)</script>`).exec(html)[1])

test('covers the last run with the findings that its tests saw, even if a snapshot has gone', async () => {
  const model = await startModel(supportScript)
  const rubric = `patterns: [{ name: 'says_shipped', detect: (trace) => trace.output.includes('shipped') && 'has shipped' }]`
  const project = createProject(supportProject(rubric))
  const run = await project.run([], model.env)
  expect(run.code, run.output).toBe(0)
  rmSync(project.path(Object.keys(project.snapshots())[0]))

  expect((await project.cli(['report'])).output).toBe('Wrote tracegate-report.html, with 2 traces.\n')
  const html = project.read('tracegate-report.html')
  const { rows } = dataOf(html, 'report')
  expect(rows).toMatchObject([
    { name: 'Where is order A-1001?', result: 'passed', patterns: ['says_shipped'] },
    { name: 'second order', result: 'passed', patterns: ['says_shipped'] },
  ])
  expect(dataOf(html, `trace-${rows[0].id}`).entries.at(-1).marks).toHaveLength(1)
  expect(dataOf(html, `trace-${rows[1].id}`).messages[0]).toMatch(/no timeline.*does not exist/)
})

test('covers named files, gives each trace its own link, and refers to nothing outside itself', async () => {
  const project = createProject({ 'chats.jsonl': `${CHAT}\n${CHAT}` })
  expect((await project.cli(['report', 'chats.jsonl', '-o', 'out/chats.html'])).code).toBe(0)
  const html = project.read('out/chats.html')
  const { rows } = dataOf(html, 'report')
  expect(new Set(rows.map(({ id }) => id)).size).toBe(2)
  expect(rows[0].input).toBe('Hello </script><!--')
  expect(html).not.toMatch(/<!--|<link|\ssrc=|url\(|@import/)
})

test.each([
  [[], 'No eval has run in this folder yet'],
  [['chats.jsonl', '-o', 'chats.jsonl'], 'would replace chats.jsonl'],
  [['-o', 'chats.jsonl', 'broken.jsonl'], 'would replace chats.jsonl'],
  [['-o', 'calls.har', 'chats.jsonl'], 'would replace calls.har'],
  [['chats.jsonl', 'broken.jsonl'], 'broken.jsonl:1'],
  [['chats.jsonl', '--artifacts-dir', 'nowhere'], 'nowhere holds no summary.json'],
])('refuses %j and writes nothing', async (args, message) => {
  const project = createProject({
    'chats.jsonl': CHAT,
    'broken.jsonl': '{"a":1}',
    'calls.har': '{"log":{"entries":[{"response":{}}]}}',
  })
  const before = project.files()
  expect(await project.cli(['report', ...args])).toMatchObject({
    code: 2,
    output: expect.stringContaining(message),
  })
  expect(project.files()).toEqual(before)
})

test('each failure of each trial has its own diff and line, once, without secrets', async () => {
  const model = await startModel(() => 'Done.')
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', redact: ['me@example.org'] }"),
    'a.eval.ts': `import { defineEval } from 'tracegate'
import { expect, vi } from 'vitest'
const long = (last) => ({ note: 'x'.repeat(60), to: 'me@example.org', last })
const check = (name, assert, options) => defineEval(name, { tasks: [{ name, input: 'Go' }], trials: 3, assert, ...options })
check('hard', ({ trial }) => {
  if (trial < 3) expect(long('got' + trial)).toEqual(long(expect.any(Number)))
  expect(long('got3')).toEqual(long('other'))
})
check('allowed', ({ trial }) => expect(long('got' + trial)).toEqual(long('got1')), { passRate: 0.3 })
check('soft', ({ expect, trial }) => {
  expect.soft(long('got' + trial)).toEqual(long('one'))
  expect.soft(long('got' + (trial + 3))).toEqual(long('two'))
})
check('refused', () => false)
check('huge', () => { throw new Error('y'.repeat(30_000)) })
check('coloured', ({ trial }) => { const spy = vi.fn(); spy('got' + trial); expect(spy).toHaveBeenCalledWith('wanted') })
check('command', () => { throw new Error('It said:\\n::error::stop') })
const unprintable = () => Object.assign(new Error('odd'), { actual: {}, expected: { $$typeof: Symbol.for('jest.asymmetricMatcher') } })
check('unprintable', ({ trial }) => (trial === 1 ? undefined : unprintable()), { passRate: 0.3 })`,
  })
  await project.run([], { ...model.env, NO_COLOR: undefined, FORCE_COLOR: '1' })
  await project.cli(['report'])
  const html = project.read('tracegate-report.html')
  const { rows } = dataOf(html, 'report')
  const shown = Object.fromEntries(
    rows.map(({ id, name, trial }) => [
      `${name} ${trial}`,
      dataOf(html, `trace-${id}`).failures.map(({ place, diff = '' }) =>
        [place, ...(diff.match(/(?<=\+ .*)got\d/g) ?? [])].join(' '),
      ),
    ]),
  )
  const every = (name, failures) => Object.fromEntries([1, 2, 3].map((n) => [`${name} ${n}`, failures(n)]))
  expect(shown).toEqual({
    ...every('hard', (n) => [`a.eval.ts:${n < 3 ? 6 : 7} got${n}`]),
    ...every('allowed', (n) => (n === 1 ? [] : [`a.eval.ts:9 got${n}`])),
    ...every('soft', (n) => [`a.eval.ts:11 got${n}`, `a.eval.ts:12 got${n + 3}`]),
    ...every('refused', () => ['a.eval.ts:4']),
    ...every('huge', () => ['a.eval.ts:15']),
    ...every('coloured', () => ['a.eval.ts:16']),
    ...every('command', () => ['a.eval.ts:17']),
    ...every('unprintable', (n) => (n === 1 ? [] : [''])),
  })
  expect(rows.filter(({ name }) => name === 'unprintable').map(({ result }) => result)).toEqual([
    'passed',
    'tolerated',
    'tolerated',
  ])
  expect(html).not.toContain('me@example.org')
  expect(html).not.toMatch(/\[3\dm/)
})

test('whatever is thrown fails its trial or its test, and is shown once', async () => {
  const model = await startModel(() => 'Done.')
  const thrown = {
    '({ status: 500 })': '{ status: 500 }',
    "new DOMException('gone')": 'gone',
    "Object.freeze(new Error('ice'))": 'ice',
    'Object.assign(new Error(), { message: 7 })': '7',
  }
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted' }"),
    'a.eval.ts': `import { captureTrace, defineEval } from 'tracegate'
import { test } from 'vitest'
for (const [index, make] of [${Object.keys(thrown).map((code) => `() => ${code}`)}].entries()) {
  test('plain ' + index, async () => { await captureTrace({ input: 'Go' }); throw make() })
  for (const passRate of [1, 0.5])
    defineEval(passRate + ' ' + index, { tasks: ['Go'], trials: 2, passRate, assert({ trial }) { if (trial > 1) throw make() } })
}`,
  })
  await project.run([], model.env)
  await project.cli(['report'])
  const html = project.read('tracegate-report.html')
  const shown = dataOf(html, 'report')
    .rows.filter(({ trial }) => trial !== 1)
    .map(({ id, result }) => [
      result,
      ...dataOf(html, `trace-${id}`).failures.map(({ lines }) => lines[0].text),
    ])
  expect(shown).toEqual(
    Object.values(thrown).flatMap((text) =>
      ['failed', 'failed', 'tolerated'].map((result) => [result, text]),
    ),
  )
  const plain = Object.entries(project.snapshots()).filter(([file]) => file.includes('plain'))
  expect(plain.map(([, text]) => text.includes('"passed":false'))).toEqual([true, true, true, true])
})
