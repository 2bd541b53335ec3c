import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { createProject } from './helpers/project.ts'
import { supportProject, supportScript } from './helpers/support-agent.js'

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
  const project = createProject({ 'chats.jsonl': CHAT, 'broken.jsonl': '{"a":1}', 'calls.har': '{}' })
  const before = project.files()
  expect(await project.cli(['report', ...args])).toMatchObject({
    code: 2,
    output: expect.stringContaining(message),
  })
  expect(project.files()).toEqual(before)
})
