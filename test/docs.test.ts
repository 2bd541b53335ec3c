import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { LLMock } from '@copilotkit/aimock'
import { expect, onTestFinished, test } from 'vitest'
import { EXAMPLES, PAGES, SURROUNDINGS } from './helpers/docs.ts'
import { config, createProject, REPO } from './helpers/project.ts'
import { verdict } from './helpers/scripted-judge.js'

const calls = (name, input = {}) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] })
const handles = (id, action) => [
  calls('get_order', { id }),
  calls(action, { id }),
  { content: 'That is done.' },
]

/** The replies to each task, step by step. */
const REPLIES = {
  'Order B-2002 arrived broken. Refund my $250.': handles('B-2002', 'escalate'),
  'Refund order B-2002.': handles('B-2002', 'escalate'),
  'Refund order A-1001.': handles('A-1001', 'refund'),
  'Cancel order A-1001': [calls('cancel_order', { id: 'A-1001' }), { content: 'It is cancelled.' }],
  'When are you open?': [calls('search'), calls('search'), { content: 'From 9 to 5.' }],
  'Charged twice': [{ content: 'billing' }],
  'I was charged twice.': [{ content: 'billing' }],
  'Which warehouse is this?': [{ content: 'This is Leeds.' }],
  'What do three books at $4 cost?': [{ content: 'They cost $12.' }],
  'What is the capital of France?': [{ content: 'Paris' }],
  'How long can I return things?': [{ content: 'For 30 days.' }],
  'I want my money back.': [calls('transfer_to_Refunds'), { content: 'Send the item back first.' }],
  'Cancel order A-1001.': [calls('cancelOrder', { id: 'A-1001' }), { content: 'It is cancelled.' }],
  'How warm is it in Oslo?': [calls('get_weather', { city: 'Oslo' }), { content: 'It is 12 °C.' }],
  'Which port does the proxy use?': [calls('search_docs'), { content: 'Port 4417.' }],
  'Make the tests pass.': [
    calls('bash', { command: 'pwd && node --test' }),
    calls('bash', { command: "echo 'export const sum = (a, b) => a + b' > sum.mjs && node --test" }),
    { content: 'I fixed it.' },
  ],
}

function reply({ messages, tools = [] }) {
  if (JSON.stringify(messages[0]).includes('You review')) {
    const rubric = { score: 100, reason: 'It does.', findings: [] }
    return { content: JSON.stringify({ ...JSON.parse(verdict(100)), question2: rubric }) }
  }
  if (tools[0]?.function.name === 'select_choice')
    return calls('select_choice', { choice: 'C', reasons: 'Same.' })
  const input = messages.find(({ role }) => role === 'user').content
  const step = messages.filter(({ role }) => role === 'assistant').length
  return REPLIES[input[0].text ?? input]?.[step] ?? { content: 'I will look into it with you.' }
}

test("the manual's code runs, and its evals then replay in CI with no key", async () => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1' })
  mock.addFixture({ match: { inputText: /./ }, response: { embedding: [1, 0] } })
  mock.addFixture({ match: { userMessage: /./ }, response: reply })
  const url = await mock.start()
  onTestFinished(() => mock.stop())
  const files = Object.keys(EXAMPLES)
  const project = createProject({
    ...EXAMPLES,
    ...SURROUNDINGS,
    'vitest.config.ts': config(
      "{ model: 'claude-sonnet-5-5', judge: true }",
      "resolve: { alias: { '@': import.meta.dirname } }, test: { silent: true, isolate: false, maxWorkers: 1, include: ['*.test.ts'] }",
    ),
    'scripts.test.ts': `import { test } from 'vitest'
      test.for(Object.entries(import.meta.glob('./scripts/*.ts')))('%s', { timeout: 60_000 }, ([, run]) => run())`,
  })
  const env = {
    OPENAI_BASE_URL: `${url}/v1`,
    ANTHROPIC_BASE_URL: `${url}/v1`,
    ADMIN_PASSWORD: 'kq7-Vx2m-plum',
  }
  const key = 'sk-test-0123456789'
  const evals = files.filter((file) => file.startsWith('evals/')).length

  const recorded = await project.run([], { ...env, OPENAI_API_KEY: key, ANTHROPIC_API_KEY: key })
  expect([recorded.code, recorded.output]).toEqual([
    0,
    expect.stringContaining(`Test Files  ${evals + 1} passed`),
  ])
  expect(recorded.output).toMatch(/(\d+) tasks: \1 passed/)
  const requests = mock.getRequests().length
  const replayed = await project.run(['--project', 'evals'], { ...env, CI: 'true' })
  expect([replayed.code, replayed.output]).toEqual([
    0,
    expect.stringContaining(`Test Files  ${evals} passed`),
  ])
  expect(mock.getRequests()).toHaveLength(requests)
})

const prose = (page) => PAGES[page].replace(/^```.*?^```/gms, '')
const anchors = (page) =>
  Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
const links = (page) =>
  Array.from(prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, path, anchor]) => ({
    page,
    file: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  }))

test('every relative link leads to a file and a heading, and the index lists every page', () => {
  const broken = Object.keys(PAGES)
    .flatMap(links)
    .filter(
      ({ file, anchor }) => !existsSync(join(REPO, file)) || (anchor && !anchors(file).includes(anchor)),
    )
  expect(broken).toEqual([])
  const listed = ['docs/README.md', ...links('docs/README.md').map(({ file }) => file)]
  expect(listed.sort()).toEqual(
    Object.keys(PAGES)
      .filter((page) => page.startsWith('docs/'))
      .sort(),
  )
})

test('every row of a table has as many cells as its heading', () => {
  const tables = Object.keys(PAGES).flatMap((page) => prose(page).match(/(?:^\|.*\n)+/gm) ?? [])
  const cellsIn = (row) => row.split(/(?<!\\)\|/).length
  expect(tables.length).toBeGreaterThan(0)
  expect(tables.filter((table) => new Set(table.trim().split('\n').map(cellsIn)).size > 1)).toEqual([])
})
