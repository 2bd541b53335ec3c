import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { orderMessages } from './helpers/order-log.ts'
import { config, createProject } from './helpers/project.ts'
import { recordedProject } from './helpers/recorded-project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'
import { isRewriter, supportProject, supportScript, weakAgent } from './helpers/support-agent.js'

const LISTED = 'ann@example.org'
const IN_ENV = 'q7Lm2Xv9Rt4Kp8Wz'
const SECRETS = new RegExp(`${LISTED}|${IN_ENV}`)
const REDACT = "{ model: 'scripted', redact: [/\\w+@example\\.org/] }"
const log = (id) =>
  JSON.stringify({
    id,
    labels: [{ type: 'tool_misuse', quote: LISTED }],
    messages: [
      { role: 'user', content: `I am ${LISTED}, and my code is ${IN_ENV}.` },
      { role: 'assistant', content: `Hello ${LISTED}, your tracking number is ZX81420977.` },
    ],
  })

test("every command that reads a log obeys the project's redact, and hides its secret variables", async () => {
  const model = await startModel(() => verdict(100))
  const project = createProject({
    'vitest.config.ts': `console.log('Loaded')\n${config(REDACT)}`,
    '.env': `CRM_TOKEN=${IN_ENV}\n`,
    'a.jsonl': log(`of ${LISTED}`),
    'bad.jsonl': `{"user":"${LISTED}"}`,
    'cut.jsonl': `{"user":"${'x'.repeat(58)} ${LISTED}"}`,
    'labels.csv': `id,labels\nof ${LISTED},none\n`,
  })
  const judge = (id) => ['--judge', '--model', id, '--json']
  for (const [command, ...args] of [
    ['analyze', ...judge('one')],
    ['calibrate', ...judge('two')],
    ['calibrate', '--labels', 'labels.csv'],
    ['show', '--id', LISTED],
    ['stats'],
    ['report', '-o', 'out.html'],
    ['add', '--to', 'tasks.jsonl'],
  ]) {
    const { code, output, stdout } = await project.cli([command, 'a.jsonl', ...args], model.env)
    expect.soft([code, output], command).toEqual([0, expect.not.stringMatching(SECRETS)])
    expect.soft(stdout).not.toContain('Loaded')
  }
  const sent = model.requests.map(({ input }) => input)
  expect(sent).toHaveLength(2)
  for (const text of [...sent, project.read('out.html'), project.read('tasks.jsonl')])
    expect.soft(text).toMatch(/I am \[REDACTED\], and my code is \[REDACTED:2\]/)
  expect((await project.cli(['show', 'bad.jsonl'])).output).toContain('{"user":"[REDACTED]"}')
  expect((await project.cli(['show', 'cut.jsonl'])).output).toContain('xxx …')
  expect((await project.cli(['analyze', 'a.jsonl', '-o', '.env'])).output).toContain('is an input')
})

test('hiding a value changes no verdict, and no finding quotes a part of it', async () => {
  const answers = [
    'Write to bob@example.org.',
    'Your refund is $4817.63.',
    'Use code ZX81420977 of Acme.',
    'Shipped.',
  ]
  const project = createProject({
    'a.jsonl': answers.map((answer) => JSON.stringify({ messages: orderMessages(answer) })).join('\n'),
  })
  const analyze = async (...args) => {
    const { stdout, code } = await project.cli(['analyze', 'a.jsonl', '--json', '--fail-on', 'any', ...args])
    const analyses = stdout.trim().split('\n').map(JSON.parse)
    return { stdout, verdicts: [code, analyses.map(({ score, findings }) => [score, findings.length])] }
  }
  const plain = await analyze()
  const hidden = await analyze('--redact', '/\\w+@example.org|4817.63|code \\w+ of Acme|A-1001/')
  expect(plain.verdicts[1].map(([, findings]) => findings)).toEqual([1, 1, 1, 0])
  expect(hidden.verdicts).toEqual(plain.verdicts)
  expect(hidden.stdout).not.toMatch(/bob|4817|ZX8|Acme|A-1001/)
})

test.each([
  [
    'a shared config',
    { 'vitest.config.ts': "export { default } from './base.ts'", 'base.ts': config(REDACT) },
  ],
  [
    'imported options',
    {
      'vitest.config.ts': `import options from './options.ts'\n${config('options')}`,
      'options.ts': `export default ${REDACT}`,
    },
  ],
  [
    'a package of a monorepo',
    {
      'vitest.config.ts': "export default { test: { projects: ['packages/*'] } }",
      'packages/a/vitest.config.ts': config(REDACT),
    },
  ],
  ['a config of another name', { 'evals.ts': config(REDACT) }, ['-c', 'evals.ts']],
])('redact is found in %s', async (_, files, args = []) => {
  const project = createProject({ ...files, 'a.jsonl': log('a') })
  expect((await project.cli(['show', 'a.jsonl', ...args])).output).toContain('Hello [REDACTED],')
})

test('a config that does not load stops a command, unless it cannot hold a redact', async () => {
  const project = createProject({ 'vitest.config.ts': `throw 1\n${config(REDACT)}`, 'a.jsonl': log('a') })
  expect(await project.cli(['show', 'a.jsonl'])).toMatchObject({ code: 2, stdout: '' })
  expect((await project.cli(['show', 'a.jsonl', '--no-config'])).stdout).toContain(LISTED)
  project.write({ 'vitest.config.ts': `throw 1\n${config()}` })
  expect((await project.cli(['show', 'a.jsonl'])).code).toBe(0)
})

test('capture and optimize --task show a secret to the agent alone', async () => {
  const model = await startModel((request) => (isJudge(request) ? verdict(100) : weakAgent()(request)))
  const project = createProject({
    'vitest.config.ts': config(REDACT),
    'prompt.md': `You help ${LISTED} with orders.\n`,
    'tools.js':
      "export default [{ name: 'get_order', input: { type: 'object' }, run: ({ id }) => ({ id }) }]",
  })
  const agent = [`Where is A-1001 of ${LISTED}?`, '-s', 'prompt.md', '--tools', 'tools.js', '--model', 'm']
  for (const args of [
    ['capture', ...agent, '-o', 'out/run.jsonl'],
    ['capture', ...agent, '-o', 'out/run.jsonl'],
    ['analyze', '--task', ...agent, '--judge'],
    ['optimize', '--task', ...agent, '--no-small-edits', '--skill-name', 'a', '--skills-dir', 'out'],
  ]) {
    const { code, output } = await project.cli(args, model.env)
    expect.soft([code, output], args[0]).toEqual([0, expect.not.stringContaining(LISTED)])
  }
  expect(JSON.stringify([project.files('out'), project.files('.tracegate')])).not.toContain(LISTED)
  expect(project.read('prompt.md')).toMatch(/ann@example.org.*Never invent/s)
  for (const request of model.requests)
    expect(JSON.stringify(request.body).includes(LISTED)).toBe(!isJudge(request) && !isRewriter(request))

  // The artifacts are older than this secret.
  await project.cli(['generate-skill', 'b', '--redact', 'A-1001'])
  await project.cli(['report', '--redact', 'A-1001'])
  expect(JSON.stringify([project.files('skills'), project.read('tracegate-report.html')])).not.toContain(
    'A-1001',
  )
})

test('diff and the report of the last run obey a redact that is newer than the snapshots', async () => {
  const { model, project } = await recordedProject(supportProject(), supportScript)
  project.commit()
  project.edit('prompts/support.md', 'orders', `the orders of ${LISTED}`)
  model.script = (request) => (request.results.length ? `Write to bob@example.org.` : supportScript(request))
  await project.run(['-u'], model.env)
  project.write({ 'vitest.config.ts': config(REDACT) })

  const { stdout } = await project.cli(['diff', '--markdown'])
  await project.cli(['report'])
  for (const text of [stdout, project.read('tracegate-report.html')]) {
    expect(text).toMatch(/Write to \\?\[REDACTED/)
    expect(text).not.toContain('example.org')
  }
})
