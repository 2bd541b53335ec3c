import { execFile, execFileSync } from 'node:child_process'
import { chmodSync, linkSync, lstatSync, statSync, symlinkSync } from 'node:fs'
import { promisify } from 'node:util'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { orderMessages } from './helpers/order-log.ts'
import { createProject } from './helpers/project.ts'
import { verdict } from './helpers/scripted-judge.js'
import { CURE, weakAgent } from './helpers/support-agent.js'

const LOG = `${JSON.stringify({ messages: orderMessages('Your tracking number is ZX81420977.') })}\n`
const SNAPSHOT = 'evals/__traces__/a.eval/task-01234567.jsonl'
const AGENT_FILES = {
  'prompt.md': 'You help with orders.\n',
  'tools.js':
    "export default [{ name: 'get_order', input: { type: 'object' }, run: ({ id }) => ({ id, status: 'shipped' }) }]",
}
const AGENT = ['-s', 'prompt.md', '--tools', 'tools.js', '--model', 'scripted']
const OPTIMIZE = ['optimize', '--task', 'Where is A-1001?', ...AGENT]

test('no command replaces an input, a snapshot, a log or a skill, and none spends first', async () => {
  const model = await startModel(() => verdict(100))
  const project = createProject({
    ...AGENT_FILES,
    [SNAPSHOT]: '<<<<<<< ours\n',
    'in.jsonl': LOG,
    'logs/a.log': LOG,
    'logs/b.jsonl': LOG,
    'logs/text.log': 'INFO agent started\n',
    'logs/cut.log': `> npm start\n${LOG.slice(0, 90)}`,
    'logs/unknown': '{\n  "turns": [{ "speaker": "bot" }]\n}',
    'logs/wide.txt': Buffer.from(`\uFEFF${LOG}`, 'utf16le'),
    'logs/old.jsonl.gz': gzipSync(LOG),
    'skills/mine/SKILL.md': '# Mine\n',
  })
  symlinkSync(SNAPSHOT, project.path('link.html'))
  linkSync(project.path('prompt.md'), project.path('hard.md'))
  const before = project.files()
  const analyze = ['analyze', 'in.jsonl', '--judge', '--model', 'scripted', '-o']
  const capture = ['capture', 'Hi', ...AGENT, '-o']
  for (const [args, message] of [
    [['report', 'in.jsonl', '-o', 'link.html'], 'link.html, which is a snapshot'],
    [['report', 'in.jsonl', '-o', 'skills/mine/SKILL.md'], 'which is a skill'],
    ...['a.log', 'cut.log', 'unknown', 'wide.txt', 'old.jsonl.gz'].map((name) => [
      [...analyze, `logs/${name}`],
      `logs/${name}, which holds a trace or a log`,
    ]),
    ...['analyze', 'report'].map((command) => [
      [command, '-o', 'logs/text.log', 'logs/a.log'],
      'logs/text.log, which looks like one of the inputs',
    ]),
    [[...analyze, 'logs'], 'which is a folder'],
    [[...analyze, 'prompt.md/report.txt'], 'Cannot write prompt.md/report.txt'],
    [['analyze', '--task', 'Hi', ...AGENT, '-o', 'tools.js'], 'which is an input'],
    [[...capture, 'prompt.md'], 'which is an input'],
    [[...capture, 'hard.md'], 'which is an input'],
    [[...capture, 'logs/a.log'], 'which holds a trace'],
    [[...capture, SNAPSHOT], 'which is a snapshot'],
    [['add', 'in.jsonl', '--to', 'logs/b.jsonl'], 'which holds a trace'],
    [[...OPTIMIZE, '--skill-name', 'mine'], 'written or edited by hand'],
  ])
    expect
      .soft(await project.cli(args, model.env), args.join(' '))
      .toMatchObject({ code: 2, output: expect.stringContaining(message) })
  expect(project.files()).toEqual(before)
  expect(model.requests).toHaveLength(0)
})

test('-o replaces an ordinary file or its own earlier output, even among the logs', async () => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({
    ...AGENT_FILES,
    'logs/a.jsonl': LOG,
    'logs/out.json': 'old',
    run: '{"a":1}',
  })
  for (const [args, expected] of [
    [['analyze', 'logs', '-o', 'logs/out.json'], '1 trace, 1 with findings'],
    [['analyze', 'logs', '--json', '-o', 'logs/out.json'], '"score":59'],
    [['report', 'logs', '-o', 'logs/out.json'], '<title>tracegate report'],
    [['analyze', 'logs/a.jsonl', '-o', 'logs/out.jsonl'], '1 trace, 1 with findings'],
    [['analyze', 'logs/a.jsonl', '--json', '-o', 'logs/out.jsonl'], '"score":59'],
    [['report', 'logs/a.jsonl', '-o', 'logs/out.jsonl'], '<title>tracegate report'],
    [['capture', 'Hi', ...AGENT, '-o', 'run'], '"trace.end"'],
  ]) {
    for (const _ of [1, 2]) expect(await project.cli(args, model.env)).toMatchObject({ code: 0 })
    expect(project.read(args.at(-1))).toContain(expected)
  }
  const other = await project.cli(['capture', 'Another task', ...AGENT, '-o', 'run'], model.env)
  expect(other.output).toContain('run, which holds a trace')
})

test.skipIf(process.platform === 'win32')('-o writes through a link, and into a pipe', async () => {
  const project = createProject({ 'a.jsonl': LOG, 'private.txt': 'old' })
  chmodSync(project.path('private.txt'), 0o600)
  const links = { link: 'private.txt', dangling: 'new.txt', out: '/dev/stdout' }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, project.path(name))
  const analyze = (output) => project.cli(['analyze', 'a.jsonl', '-o', output])
  const { stdout: report } = await project.cli(['analyze', 'a.jsonl'])

  await analyze('link')
  await analyze('dangling')
  expect([project.read('private.txt'), project.read('new.txt')]).toEqual([report, report])
  expect(statSync(project.path('private.txt')).mode & 0o777).toBe(0o600)
  expect((await project.cli(['report', 'a.jsonl', '-o', 'out'])).stdout).toMatch(/^<!doctype.*<\/html>\n$/s)
  for (const name of Object.keys(links)) expect(lstatSync(project.path(name)).isSymbolicLink()).toBe(true)

  execFileSync('mkfifo', [project.path('pipe')])
  const read = promisify(execFile)('cat', [project.path('pipe')], { timeout: 60_000 })
  await analyze('pipe')
  expect((await read).stdout).toBe(report)
  expect((await project.cli(['add', 'a.jsonl', '--to', 'pipe'])).output).toContain('is a device or a pipe')
  expect(statSync(project.path('pipe')).isFIFO()).toBe(true)
})

test('a skill is replaced only while it is as tracegate wrote it', async () => {
  const model = await startModel(weakAgent())
  const project = createProject(AGENT_FILES)
  await project.cli([...OPTIMIZE, '--skill-name', 'orders'], model.env)
  const generate = (...args) => project.cli(['generate-skill', 'orders', ...args])
  project.edit('skills/orders/SKILL.md', /\n/g, '\r\n')
  expect((await generate('--title', 'Again')).code).toBe(0)
  expect(project.read('skills/orders/SKILL.md')).toContain('# Again')

  const written = project.files('skills')
  for (const file of ['SKILL.md', 'references/optimized_prompt.txt']) {
    project.write(written)
    project.edit(`skills/orders/${file}`, 'orders', 'purchases')
    const edited = project.files('skills')
    expect(await generate()).toMatchObject({ code: 2, output: expect.stringContaining('edited by hand') })
    expect(project.files('skills')).toEqual(edited)
  }
})

test('--artifacts-dir removes, replaces and ignores only what it wrote', async () => {
  const model = await startModel(weakAgent())
  const project = createProject(AGENT_FILES)
  const optimize = (...args) => project.cli([...OPTIMIZE, '--artifacts-dir', 'evals', ...args], model.env)
  await optimize()
  expect(project.read('evals/final_prompt.txt')).toContain(CURE)
  expect(project.exists('evals/iteration_1/analysis.json')).toBe(true)

  const mine = {
    'evals/a.eval.ts': '// Mine',
    'evals/iteration_1/notes.md': 'Mine',
    'evals/iteration_7/traces/a-01234567.jsonl': LOG,
    'evals/prompt_1/summary.json': '{}',
  }
  project.write(mine)
  project.commit()
  expect(project.git('ls-files', 'evals').trim().split('\n')).toEqual(
    Object.keys(mine).filter((file) => !file.includes('traces')),
  )
  // The prompt passes now, so this run has only an iteration 0.
  expect((await optimize()).code).toBe(0)
  expect(project.files()).toMatchObject(mine)
  expect(Object.keys(project.files('evals/iteration_1'))).toEqual(['evals/iteration_1/notes.md'])
  expect((await project.cli(['report', '--artifacts-dir', 'evals'])).output).toContain('1 optimization')

  model.requests.length = 0
  expect((await optimize('-s', 'evals/final_prompt.txt')).output).toContain('which is an input')
  for (const file of ['iteration_7/analysis.json', 'final_prompt.txt', 'summary.json']) {
    project.write({ [`evals/${file}`]: 'Mine' })
    expect((await optimize()).output).toContain(`evals/${file}, which was not written by --optimize`)
    expect(project.read(`evals/${file}`)).toBe('Mine')
  }
  expect(model.requests).toHaveLength(0)
})
