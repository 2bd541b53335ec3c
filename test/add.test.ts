import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { main } from '../src/cli/main.ts'
import { readDataset } from '../src/dataset/dataset.ts'
import { temporaryFolder } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const user = (content) => ({ role: 'user', content })
const assistant = (content) => ({ role: 'assistant', content })
const call = (input) => ({
  role: 'assistant',
  tool_calls: [{ id: 'c1', type: 'function', function: { name: 'ask', arguments: JSON.stringify(input) } }],
})
const ANSWER = assistant('It has shipped.\nAnything else?')
const HISTORY = [
  user('Where is "A-1", Zürich?'),
  { ...ANSWER, toolCalls: [{ name: 'ask', input: { id: 'A-1' }, output: 'ZX-7 shipped' }] },
]
const INPUT = 'Yes; a\tscreen,\nof 27"'
const LOG = [
  HISTORY[0],
  call({ id: 'A-1' }),
  { role: 'tool', tool_call_id: 'c1', content: 'ZX-7 shipped' },
  ANSWER,
  user(INPUT),
  assistant('No.'),
]

/** A dataset, and the function that adds conversations to it. */
function datasetOf(name, content) {
  const folder = temporaryFolder()
  const [file, log] = [join(folder, name), join(folder, 'log.jsonl')]
  if (content !== undefined) writeFileSync(file, content)
  let output = ''
  const keep = (text, done) => {
    output = text
    done?.()
  }
  vi.spyOn(console, 'error').mockImplementation(keep)
  vi.spyOn(process.stdout, 'write').mockImplementation(keep)
  async function add(conversations, ...flags) {
    writeFileSync(log, conversations.map((messages) => JSON.stringify({ messages })).join('\n'))
    return { code: await main(['add', log, '--to', file, '--no-config', ...flags]), output }
  }
  return { file, add }
}

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')

test.for([
  ...['a.csv', 'a.tsv', 'a.json', 'a.jsonl', 'new/a.csv'].map((name) => [name, undefined]),
  ['a.csv', 'input,expected\n"Hi\nyou",Ho\nShort'],
  ['a.csv', '\uFEFFTasks\r\n\r\nName;Input;History\r\none;Hi;\r\n'],
  ['a.tsv', utf16('input\tcity\r\nHi\tOslo\r\n')],
  ['a.csv', utf16('input\nHi\ninput\nHo\n').swap16()],
  ['a.jsonl', '"Hi"\r\n{"input": "Ho", "id": 7300000000000000123}'],
  ['a.json', '{ "tasks": ["Hi"], "note": "see [1]" }\n'],
  ['a.json', '{\n\t"about": { "a": ["]"] },\n\t"tasks": [\n\t\t"Hi"\n\t]\n}\n'],
  ['a.json', '{"input":"Hi"}\n{"input":"Ho"}\n'],
  ['a.json', '{"input":"Hi"}'],
])('a trace becomes one task of %s, however often it is added (%#)', async ([name, content]) => {
  const { file, add } = datasetOf(name, content)
  const before = content ? readDataset(file) : []
  expect(await add([LOG, LOG])).toMatchObject({
    code: 0,
    output: expect.stringMatching(/Added 1 task[\s\S]*"expected"/),
  })
  expect(readDataset(file)).toMatchObject([...before, { input: INPUT, history: HISTORY }])
  const bytes = readFileSync(file)
  if (content && !name.endsWith('.json'))
    expect(bytes.subarray(0, 3)).toEqual(Buffer.from(content).subarray(0, 3))
  expect((await add([LOG])).output).toContain('Skipped 1 trace: already there')
  expect(readFileSync(file)).toEqual(bytes)
})

test('a table keeps its spelling, link and mode, and gains only the columns that a row needs', async () => {
  const { file, add } = datasetOf('link.csv')
  const real = file.replace('link', 'real')
  writeFileSync(real, 'City; Input\r\n"Oslo";Hi\r\n')
  chmodSync(real, 0o600)
  symlinkSync(real, file)
  expect((await add([[user('Ho'), assistant('A')]])).output).toContain('"city": as the other rows')
  expect(readFileSync(real, 'utf8')).toBe('City; Input\r\n"Oslo";Hi\r\n;Ho\r\n')
  await add([[user('A'), assistant('B'), user('Ho'), assistant('C')]])
  expect(readFileSync(real, 'utf8')).toMatch(
    /^City; Input;name;history\r\n"Oslo";Hi;;\r\n;Ho;;\r\n;Ho;Ho \(\w{6}\);"\[.*\]"\r\n$/,
  )
  expect([lstatSync(file).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o600])
})

test("--turn chooses the message, and what an agent asks of another is not the user's", async () => {
  const { file, add } = datasetOf('a.jsonl')
  await add([LOG], '--turn', '1')
  await add([[user('Sum it'), call({ query: '1 + 2' }), user('1 + 2'), assistant('3')]])
  expect(readDataset(file).map(({ input, history }) => [input, history])).toEqual([
    [HISTORY[0].content, undefined],
    ['Sum it', undefined],
  ])
})

test.for([
  ['Thought: look.\nAction: find\nAction Input: A-1', 'shipped'],
  ['```bash\nls\n```', '<returncode>0</returncode>\n<output>a</output>'],
  ['<tool_call>{"name":"find"}</tool_call>', '{"status":"shipped"}'],
  ['{"tool": "find", "args": {}}', '{"status":"shipped"}'],
  ['<code>find()</code>', 'Observation:\nshipped'],
])('what answers %j is a result, and no question', async ([action, result]) => {
  const { file, add } = datasetOf('a.jsonl')
  const turn = (question) => [user(question), assistant(action), user(result), assistant('Shipped.')]
  await add([turn('Where?'), [...turn('Where?'), ...turn('And B-2?')]])
  expect(readDataset(file).map(({ input, history }) => [input, history])).toEqual([
    ['Where?', undefined],
    ['And B-2?', turn('Where?')],
  ])
})

test("a credential in an earlier call's input or result is hidden", async () => {
  const { file, add } = datasetOf('a.jsonl')
  const result = { role: 'tool', tool_call_id: 'c1', content: '{"client_secret":"q9w8e7r6"}' }
  await add([[user('Log in'), call({ password: 'hunter2!x' }), result, ...LOG.slice(3)]])
  expect(JSON.stringify(readDataset(file)[0].history[1].toolCalls)).toMatch(/REDACTED.*REDACTED/)
  expect(readFileSync(file, 'utf8')).not.toMatch(/hunter2|q9w8/)
})

test('credentials are hidden, and the words around them are not', async () => {
  const { file, add } = datasetOf('a.jsonl')
  const secrets = [
    ['use ', `sk-ant-api03-${'a1'.repeat(12)}`],
    ['', `AKIA${'A2'.repeat(8)}`],
    ['', `ghp_${'b3'.repeat(18)}`],
    ['', 'eyJhbGciOiJI.eyJzdWIiOiIx.c2lnbmF0dXJl'],
    ['Authorization: Bearer ', 'abcdefghijkl'],
    ['postgres://app:', 'swordfish', '@db/shop'],
    ['https://x.example/?key=', 'abc123def456', '&page=2'],
    ['{"client_secret": "', 'q9w8e7r6', '"}'],
    ['My password is ', 'hunter2!', '.'],
    ['The API key: ', 'zz99yy88'],
    ['export DB_PASSWORD=', 'p4ssw0rd'],
    ['mail ', 'ann@example.com'],
    ['', 'Ann Lee'],
  ]
  const plain =
    'My password is expired. max_tokens: 100000, api_key = process.env.KEY1, task-list-of-the-whole-team, order A-1001'
  const text = [...secrets.map((parts) => parts.join('')), plain].join('\n')
  const log = [[user(text), assistant('Was it hunter2! then?'), user('Yes'), assistant('Fine')]]
  const { output } = await add(log, '--redact', '/\\w+@example\\.com/', '--redact', 'Ann Lee')
  expect(output).toContain('[REDACTED] in 1 task')
  const contents = readDataset(file)[0].history.map(({ content }) =>
    content.replace(/\[REDACTED[^\]]*\]/g, '*'),
  )
  expect(contents).toEqual([
    [...secrets.map(([before, , after = '']) => `${before}*${after}`), plain].join('\n'),
    'Was it * then?',
  ])
  expect((await add(log, '--redact', 'Ann Lee')).output).toContain('already there')
})

test.for([
  ['a.csv', 'question\nHi\n', [], 'no column named "input"'],
  ['a.json', '[{"input": ', [], 'is not valid JSON'],
  ['a.xlsx', 'x', [], 'must be a .csv'],
  ['a.csv', 'input\nHi\n', ['--turn', '3'], 'fewer than 3 messages'],
  ['a.csv', 'input\nHi\n', ['--id', 'nope'], 'no trace has "nope"'],
  ['a.csv', 'input\nHi\n', ['--redact', '/(/'], 'valid regular expression'],
])('%s holding %j, with %j, is refused and left alone', async ([name, content, flags, message]) => {
  const { file, add } = datasetOf(name, content)
  expect(await add([LOG], ...flags)).toEqual({ code: 2, output: expect.stringContaining(message) })
  expect(readFileSync(file, 'utf8')).toBe(content)
})

test("a row hides what the project's config lists, and runs", async () => {
  const model = await startModel(() => 'Fine.')
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', redact: [/Z\\S+ich/] }"),
    'log.json': JSON.stringify(LOG),
    'evals/a.eval.ts': `
      import { dataset, defineEval } from 'tracegate'
      defineEval('added', { tasks: dataset('./a.csv'), assert: ({ trace }) => trace.history.length === 2 })`,
  })
  expect(await project.cli(['add', 'log.json', '--to', 'evals/a.csv'])).toMatchObject({ code: 0 })
  expect((await project.run([], model.env)).code).toBe(0)
  expect(model.requests[0].body.messages).toEqual([
    user('Where is "A-1", [REDACTED]?'),
    assistant(`ask({"id":"A-1"}) returned: ZX-7 shipped\n\n${ANSWER.content}`),
    user(INPUT),
  ])
  expect((await project.run([], { CI: 'true' })).code).toBe(0)
})
